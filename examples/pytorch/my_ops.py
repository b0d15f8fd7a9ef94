"""Needs ferrule[pytorch]. An operator of your own, on torch.Tensor and with autograd."""

from pathlib import Path

import torch

import ferrule

ops = ferrule.load(Path(__file__).with_suffix(".h"), inherit="pytorch")
x = torch.zeros(2, requires_grad=True)
ops.swish(x, beta=2).sum().backward()
print("gradient", x.grad.tolist())
