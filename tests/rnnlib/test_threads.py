"""Thread counts, each in a fresh process, since the tests' own are set by the environment."""

import json
import os
import re
import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(os.cpu_count() < 2, reason="One core gives one thread anyway.")

PRELUDE = """
import json, os, sys
from concurrent.futures import ThreadPoolExecutor
import numpy, threadpoolctl

def counts():
    blas = [p["num_threads"] for p in threadpoolctl.threadpool_info() if "openblas" in p["prefix"]]
    torch = sys.modules.get("torch")
    return {"blas": blas, "torch": torch and torch.get_num_threads()}

def note(name):
    seen[name] = counts()

def on_another_thread(work):
    with ThreadPoolExecutor(1) as pool:
        pool.submit(work).result()

seen = {}
"""
ENDING = "print(json.dumps(seen), flush=True); os._exit(0)"  # unloading PyTorch is slow


def counts_in(code, **variables):
    """Run code that calls `note(name)`, and return the counts under each name."""
    environment = {k: v for k, v in os.environ.items() if not re.search("_NUM_THREADS|OMP_", k)}
    command = [sys.executable, "-c", f"{PRELUDE}{code}\n{ENDING}"]
    printed = subprocess.check_output(command, env=environment | variables, text=True)
    return json.loads(printed.splitlines()[-1])


def on_one(counts):
    return counts["torch"] == 1 and set(counts["blas"]) <= {1}


def test_the_library_limits_only_its_own_work_and_a_lesson_limits_everything():
    seen = counts_in("""
import torch
note("default")
import rnnlib, rnnlib.nn, rnnlib.cli, rnnlib.classroom
from rnnlib.threads import single_threaded
note("imported")
with single_threaded():
    with single_threaded():
        note("nested")
    note("inside")
note("after")
try:
    single_threaded()(lambda: 1 / 0)()
except ZeroDivisionError:
    note("after an error")
on_another_thread(single_threaded()(lambda: note("inside, on another thread")))
rnnlib.nn.sample(rnnlib.load("tolstoy"), length=1, each=lambda _: note("sampling"))
note("after sampling")
assert "OMP_NUM_THREADS" not in os.environ

import rnncourse.lesson
note("lesson")
on_another_thread(lambda: note("lesson, on another thread"))
torch.set_num_threads(3)
with single_threaded():
    note("chosen later")
""")
    for name in ("imported", "after", "after an error", "after sampling"):
        assert seen[name] == seen["default"], name
    for name in ("nested", "inside", "inside, on another thread", "sampling"):
        assert on_one(seen[name]), name
    assert on_one(seen["lesson"]) and on_one(seen["lesson, on another thread"])
    assert seen["chosen later"]["torch"] == 3


def test_a_lesson_does_not_load_torch_and_still_limits_it():
    seen = counts_in("import rnncourse.lesson; note('before'); import torch; note('after')")
    assert not seen["before"]["torch"] and on_one(seen["after"])


def test_a_count_given_to_torch_is_kept_even_if_it_is_the_default():
    seen = counts_in("""
import torch
torch.set_num_threads(torch.get_num_threads())
note("chosen")
from rnnlib.threads import single_threaded
with single_threaded():
    note("inside")
import rnncourse.lesson
note("lesson")
""")
    assert seen["chosen"]["torch"] == seen["inside"]["torch"] == seen["lesson"]["torch"]


@pytest.mark.parametrize(
    "variable, pools",
    [("OMP", ["blas", "torch"]), ("OPENBLAS", ["blas"]), ("MKL", ["torch"])],
)
def test_a_count_in_the_environment_is_kept_for_the_pools_that_read_it(variable, pools):
    code = "import torch; note('chosen'); import rnncourse.lesson; note('lesson')"
    seen = counts_in(code, **{f"{variable}_NUM_THREADS": "2"})
    kept = {pool: seen["chosen"][pool] for pool in pools}
    assert seen["lesson"] == {"blas": [1] * len(seen["chosen"]["blas"]), "torch": 1} | kept


@pytest.mark.parametrize("chosen", [None, "ACTIVE"])
def test_a_command_sets_how_threads_wait_before_torch_loads_unless_the_user_did(chosen):
    code = """
from rnnlib import cli

def stop_at_torch(event, arguments):
    if event == "import" and arguments[0] == "torch":
        seen.update({name: value for name, value in os.environ.items() if "OMP_" in name})
        raise KeyboardInterrupt

sys.addaudithook(stop_at_torch)
cli.main(["train", "python_reference", "--out", "never written"])
"""
    seen = counts_in(code, **({"OMP_WAIT_POLICY": chosen} if chosen else {}))
    assert seen["OMP_WAIT_POLICY"] == (chosen or "PASSIVE") and "OMP_NUM_THREADS" not in seen
    assert ("GOMP_SPINCOUNT" in seen) == (not chosen)
