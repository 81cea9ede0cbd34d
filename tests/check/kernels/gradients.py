"""The reference and kernels for gradients.yaml."""

import torch


def reference(x, weight, eps):
    rstd = (x.square().mean(1) + eps).rsqrt()
    return x * rstd[:, None] * weight, rstd


def backward(grad_y, x, weight, rstd, term=1):
    normal, scaled = x * rstd[:, None], grad_y * weight
    projection = (scaled * normal).mean(1, keepdim=True)
    return (scaled - term * normal * projection) * rstd[:, None], (grad_y * normal).sum(0)


def backward_without_a_term(grad_y, x, weight, rstd):
    return backward(grad_y, x, weight, rstd, term=0)


class Norm(torch.autograd.Function):
    @staticmethod
    def forward(context, x, weight, eps, term):
        y, rstd = reference(x, weight, eps)
        context.save_for_backward(x, weight, rstd)
        context.mark_non_differentiable(rstd)
        context.term = term
        return y, rstd

    @staticmethod
    def backward(context, grad_y, _):
        return *backward(grad_y, *context.saved_tensors, context.term), None, None


def right(x, weight, eps):
    return Norm.apply(x, weight, eps, 1)


def omits_a_term(x, weight, eps):
    return Norm.apply(x, weight, eps, 0)


def frozen_weight(x, weight, eps):
    return right(x, weight.detach(), eps)


def no_graph(x, weight, eps):
    return right(x.detach(), weight.detach(), eps)
