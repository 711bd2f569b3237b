"""Installing the course's dependencies under Colab's running kernel. It imports none of them."""

import importlib
import subprocess
import sys
from importlib import metadata

from rnncourse.errors import CourseError

_replaced_while_loaded: set[str] = set()  # only a restart clears this


def install_dependencies() -> None:
    """Install what the lessons need. Stop if the kernel holds an older version of any of it."""
    # Those with a marker belong to the extras, and Colab has an editor of its own.
    needed = [
        line
        for line in metadata.requires("rnnlib") or []
        if "extra ==" not in line and not line.startswith("jupyterlab")
    ]
    loaded = _versions_loaded()
    command = [sys.executable, "-m", "pip", "install", "--quiet", *needed]
    pip = subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace")
    importlib.invalidate_caches()
    _replaced_while_loaded.update(name for name in loaded if metadata.version(name) != loaded[name])
    if pip.returncode:
        raise CourseError(f"{pip.stderr}\npip did not finish. Run this cell again.")
    if _replaced_while_loaded:
        raise CourseError(
            "The course is installed, but this session still holds an older "
            f"{', '.join(sorted(_replaced_while_loaded))}. Choose Runtime > Restart session, "
            "and then run the lesson from the top."
        )


def _versions_loaded() -> dict[str, str]:
    """Return the version of each distribution that this process has imported from."""
    providers = metadata.packages_distributions()
    names = (name for module in providers.keys() & sys.modules for name in providers[module])
    return {name: metadata.version(name) for name in names}
