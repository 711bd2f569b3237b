"""Python imports this in each process that the tests start, of which most load PyTorch."""

import atexit
import gc

gc.set_threshold(100_000)  # at the default, collecting takes 0.2 s of the imports
atexit.register(gc.freeze)  # and the last collection, 0.6 s
