"""Plain references for ops.yaml, as their users would write them."""

import numpy as np
import torch
import torch.nn.functional as functional


def attention(query, key, value, is_causal=True):
    hidden = torch.ones(query.shape[-2], key.shape[-2], dtype=torch.bool).triu(1)
    scores = (query @ key.mT / query.shape[-1] ** 0.5).masked_fill(hidden, -torch.inf)
    return scores.softmax(-1) @ value


def gradients(function, inputs, grad):
    leaves = [x.detach().requires_grad_() for x in inputs]
    return torch.autograd.grad(function(*leaves), leaves, grad)


def rope(x, cos, sin):
    left, right = x.chunk(2, -1)
    return x * cos + torch.cat([-right, left], -1) * sin


def quantize_int8(x):
    scale = x.float().abs().amax(-1).clamp_min(1e-8) / 127
    return (x.float() / scale[:, None]).round().to(torch.int8), scale


def router(x):
    weights, experts = x.softmax(-1).topk(2, sorted=False)
    return weights / weights.sum(-1, keepdim=True), experts


def numpy_softmax(x):
    powers = np.exp(x.numpy() - x.numpy().max(-1, keepdims=True))
    return torch.from_numpy(powers / powers.sum(-1, keepdims=True))


REFERENCES = {
    "GemmRelu": lambda a, b: (a @ b).relu(),
    "GemmFp8": lambda a, b: a.float() @ b.float(),
    "FlashByPython": functional.scaled_dot_product_attention,
    "EagerAttention": attention,
    "FlashBackward": lambda q, k, v, grad: gradients(attention, (q, k, v), grad),
    "LayerNormBackward": lambda x, w, grad: gradients(
        lambda x, w: functional.layer_norm(x, w.shape, w), (x, w), grad
    ),
    "SwiGlu": lambda gate, up: functional.silu(gate) * up,
    "Rope": rope,
    "QuantizeInt8": quantize_int8,
    "QuantizeFp8": lambda x: (x / 0.005).to(torch.float8_e4m3fn),
    "Router": router,
    "NumpySoftmax": numpy_softmax,
}


def reference(op, *inputs, **params):
    return REFERENCES[op](*inputs, **params)
