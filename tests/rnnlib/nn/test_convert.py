"""From a built-in LSTM to NumPy, and back."""

import numpy as np
import pytest
import torch

from rnnlib import nn, scratch


def agree(ours, theirs):
    theirs = theirs.detach().numpy()
    assert ours.shape == theirs.shape
    np.testing.assert_allclose(ours, theirs, rtol=0, atol=1e-10)


@pytest.mark.parametrize("bias", [True, False])
def test_a_builtin_lstm_converts(bias):
    torch.manual_seed(0)
    module = torch.nn.LSTM(3, 4, bias=bias, batch_first=True).double()
    x = torch.randn(2, 5, 3, dtype=torch.float64)
    agree(nn.lstm_from_torch(module).forward(x.numpy()), module(x)[0])
    agree(scratch.LSTM.from_torch_state(module.state_dict()).forward(x.numpy()), module(x)[0])


@pytest.mark.parametrize("options", [{"num_layers": 2}, {"bidirectional": True}, {"proj_size": 2}])
def test_other_lstms_are_refused(options):
    with pytest.raises(ValueError, match="one layer, one direction and no projection"):
        nn.lstm_from_torch(torch.nn.LSTM(3, 4, **options))
