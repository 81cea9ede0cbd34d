import torch


def run(input, dim=-1):
    if input.numel() == 0:
        return torch.empty_like(input)
    x = input.float()
    powers = (x - x.amax(dim, keepdim=True)).exp()
    return (powers / powers.sum(dim, keepdim=True)).to(input.dtype)
