"""Looking inside a network: every signal of a run, and ways to search, edit and explain it."""

from rnnlib.probe.bookkeeping import shares
from rnnlib.probe.edits import Edit
from rnnlib.probe.gates import half_lives, saturation
from rnnlib.probe.predictions import continue_text, predict, surprise
from rnnlib.probe.properties import bracket_depth, column, inside_quotes, marked, matching
from rnnlib.probe.reach import gradient_reach
from rnnlib.probe.reader import Reader
from rnnlib.probe.traces import Trace
from rnnlib.probe.tracing import trace
from rnnlib.probe.unit_search import correlations, rank_units, search

__all__ = [
    "Edit",
    "Reader",
    "Trace",
    "bracket_depth",
    "column",
    "continue_text",
    "correlations",
    "gradient_reach",
    "half_lives",
    "inside_quotes",
    "marked",
    "matching",
    "predict",
    "rank_units",
    "saturation",
    "search",
    "shares",
    "surprise",
    "trace",
]
