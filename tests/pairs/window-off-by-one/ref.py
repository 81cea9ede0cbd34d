import torch


def reference(q, k, v, window=4096):
    keep = torch.ones(q.shape[2], q.shape[2], dtype=torch.bool).tril().triu(1 - window)
    return (q @ k.mT * q.shape[-1] ** -0.5).masked_fill(~keep, -torch.inf).softmax(-1) @ v
