"""A Triton matrix product for gemm.yaml: 16-bit operands, float32 sums, any sizes and strides."""

import torch
import triton
import triton.language as tl

TILE_M, TILE_N, TILE_K = 128, 128, 64
# Tiles are walked in bands of this many rows, so that neighbouring programs share operands in L2.
BAND = 8


# Triton loads whole vectors only if it may specialise on sizes and strides, which `int` forbids.
@triton.jit  # type: ignore[untyped-decorator]
def product(
    a: tl.tensor,
    b: tl.tensor,
    out: tl.tensor,
    m: tl.tensor,
    n: tl.tensor,
    k: tl.tensor,
    a_row: tl.tensor,
    a_column: tl.tensor,
    b_row: tl.tensor,
    b_column: tl.tensor,
    tile_m: tl.constexpr,
    tile_n: tl.constexpr,
    tile_k: tl.constexpr,
    band: tl.constexpr,
) -> None:
    across, down = tl.cdiv(n, tile_n), tl.cdiv(m, tile_m)
    tile = tl.program_id(0)
    tile_row, tile_column = tl.swizzle2d(tile // across, tile % across, down, across, band)
    rows = (tile_row * tile_m + tl.arange(0, tile_m)).to(tl.int64)[:, None]
    columns = (tile_column * tile_n + tl.arange(0, tile_n)).to(tl.int64)[None, :]
    steps = tl.arange(0, tile_k).to(tl.int64)

    total = tl.zeros((tile_m, tile_n), tl.float32)
    for start in range(0, k, tile_k):
        along, below = (start + steps)[None, :], (start + steps)[:, None]
        left = tl.load(a + rows * a_row + along * a_column, (rows < m) & (along < k), 0)
        right = tl.load(b + below * b_row + columns * b_column, (below < k) & (columns < n), 0)
        total = tl.dot(left, right, total)
    tl.store(out + rows * n + columns, total, (rows < m) & (columns < n))


def run(a: torch.Tensor, b: torch.Tensor) -> torch.Tensor:
    (m, k), n = a.shape, b.shape[1]
    out = a.new_empty(m, n)
    if out.numel() > 0:
        tiles = triton.cdiv(m, TILE_M) * triton.cdiv(n, TILE_N)
        sizes = (m, n, k, *a.stride(), *b.stride())
        product[(tiles,)](a, b, out, *sizes, TILE_M, TILE_N, TILE_K, BAND, num_warps=8)
    return out
