"""What is said when a file cannot be written."""

import errno
import os

import pytest

from rnnlib.files import describe_error, write_atomically


@pytest.mark.parametrize(
    "code, remedy",
    [
        (errno.ENOSPC, "The disk is full. Free some space"),
        (errno.EDQUOT, "Your share of the disk is full"),
        (errno.EROFS, "The disk is read-only"),
        (errno.EACCES, "Check the permissions"),
    ],
)
def test_a_failed_write_names_the_file_and_its_own_remedy(tmp_path, monkeypatch, code, remedy):
    def fail(_descriptor):
        raise OSError(code, os.strerror(code))

    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(OSError) as failure:
        write_atomically(page := tmp_path / "page.html", "text")
    said = describe_error(failure.value, "Check the permissions.")
    assert said.startswith(f"{page}: {os.strerror(code)}. {remedy}")
    assert ("permissions" in said) == (code == errno.EACCES) and not any(tmp_path.iterdir())
