import rnnlib

model = rnnlib.load("tolstoy")
rnnlib.explore(model, 'She smiled. "Come in," she said.')
