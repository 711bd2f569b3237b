import torch
import rnnlib
from rnnlib.probe import Edit

model = torch.nn.Module()
model.encoder, model.decoder = torch.nn.LSTM(3, 8, 2), torch.nn.GRUCell(3, 8)
xs = torch.randn(10, 4, 3)

with rnnlib.record(model, edits=[Edit("f", unit=0, value=0, position=5, module="encoder")]) as runs:
    h = model.encoder(xs)[0][-1]
    for x in xs[:6]:
        h = model.decoder(x, h)

assert runs["decoder"]["z"].shape == (6, 4, 8)  # (time, batch, hidden)
assert runs["encoder"]["f"][5, 0, 0] == 0
