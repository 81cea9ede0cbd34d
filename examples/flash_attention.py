"""Causal flash attention in Triton for flash_attention.yaml, and its reference."""

import math

import torch
import triton
import triton.language as tl

QUERIES, KEYS = 128, 64


@triton.jit  # type: ignore[untyped-decorator]
def attend(
    q: tl.tensor,
    k: tl.tensor,
    v: tl.tensor,
    out: tl.tensor,
    length: tl.tensor,
    scale: float,
    width: tl.constexpr,
    queries: tl.constexpr,
    keys: tl.constexpr,
) -> None:
    blocks = tl.cdiv(length, queries)
    head, block = tl.program_id(0) // blocks, tl.program_id(0) % blocks
    rows = block * queries + tl.arange(0, queries)[:, None]
    start = head.to(tl.int64) * length * width + tl.arange(0, width)[None, :]
    query = tl.load(q + start + rows * width, rows < length, 0)

    top = tl.full((queries, 1), -float("inf"), tl.float32)
    total = tl.zeros((queries, 1), tl.float32)
    sums = tl.zeros((queries, width), tl.float32)
    for first in range(0, tl.minimum((block + 1) * queries, length), keys):
        seen = first + tl.arange(0, keys)
        places, inside = start + seen[:, None] * width, seen[:, None] < length
        scores = tl.dot(query, tl.trans(tl.load(k + places, inside, 0))) * scale
        scores = tl.where(seen[None, :] <= rows, scores, -float("inf"))
        # Every row sees the first key, so the maximum is finite from the first tile on.
        new_top = tl.maximum(top, tl.max(scores, 1, keep_dims=True))
        weights, fade = tl.exp2(scores - new_top), tl.exp2(top - new_top)
        total = total * fade + tl.sum(weights, 1, keep_dims=True)
        sums = tl.dot(weights.to(query.dtype), tl.load(v + places, inside, 0), sums * fade)
        top = new_top
    tl.store(out + start + rows * width, sums / total, rows < length)


def run(q: torch.Tensor, k: torch.Tensor, v: torch.Tensor) -> torch.Tensor:
    batch, heads, length, width = q.shape
    out = torch.empty_like(q)
    if out.numel() > 0:
        programs = batch * heads * triton.cdiv(length, QUERIES)
        scale = math.log2(math.e) / math.sqrt(width)
        attend[(programs,)](q, k, v, out, length, scale, width, QUERIES, KEYS, num_warps=8)
    return out


def reference(q: torch.Tensor, k: torch.Tensor, v: torch.Tensor) -> torch.Tensor:
    length = q.shape[-2]
    future = torch.ones(length, length, dtype=torch.bool, device=q.device).triu(1)
    scores = q @ k.mT / math.sqrt(q.shape[-1])
    return scores.masked_fill(future, -math.inf).softmax(-1) @ v
