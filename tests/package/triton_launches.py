"""A script: launches kernels through tutti and through Triton, and requires the driver to see the same."""

import os

import numpy as np
import triton
import triton.language as tl
from triton.tools.tensor_descriptor import TensorDescriptor
from triton_stand_in import ON_HOST, take_launches, tensor

import tutti

OFFSET = tl.constexpr(3)
HAS_CLUSTERS = "STAND_IN_CAPABILITY" not in os.environ
UNVERIFIED = ON_HOST | {"verify.enabled": False}
random = np.random.default_rng(1)


def compare(kernel, grid, config, *args, **kwargs):
    # An output that is read is not poisoned, so it can be told by its contents.
    keys = {"restore_value": kernel.arg_names[:1], "settings": UNVERIFIED}
    tuned = tutti.triton.autotune([config], [], **keys)(kernel)
    run = tutti.run(tuned.job(grid, *args, **kwargs))
    assert run.ok, run.message
    (ours,) = take_launches()
    tuned[grid](*args, **kwargs)
    assert [ours] == (theirs := take_launches()), f"\n{ours}\n{theirs}"
    return ours


@triton.jit
def shifted(value):
    return value + OFFSET


@triton.heuristics({"EVEN": lambda args: args["odd"] % args["SIZE"] == 0})
@triton.jit(do_not_specialize=["plain"])
def numbers(y, x, none, one, round, odd, wide, plain, long: tl.int64, real, flag, pair, SIZE: tl.constexpr,
            EVEN: tl.constexpr, FINISH: tl.constexpr, TYPE: tl.constexpr = tl.float16):  # fmt: skip
    k = tl.arange(0, SIZE)
    values = tl.load(x + k * one + round, EVEN | (k < odd)) + tl.load(pair[0] + k + pair[1] + plain)
    tl.store(y + k + wide + long, FINISH(values * real).to(TYPE), flag)


memory = tensor(random.random(999, np.float32))
other = tensor(random.random(999, np.float32))
config = triton.Config({"SIZE": 512, "FINISH": shifted}, num_warps=2, maxnreg=40)
arguments = (other, memory[1:], None, 1, 32, 33, 1 << 33, 16, 5, 0.1, True, (memory[8:], 48))
line = compare(numbers, lambda meta: (meta["SIZE"] // 128, 3), config, *arguments, launch_pdl=HAS_CLUSTERS)
assert "grid=4,3,1 block=64,1,1" in line, line


@triton.jit
def product(c, a, b, n, TILE: tl.constexpr):
    total = tl.zeros((TILE, TILE), tl.float32)
    for k in range(0, n, TILE):
        total = tl.dot(a.load([0, k]), b.load([k, 0]), total)
    tl.make_tensor_descriptor(c, [n, n], [n, 1], [TILE, TILE]).store([0, 0], total.to(tl.float16))


def set_blocks(arguments):
    for name in "ab":
        arguments[name].block_shape = [arguments["TILE"]] * 2


c, a, b = (tensor(random.random((256, 256)).astype(np.float16)) for _ in range(3))
descriptors = [TensorDescriptor.from_tensor(it, [16, 16]) for it in (a, b[:128, 64:])]
config = triton.Config({"TILE": 64}, num_stages=5, num_ctas=1, pre_hook=set_blocks)
line = compare(product, (2, 2), config, c, *descriptors, 256)
if HAS_CLUSTERS:
    assert line.endswith(" *0000 0000000000000000") and ",1 *" in line, line


@triton.jit
def fill(y, value, SIZE: tl.constexpr):
    tl.store(y + value + tl.arange(0, SIZE), value)


# Each step has its own specialisation: a multiple of 16, the constant 1, and neither.
y = tensor(np.arange(300, dtype=np.int32))
options = {"num_ctas": 2 if HAS_CLUSTERS else 1, "launch_cooperative_grid": not HAS_CLUSTERS}
arguments = {"y": tutti.in_out(np.asarray(y)), "value": {"type": "int64", "value": "step"}}
keys = {
    "problem_size": 3,
    "options": [f"{name}={it}" for name, it in options.items()],
}
job = tutti.Job(__file__, "fill", arguments, {"SIZE": [256]}, **keys, settings=UNVERIFIED)
assert tutti.run(job.set("stages", [{"repeat": 4}])).ok
ours = take_launches()
for step in range(4):
    fill[(3,)](y, step, 256, **options)
assert ours == (theirs := take_launches()) and len(ours) == 4, (ours, theirs)
