"""The process in which mutated answers run. It ends with its kernel, or after a while unused."""

import faulthandler
import os
import pickle
import sys

from rnncourse.checker.repair.guard import Guard
from rnncourse.checker.repair.harness import Harness
from rnncourse.checker.repair.search import find_line

IDLE_SECONDS = 600


def main() -> None:
    """Answer requests, on pipes that the learner's `print` and `input` cannot reach."""
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    for stream in (0, 1):
        os.dup2(os.open(os.devnull, os.O_RDWR), stream)
    guard = Guard()

    def reply(value: object) -> None:
        pickle.dump(value, replies)
        replies.flush()

    while True:
        faulthandler.dump_traceback_later(IDLE_SECONDS, exit=True)
        request, is_named, skipped, seconds, folder, search_path = pickle.load(requests)
        faulthandler.dump_traceback_later(IDLE_SECONDS, exit=True)
        os.chdir(folder)
        sys.path = search_path
        try:
            exercise, answer, sources = pickle.loads(request)
            harness = Harness(exercise, answer, sources, guard, seconds, skipped, reply)
            reply(os.getpid())
            reply(find_line(harness, is_named))
        except Exception as error:  # the learner is shown it
            reply(f"{type(error).__name__}: {error}")
        os.chdir(folder.anchor)  # on Windows, a folder that a process is in cannot be renamed


if __name__ == "__main__":
    main()
