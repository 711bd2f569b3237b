"""Recurrent networks in PyTorch."""

from rnnlib.nn.checkpoints import CheckpointError, load, save
from rnnlib.nn.convert import lstm_from_torch, lstm_to_torch
from rnnlib.nn.language_model import LanguageModel
from rnnlib.nn.rnn import RNN
from rnnlib.nn.sampling import UnseenTokens, sample
from rnnlib.nn.scoring import score
from rnnlib.nn.training import Training
from rnnlib.nn.updates import Diverged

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
