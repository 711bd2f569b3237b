"""The probes on a GPU, against the same model on the CPU."""

import copy

import pytest
import torch
from torch import nn
from torch.nn.utils.rnn import pack_padded_sequence

from rnnlib import probe, record, trace
from rnnlib.probe import Edit

from small_models import close
from tapped import LoopLSTM, MinGRU

pytestmark = [
    pytest.mark.skipif(not torch.cuda.is_available(), reason="There is no CUDA device."),
    pytest.mark.filterwarnings("error:RNN module weights"),
]
LAYERS = [
    lambda: nn.LSTM(4, 6, 2, batch_first=True),
    lambda: nn.GRU(4, 3, 2, batch_first=True, bidirectional=True),
    lambda: LoopLSTM(4, 6, norm=True),
    lambda: MinGRU(4, 6),
]


class Classifier(nn.Module):
    def __init__(self, layer):
        super().__init__()
        self.table, self.layer, self.head = nn.Embedding(3, 4), layer, nn.Linear(6, 3)

    def forward(self, ids):
        return self.head(self.layer(self.table(ids))[0][:, -1])


@pytest.mark.parametrize("edits", [[], [Edit("h", 1, 0.5, 2)]])
@pytest.mark.parametrize("layer", LAYERS)
def test_every_probe_agrees_with_the_cpu(layer, edits):
    torch.manual_seed(0)
    on_cpu, text, options = Classifier(layer()), "abcabbca", {"encoder": "abc"}
    results, draws = [], torch.cuda.get_rng_state()
    for model in (on_cpu, copy.deepcopy(on_cpu).cuda()):
        found = probe.search(model, text, probe.matching("a"), **options)
        results.append(
            [
                *trace(model, text, edits=edits, **options).values(),
                probe.predict(model, text, edits, **options),
                *(
                    probe.gradient_reach(model, text, 5, u, edits=edits, **options)
                    for u in (0, None)
                ),
                sorted(match.found for match in found.untrained),
            ]
        )
    for ours, theirs in zip(*results, strict=True):
        close(ours, theirs, atol=5e-3)
    assert torch.cuda.get_rng_state().equal(draws)


def test_a_recording_leaves_a_training_step_as_it_was():
    layer, x = nn.LSTM(3, 4, 2, bidirectional=True).cuda(), torch.randn(5, 3, 3).cuda()
    packed = pack_padded_sequence(x, [2, 5, 3], enforce_sorted=False)
    wanted = layer(packed)[0].data
    with record(layer) as runs:
        got = layer(packed)[0].data
        got.sum().backward()
    assert got.equal(wanted)
    close(runs.sequences("")[2]["h"], layer(x[:3, 2:])[0].cpu(), atol=5e-3)
