"""How many threads NumPy and PyTorch use.

Their threads meet after every operation, and spin while they wait. A recurrent network is
thousands of small operations, so it gains little from a second thread, and all but stops when
another program takes that thread's core. A count that the user has set is always left alone.
"""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import numpy  # noqa: F401  # so that its BLAS is loaded, and can be found

# Every pool reads OMP_NUM_THREADS. Each also has a variable of its own: PyTorch's is MKL's.
_VARIABLES = {"openblas": "OPENBLAS_NUM_THREADS", "blis": "BLIS_NUM_THREADS"}


@contextmanager
def single_threaded() -> Iterator[None]:
    """Run a block, or a decorated function, on one thread. Calls may be nested."""
    previous = _limit()
    try:
        yield
    finally:
        for pool, count in previous:
            pool.set_num_threads(count)


def use_one_thread() -> None:
    """Put the whole process on one thread from now on, as a lesson or an assignment does."""
    limited = {pool.user_api for pool, _ in _limit()}
    if "torch" not in sys.modules:
        if not os.environ.get("OMP_NUM_THREADS"):
            os.environ["OMP_NUM_THREADS"] = "1"  # read when PyTorch loads
    elif "openmp" in limited and sys.modules["torch"].get_num_threads() == 1:
        sys.modules["torch"].set_num_threads(1)  # for other Python threads too


def _limit() -> list[tuple[Any, int]]:
    """Set each pool to one thread, unless the user chose. Return the counts to go back to."""
    if torch := sys.modules.get("torch"):
        torch.get_num_threads()  # each Python thread gets its count on first use
    if os.environ.get("OMP_NUM_THREADS"):
        return []
    previous = [
        (pool, count)
        for pool in _pools(has_torch=bool(torch))
        if (count := pool.get_num_threads() or 1) > 1
        and not os.environ.get(_VARIABLES.get(pool.internal_api, "MKL_NUM_THREADS"))
    ]
    for pool, _ in previous:
        pool.set_num_threads(1)
    if torch and any(pool.user_api == "openmp" for pool, _ in previous):
        # This puts back a count from `torch.set_num_threads`. With none, it goes by the variable.
        os.environ["OMP_NUM_THREADS"] = "1"
        torch.init_num_threads()
        os.environ.pop("OMP_NUM_THREADS", None)
    return previous


@cache
def _pools(has_torch: bool) -> list[Any]:
    """Find the loaded thread pools. That is slow, so it is done again only once torch loads."""
    from threadpoolctl import ThreadpoolController  # here, since it sets an environment variable

    return ThreadpoolController().lib_controllers
