"""A language model as one safetensors file. docs/language-models.md describes the format."""

import json
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib.resources import files
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from filelock import FileLock, Timeout
from torch.overrides import TorchFunctionMode

from rnnlib.files import describe_error, save_backup, write_atomically
from rnnlib.nn.language_model import LanguageModel
from rnnlib.text import Vocabulary

FORMAT, VERSION = "rnnlib-language-model", 1
SHIPPED = ("tolstoy", "shakespeare", "python")
_COPY_AGAIN = "Copy it again from where it came from, or train the model again."


class CheckpointError(ValueError):
    """A model's file cannot be read or written. The message names it, and says what to do."""


def save(model: LanguageModel, path: str | os.PathLike[str]) -> None:
    """Write the model. An earlier one there is kept as `NAME.old-1`, and any other file refused."""
    back_up_existing(Path(path).expanduser())
    overwrite(model, Path(path).expanduser())


def overwrite(model: LanguageModel, path: Path) -> None:
    """Write the model atomically, replacing any file at `path`."""
    file = path.resolve()
    metadata = {
        "format": FORMAT,
        "version": str(VERSION),
        "config": json.dumps(model.config),
        "unit": model.vocabulary.unit,
        "tokens": json.dumps(model.vocabulary.tokens),
    }
    # Copies, because on a GPU a built-in layer's weights are views of one block.
    weights = {name: value.cpu().clone() for name, value in model.state_dict().items()}
    try:
        write_atomically(file, safetensors.torch.save(weights, metadata))
    except OSError as error:
        raise _unwritable(file, error) from None


def load(model: str | os.PathLike[str]) -> LanguageModel:
    """Return the model in a file, or else the shipped model of that name, ready to evaluate."""
    file = Path(model).expanduser()
    if not file.is_file() and model in SHIPPED:
        file = Path(str(files("rnnlib") / "models" / f"{model}.safetensors"))
    if not file.is_file():
        what = f"{file} is a folder" if file.is_dir() else f"There is no file {file.absolute()}"
        raise CheckpointError(f"{what}. Name a model's file, or one of: {', '.join(SHIPPED)}.")
    metadata, weights = _read_file(file)
    try:
        return _rebuild(metadata, weights).eval()
    except (KeyError, TypeError, ValueError, RuntimeError, AttributeError, OverflowError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error).rstrip(".")
        raise CheckpointError(f"{file} is damaged: {cause}. {_COPY_AGAIN}") from None


def back_up_existing(out: Path) -> Path | None:
    """Check that a model can be saved at `out`. If one is there, return the copy made of it."""
    if out.is_dir():
        raise CheckpointError(
            f"{out} is a folder. Name a file, such as {out / 'mine.safetensors'}."
        )
    if has_content := out.exists() and out.stat().st_size:
        try:
            load(out)
        except CheckpointError as error:
            raise CheckpointError(
                f"{error} It is left alone: choose another file for the model."
            ) from None
    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=out.parent).close()
        return save_backup(out) if has_content else None
    except OSError as error:
        raise _unwritable(out, error) from None


@contextmanager
def locked(out: Path) -> Iterator[None]:
    """Hold a lock, so that no other run can train into this file."""
    file = out.resolve()
    try:
        lock = FileLock(file.with_name(f".{file.name}.lock"), thread_local=False)
        lock.acquire(blocking=False)
    except Timeout:
        raise CheckpointError(
            f"Another run is training into {out}. Wait for it, or choose another file."
        ) from None
    try:
        yield
    finally:
        with suppress(OSError):  # Windows removes it on release, and not before
            Path(lock.lock_file).unlink()
        lock.release()


def _unwritable(file: Path, error: OSError) -> CheckpointError:
    error.filename = None  # it may be that of a temporary file
    cause = describe_error(error, "Choose a file in a folder that you can write to.")
    return CheckpointError(f"{file} cannot be written: {cause}")


def _read_file(file: Path) -> tuple[dict[str, str], dict[str, Any]]:
    try:
        with safetensors.safe_open(file, "pt") as stored:
            metadata = stored.metadata() or {}
            _expect_our_format(file, metadata)
            # Copies, so that the file is not left mapped, which on Windows would lock it.
            return metadata, {name: stored.get_tensor(name).clone() for name in list(stored.keys())}
    except OSError as error:
        raise CheckpointError(f"{file} cannot be read: {error}. Check its permissions.") from None
    except safetensors.SafetensorError:
        with file.open("rb") as stream:
            start = stream.read(9)
    if len(start) < 9 or start[8:] == b"{":  # where a safetensors file's header begins
        raise CheckpointError(f"{file} is cut short or damaged. {_COPY_AGAIN}")
    raise CheckpointError(
        f"{file} is not a model made by rnnlib, which reads safetensors files alone and unpickles "
        "nothing. Make one with `rnnlib train`."
    )


def _expect_our_format(file: Path, metadata: dict[str, str]) -> None:
    if metadata.get("format") != FORMAT:
        raise CheckpointError(
            f"{file} is a safetensors file, but not a model made by rnnlib. "
            "Make one with `rnnlib train`."
        )
    if (version := metadata.get("version")) != str(VERSION):
        raise CheckpointError(
            f"{file} has format version {version!r}, and this rnnlib reads version {VERSION}. "
            "It comes from a newer rnnlib: upgrade to open it."
        )


class _SkipNormalInit(TorchFunctionMode):
    """On the meta device `normal_` has nothing to fill, yet takes a second to load the compiler."""

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        return None if func is torch.nn.init.normal_ else func(*args, **(kwargs or {}))


def _rebuild(metadata: dict[str, str], weights: dict[str, Any]) -> LanguageModel:
    tokens, config = json.loads(metadata["tokens"]), json.loads(metadata["config"])
    unit: Any = metadata["unit"]
    vocabulary = Vocabulary(tokens, unit)
    are_single_tokens = all(
        unit == "word" or (unit == "character" and len(token) == 1) for token in tokens
    )
    if (
        vocabulary.tokens != tokens
        or not are_single_tokens
        or not all(isinstance(t, str) for t in tokens)
    ):
        raise ValueError("its vocabulary is not a sorted list of tokens")
    if not all(value.is_floating_point() and value.isfinite().all() for value in weights.values()):
        raise ValueError("some of its weights are not finite numbers")
    mismatch = ValueError("its weights do not fit its configuration")
    if config["layers"] > len(weights):
        raise mismatch
    with torch.device("meta"), _SkipNormalInit():  # takes no memory, whatever sizes the file claims
        model = LanguageModel(vocabulary, **config)
    shapes = {name: value.shape for name, value in model.state_dict().items()}
    if shapes != {name: value.shape for name, value in weights.items()}:
        raise mismatch
    model.load_state_dict(weights, assign=True)
    return model.to(weights["read_out.weight"].dtype)
