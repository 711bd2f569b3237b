from rnnlib import scratch, viz
from rnnlib.text import Vocabulary

text = "The keys that the old man left on the table are"
letters = Vocabulary.of_characters(text)
size = len(letters)
models = {"RNN": scratch.RNN(size, 16, size, seed=0), "LSTM": scratch.LSTM(size, 16, size, seed=0)}
viz.follow_gradient(models, text, encoder=letters, bias_slider=True)
