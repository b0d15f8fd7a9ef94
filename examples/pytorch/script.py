"""Needs ferrule[pytorch]. Saves a TorchScript file from Python, and runs it with C++'s torch::jit."""

import tempfile

import torch

import ferrule

m = ferrule.load(preset="pytorch")
model = torch.nn.Sequential(torch.nn.Linear(4, 3), torch.nn.ReLU())
x = torch.rand(2, 4)

with tempfile.NamedTemporaryFile(suffix=".pt") as file:
    torch.jit.trace(model, x).save(file.name)
    loaded = m.torch.jit.load(file.name)

y = loaded.forward([x]).toTensor()
print([each.name for each in loaded.named_parameters()])
print(tuple(y.shape), "matches Python:", torch.equal(y, model(x)))
