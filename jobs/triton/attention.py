import triton
import triton.language as tl


@triton.jit
def attend(
    state, queries, keys, values, rows, head_start, first, last, KEYS: tl.constexpr, MASKED: tl.constexpr
):
    """Adds the keys from `first` to `last` to a running softmax."""
    total, weight, peak = state
    for start in tl.range(first, last, KEYS):
        scores = tl.dot(queries, keys.load([head_start + start, 0]).T)
        if MASKED:
            scores = tl.where(rows[:, None] >= start + tl.arange(0, KEYS)[None, :], scores, -float("inf"))
        higher = tl.maximum(peak, tl.max(scores, 1))
        powers = tl.exp2(scores - higher[:, None])
        fade = tl.exp2(peak - higher)
        total = tl.dot(powers.to(tl.float16), values.load([head_start + start, 0]), total * fade[:, None])
        weight = weight * fade + tl.sum(powers, 1)
        peak = higher
    return total, weight, peak


@triton.jit
def attention(out, q, keys, values, length, DEPTH: tl.constexpr, QUERIES: tl.constexpr, KEYS: tl.constexpr):
    """Causal attention. `keys` and `values` are tensor descriptors, with the heads one below the other."""
    # The last queries see the most keys, so they start first.
    first = (tl.num_programs(0) - 1 - tl.program_id(0)) * QUERIES
    head_start = tl.program_id(1) * length
    rows = first + tl.arange(0, QUERIES)
    places = (head_start + rows[:, None]) * DEPTH + tl.arange(0, DEPTH)[None, :]
    # With log2(e) in the scale, exp2 does for exp.
    queries = (tl.load(q + places) * (1.44269504 / DEPTH**0.5)).to(tl.float16)
    zeros = tl.zeros((QUERIES,), tl.float32)
    state = tl.zeros((QUERIES, DEPTH), tl.float32), zeros, zeros - float("inf")
    state = attend(state, queries, keys, values, rows, head_start, 0, first, KEYS, False)
    state = attend(state, queries, keys, values, rows, head_start, first, first + QUERIES, KEYS, True)
    tl.store(out + places, state[0] / state[1][:, None])
