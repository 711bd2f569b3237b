"""Running the answer, as it is mutated, on the exercise's cases."""

import contextlib
import functools
import sys
import time
from collections.abc import Callable, Collection, Iterator

import numpy as np

from rnncourse.checker.attempts import Case, attempt, draw_cases
from rnncourse.checker.exercise import Answer, Exercise
from rnncourse.checker.precision import default_torch_settings
from rnncourse.checker.repair.candidates import EditKind, Mutation
from rnncourse.checker.repair.guard import Guard
from rnncourse.checker.repair.program import Program
from rnncourse.checker.repair.value_log import ValueLog
from rnncourse.checker.sources import Source, sources_of
from rnncourse.checker.trials import Trial, run_trial
from rnnlib.scratch.activations import sigmoid

TRIAL_SECONDS = 0.15  # seconds for one candidate on one case


class Harness:
    """An answer and its exercise. Making one loads whatever the exercise needs.

    Each edit is `announce`d before it runs, so that if it crashes the process, the next harness can
    be given its kind among those `skipped`.
    """

    def __init__(
        self,
        exercise: Exercise,
        answer: Answer,
        sources: list[Source],
        guard: Guard,
        seconds: float,
        skipped: Collection[EditKind],
        announce: Callable[[EditKind], None],
    ) -> None:
        self.exercise, self.answer, self.guard = exercise, answer, guard
        self.skipped, self._announce = skipped, announce
        self.cases, self.fresh_cases = draw_cases(exercise), draw_cases(exercise, seed=1)
        self.program, self.reference = Program(sources), Program(sources_of(exercise.reference))
        used_by_rules = {"np": np, "torch": sys.modules.get("torch"), "sigmoid": sigmoid}
        for source in sources:
            source.function.__globals__.update(used_by_rules | source.function.__globals__)
        self.deadline = time.process_time() + seconds

    @property
    def time_left(self) -> float:
        """The seconds of CPU time until the deadline."""
        return self.deadline - time.process_time()

    @contextlib.contextmanager
    def mutated(self, mutation: Mutation) -> Iterator[None]:
        """Within the block, the answer runs with this mutation."""
        self._announce(mutation.kind)
        with mutation.applied(), self.program.installed(mutation.loc.function):
            yield

    def trial(self, case: Case) -> Trial | None:
        """Run the program as it is installed. None means that it was stopped, or time is up."""
        if self.time_left < 0:
            return None
        with default_torch_settings():
            return self.guard.run(
                lambda: run_trial(self.exercise, self.answer, case), TRIAL_SECONDS
            )

    def passes_all_cases(self) -> bool:
        """Tell whether it is right on every case, and on fresh ones that the search never used."""
        cases = [*self.cases, *self.fresh_cases]
        return all((trial := self.trial(case)) and trial.passed for case in cases)

    def recorded(self, case: Case, of_reference: bool = False) -> ValueLog:
        """Record a run of the program, with its current trees, or of the reference."""
        answer = self.exercise.reference if of_reference else self.answer
        run = functools.partial(attempt, self.exercise, answer, case.arguments)
        program = self.reference if of_reference else self.program
        return ValueLog(program, lambda: self.guard.run(run, 3 * TRIAL_SECONDS))
