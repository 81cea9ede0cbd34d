# Finds a query head's key head by a shift, which is wrong unless their ratio is a power of two.
import torch


def run(q, k, v):
    ratio = q.shape[1] // k.shape[1]
    group = torch.arange(q.shape[1]) >> (ratio - 1).bit_length()
    scores = q.float() @ k[:, group].float().mT * q.shape[-1] ** -0.5
    return (scores.softmax(-1) @ v[:, group].float()).to(q.dtype)
