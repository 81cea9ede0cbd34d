# Pads a row with zeros to a power of two, and lets the padding count towards the variance.
import torch


def run(input, weight, bias, normalized_shape, eps=1e-5):
    n = input.shape[-1]
    x = input.float()
    mean = x.sum(-1, keepdim=True) / n
    padded = torch.nn.functional.pad(x, (0, (1 << (n - 1).bit_length()) - n))
    variance = (padded - mean).square().sum(-1, keepdim=True) / n
    return ((x - mean) * torch.rsqrt(variance + eps) * weight.float() + bias.float()).to(
        input.dtype
    )
