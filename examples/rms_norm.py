"""RMSNorm and its backward pass in Triton for rms_norm.yaml, and their reference."""

from typing import Any

import torch
import triton
import triton.language as tl

BLOCK = 2048
# The weight's gradient is summed in this many parts and then once more, so it needs no atomics.
PARTS = 256


@triton.jit  # type: ignore[untyped-decorator]
def normalise(
    x: tl.tensor,
    weight: tl.tensor,
    out: tl.tensor,
    rstd: tl.tensor,
    width: tl.tensor,
    eps: float,
    block: tl.constexpr,
) -> None:
    row = tl.program_id(0).to(tl.int64)
    squares = tl.zeros((block,), tl.float32)
    for first in range(0, width, block):
        columns = first + tl.arange(0, block)
        values = tl.load(x + row * width + columns, columns < width, 0).to(tl.float32)
        squares += values * values
    scale = tl.rsqrt(tl.sum(squares) / width + eps)
    tl.store(rstd + row, scale)
    for first in range(0, width, block):
        columns = first + tl.arange(0, block)
        values = tl.load(x + row * width + columns, columns < width).to(tl.float32)
        gains = tl.load(weight + columns, columns < width).to(tl.float32)
        tl.store(out + row * width + columns, values * scale * gains, columns < width)


@triton.jit  # type: ignore[untyped-decorator]
def differentiate(
    x: tl.tensor,
    weight: tl.tensor,
    rstd: tl.tensor,
    grad: tl.tensor,
    grad_x: tl.tensor,
    parts: tl.tensor,
    rows: tl.tensor,
    width: tl.tensor,
    block: tl.constexpr,
) -> None:
    part = parts + tl.program_id(0).to(tl.int64) * width
    for row in range(tl.program_id(0), rows, tl.num_programs(0)):
        start, scale = tl.cast(row, tl.int64) * width, tl.load(rstd + row)
        dots = tl.zeros((block,), tl.float32)
        for first in range(0, width, block):
            columns = first + tl.arange(0, block)
            inside = columns < width
            normal = tl.load(x + start + columns, inside, 0).to(tl.float32) * scale
            term = normal * tl.load(grad + start + columns, inside, 0).to(tl.float32)
            dots += tl.where(inside, term * tl.load(weight + columns, inside, 0), 0)
            tl.store(part + columns, tl.load(part + columns, inside) + term, inside)
        mean = tl.sum(dots) / width
        for first in range(0, width, block):
            columns = first + tl.arange(0, block)
            inside = columns < width
            normal = tl.load(x + start + columns, inside).to(tl.float32) * scale
            given = tl.load(grad + start + columns, inside).to(tl.float32)
            scaled = given * tl.load(weight + columns, inside)
            tl.store(grad_x + start + columns, (scaled - normal * mean) * scale, inside)


class RmsNorm(torch.autograd.Function):  # type: ignore[misc]
    @staticmethod
    def forward(ctx: Any, x: torch.Tensor, weight: torch.Tensor, eps: float) -> torch.Tensor:
        out, rstd = torch.empty_like(x), x.new_empty(len(x), dtype=torch.float32)
        if x.numel() > 0:
            normalise[(len(x),)](x, weight, out, rstd, x.shape[1], eps, BLOCK)
        ctx.save_for_backward(x, weight, rstd)
        return out

    @staticmethod
    def backward(ctx: Any, grad: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor, None]:
        x, weight, rstd = ctx.saved_tensors
        grad_x = torch.empty_like(x)
        parts = x.new_zeros(min(len(x), PARTS), len(weight), dtype=torch.float32)
        if x.numel() > 0:
            tensors = (x, weight, rstd, grad.contiguous(), grad_x, parts)
            differentiate[(len(parts),)](*tensors, *x.shape, BLOCK)
        return grad_x, parts.sum(0).to(weight.dtype), None


def run(x: torch.Tensor, weight: torch.Tensor, eps: float) -> torch.Tensor:
    return RmsNorm.apply(x, weight, eps)


def reference(x: torch.Tensor, weight: torch.Tensor, eps: float) -> torch.Tensor:
    return x * torch.rsqrt(x.square().mean(-1, keepdim=True) + eps) * weight
