import torch


def run(input, target, ignore_index=-100):
    x = input.float()
    shifted = x - x.amax(1, keepdim=True)
    logs = shifted - shifted.exp().sum(1, keepdim=True).log()
    return torch.nn.functional.nll_loss(logs, target, ignore_index=ignore_index).to(input.dtype)
