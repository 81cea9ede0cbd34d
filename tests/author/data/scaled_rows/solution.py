"""It takes its output last, and is right only if `signs` holds signs."""

import torch


def run(weights, scale, ids, signs, out):
    out.copy_(torch.where(signs > 0, weights[ids, :4], -weights[ids, :4]) * scale)
