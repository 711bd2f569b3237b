"""How many threads NumPy and PyTorch use.

Their threads synchronise after every operation, and spin while they wait. A recurrent network is
thousands of small operations, so it gains little from a second thread, and all but stops when
another program takes that thread's core. A count that the user has set is always left alone.
"""

import os
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cache
from typing import Any

import numpy  # noqa: F401  # so that its BLAS is loaded, and can be found

# Every pool reads OMP_NUM_THREADS, and one of its own. For PyTorch and MKL, MKL_NUM_THREADS.
_THREAD_VARIABLES = {"openblas": "OPENBLAS_NUM_THREADS", "blis": "BLIS_NUM_THREADS"}


@contextmanager
def single_threaded() -> Iterator[None]:
    """Run a block, or a decorated function, on one thread. Calls may be nested."""
    with _limit_to_one_thread():
        yield


def use_one_thread() -> None:
    """Put the whole process on one thread from now on, as a lesson or an assignment does."""
    _limit_to_one_thread()
    if not (torch := sys.modules.get("torch")):
        os.environ.setdefault("OMP_NUM_THREADS", "1")  # for when it loads
    elif torch.get_num_threads() == 1:
        torch.set_num_threads(1)  # for other Python threads too


def limit_spinning() -> None:
    """Have PyTorch's threads sleep while they wait, for a command whose work needs every core.

    PyTorch reads this as it loads, so it must come first. It does not change any result.
    """
    if not any(map(os.environ.get, ("OMP_WAIT_POLICY", "GOMP_SPINCOUNT", "KMP_BLOCKTIME"))):
        # On Linux they spin briefly first. Less slows an idle machine, and more a busy one.
        os.environ.update(OMP_WAIT_POLICY="PASSIVE", GOMP_SPINCOUNT="150")


def _limit_to_one_thread() -> AbstractContextManager[object]:
    """Set each pool to one thread now, unless the user chose. The result can undo that."""
    if torch := sys.modules.get("torch"):
        torch.get_num_threads()  # each Python thread gets its count on first use
    if os.environ.get("OMP_NUM_THREADS"):
        return nullcontext()
    pools = _thread_pools(has_torch=bool(torch))
    files = [
        pool.filepath
        for pool in pools.lib_controllers
        if pool.num_threads != 1
        and not os.environ.get(_THREAD_VARIABLES.get(pool.internal_api, "MKL_NUM_THREADS"))
    ]
    if not files:
        return nullcontext()
    limit = pools.select(filepath=files).limit(limits=1)
    if torch and not os.environ.get("MKL_NUM_THREADS"):
        # This puts back a count from `torch.set_num_threads`. With none, it goes by the variable.
        os.environ["OMP_NUM_THREADS"] = "1"
        torch.init_num_threads()
        os.environ.pop("OMP_NUM_THREADS", None)
    return limit


@cache
def _thread_pools(has_torch: bool) -> Any:
    """Find the loaded thread pools. That is slow, so it is done again only once torch loads."""
    from threadpoolctl import ThreadpoolController  # here, since it sets an environment variable

    return ThreadpoolController()
