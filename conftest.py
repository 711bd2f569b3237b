"""Settings shared by `tests/` and by nbval's run of `notebooks/`."""

import gc
import os
from pathlib import Path

import pytest
from hypothesis import settings

# Before NumPy or torch load, and inherited by every kernel: one thread each, no progress bars.
os.environ.update(
    OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1", TQDM_DISABLE="1"
)
os.environ["RNNLIB_PROCESSES"] = "1"  # the tests use every core already
STARTUP = str(Path(__file__).parent / "tests/support/startup")
os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [STARTUP, os.environ.get("PYTHONPATH")]))

pytest_plugins = ["lesson_runs"]

settings.register_profile("seeded", derandomize=True, max_examples=25, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_addoption(parser: pytest.Parser) -> None:
    """Offer the long run."""
    meaning = "also run every released lesson and assignment, and every lesson with its solutions"
    parser.addoption("--thorough", action="store_true", help=meaning)


@pytest.fixture(scope="session", autouse=True)
def _own_jupyter_data(tmp_path_factory: pytest.TempPathFactory) -> None:
    """Handing out signs notebooks, which must not fill the real user's database."""
    os.environ["JUPYTER_DATA_DIR"] = str(tmp_path_factory.mktemp("jupyter"))


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    """Keep each file on one worker, and start with the longest, so that all finish together."""
    if not config.getoption("--thorough"):
        items[:] = [item for item in items if not item.get_closest_marker("thorough")]
    for item in items:
        if item.path.suffix == ".ipynb":
            item.add_marker(pytest.mark.slow)
    grouped = {item.path for item in items if item.get_closest_marker("xdist_group")}
    slow = {item.path for item in items if item.get_closest_marker("slow")}
    for item in items:
        if not item.get_closest_marker("xdist_group"):
            item.add_marker(pytest.mark.xdist_group(f"{item.path.parent.name}-{item.path.stem}"))
    items.sort(key=lambda i: (i.path not in grouped, i.path.suffix != ".ipynb", i.path not in slow))


def pytest_collection_finish() -> None:
    """Spare each later garbage collection a walk through all that has been imported."""
    gc.freeze()
