"""Writing files so that an interruption or a second run loses nothing."""

import itertools
import tempfile
from pathlib import Path


def is_taken(path: Path) -> bool:
    """Say whether anything has this name, even a link that leads nowhere."""
    return path.exists() or path.is_symlink()


def name_for_old(path: Path) -> Path:
    """Return the first free name of the form `name.old-1.suffix`."""
    names = (path.with_stem(f"{path.stem}.old-{number}") for number in itertools.count(1))
    return next(name for name in names if not is_taken(name))


def write_whole(path: Path, content: bytes | str) -> None:
    """Write all of the content or none: half a file would pass for a finished one."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".writing-") as workroom:
        draft = Path(workroom) / path.name
        draft.write_bytes(content.encode(errors="replace") if isinstance(content, str) else content)
        draft.replace(path)
