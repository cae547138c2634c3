import triton
import triton.language as tl


@triton.jit
def tile_of(program, tiles_m, tiles_n, BAND: tl.constexpr):
    """Programs walk down bands of BAND rows of tiles, so that those that run together share their inputs."""
    band, place = program // (BAND * tiles_n), program % (BAND * tiles_n)
    height = tl.minimum(BAND, tiles_m - band * BAND)
    return band * BAND + place % height, place // height


@triton.jit
def matmul(
    c, a, b, m, n, k, TILE_M: tl.constexpr, TILE_N: tl.constexpr, TILE_K: tl.constexpr, BAND: tl.constexpr
):
    tile_m, tile_n = tile_of(tl.program_id(0), tl.cdiv(m, TILE_M), tl.cdiv(n, TILE_N), BAND)
    rows = tile_m * TILE_M + tl.arange(0, TILE_M)[:, None]
    columns = tile_n * TILE_N + tl.arange(0, TILE_N)[None, :]
    total = tl.zeros((TILE_M, TILE_N), tl.float32)
    for start in range(0, k, TILE_K):
        depth = start + tl.arange(0, TILE_K)
        left = tl.load(a + rows * k + depth[None, :], (rows < m) & (depth[None, :] < k), 0)
        right = tl.load(b + depth[:, None] * n + columns, (depth[:, None] < k) & (columns < n), 0)
        total = tl.dot(left, right, total)
    tl.store(c + rows * n + columns, total, (rows < m) & (columns < n))
