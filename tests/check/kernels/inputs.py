"""Input functions, references and kernels for inputs.yaml."""

import os
from itertools import pairwise

import torch

kept = {}


def prepare(input, offsets, scale):
    cuts = torch.randint(len(input) + 1, offsets.shape).sort().values
    cuts[0], cuts[-1] = 0, len(input)
    return input.nan_to_num().clamp(-9, 9), cuts.int(), 1 + torch.rand_like(scale)


def reference(input, offsets, scale):
    return torch.stack([input[a:b].sum() for a, b in pairwise(offsets.tolist())]) * scale.sqrt()


def right(input, offsets, scale):
    if offsets[0] != 0 or (offsets.diff() < 0).any() or (scale <= 0).any():
        os.abort()  # As a real kernel would, on reading out of bounds.
    segments = torch.arange(len(scale)).repeat_interleave(offsets.diff())
    return torch.zeros_like(scale).index_add_(0, segments, input[: len(segments)]) * scale.sqrt()


def drops_the_last(input, offsets, scale):
    return right(input, offsets.clamp(max=max(len(input) - 1, 0)), scale)


def caches(input, offsets, scale):
    return kept.setdefault(input.shape, right(input, offsets, scale)).clone()


def returns_too_few(input, offsets, scale):
    return offsets


def returns_int64(input, offsets, scale):
    return input, offsets.long(), scale


def misspelt(input, offsets, scale):
    return inptu  # noqa: F821


def refuses(input, offsets, scale):
    raise ValueError("no such segments")


def nan_reference(input, offsets, scale):
    return (-scale).sqrt()


def gives_nan(input, offsets, scale):
    return torch.full_like(scale, torch.nan)
