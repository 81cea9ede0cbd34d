"""PyTorch's functions in TileOPs' layouts, for the overlays beside this file.

Each is a reference when it gets float64 tensors, and PyTorch's own kernel under `--kernel torch`.
"""

import math

import torch
import torch.nn.functional as F
from torch import Tensor


def attention(q: Tensor, k: Tensor, v: Tensor, is_causal: bool) -> Tensor:
    q, k, v = (each.transpose(1, 2) for each in (q, k, v))
    grouped = q.shape[1] != k.shape[1]
    o = F.scaled_dot_product_attention(q, k, v, is_causal=is_causal, enable_gqa=grouped)
    return o.transpose(1, 2)


def attention_backward(
    q: Tensor, k: Tensor, v: Tensor, o: Tensor, do: Tensor, lse: Tensor, is_causal: bool
) -> tuple[Tensor, ...]:
    """`o` and `lse` only save a kernel work: they follow from the other inputs."""
    with torch.enable_grad():
        q, k, v = (each.detach().requires_grad_() for each in (q, k, v))
        return tuple(torch.autograd.grad(attention(q, k, v, is_causal), (q, k, v), do))


def with_saved_tensors(
    q: Tensor, k: Tensor, v: Tensor, o: Tensor, do: Tensor, lse: Tensor, is_causal: bool
) -> tuple[Tensor, ...]:
    """Fills `o` and `lse` as the forward pass would. TileOPs keeps `lse` as a logarithm to base 2."""
    device = "cuda" if q.numel() > 2**20 and torch.cuda.is_available() else "cpu"
    queries, keys, values = (each.to(device).float().transpose(1, 2) for each in (q, k, v))
    length, heads, width = q.shape[1:]
    hidden = torch.ones(length, length, dtype=torch.bool, device=device).triu(1) & is_causal
    for head in range(heads):
        shared = head * k.shape[2] // heads
        scores = queries[:, head] @ keys[:, shared].mT / math.sqrt(width)
        scores = scores.masked_fill(hidden, -math.inf)
        o[:, :, head] = scores.softmax(-1) @ values[:, shared]
        lse[:, head] = scores.logsumexp(-1) / math.log(2)
    return q, k, v, o, do, lse


def topk_in_ranges(index_score: Tensor, starts: Tensor, ends: Tensor, topk: int) -> Tensor:
    """The indices by falling score. An adapter must sort those of a kernel that keeps no order."""
    keys = torch.arange(index_score.shape[2])
    outside = (keys < starts[:, :, None, None]) | (keys >= ends[:, :, None, None])
    return index_score.mT.masked_fill(outside, -math.inf).topk(topk).indices.int()


def gemm(a: Tensor, b: Tensor, trans_a: bool, trans_b: bool) -> Tensor:
    return (a.T if trans_a else a) @ (b.T if trans_b else b)


def scaled_gemm(
    a: Tensor, b: Tensor, scale_a: Tensor, scale_b: Tensor, bias: Tensor | None, out_dtype: str
) -> Tensor:
    """One scale for each operand, or one for each 128 elements of a row."""
    dtype = getattr(torch, out_dtype.removeprefix("torch."))
    whole = scale_a.shape == scale_b.shape == (1, 1)
    aligned = all(size > 0 and size % 16 == 0 for size in b.shape)
    if a.is_cuda and a.itemsize == 1 and whole and aligned and dtype == torch.bfloat16:
        return torch._scaled_mm(a, b.T, scale_a, scale_b, bias, out_dtype=dtype)

    def scaled(x: Tensor, scale: Tensor) -> Tensor:
        return x.float() * (scale if whole else scale.repeat_interleave(128, 1)[:, : x.shape[1]])

    d = scaled(a, scale_a) @ scaled(b, scale_b).T
    return (d if bias is None else d + bias).to(dtype)


def batch_norm_backward(
    grad_out: Tensor, x: Tensor, weight: Tensor, mean: Tensor, rstd: Tensor
) -> tuple[Tensor, ...]:
    backward = torch.ops.aten.native_batch_norm_backward
    return tuple(backward(grad_out, x, weight, None, None, mean, rstd, True, 0.0, [True] * 3))


def adaptive_layer_norm(x: Tensor, scale: Tensor, shift: Tensor, eps: float) -> Tensor:
    return F.layer_norm(x, x.shape[-1:], eps=eps) * scale + shift


def gated_adaptive_layer_norm(
    x: Tensor, scale: Tensor, shift: Tensor, gate: Tensor, eps: float
) -> Tensor:
    return gate * adaptive_layer_norm(x, scale, shift, eps)


def add_layer_norm(
    x: Tensor, residual: Tensor, weight: Tensor, bias: Tensor, eps: float
) -> tuple[Tensor, Tensor]:
    total = x + residual
    return F.layer_norm(total, weight.shape, weight, bias, eps), total


def add_rms_norm(x: Tensor, residual: Tensor, weight: Tensor, eps: float) -> tuple[Tensor, Tensor]:
    total = x + residual
    return F.rms_norm(total, weight.shape, weight, eps), total


def dropout(input: Tensor, p: float, seed: int, training: bool) -> Tensor:
    torch.manual_seed(seed)
    return F.dropout(input, p, training).clone()
