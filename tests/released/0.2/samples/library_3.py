import torch
from rnnlib import Cell, trace
from rnnlib.text import PARROT, Vocabulary


def step(x, h_prev, p):
    z = torch.sigmoid(x @ p["W_z"].T)
    return {"z": z, "h": z * h_prev + (1 - z) * torch.tanh(x @ p["W"].T + h_prev @ p["U"].T)}


vocabulary = Vocabulary.of_characters(PARROT)
size, ids = len(vocabulary), torch.tensor(vocabulary.encode(PARROT[:100]))
shapes = {"W": (32, size), "W_z": (32, size), "U": (32, 32), "W_out": (size, 32)}
torch.manual_seed(0)
p = {name: (0.1 * torch.randn(shape)).requires_grad_() for name, shape in shapes.items()}
cell, optimizer = Cell(step, p, carries=["h"]), torch.optim.Adam(p.values(), lr=0.03)
for _ in range(80):
    steps = cell.unroll(torch.eye(size)[ids[:-1], None], [torch.zeros(1, 32)])
    logits = torch.cat([signals["h"] for signals in steps]) @ p["W_out"].T
    loss = torch.nn.functional.cross_entropy(logits, ids[1:])
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
assert loss < 1 and trace(cell, "the parrot", encoder=vocabulary)["z"].shape == (10, 1, 32)
