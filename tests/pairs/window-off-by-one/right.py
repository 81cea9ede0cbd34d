import torch


def run(q, k, v, window=4096):
    back = torch.arange(q.shape[2])[:, None] - torch.arange(q.shape[2])
    scores = q.float() @ k.float().mT * q.shape[-1] ** -0.5
    weights = scores.masked_fill((back < 0) | (back >= window), -torch.inf).softmax(-1)
    return (weights @ v.float()).to(q.dtype)
