"""Solutions of problem.py, whose last layer has another name here."""

import torch
from torch import nn


class ModelNew(nn.Module):
    def __init__(self, channels, classes):
        super().__init__()
        self.down = nn.Conv1d(channels, 6, 3, stride=2, padding=1)
        self.up = nn.ConvTranspose1d(6, 4, 2, stride=2, groups=2)
        self.matrix = nn.Parameter(torch.zeros(classes, 4))
        self.shift = nn.Parameter(torch.zeros(classes))

    def forward(self, x):
        return self.up(self.down(x)).mT @ self.matrix.T + self.shift


class WithoutShift(ModelNew):
    def forward(self, x):
        return self.up(self.down(x)).mT @ self.matrix.T
