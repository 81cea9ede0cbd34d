"""The running example of docs/check-a-kernel.md. Its kernel is wrong on purpose."""

from torch import Tensor, randn, zeros_like


def reference(x: Tensor, weight: Tensor, eps: float) -> Tensor:
    return x * (x.square().mean(-1, keepdim=True) + eps).rsqrt() * weight


def example_inputs() -> tuple[Tensor, Tensor, float]:
    return randn(64, 1024), randn(1024), 1e-6


def run(x: Tensor, weight: Tensor, eps: float) -> Tensor:
    scale = (x.square().mean(-1, keepdim=True) + eps).rsqrt()
    end = x.shape[1] // 64 * 64  # It forgets the last, partial block.
    out = zeros_like(x)
    out[:, :end] = x[:, :end] * scale * weight[:end]
    return out
