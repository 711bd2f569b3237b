"""The command that starts a student's process: inside bubblewrap, unless that was waived."""

import os
import shutil
import site
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

INSTALLED_IN = Path(__file__).resolve().parents[3]
PACKAGES = (INSTALLED_IN / "rnnlib", INSTALLED_IN / "rnncourse")
SYSTEM = ("/usr", "/bin", "/lib", "/lib64", "/etc/ld.so.cache", "/etc/alternatives")
SCRATCH_BYTES = 64 * 2**20
_NOT_LINUX = {
    "win32": "bubblewrap needs Linux. On Windows, run `wsl --install`, and then grade in that "
    "Linux terminal, with the course and the package `bubblewrap` installed there.",
    "darwin": "bubblewrap needs Linux. On macOS, run `brew install lima` and `limactl start`, and "
    "then grade in that virtual machine, with the course and `bubblewrap` installed there.",
}
_ELSEWHERE = "bubblewrap needs Linux. Grade in a Linux virtual machine."
_NOT_INSTALLED = (
    "bubblewrap is not installed. Run `sudo apt install bubblewrap` or `sudo dnf install "
    "bubblewrap`, or without root `conda install -c conda-forge bubblewrap`."
)
_TOO_OLD = "Install bubblewrap 0.7 or newer, from conda-forge if your system has none."
_FORBIDDEN = (
    "Ubuntu 24.04 needs an AppArmor profile for it, and a container may forbid it altogether: "
    "see Isolation in docs/classroom.md."
)
_SERVE = (
    "import sys; sys.path.insert(0, sys.argv[1]); "
    "from rnncourse.grader.autograde.worker import serve; serve()"
)


class SandboxUnavailable(Exception):
    """There can be no sandbox here. The message gives the cause, and this system's remedy."""


@dataclass(frozen=True)
class Sandbox:
    """How to start the worker. `wrapper` is bubblewrap with its options, or empty."""

    wrapper: Sequence[str]

    def command(self) -> list[str]:
        """Return the command that starts the worker."""
        return [*self.wrapper, sys.executable, "-B", "-Xutf8", "-c", _SERVE, str(INSTALLED_IN)]

    def environment(self, scratch: str) -> dict[str, str]:
        """Return the worker's environment. The instructor's own may hold keys and tokens."""
        home = "/tmp" if self.wrapper else scratch
        inherited = ("SYSTEMROOT", "LD_LIBRARY_PATH", "PYTHONPATH")
        return {
            **{name: os.environ[name] for name in inherited if name in os.environ},
            **dict.fromkeys(("HOME", "USERPROFILE", "TMPDIR", "TEMP"), home),
            **dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1"),
            "PYTHONUSERBASE": site.getuserbase(),
            "MPLBACKEND": "agg",
        }


NO_SANDBOX = Sandbox(())


def find_sandbox(private: Sequence[Path]) -> Sandbox:
    """Return a working sandbox, which hides `private` paths even under one such as /usr."""
    if sys.platform != "linux":
        raise SandboxUnavailable(_NOT_LINUX.get(sys.platform, _ELSEWHERE))
    if not (program := shutil.which("bwrap")):
        raise SandboxUnavailable(_NOT_INSTALLED)
    sandbox = Sandbox([program, *_options(private)])
    probe = [*sandbox.wrapper, sys.executable, "-c", "import numpy"]
    result = subprocess.run(probe, capture_output=True, env=sandbox.environment(""), check=False)
    if result.returncode:
        cause = result.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        remedy = _TOO_OLD if "Unknown option" in cause else _FORBIDDEN
        raise SandboxUnavailable(f"bubblewrap does not work here ({cause}). {remedy}")
    return sandbox


def _options(private: Sequence[Path]) -> list[str]:
    python = {Path(sys.prefix), Path(sys.base_prefix), Path(site.getusersitepackages()), *PACKAGES}
    exposed = {*map(Path, SYSTEM), *python, *(path.resolve() for path in python)}
    mounts = {path: ["--ro-bind-try", str(path), str(path)] for path in exposed}
    # In a checkout, the assignments' sources lie beside the packages.
    checkout = [INSTALLED_IN] if (INSTALLED_IN / "notebooks").is_dir() else []
    read_only = []
    for path in (path.resolve() for path in [*private, *checkout] if path.exists()):
        if any(path.is_relative_to(visible) for visible in exposed):
            mask = ["--size", "4096", "--tmpfs"] if path.is_dir() else ["--ro-bind", os.devnull]
            mounts[path] = [*mask, str(path)]
            read_only += ["--remount-ro", str(path)] * path.is_dir()
    return [
        *("--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL"),
        *("--proc", "/proc", "--dev", "/dev", "--size", str(SCRATCH_BYTES), "--tmpfs", "/tmp"),
        *(word for path in sorted(mounts) for word in mounts[path]),  # a folder before its contents
        *read_only,
        *("--remount-ro", "/dev", "--remount-ro", "/proc", "--remount-ro", "/", "--chdir", "/tmp"),
    ]
