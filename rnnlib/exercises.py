"""The parts from which an exercise is made, for those who write one. It needs `rnncourse`."""

from rnncourse.checker import Draw, Exercise, Mistake, Result, Shortfall

__all__ = ["Draw", "Exercise", "Mistake", "Result", "Shortfall"]
