"""The reference and kernels for atomics.yaml."""

import random
from collections import Counter

import torch

order = random.Random(0)
calls = Counter()


def reference(input):
    return input.sum(1)


def shuffled(input, count=16):
    total = input.new_zeros(len(input))
    for part in order.sample(input.chunk(16, 1), 16)[:count]:
        total += part.sum(1)
    return total


def drops_a_part(input):
    return shuffled(input, 15)


def races_late(input):
    calls["races_late"] += 1
    return shuffled(input, 15 if calls["races_late"] == 12 else 16)


def wrong_at_first(input):
    """As after an autotuner's trials, which added to an output that nothing set back to zero."""
    calls["wrong_at_first"] += 1
    return shuffled(input) * (2 if calls["wrong_at_first"] == 1 else 1)


def skips_a_row(input, outputs):
    outputs[0][1:] = shuffled(input)[1:]


def on_gpu(input):
    """Real atomics."""
    rows = torch.arange(len(input), device=input.device).repeat_interleave(input.shape[1])
    return input.new_zeros(len(input)).index_add_(0, rows, input.flatten())


def wrong_when_timed(input):
    calls["wrong_when_timed"] += 1
    return on_gpu(input) * (2 if calls["wrong_when_timed"] == 25 else 1)
