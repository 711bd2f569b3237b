"""From the RNN to the LSTM."""

import pytest
import torch

from rnncourse.gates import answers, jam_open, random_weights
from rnnlib import tasks
from rnnlib.nn import cells
from rnnlib.nn.task_cells import reference_cell


@pytest.mark.parametrize("gates", ["", "i", "if"])
def test_jammed_gates_give_the_earlier_cell(gates):
    p = random_weights("ifo", 0, units=3) | {"W_out": torch.ones(1, 3)}
    earlier = reference_cell({n: w for n, w in p.items() if n[2:] in ("c", "out", *gates)})
    for gate in set("ifo") - set(gates):
        p = jam_open(p, gate)
    inputs = tasks.SPEAK.sample(4, 0).inputs
    assert torch.equal(answers(reference_cell(p), inputs), answers(earlier, inputs))


def test_the_last_step_function_is_the_lstm():
    p = random_weights("ifo", 0, units=3, reads_h=True) | {"b_c": torch.zeros(3)}
    builtin = torch.nn.LSTMCell(3, 3)
    for name, kind in {"weight_ih": "W", "weight_hh": "U", "bias_ih": "b"}.items():
        getattr(builtin, name).data = torch.cat([p[f"{kind}_{part}"] for part in "ifco"])
    builtin.bias_hh.data.zero_()
    x, h, c = torch.randn(3, 2, 3)
    signals = cells.reads_h_step(x, h, c, p)
    torch.testing.assert_close((signals["h"], signals["c"]), builtin(x, (h, c)))
