"""Time `rnnlib train` on files of 1, 10 and 100 MB, with its peak memory. Linux only."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from rnnlib.text import python_reference

READ = "import sys, rnnlib; rnnlib.read_text(sys.argv[1])"
# Accents and Windows line ends, so that decoding and tidying have work to do.
PASSAGE = python_reference().replace("the ", "thé ").replace("\n", "\r\n")


def measure(*arguments: str | Path) -> str:
    """Run Python, and return its seconds and its peak memory as table cells."""
    started = time.perf_counter()
    quiet = subprocess.DEVNULL
    child = subprocess.Popen([sys.executable, *arguments], stdout=quiet, stderr=quiet)
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        raise SystemExit(f"This failed: {arguments}")
    return f"{time.perf_counter() - started:.1f} s, {usage.ru_maxrss / 1000:,.0f} MB |"


def main() -> None:
    """Print a Markdown table."""
    print("| File | `read_text`, UTF-8 | `read_text`, Windows-1252 | `rnnlib train --steps 100` |")
    with tempfile.TemporaryDirectory() as folder:
        file, out = Path(folder, "text.txt"), Path(folder, "model.safetensors")
        for megabytes in (1, 10, 100):
            cells: list[str] = []
            for encoding in ("cp1252", "utf-8"):
                with file.open("wb") as stream:
                    while stream.tell() < megabytes * 10**6:
                        stream.write(PASSAGE[:100_000].encode(encoding))
                cells.insert(0, measure("-c", READ, file))
            cells.append(measure("-m", "rnnlib", "train", file, "--out", out, "--steps", "100"))
            print(f"| {megabytes} MB |", *cells, flush=True)


if __name__ == "__main__":
    main()
