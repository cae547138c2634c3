import triton
import triton.language as tl


@triton.jit
def softmax(y, x, rows, columns, ROWS: tl.constexpr, CHUNK: tl.constexpr, FITS: tl.constexpr):
    """Each program takes ROWS rows. It reads them once if a row fits one chunk, and otherwise twice."""
    row = tl.program_id(0) * ROWS + tl.arange(0, ROWS)[:, None]
    starts = tl.minimum(row, rows - 1) * columns
    chunk = tl.arange(0, CHUNK)[None, :]
    if FITS:
        values = tl.load(x + starts + chunk, chunk < columns, -float("inf"))
        powers = tl.exp(values - tl.max(values, 1, keep_dims=True))
        shares = powers / tl.sum(powers, 1, keep_dims=True)
        tl.store(y + starts + chunk, shares, (row < rows) & (chunk < columns))
    else:
        peak = tl.full((ROWS, 1), -float("inf"), tl.float32)
        total = tl.zeros((ROWS, 1), tl.float32)
        for first in range(0, columns, CHUNK):
            values = tl.load(x + starts + first + chunk, first + chunk < columns, -float("inf"))
            higher = tl.maximum(peak, tl.max(values, 1, keep_dims=True))
            total = total * tl.exp(peak - higher) + tl.sum(tl.exp(values - higher), 1, keep_dims=True)
            peak = higher
        for first in range(0, columns, CHUNK):
            inside = (row < rows) & (first + chunk < columns)
            values = tl.load(x + starts + first + chunk, inside)
            tl.store(y + starts + first + chunk, tl.exp(values - peak) / total, inside)
