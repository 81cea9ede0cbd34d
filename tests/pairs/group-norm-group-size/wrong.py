# Loads a power of two of channels and masks them by the tensor's end, so a mean takes in the next
# group.
import torch


def run(input, num_groups, eps=1e-5):
    n, channels, length = input.shape
    size = channels // num_groups
    x = input.float().reshape(n, num_groups, size * length)
    block = 1 << (size - 1).bit_length()
    padded = torch.nn.functional.pad(input.float(), (0, 0, 0, block - size))
    loaded = padded.unfold(1, block, size).flatten(2)
    mean = loaded.sum(-1, keepdim=True) / (size * length)
    variance = (x - mean).square().mean(-1, keepdim=True)
    return ((x - mean) * torch.rsqrt(variance + eps)).reshape(input.shape).to(input.dtype)
