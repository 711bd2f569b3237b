import torch
from rnnlib import explore


class Sentiment(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.table, self.head = torch.nn.Embedding(4, 8), torch.nn.Linear(16, 2)
        self.gru = torch.nn.GRU(8, 16, batch_first=True)

    def forward(self, ids):
        return self.head(self.gru(self.table(ids))[1][-1])


words = {"<unk>": 0, "not": 1, "good": 2, "bad": 3}
explore(Sentiment(), "not bad at all", encoder=words, labels=["negative", "positive"])
