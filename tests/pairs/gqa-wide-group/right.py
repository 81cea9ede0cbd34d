import torch


def run(q, k, v):
    ratio = q.shape[1] // k.shape[1]
    group = torch.arange(q.shape[1]) // ratio
    scores = q.float() @ k[:, group].float().mT * q.shape[-1] ** -0.5
    return (scores.softmax(-1) @ v[:, group].float()).to(q.dtype)
