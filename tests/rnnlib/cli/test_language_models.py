"""`rnnlib train`, `sample` and `score`."""

import itertools
import json
import math
import os
import re
import signal
import subprocess
import sys

import numpy as np
import pytest

from rnnlib import cli, load
from rnnlib.text import PARROT

QUICK = ["--steps", "25", "--seed", "0", "--hidden-size", "16"]
NAMES = "Ada Bola Chen Dara Emeka Fay Gus Hana Ines Jun Kofi Lena Mira Noor".replace(" ", "\n")
HANZI = "".join(map(chr, np.random.default_rng(0).integers(0x4E00, 0x4E00 + 4000, 12_000)))


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "text.txt").write_text(PARROT, encoding="utf-8")
    monkeypatch.setattr("rnnlib.cli.train.tune_process_for_training", lambda: None)
    return tmp_path


@pytest.fixture
def rnnlib(capsys):
    def run(*arguments, status=0):
        assert cli.main(arguments) == status
        return capsys.readouterr()

    return run


@pytest.mark.parametrize(
    "text",
    [PARROT, NAMES, "Попугай грызёт семена. " * 9, HANZI, "🦜🌳 and 👩‍👩‍👧 " * 9],
    ids=["a paragraph", "names", "Cyrillic", "Chinese", "emoji"],
)
def test_any_text_trains_samples_and_scores(rnnlib, folder, text):
    (folder / "text.txt").write_text(text, encoding="utf-16")
    assert "Held out" in rnnlib("train", "text.txt", "--out", "new/m", *QUICK).out
    written = rnnlib("sample", "new/m", "--prompt", text[:3], "--length", "40", "--seed", "1").out
    assert written.startswith(text[:3]) and len(written) == 44 and set(written[:-1]) <= set(text)
    result = json.loads(rnnlib("score", "new/m", "text.txt", "--json").out)
    assert result["characters"] == len(text)
    assert result["bits_per_char"] == pytest.approx(result["nats_per_char"] / math.log(2))
    assert result["nats_per_char"] < math.log(len(set(text)))


def test_score_repeats_the_held_out_loss_of_train(rnnlib):
    trained = rnnlib("train", "text.txt", "--out", "m", "--cell", "gru", *QUICK).out
    assert rnnlib("score", "m", "text.txt", "--held-out").out in trained


@pytest.mark.filterwarnings("default")
def test_guesses_and_unseen_characters_are_reported_apart_from_the_result(rnnlib, folder):
    (folder / "other.txt").write_text("the café", encoding="cp1252")
    out, err = rnnlib("score", "shakespeare", "other.txt", "--json")
    assert json.loads(out)["unseen"] == 1 and "read as" in err and "never seen 'é'" in err
    out, err = rnnlib("sample", "shakespeare", "--prompt", "\x1b[2J", "--length", "5")
    assert out.startswith("\\x1b[2J") and "never seen" in err and "\x1b" not in out + err


@pytest.mark.parametrize(
    "command",
    [
        "score python bad.txt --json",
        "sample python --length 1 --prompt-file bad.txt",
        "explore python bad.txt --first 9 --out page.html",
        "train bad.txt --out m --steps 1 --hidden-size 4",
    ],
)
@pytest.mark.filterwarnings("ignore")
def test_a_damaged_text_stops_each_command_until_its_encoding_is_named(rnnlib, folder, command):
    (folder / "bad.txt").write_bytes("“One parrot,” said Zoë.\n".encode() * 3 + b"tw\xff\n")
    out, err = rnnlib(*command.split(), status=1)
    assert not out and "line 4: 'tw\ufffd'" in err and "--encoding" in err
    rnnlib(*command.split(), "--encoding", "latin-1")


def test_a_long_score_reports_its_progress_to_a_log(rnnlib, folder, monkeypatch):
    (folder / "long.txt").write_text("the parrot " * 3000, encoding="utf-8")
    rnnlib("train", "text.txt", "--out", "m", "--steps", "1", "--hidden-size", "4")
    monkeypatch.setattr("rnnlib.cli.terminal.monotonic", itertools.count(step=10).__next__)
    out, err = rnnlib("score", "m", "long.txt", "--json")
    done = re.findall(r"(?m)^Scoring 33,000 characters: (\d+)% done, [\d:]+ left$", err)
    assert json.loads(out)["characters"] == 33_000
    assert len(done) == err.count("\n") > 3 and sorted({*map(int, done)}) == [*map(int, done)]


def test_training_never_destroys_a_file(rnnlib, folder):
    assert "left alone" in rnnlib("train", "text.txt", "--out", "text.txt", *QUICK, status=1).err
    assert (folder / "text.txt").read_text(encoding="utf-8") == PARROT
    rnnlib("train", "text.txt", "--out", "m.safetensors", *QUICK)
    first = (folder / "m.safetensors").read_bytes()
    rnnlib("train", "text.txt", "--out", "m.safetensors", "--cell", "rnn", *QUICK)
    assert (folder / "m.old-1.safetensors").read_bytes() == first
    assert load("m.safetensors").config["cell"] == "rnn"


@pytest.mark.parametrize(
    "command, says",
    [
        ("train gone.txt --out m", "no file"),
        ("train . --out m", "is a folder"),
        ("train text.txt --out .", "is a folder"),
        ("train text.txt --out text.txt/m", "cannot be written"),
        ("train text.txt --out m --resume", "no file"),
        ("train text.txt --out m --seconds 0", "seconds should be"),
        ("train text.txt --out m --lr 300 --steps 99", "Lower the learning rate"),
        ("sample text.txt", "not a model"),
        ("sample python --temperature -1", "temperature should be"),
        ("score python text.txt --encoding klingon", "no encoding"),
    ],
)
def test_a_problem_is_one_clear_line(rnnlib, command, says):
    message = rnnlib(*command.split(), status=1).err
    assert says in message and message.count("\n") == 1


@pytest.mark.slow
def test_output_survives_a_narrow_code_page():
    command = [sys.executable, "-m", "rnnlib", "sample", "python", "--prompt", "Привет 🦜"]
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    done = subprocess.run(command, env=environment, capture_output=True, check=True)
    assert done.stdout.decode("utf-8").startswith("Привет 🦜")


@pytest.mark.slow
@pytest.mark.skipif(os.name == "nt", reason="Windows cannot send Ctrl+C to one process.")
def test_ctrl_c_keeps_a_model_that_can_be_resumed(rnnlib):
    train = ["train", "python_reference", "--out", "m", "--hidden-size", "16"]
    with subprocess.Popen(
        [sys.executable, "-m", "rnnlib", *train, "--seconds", "100"],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    ) as child:
        next(line for line in child.stdout if "validation loss" in line)
        child.send_signal(signal.SIGINT)
        said = child.stdout.read()
    assert child.returncode == 130 and "--resume" in said and "Traceback" not in said
    assert "Saved the model" in rnnlib(*train, "--resume", "--steps", "150").out
