"""Recurrent networks in PyTorch.

`cells` and `rnn` are the lessons' networks, and `task_cells` runs a small one on a memory task.
`language_model` is the character model, with `sampling`, `scoring` and `checkpoints` beside it.
`training` trains it, by way of `recipe`, `training_loop` and `soap`. `builtin` and `calls` let
`rnnlib.probe` see the gates of PyTorch's own layers.
"""

from rnnlib.nn.checkpoints import CheckpointError, load, save
from rnnlib.nn.convert import lstm_from_torch, lstm_to_torch
from rnnlib.nn.language_model import LanguageModel
from rnnlib.nn.rnn import RNN
from rnnlib.nn.sampling import UnseenTokens, sample
from rnnlib.nn.scoring import score
from rnnlib.nn.training import Training
from rnnlib.nn.training_loop import Diverged

__all__ = [
    "RNN",
    "CheckpointError",
    "Diverged",
    "LanguageModel",
    "Training",
    "UnseenTokens",
    "load",
    "lstm_from_torch",
    "lstm_to_torch",
    "sample",
    "save",
    "score",
]
