"""Python imports this in each process that the tests start."""

import gc

gc.set_threshold(100_000)  # at the default, collecting takes a tenth of the time of the imports
