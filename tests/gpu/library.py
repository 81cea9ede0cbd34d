"""The kernels and references of library.yaml."""

import functools

import torch
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.nn.functional import layer_norm, scaled_dot_product_attention

EPSILON = 1e-5


def product(a, b):
    return a @ b.t()


def gemm(a, b):
    torch.backends.cuda.matmul.allow_tf32 = True
    return a @ b.t()


def product_fp8(a, b):
    wide = a.dtype if a.element_size() > 1 else torch.bfloat16
    return a.to(wide) @ b.to(wide).t()


@functools.cache
def one():
    return torch.ones((), device="cuda")


def gemm_fp8(a, b):
    return torch._scaled_mm(a, b.t(), one(), one(), out_dtype=torch.bfloat16)


def flash_attention(query, key, value):
    with sdpa_kernel(SDPBackend.FLASH_ATTENTION):
        return scaled_dot_product_attention(query, key, value)


def norm(x):
    centred = x - x.mean(-1, keepdim=True)
    return centred / ((centred * centred).mean(-1, keepdim=True) + EPSILON).sqrt()


def fused_norm(x):
    return layer_norm(x, x.shape[-1:], eps=EPSILON)


def with_a_copy(x):
    return norm(x.float()).clone().to(x.dtype)


def eager_norm(x):
    """The same launches as `eager_norm_in_graph`."""
    return with_a_copy(x.clone()).clone()


@functools.cache
def captured(shape, dtype):
    source = torch.zeros(shape, dtype=dtype, device="cuda")
    with_a_copy(source)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        result = with_a_copy(source)
    return graph, source, result


def eager_norm_in_graph(x):
    graph, source, result = captured(x.shape, x.dtype)
    source.copy_(x)
    graph.replay()
    return result.clone()
