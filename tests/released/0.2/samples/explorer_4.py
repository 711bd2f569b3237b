import torch
from rnnlib import explore
from rnnlib.probe import Reader

tokens = list("abcdefghijklmnopqrstuvwxyz ")
embedding = torch.nn.Embedding(len(tokens), 16)
lstm = torch.nn.LSTM(16, 64, num_layers=2, batch_first=True)
head = torch.nn.Linear(64, len(tokens))

explore(Reader(lstm, tokens, embedding, head), "any text at all")
