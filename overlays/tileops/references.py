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
    """TileOPs keeps `lse` as a logarithm to base 2."""
    q, k, v, o, do = (each.transpose(1, 2) for each in (q, k, v, o, do))
    takes_flash = q.is_cuda and q.itemsize == 2 and q.numel() > 0 and q.shape[3] in (64, 128)
    backward = flash_backward if takes_flash else plain_backward
    gradients = backward(do, q, k, v, o, lse * math.log(2), is_causal)
    return tuple(each.transpose(1, 2).to(q.dtype) for each in gradients)


def flash_backward(
    do: Tensor, q: Tensor, k: Tensor, v: Tensor, o: Tensor, lse: Tensor, is_causal: bool
) -> tuple[Tensor, ...]:
    backward = torch.ops.aten._scaled_dot_product_flash_attention_backward
    length, seed = q.shape[2], torch.empty(2, dtype=torch.uint64)
    return tuple(
        backward(do, q, k, v, o, lse, None, None, length, length, 0.0, is_causal, seed, seed)
    )


def plain_backward(
    do: Tensor, q: Tensor, k: Tensor, v: Tensor, o: Tensor, lse: Tensor, is_causal: bool
) -> tuple[Tensor, ...]:
    length, scale = q.shape[2], q.shape[3] ** -0.5
    # The query heads that share a key head get an axis of their own.
    do, q, k, v, o, lse = (
        each.float().unflatten(1, (k.shape[1], each.shape[1] // k.shape[1]))
        for each in (do, q, k, v, o, lse[..., None])
    )
    scores = q @ k.mT * scale
    if is_causal:
        scores = scores.masked_fill(torch.ones(length, length, dtype=torch.bool).triu(1), -math.inf)
    weights = (scores - lse).exp()
    ds = weights * (do @ v.mT - (do * o).sum(-1, keepdim=True))
    return (ds @ k * scale).flatten(1, 2), (ds.mT @ q * scale).sum(2), (weights.mT @ do).sum(2)


def with_saved_tensors(
    q: Tensor, k: Tensor, v: Tensor, o: Tensor, do: Tensor, lse: Tensor, is_causal: bool
) -> tuple[Tensor, ...]:
    """Fills `o` and `lse` as the forward pass would."""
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
    if x.dtype != torch.float64:
        # On 16-bit CUDA tensors, PyTorch's sums fall short of the float32 that TileOPs returns.
        backward = torch.ops.aten.native_batch_norm_backward
        grad_x, grad_weight, grad_bias = backward(
            grad_out.float(), x.float(), weight, None, None, mean, rstd, True, 0.0, [True] * 3
        )
        return grad_x.to(x.dtype), grad_weight, grad_bias
    axes, count = [0, *range(2, x.dim())], x.numel() // x.shape[1]
    weight, mean, rstd = (each.view(-1, *[1] * (x.dim() - 2)) for each in (weight, mean, rstd))
    centred = x - mean
    total = grad_out.sum(axes, keepdim=True)
    dot = (grad_out * centred).sum(axes, keepdim=True)
    grad_x = (grad_out - centred * (dot / count * rstd * rstd) - total / count) * (rstd * weight)
    return grad_x, (dot * rstd).flatten(), total.flatten()


def instance_norm(
    x: Tensor,
    running_mean: Tensor | None,
    running_var: Tensor | None,
    weight: Tensor | None,
    bias: Tensor | None,
    use_input_stats: bool,
    momentum: float,
    eps: float,
) -> Tensor:
    """PyTorch wants float32 weights beside the statistics, and rewrites those that it reads."""
    if running_mean is not None and running_var is not None:
        weight, bias = (each if each is None else each.float() for each in (weight, bias))
        if not use_input_stats:
            running_mean, running_var = running_mean.clone(), running_var.clone()
    return F.instance_norm(
        x, running_mean, running_var, weight, bias, use_input_stats, momentum, eps
    )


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
