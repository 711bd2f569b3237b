import rnnlib
from rnnlib import nn, text

training = nn.Training(text.load_corpus("python_reference"), steps=20, seed=0)
for progress in training:  # in a notebook, rnnlib.viz.watch(training) draws it
    pass
print(training.held_out_score())
print(nn.sample(rnnlib.load("shakespeare"), "ROMEO:", 200, seed=0))
