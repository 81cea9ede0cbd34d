"""Kernels for adaptive.yaml's average, in each form that a Python kernel may take."""

import torch


def run(op, input, outputs, *, output_size):
    assert op == "AdaptiveAvgPool2dFwdOp" and not isinstance(output_size, list)
    if input.shape[-1] == 1:
        raise NotImplementedError("one column")
    outputs[0].copy_(torch.nn.functional.adaptive_avg_pool2d(input.double(), output_size))


def wrong(input, output_size):
    return torch.nn.functional.adaptive_max_pool2d(input, output_size)
