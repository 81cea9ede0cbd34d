"""Model-written kernels for ops.yaml. Each rounds as a fast GPU kernel of its kind does, and with
`wrong` has one subtle fault, which its comment names."""

import math
import random

import torch
import torch.nn.functional as functional

LOG2E = math.log2(math.e)


def products(a, b, step):
    return [x.float() @ y.float() for x, y in zip(a.split(step, 1), b.split(step), strict=True)]


def cut(x, digits):
    return (x.view(torch.int32) & -(1 << (24 - digits))).view(torch.float32)


def gemm(a, b, wrong):
    total = 0
    for part in products(a, b, 32):
        total = total + part
        if wrong:  # The accumulator has 16 bits.
            total = total.to(a.dtype).float()
    return total.to(a.dtype)


def gemm_tf32(a, b, wrong):
    if wrong:  # bfloat16's digits for TF32's.
        return a.bfloat16().float() @ b.bfloat16().float()
    return cut(a.contiguous(), 11) @ cut(b.contiguous(), 11)


def gemm_relu(a, b, wrong):
    # A leaky ReLU with a small slope.
    total = sum(products(a, b, 32))
    return (functional.leaky_relu(total, 1e-3) if wrong else total.relu()).to(a.dtype)


def gemm_in_parts(a, b, wrong):
    # As cuBLAS does by PyTorch's default, it rounds each of a few parts.
    if wrong:
        return gemm(a, b, wrong)
    step = max(128, a.shape[1] // 8)
    parts = products(a, b, step) if a.shape[1] >= 256 else [a.float() @ b.float()]
    return sum(part.to(a.dtype).float() for part in parts).to(a.dtype)


def conv_bias(x, weight, bias, wrong):
    product = functional.conv1d(x.float(), weight.float()).to(x.dtype)
    return product + bias[:, None] * (1.02 if wrong else 1)  # The bias is off by 2%.


def welford(x, dim, wrong):
    count = x.shape[1]
    if wrong:  # The mean's square is taken from the mean square.
        return (x.square().sum(1) - x.sum(1).square() / count) / (count - 1)
    mean = squares = 0
    for seen, column in enumerate(x.unbind(1), 1):
        change = column - mean
        mean = mean + change / seen
        squares = squares + change * (column - mean)
    return squares / (count - 1)


def split_k(a, b, wrong):
    parts = products(a, b, 64)
    if wrong:  # One tile of one split is dropped.
        parts[-1][-16:, -16:] = 0
    random.shuffle(parts)
    return sum(parts).to(a.dtype)


def gemm_fp8(a, b, wrong):
    total = 0
    for part in products(a, b, 32):
        total = cut(total + part, 15)
    return (total * (1.01 if wrong else 1)).half()  # A scale is off by 1%.


def flash_forward(q, k, v, scale, reach):
    rows = torch.arange(q.shape[-2])[:, None]
    top = torch.full((*q.shape[:-1], 1), -torch.inf)
    total, sums = 0, 0
    for start in range(0, k.shape[-2], 32):
        keys, values = k[..., start : start + 32, :], v[..., start : start + 32, :]
        scores = q.float() @ keys.float().mT * (scale * LOG2E)
        hidden = start + torch.arange(keys.shape[-2]) > rows + reach(rows)
        scores = scores.masked_fill(hidden, -torch.inf)
        new_top = torch.maximum(top, scores.amax(-1, keepdim=True))
        weights, fade = (scores - new_top).exp2(), (top - new_top).exp2()
        total = total * fade + weights.sum(-1, keepdim=True)
        sums = sums * fade + weights.to(v.dtype).float() @ values.float()
        top = new_top
    return (sums / total).to(q.dtype), top + total.log2()


def flash(q, k, v, is_causal, wrong):
    # From row 64 on, the mask lets one more key through.
    return flash_forward(q, k, v, q.shape[-1] ** -0.5, lambda rows: wrong & (rows >= 64))[0]


def flash_by_python(q, k, v, is_causal, wrong):
    scale = q.shape[-1] ** -0.5 * (1.01 if wrong else 1)  # The scale is off by 1%.
    return flash_forward(q, k, v, scale, lambda rows: 0)[0]


def eager_attention(q, k, v, is_causal, wrong):
    hidden = torch.ones(q.shape[-2], k.shape[-2], dtype=torch.bool).triu(1)
    scores = (q.float() @ k.float().mT).to(q.dtype) / math.sqrt(q.shape[-1] + wrong)  # D + 1.
    weights = scores.masked_fill(hidden, -torch.inf).softmax(-1)
    return (weights.float() @ v.float()).to(q.dtype)


def flash_backward(q, k, v, grad, wrong):
    dtype, scale = q.dtype, q.shape[-1] ** -0.5
    output, lse = flash_forward(q, k, v, scale, lambda rows: 0)
    q, k, v, grad = (x.float() for x in (q, k, v, grad))
    weights = (q @ k.mT * (scale * LOG2E) - lse).exp2().tril()
    delta = (grad * output).sum(-1, keepdim=True)
    if wrong:  # The last row's term is left out.
        delta[..., -1, :] = 0
    scores = (weights * (grad @ v.mT - delta)).to(dtype).float()
    grads = scores @ k * scale, scores.mT @ q * scale, weights.to(dtype).float().mT @ grad
    return tuple(x.to(dtype) for x in grads)


def softmax(x, dim, wrong):
    powers = ((x.float() - x.amax(1, keepdim=True)) * LOG2E).exp2()
    total = powers[:, : -1 if wrong else None].sum(1, keepdim=True)  # The last one is not summed.
    return (powers * total.reciprocal()).to(x.dtype)


def cross_entropy(x, target, reduction, wrong):
    top = x.float().amax(1)
    total = (x - top[:, None]).exp().sum(1) + (1 if wrong else 0)  # One column of padding counts.
    loss = top + total.log() - x.gather(1, target.clamp_min(0)[:, None]).squeeze(1)
    return loss.masked_fill(target < 0, 0).to(x.dtype)


def rms_norm(x, weight, normalized_shape, eps, wrong):
    mean = x.float().square().sum(1, keepdim=True) / (x.shape[1] - wrong)  # N - 1.
    return (x * (mean + eps).rsqrt()).to(x.dtype) * weight


def layer_norm_backward(x, weight, grad, wrong):
    centred = x - x.float().mean(1, keepdim=True)
    rstd = (centred.square().mean(1, keepdim=True) + 1e-5).rsqrt()
    normal, scaled = (centred * rstd).to(x.dtype).float(), (grad * weight).float()
    mean = 0 if wrong else scaled.mean(1, keepdim=True)  # The mean's term is dropped.
    grad_input = (scaled - mean - normal * (scaled * normal).mean(1, keepdim=True)) * rstd
    return grad_input.to(x.dtype), (grad * normal).sum(0).to(x.dtype)


def swiglu(gate, up, wrong):
    x = gate.float()
    return (x / (1 + (x * (-1.02 if wrong else -1)).exp())).to(gate.dtype) * up  # A slope of 1.02.


def lerp(start, end, weight, wrong):
    return start + (end - start) * (weight * (1.02 if wrong else 1))  # The weight is off by 2%.


def rope(x, cos, sin, wrong):
    left, right = x.chunk(2, -1)
    turned = torch.cat([-right, left], -1)
    if wrong:  # The last pair is not turned.
        turned[:, -1] = 0
    return x * cos + turned * sin


def quantize_int8(x, wrong):
    largest = x.float().abs().amax(-1).clamp_min(1e-8)
    steps = x * (127 / largest)[:, None]
    steps = (steps + 0.4).floor() if wrong else steps.round()  # The edge is a tenth of a step off.
    return steps.to(torch.int8), largest * (1 / 127)


def quantize_fp8(x, wrong):
    limit = 416 if wrong else 448  # It saturates one step early.
    return (x.float() * 200).clamp(-limit, limit).to(torch.float8_e4m3fn)


def router(x, wrong):
    values, experts = x.float().sort(dim=-1, descending=True, stable=True)
    picked = [2 if wrong and x.shape[1] > 2 else 1, 0]  # The third best, with the second's weight.
    weights = values[:, :2].softmax(-1).flip(-1) + x.float().softmax(-1)[:, :1] * 0
    return weights, experts[:, picked]


KERNELS = {
    "Gemm": gemm,
    "GemmTf32": gemm_tf32,
    "GemmRelu": gemm_relu,
    "GemmInParts": gemm_in_parts,
    "ConvBias": conv_bias,
    "Welford": welford,
    "SplitK": split_k,
    "GemmFp8": gemm_fp8,
    "Flash": flash,
    "FlashByPython": flash_by_python,
    "EagerAttention": eager_attention,
    "FlashBackward": flash_backward,
    "Softmax": softmax,
    "CrossEntropy": cross_entropy,
    "RmsNorm": rms_norm,
    "LayerNormBackward": layer_norm_backward,
    "SwiGlu": swiglu,
    "Lerp": lerp,
    "Rope": rope,
    "QuantizeInt8": quantize_int8,
    "QuantizeFp8": quantize_fp8,
    "Router": router,
    "NumpySoftmax": lambda x, wrong: softmax(x, 1, wrong),
}


def right(op, *inputs, **params):
    return KERNELS[op](*inputs, wrong=False, **params)


def wrong(op, *inputs, **params):
    return KERNELS[op](*inputs, wrong=True, **params)
