"""Files that are fetched on first use, checked against their checksums, and kept."""

import hashlib
import os
from pathlib import Path
from typing import NamedTuple

import pooch

from rnnlib.text.file_reader import TextError

TIMEOUT_SECONDS = 15


class Download(NamedTuple):
    """A file's name here, its address, and its SHA-256."""

    file: str
    url: str
    sha256: str


TINY_SHAKESPEARE = Download(
    "tinyshakespeare.txt",
    "https://raw.githubusercontent.com/karpathy/char-rnn/"
    "6f9487a6fe5b420b7ca9afb0d7c078e37c1d1b4e/data/tinyshakespeare/input.txt",
    "86c4e6aa9db7c042ec79f339dcb96d42b0075e16b8fc2e86bf0ca57e2dc565ed",
)
WAR_AND_PEACE = Download(
    "war_and_peace.txt",
    "https://raw.githubusercontent.com/GITenberg/War-and-Peace_2600/"
    "fa22ab90f00f627e83d14acabe32d91602d2365d/2600.txt",
    "31b5d23be25fe9ad27eca1e78f9f449ae2e17adf07ce62238a79425c53a96646",
)


def cache_folder() -> Path:
    """Return where downloads are kept."""
    return Path(pooch.os_cache("rnnlib"))


def on_disk(download: Download) -> Path | None:
    """Return an intact copy from `RNNLIB_DATA` or the cache, without touching the network."""
    if folder := os.environ.get("RNNLIB_DATA"):
        path = Path(folder).expanduser() / download.file
        if path.is_file():
            if not _has_right_checksum(path, download):
                raise TextError(
                    f"{path} is not the expected file: its checksum differs. Replace it with "
                    f"{download.url}, or give its path to use it as it is."
                )
            return path
    cached = cache_folder() / download.file
    return cached if cached.is_file() and _has_right_checksum(cached, download) else None


def fetch(download: Download) -> Path:
    """Return the file's path, downloading it if need be."""
    if path := on_disk(download):
        return path
    try:
        downloader = pooch.HTTPDownloader(timeout=TIMEOUT_SECONDS)
        checksum = f"sha256:{download.sha256}"
        return Path(
            pooch.retrieve(
                download.url, checksum, download.file, cache_folder(), downloader=downloader
            )
        )
    except ValueError:
        cause = "what arrived has the wrong checksum"
    except OSError as error:  # requests' errors are of this kind too
        cause = error.strerror or "the address could not be reached"
    if (cache_folder() / download.file).exists():
        cause += ", and the copy that is already there has the wrong checksum"
    raise TextError(
        f"{download.file} could not be downloaded: {cause}. Get {download.url} some other way, "
        f"and save it as {cache_folder() / download.file}, or under that name in a folder that "
        "the variable RNNLIB_DATA names."
    )


def _has_right_checksum(path: Path, download: Download) -> bool:
    plain = path.read_bytes().replace(b"\r\n", b"\n")  # git may have changed the line ends
    forms = plain, plain.replace(b"\n", b"\r\n")
    return any(hashlib.sha256(data).hexdigest() == download.sha256 for data in forms)
