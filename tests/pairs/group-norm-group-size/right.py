import torch


def run(input, num_groups, eps=1e-5):
    n, channels, length = input.shape
    size = channels // num_groups
    x = input.float().reshape(n, num_groups, size * length)
    mean = x.sum(-1, keepdim=True) / (size * length)
    variance = (x - mean).square().mean(-1, keepdim=True)
    return ((x - mean) * torch.rsqrt(variance + eps)).reshape(input.shape).to(input.dtype)
