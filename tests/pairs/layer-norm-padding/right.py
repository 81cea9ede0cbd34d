import torch


def run(input, weight, bias, normalized_shape, eps=1e-5):
    n = input.shape[-1]
    x = input.float()
    mean = x.sum(-1, keepdim=True) / n
    variance = (x - mean).square().sum(-1, keepdim=True) / n
    return ((x - mean) * torch.rsqrt(variance + eps) * weight.float() + bias.float()).to(
        input.dtype
    )
