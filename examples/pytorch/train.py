"""Needs ferrule[pytorch]. Trains a small network on XOR, with C++'s nn and optim."""

import torch

import ferrule

m = ferrule.load(preset="pytorch")
nn, optim = m.torch.nn, m.torch.optim


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.hidden = self.register_module("hidden", nn.Linear(2, 8))
        self.last = self.register_module("last", nn.Linear(8, 1))

    def forward(self, x):
        return self.last(m.at.tanh(self.hidden(x)))


torch.manual_seed(0)
x = torch.tensor([[0.0, 0.0], [0.0, 1.0], [1.0, 0.0], [1.0, 1.0]])
y = torch.tensor([[0.0], [1.0], [1.0], [0.0]])
net = Net()
optimizer = optim.Adam(net.parameters(), optim.AdamOptions(0.05))
for _ in range(300):
    optimizer.zero_grad()
    loss = nn.functional.mse_loss(net(x), y)
    m.torch.autograd.backward([loss])
    optimizer.step()

print(net.named_parameters().keys())
print("learnt", (net(x) > 0.5).flatten().int().tolist(), "with a small loss:", loss.item() < 1e-3)
