import torch


def run(input, target, ignore_index=-100):
    counted = target != ignore_index
    picked = input.float().log_softmax(-1).gather(1, torch.where(counted, target, 0)[:, None])[:, 0]
    return (torch.where(counted, -picked, 0).sum() / counted.sum()).to(input.dtype)
