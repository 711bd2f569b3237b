import numpy as np
from rnnlib import scratch

lstm = scratch.LSTM(3, 16, output_size=2, seed=0)
optimizer = scratch.Adam(lstm.params, lr=0.01)
x = np.random.default_rng(0).normal(size=(32, 5, 3))
targets = (x[:, 0, 0] > 0).astype(int)
for _ in range(100):
    logits = lstm.forward(x, return_sequences=False)
    grads = lstm.backward(scratch.softmax_loss_backward(logits, targets)).params
    optimizer.step(scratch.clip_gradients(grads, 1.0))
assert (logits.argmax(axis=1) == targets).all()
