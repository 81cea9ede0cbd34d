import torch


def smaller(input, other):
    return torch.minimum(input, other)
