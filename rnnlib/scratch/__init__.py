"""Recurrent networks in NumPy alone, forward and backward by hand.

The equations are plain functions, in `rnn_steps`, `lstm_steps` and `gru_steps`. `rnn` and `lstm`
wrap them as objects that own their weights, and `fused` is the LSTM again, tuned for speed. The
other files are what training needs: losses, initialisers, optimisers and gradient checks.
"""

from rnnlib.scratch.activations import sigmoid, softmax
from rnnlib.scratch.fused import FusedLSTM
from rnnlib.scratch.gradcheck import gradient_errors, numerical_gradient
from rnnlib.scratch.initializers import orthogonal_initializer, xavier_initializer
from rnnlib.scratch.losses import softmax_loss, softmax_loss_backward
from rnnlib.scratch.lstm import LSTM, LSTMCell
from rnnlib.scratch.optimizers import SGD, Adam, clip_gradients
from rnnlib.scratch.rnn import RNN

__all__ = [
    "LSTM",
    "RNN",
    "SGD",
    "Adam",
    "FusedLSTM",
    "LSTMCell",
    "clip_gradients",
    "gradient_errors",
    "numerical_gradient",
    "orthogonal_initializer",
    "sigmoid",
    "softmax",
    "softmax_loss",
    "softmax_loss_backward",
    "xavier_initializer",
]
