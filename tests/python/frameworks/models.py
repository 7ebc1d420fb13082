"""Small networks with the habits of real ones."""

import torch
from torch import nn


class Block(nn.Module):
    """As in a ResNet: a norm that exporters fold, and an in-place activation used twice."""

    def __init__(self, channels):
        super().__init__()
        self.conv = nn.Conv2d(channels, channels, 3, padding=1, bias=False)
        self.norm = nn.BatchNorm2d(channels)
        self.act = nn.ReLU(inplace=True)
        self.mix = nn.Conv2d(channels, channels, 1)
        self.norm.running_mean.normal_()
        nn.init.uniform_(self.norm.weight, 0.5, 2)

    def forward(self, x):
        y = self.mix(self.act(self.norm(self.conv(x))))
        y += x
        return self.act(y)


class Network(nn.Module):
    def __init__(self):
        super().__init__()
        self.blocks = nn.Sequential(Block(4), Block(4))
        self.twice = nn.Linear(64, 64)
        self.head = nn.Linear(64, 40)

    def forward(self, x):
        return self.head(self.twice(self.twice(self.blocks(x).mean(1).flatten(1))))


def network():
    """Also returns an input."""
    torch.manual_seed(0)
    return Network().eval(), torch.randn(6, 4, 8, 8)


def start_of(result):
    return next(finding.tensor for finding in result.findings if finding.kind == "first_divergence")
