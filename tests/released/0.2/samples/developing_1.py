import numpy as np
from rnnlib import check
from rnnlib.exercises import Exercise, Mistake


def leaky_step(x, h_prev, p):
    return 0.9 * h_prev + 0.1 * np.tanh(x @ p["W"].T)


LEAKY = Exercise(
    leaky_step,
    lambda d: (d.data(d.batch, d.inputs), d.state(), d.weights("W")),
    outputs="h",
    mistakes=[Mistake("no leak", "0.9 * h_prev => h_prev", "The old state is kept whole.")],
)

assert check(lambda x, h, p: h + np.tanh(x @ p["W"].T) / 10, LEAKY).mistake == "no leak"
