"""Reading someone's own text file, however it was saved."""

import codecs
import os
import re
import unicodedata
import warnings
from pathlib import Path

import chardet

MAX_BYTES = 250_000_000
SNIFFED_BYTES = 65_536

# UTF-32's little-endian mark begins with UTF-16's, so it is tried first.
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8",
}
_SAVE_AS_TEXT = "Open it, save or export it as plain text (.txt), and name that file."
_OTHER_FORMATS = {
    rb"%PDF-\d": f"a PDF. {_SAVE_AS_TEXT}",
    rb"PK\x03\x04.*(word/|mimetype|Content_Types)": f"a Word file or the like. {_SAVE_AS_TEXT}",
    rb"\xd0\xcf\x11\xe0": f"a Word file or the like. {_SAVE_AS_TEXT}",
    rb"\{\\rtf1": f"in Rich Text Format. {_SAVE_AS_TEXT}",
    rb"PK\x03\x04|\x1f\x8b\x08|\xfd7zXZ|BZh\d1AY": "an archive. Unpack it, and name a text in it.",
}
_CONTROL_CODES = re.compile(r"[\x00-\x08\x0e-\x19\x1c-\x1f]")
# It runs on to white space, so that it never ends inside a character of two bytes.
_AROUND_HIGH_BYTES = re.compile(rb"[\x80-\xff].{0,200}\S{0,65536}", re.DOTALL)


class TextError(ValueError):
    """A text that cannot be had or used. The message names it, and says what to do."""


class EncodingGuess(UserWarning):
    """A file did not say how it is encoded, and is not clean UTF-8."""


def read_text(path: str | os.PathLike[str], encoding: str | None = None) -> str:
    """Return a file's text, tidied as by `tidy`. Warn if its encoding had to be guessed."""
    file = Path(path).expanduser()
    data = _read_bytes(file)
    marked = next((name for mark, name in _MARKS.items() if data.startswith(mark)), None)
    named = _checked(encoding) if encoding else None
    if marked == "utf-8":
        text, doubt = _decode_utf8(file, data)
    elif declared := marked or named:
        text, doubt = _decode(file, data, declared), None
    else:
        text, doubt = _decode_unmarked(file, data)
    del data  # a large file need not be held twice
    text = text.rstrip("\x1a\0")  # DOS ended a file with Ctrl+Z
    _expect_few_control_codes(file, text[:SNIFFED_BYTES])
    text = tidy(text.replace("\0", ""))
    if not text or text.isspace():
        raise TextError(f"{file} is empty. Name a file with some text in it.")
    if doubt:
        warnings.warn(doubt, EncodingGuess, stacklevel=2)
    return text


def tidy(text: str) -> str:
    """Drop byte-order marks, end every line with `\\n`, and join each accent to its letter."""
    for line_end in ("\r\r\n", "\r\n", "\r", "\x85", "\u2028", "\u2029"):
        text = text.replace(line_end, "\n")
    return unicodedata.normalize("NFC", text.replace("\ufeff", ""))


def _read_bytes(file: Path) -> bytes:
    if file.is_dir():
        raise TextError(f"{file} is a folder. Name one text file in it, or join its files first.")
    too_large = TextError(f"{file} is over the limit of {MAX_BYTES // 10**6} MB. Use a part of it.")
    try:
        if file.stat().st_size > MAX_BYTES:
            raise too_large
        with file.open("rb") as stream:
            start = stream.read(SNIFFED_BYTES)
            for signature, what in _OTHER_FORMATS.items():
                if re.match(signature, start, re.DOTALL):
                    raise TextError(f"{file} is {what}")
            data = start + stream.read(MAX_BYTES)  # a pipe has no size to check beforehand
    except FileNotFoundError:
        raise TextError(f"There is no file {file.absolute()}. Check its name.") from None
    except OSError as error:
        raise TextError(
            f"{file} cannot be read: {error.strerror}. Check that you may open it, and that no "
            "other program holds it."
        ) from None
    if len(data) > MAX_BYTES:
        raise too_large
    return data


def _checked(encoding: str) -> str:
    try:
        "".encode(encoding)
    except LookupError:
        raise TextError(
            f"There is no encoding {encoding!r}. Try one such as utf-8, cp1252 or gb18030."
        ) from None
    return encoding


def _decode(file: Path, data: bytes, encoding: str) -> str:
    try:
        return data.decode(encoding)
    except UnicodeError as error:
        line = data[: getattr(error, "start", 0)].decode(encoding, "replace").count("\n") + 1
        raise TextError(
            f"{file} is not valid {encoding} at line {line}. Name its true encoding, or save it "
            "again as UTF-8."
        ) from None


def _decode_utf8(file: Path, data: bytes) -> tuple[str, str | None]:
    """Return the text, and a sentence about the damage if there is any."""
    try:
        return data.decode("utf-8"), None
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
    text = data.decode("utf-8", "replace")
    return text, (
        f"{file} seems to be UTF-8, with damage first at line {line}. "
        f"Characters lost, and read as U+FFFD: {text.count(chr(0xFFFD)):,}."
    )


def _decode_unmarked(file: Path, data: bytes) -> tuple[str, str | None]:
    """Return the text, and a sentence that owns up to any guess."""
    start = data[:SNIFFED_BYTES]
    encoding = (chardet.detect(start)["encoding"] or "") if b"\0" in start else ""
    if not encoding.lower().startswith(("utf-16", "utf-32")):  # which are full of zero bytes
        _expect_few_control_codes(file, start.decode("latin-1").rstrip("\0"))
        text, damage = _decode_utf8(file, data)
        # A legacy file is hardly ever valid UTF-8 by chance, so one that mostly is, is damaged.
        if not damage or len(text) - len(text.encode("ascii", "ignore")) > 4 * text.count("\ufffd"):
            return text, damage
        del text
        encoding = _guess_legacy(file, data)
    return _decode(file, data, encoding), (
        f"{file} is not UTF-8, and was read as {encoding}, which is a guess. If its letters look "
        "wrong, name the encoding, or save the file as UTF-8."
    )


def _guess_legacy(file: Path, data: bytes) -> str:
    # The telling bytes may be few and far into the file, so those are what the detector is shown.
    sample = bytearray()
    for match in _AROUND_HIGH_BYTES.finditer(data):
        sample = sample or bytearray(data[max(0, match.start() - 200) : match.start()])
        sample += match[0]
        if len(sample) > SNIFFED_BYTES:
            break
    guesses = chardet.detect_all(sample, True, encoding_era=chardet.EncodingEra.MODERN_WEB)
    odds = {guess["encoding"]: guess["confidence"] for guess in guesses if guess["encoding"]}
    if not odds:
        raise _not_text(file)
    # A few accents fit many code pages about equally, and the Western one is by far the commonest.
    if odds.get("Windows-1252", -1) >= max(odds.values()) - 0.05:
        return "Windows-1252"
    return next(iter(odds))


def _expect_few_control_codes(file: Path, start: str) -> None:
    if len(_CONTROL_CODES.findall(start)) > 1 + len(start) / 50:
        raise _not_text(file)


def _not_text(file: Path) -> TextError:
    return TextError(f"{file} does not hold plain text. {_SAVE_AS_TEXT}")
