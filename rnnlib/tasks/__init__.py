"""Data for small experiments, with each task's chance level. Imports no torch.

`memory` has the five tasks that motivate the gates. `brackets`, `switches`, `counting` and `dates`
are other synthetic tasks. `kiosk` and `bike_sharing` are a made-up and a real series to forecast.
"""

from rnnlib.tasks.bike_sharing import bicycles, bicycles_file
from rnnlib.tasks.brackets import BRACKET_CHANCE, BRACKET_TOKENS, bracket_batch
from rnnlib.tasks.kiosk import kiosk_csv
from rnnlib.tasks.memory import FIRST, HOLD, LATEST, PASS_MARK, SELECT, SPEAK, Task, relative_error
from rnnlib.tasks.switches import SWITCH_TOKENS, switch_batch

__all__ = [
    "BRACKET_CHANCE",
    "BRACKET_TOKENS",
    "FIRST",
    "HOLD",
    "LATEST",
    "PASS_MARK",
    "SELECT",
    "SPEAK",
    "SWITCH_TOKENS",
    "Task",
    "bicycles",
    "bicycles_file",
    "bracket_batch",
    "kiosk_csv",
    "relative_error",
    "switch_batch",
]
