import torch
import rnnlib


class Mine(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.lstm, self.head = torch.nn.LSTM(1, 32, batch_first=True), torch.nn.Linear(32, 1)

    def forward(self, x):
        return self.head(self.lstm(x)[0][:, -1])


model, x = Mine(), torch.randn(1, 100, 1)
with rnnlib.record(model) as runs:
    model(x)
runs["lstm"]["f"]  # every forget gate, (time, batch, hidden)
rnnlib.explore(model, x)  # in a notebook: look, search and edit
