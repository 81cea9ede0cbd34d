"""A problem in KernelBench's form. As a script it prints PyTorch's own count of its FLOPs."""

import torch
from torch import nn


class Model(nn.Module):
    def __init__(self, channels, classes):
        super().__init__()
        self.down = nn.Conv1d(channels, 6, 3, stride=2, padding=1)
        self.up = nn.ConvTranspose1d(6, 4, 2, stride=2, groups=2)
        self.head = nn.Linear(4, classes)

    def forward(self, x):
        return self.head(self.up(self.down(x)).mT)


batch = 4
channels = 3
length = 50


def get_inputs():
    return [torch.rand(batch, channels, length)]


def get_init_inputs():
    return [channels, 5]


if __name__ == "__main__":
    from torch.utils.flop_counter import FlopCounterMode

    with FlopCounterMode(display=False) as counter:
        Model(*get_init_inputs())(*get_inputs())
    print(counter.get_total_flops(), end="")
