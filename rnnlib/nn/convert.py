"""Moving an LSTM between `rnnlib.scratch` and PyTorch."""

import torch

from rnnlib.scratch import LSTM


def lstm_to_torch(lstm: LSTM) -> torch.nn.LSTM:
    """Return a batch-first float64 copy of the cell. `torch.nn.LSTM` has no place for `W_out`."""
    module = torch.nn.LSTM(lstm.input_size, lstm.hidden_size, batch_first=True, dtype=torch.float64)
    module.load_state_dict({name: torch.tensor(w) for name, w in lstm.to_torch_state().items()})
    return module


def lstm_from_torch(module: torch.nn.LSTM) -> LSTM:
    """Return a NumPy copy of a one-layer `torch.nn.LSTM`, on whatever device that is."""
    state = {name: w.cpu().double().numpy() for name, w in module.state_dict().items()}
    return LSTM.from_torch_state(state)
