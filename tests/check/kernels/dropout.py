"""Kernels for dropout.yaml."""

import itertools

import torch

counter = itertools.count()


def draw(shape, p, seed):
    return torch.rand(shape, generator=torch.Generator().manual_seed(seed)) >= p


def apply(x, mask, p):
    return torch.where(mask, x.float() / (1 - p), 0).to(x.dtype)


def right(x, p, seed):
    return apply(x, draw(x.shape, p, seed), p)


def scale_is_off(x, p, seed):
    return apply(x.float() * 1.01, draw(x.shape, p, seed), p).to(x.dtype)


def share_is_off(x, p, seed):
    return apply(x, draw(x.shape, p + 0.01, seed), p)


def same_in_each_row(x, p, seed):
    return apply(x, draw(x.shape[1], p, seed), p)


def same_in_each_block(x, p, seed):
    block = draw(1 << 16, p, seed)
    return apply(x, block[torch.arange(x.numel()) % len(block)].view(x.shape), p)


def ignores_the_seed(x, p, seed):
    return right(x, p, 0)


def never_repeats(x, p, seed):
    return right(x, p, next(counter))


def with_mask(x, p, seed):
    mask = draw(x.shape, p, seed)
    return x * mask * (1 / (1 - p)), mask


def another_mask(x, p, seed):
    return right(x, p, seed), draw(x.shape, p, seed + 2)
