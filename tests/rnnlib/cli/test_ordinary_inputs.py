"""What people really give the commands: a Gutenberg file, a slip of the finger, a name twice."""

import errno
import os
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from rnnlib import cli, explore, load, nn
from rnnlib.nn.sampling import describe_unseen
from rnnlib.text import PARROT, Vocabulary, load_corpus

QUICK = {"steps": 3, "hidden_size": 8, "out": "m.safetensors"}
CAPPED = """
import resource, sys
resource.setrlimit(resource.RLIMIT_DATA, (2 * 10**9,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
from rnnlib.cli import main
sys.exit(any(main(line.split()) != 1 for line in sys.argv[1:]))
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("text.txt").write_text(PARROT, encoding="utf-8")


def names():
    return sorted(path.name for path in Path().iterdir())


@pytest.mark.parametrize("which", ["THE", "THIS"])
def test_a_gutenberg_file_is_read_without_its_licence(which):
    start, end = (
        f"*** {at} OF {which} PROJECT GUTENBERG EBOOK A\nB ***" for at in ("START", "END")
    )
    book = (
        f"Header\n{start}\n\n{PARROT.strip()}\n\nEnd of the Project Gutenberg EBook\n{end}\nLaw\n"
    )
    Path("books.txt").write_text(book * 2, encoding="utf-8")
    with pytest.warns(UserWarning, match="licence are left out"):
        assert "".join(load_corpus("books.txt")) == "\n".join([PARROT.strip() + "\n"] * 2)


def test_unseen_characters_are_listed_commonest_first_and_too_many_are_refused():
    report = describe_unseen(Vocabulary.of_characters("a"), "aaaaaabzzz")
    assert "'z' 'b'" in report and "40.0% of the text" in report
    with pytest.raises(ValueError, match="do not resume"):
        nn.Training("Попугай грызёт семена, seeds. " * 30, resume=load("shakespeare"), **QUICK)
    assert names() == ["text.txt"]


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="the cap on memory is Linux's")
def test_a_huge_size_is_refused_by_name_under_a_cap_on_memory_and_time():
    sizes = ["--hidden-size 50000", "--layers 100000", "--embedding-size 9000000"]
    sizes += ["--batch-size 100000000", "--window 100000000", "--steps 9999999999999"]
    sizes += [
        "--seconds 1e30",
        "--hidden-size 8000 --layers 60",
        "--window 60000 --batch-size 9000",
    ]
    lines = [f"train text.txt --out m {size}" for size in sizes]
    lines.append("sample shakespeare --length 10000000000")
    done = subprocess.run([sys.executable, "-c", CAPPED, *lines], capture_output=True, text=True)
    assert done.returncode == 0 and names() == ["text.txt"]
    for line, said in zip(lines, done.stderr.splitlines(), strict=True):
        assert f"({line.split()[-2]})" in said


def test_a_prompt_may_come_from_a_file_and_the_sample_comes_as_it_is_made(monkeypatch):
    Path("prompt.txt").write_bytes(b"-ROMEO:\r\nO")
    pieces = []
    monkeypatch.setattr("builtins.print", lambda text, **_: pieces.append(text))
    options = ["--length", "9", "--temperature", "0"]
    assert cli.main(["sample", "shakespeare", "--prompt-file", "prompt.txt", *options]) == 0
    expected = nn.sample(load("shakespeare"), "-ROMEO:\nO", 9, temperature=0)
    assert pieces == ["-ROMEO:\nO" + expected[0], *expected[1:], ""]


def test_saving_replaces_no_text_and_keeps_an_earlier_model():
    with pytest.raises(nn.CheckpointError, match="left alone"):
        nn.save(load("python"), "text.txt")
    assert Path("text.txt").read_text(encoding="utf-8") == PARROT
    for name in ("python", "shakespeare"):
        nn.save(load(name), "m.safetensors")
    assert (
        load("m.old-1.safetensors").config == load("python").config != load("m.safetensors").config
    )


def test_two_runs_into_one_file_lose_no_model():
    first, second = nn.Training(PARROT, **QUICK), nn.Training(PARROT, **QUICK | {"hidden_size": 9})
    with closing(iter(first)) as running:
        next(running)
        with pytest.raises(nn.CheckpointError, match="Another run"):
            list(second)
    list(second)
    assert names() == ["m.old-1.safetensors", "m.safetensors", "text.txt"]
    assert [load(name).config["hidden_size"] for name in names()[:2]] == [8, 9]


@pytest.mark.parametrize(
    "command",
    [
        "explore python text.txt --first 9 --out page.html",
        "train text.txt --out m --steps 1 --hidden-size 4",
        "start course --no-lab",
        "restore 7 .",
    ],
)
def test_a_full_disk_is_named_as_the_cause(monkeypatch, capsys, command):
    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", full)
    monkeypatch.setattr("rnnlib.cli.train.tune_process_for_training", lambda: None)
    assert cli.main(command.split()) == 1
    assert capsys.readouterr().err.endswith("is full. Free some space, or write to another disk.\n")


def test_a_full_disk_leaves_the_old_files_in_place(monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    model = nn.LanguageModel(Vocabulary.of_characters(PARROT), 4, seed=0)
    nn.save(model, "m.safetensors")
    explore(model, "a parrot").save_page("page.html")
    before = {name: Path(name).read_bytes() for name in names()}
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full)
        with pytest.raises(nn.CheckpointError, match="No space"):
            nn.save(load("python"), "m.safetensors")
        assert cli.main(["explore", "m.safetensors", "text.txt", "--out", "page.html"]) == 1
    assert {name: Path(name).read_bytes() for name in names()} == before
    explore(model, "another").save_page("page.html")
    assert Path("page.old-1.html").read_bytes() == before["page.html"]
