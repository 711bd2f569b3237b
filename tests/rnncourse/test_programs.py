"""What a learner takes away from lessons 18 and 19: true scores, two programs, and a CSV reader."""

import ast
import os
import re
import sys
from functools import cache, partial

import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from rnncourse.exercises.lesson19 import seasonal_forecast
from rnncourse.grader.authoring.assignment import draw_variant, read_assignment
from rnncourse.grader.folder import CHECKOUT
from rnnlib.tasks import bicycles
from rnnlib.tasks.bike_sharing import BIKE_SHARING
from rnnlib.text.downloads import on_disk
from tools import sources

SOURCES = {int(path.name[:2]): path for path in sources.lesson_sources()}
CLEAN = "day,sales\n2024-01-30,1.5\n2024-01-31,2.5\n2024-02-01,2.5\n2024-02-02,4\n"
pytestmark = pytest.mark.filterwarnings("error::UserWarning", "error::RuntimeWarning")


@cache
def cells(lesson):
    return sources.with_claims(SOURCES[lesson], solved=True).cells


def cell_with(lesson, text):
    return next(cell.source for cell in cells(lesson) if text in cell.source)


def program(lesson):
    return re.search(r"(?s)```python\n(.*?)```", cell_with(lesson, "## The whole program"))[1]


def replaced(text, pattern, new):
    text, count = re.subn(pattern, new, text, flags=re.DOTALL)
    assert count == 1
    return text


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Run code in an empty folder, where the course cannot be imported. Return what it prints."""

    def run(code, names=None):
        with monkeypatch.context() as patch:
            patch.chdir(tmp_path)
            for name in [name for name in sys.modules if re.match("rnnlib|rnncourse", name)]:
                patch.setitem(sys.modules, name, None)
            exec(code, {} if names is None else names)
        return capsys.readouterr().out

    return run


@pytest.fixture(scope="module")
def lesson():
    """The imports, functions and classes of lesson 19."""
    names, kinds = {"SEED": 0}, ast.Import | ast.ImportFrom | ast.FunctionDef | ast.ClassDef
    trees = (ast.parse(cell.source) for cell in cells(19) if cell.cell_type == "code")
    body = [node for tree in trees for node in tree.body if isinstance(node, kinds)]
    exec(compile(ast.Module(body, []), "lesson 19", "exec"), names)
    return names


def errors_in(printed):
    rows = re.findall(r"(?m)^(\w[\w ,]*?) +(?:off by )?([\d.e-]+|nan)$", printed)
    return {name.split(",")[0]: float(error) for name, error in rows}


@pytest.fixture(params=["lesson", "program"])
def scores(request, lesson, run):
    """Return the errors that the lesson, or its program, prints for a series of one's own."""

    def scores(series, window, horizon, season):
        names = {"mine": series, "WINDOW": window, "HORIZON": horizon, "SEASON": season}
        if request.param == "program":
            code = replaced(program(19), r"WINDOW, HORIZON.*?len\(hours\)\)", "series = mine")
            return errors_in(run(code, names | {"UPDATES": 1}))
        code = replaced(cell_with(19, "contest = "), r"viz.progress_bar\(range\(3\)\)", "[0]")
        return errors_in(run(code, lesson | names | {"fit": partial(lesson["fit"], updates=50)}))

    return scores


def walk(count, season=12):
    steps = np.random.default_rng(0).normal(size=count)
    return 100 + steps.cumsum() + 30 * np.sin(2 * np.pi * np.arange(count) / season)


@pytest.mark.slow
def test_the_classifier_runs_without_rnnlib(run, tmp_path):
    three_epochs = replaced(program(18), r"\nwhile [^\n]*", "\nfor _ in range(3):")
    assert int(re.search(r"test accuracy (\d+)%", run(three_epochs))[1]) > 60
    assert (tmp_path / "languages.pt").is_file()


@pytest.mark.slow
def test_the_forecaster_runs_without_rnnlib(run):
    errors = errors_in(run(program(19)))
    assert errors["LSTM"] < errors["linear"] < errors["last value"]


@pytest.mark.parametrize("number", [18, 19])
@pytest.mark.parametrize("chosen", [None, "OMP_NUM_THREADS", "MKL_NUM_THREADS"])
def test_a_program_takes_one_thread_unless_the_user_chose(run, monkeypatch, number, chosen):
    asked = []
    monkeypatch.setattr(torch, "set_num_threads", asked.append)
    monkeypatch.setattr(os, "environ", {chosen: "2"} if chosen else {})
    run(re.split(r"\n(?:CLASSES|WINDOW), ", program(number))[0])
    assert asked == ([] if chosen else [1])


@pytest.mark.parametrize("where", ["lesson", "program"])
def test_a_repeated_text_stays_in_one_part(run, where):
    rng = np.random.default_rng(0)
    pairs = [(f"name{k}", int(rng.integers(2))) for k in rng.permutation(200) % 40]
    names = {"pairs": list(pairs), "CLASSES": ["heads", "tails"], "SEED": 0}
    if where == "program":
        run(replaced(program(18), r"CLASSES, found = .*?its class\)", ""), names)
        assert np.argmin(names["losses"]) == len(names["losses"]) - 4  # it stops by itself
    else:
        run("import random\n" + cell_with(18, "test, validation, training ="), names)
    parts = [names[part] for part in ("training", "validation", "test")]
    assert sorted(pair for part in parts for pair in part) == sorted(pairs)
    assert [len(dict(part)) for part in parts] == [28, 6, 6]  # 40 in all, so none is in two


def test_only_trading_days_are_scored(scores):
    prices = pd.Series(walk(400, season=1), pd.bdate_range("2022-01-03", periods=400))
    series = prices.asfreq("D")
    errors = scores(series.to_numpy(), 14, 1, 7)
    tested = series.index[len(series) * 8 // 10]
    assert errors["last value"] == pytest.approx(prices.diff().abs()[tested:].mean(), rel=1e-3)
    assert errors["a season ago"] == pytest.approx(prices.diff(5).abs()[tested:].mean(), rel=1e-3)
    assert min(errors["linear"], errors["LSTM"]) > 0.9 * errors["last value"]


def test_a_gap_spoils_neither_the_season_nor_the_rest_of_a_horizon(scores):
    series = np.tile([1.0, 5, 2, 9], 50)
    series[np.arange(200) % 7 == 6] = np.nan  # every horizon of 7 holds one
    errors = scores(series, 8, 7, 4)
    assert errors["a season ago"] == 0 and np.isfinite([errors["linear"], errors["LSTM"]]).all()


@pytest.mark.parametrize(
    ("count", "window", "horizon"), [(120, 10, 1), (120, 48, 6), (144, 24, 12)]
)
def test_ten_years_of_months_get_the_true_season_at_any_window(scores, count, window, horizon):
    series = walk(count)
    cuts = np.arange(count * 8 // 10, count - horizon + 1)
    steps = cuts[:, None] + np.arange(horizon)
    errors = scores(series, window, horizon, 12)
    for name, earlier in {"a season ago": steps - 12, "last value": cuts[:, None] - 1}.items():
        assert errors[name] == pytest.approx(abs(series[steps] - series[earlier]).mean(), rel=1e-3)
    assert np.isfinite([errors["linear"], errors["LSTM"]]).all()


@pytest.mark.parametrize(
    ("series", "sizes"),
    [
        (walk(120), (84, 1, 12)),
        (walk(120), (12, 13, 12)),
        (walk(120), (12, 1, 100)),
        (np.where(np.arange(120) // 12 == 7, np.nan, walk(120)), (12, 1, 12)),
    ],
    ids=["window", "horizon", "season", "no validation value"],
)
def test_a_part_with_nothing_to_score_is_refused(scores, series, sizes):
    with pytest.raises((ValueError, SystemExit), match=r"too few values\. Try a shorter"):
        scores(series, *sizes)


def test_a_season_is_never_cut_to_fit_the_window():
    with pytest.raises(IndexError):
        seasonal_forecast(np.ones((3, 10)), 12, 1)


@given(
    gaps=st.sets(st.integers(1, 99), max_size=9),
    now=st.integers(70, 95),
    window=st.integers(1, 30),
    lag=st.integers(1, 12),
)
def test_no_window_knows_the_future(lesson, gaps, now, window, lag):
    series = walk(100)
    series[list(gaps)] = np.nan
    changed = series + 50 * (np.arange(100) >= now)
    before, after = (lesson["prepare"](each, window, 1, lag)[:3] for each in (series, changed))
    assert [len(targets) for _, targets in before] == [70 - window, 10, 20]
    assert np.isnan(np.vstack([y for _, y in before])[:, 0]).tolist() == [
        step in gaps for step in range(window, 100)
    ]
    past = [np.vstack([x for x, _ in parts])[: now - window + 1] for parts in (before, after)]
    assert np.array_equal(*past)


@pytest.mark.parametrize("window", [10, 48, 60])
def test_the_assignments_baseline_is_the_same_at_any_window(run, window):
    text = (CHECKOUT / "notebooks/assignments/a5_forecast.py").read_text(encoding="utf-8")
    assignment = read_assignment("a5_forecast", draw_variant("a5_forecast", text, "a"), "a")
    names, seen = dict(assignment.questions[0].answer.__globals__, torch=torch, nn=torch.nn), {}
    names["cost_and_skill"] = lambda _, x, y: seen.update(baseline=x, targets=y) or (0, 0)
    cell = next(cell.source for cell in assignment.cells if "def report" in cell.source)
    run(cell.split("training, validation, test =")[0], names)
    model = names["FirstAttempt"]()
    model.register_forward_pre_hook(lambda _, inputs: seen.update(window=inputs[0].shape[1]))
    names["report"](model, np.tile(walk(24), 10), window)
    assert seen["window"] == window and seen["baseline"] == pytest.approx(seen["targets"])


@pytest.fixture
def read(lesson, tmp_path):
    def read(text, encoding="utf-8", **options):
        (tmp_path / "data.csv").write_bytes(text.encode(encoding))
        form = {"time": "day", "value": "sales", "every": "D"} | options
        series = lesson["read_series"](tmp_path / "data.csv", **form)
        return [None if np.isnan(value) else value for value in series]

    return read


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (CLEAN, {}),
        (CLEAN.replace("\n", "\r\n"), {"encoding": "utf-8-sig"}),
        (CLEAN.replace("\n", "\r"), {}),
        (CLEAN.replace(",", ";").replace(".", ","), {}),
        (CLEAN.replace(",", ";"), {"decimal": "."}),
        (CLEAN.replace(",", "\t"), {}),
        (CLEAN.replace(",4", ',"0,004"'), {"thousands": ","}),
        (CLEAN.replace(",", " , ") + ",\n\n", {}),
        (re.sub(r"[^,\n]+", r'"\g<0>"', CLEAN).replace(".", ","), {"decimal": ","}),
        ("Café sales, by day\n\n" + CLEAN, {"encoding": "cp1252"}),
        ("sales,day\n4,2/2/24\n1.5,30/1/24\n2.5,31/1/24\n2.5,1/2/24\n", {"dates": "%d/%m/%y"}),
    ],
)
def test_an_untidy_file_gives_the_same_series(read, text, options):
    assert read(text, **options) == [1.5, 2.5, 2.5, 4]


@pytest.mark.parametrize("row", ["", "2024-02-01,\n", "2024-02-01,NA\n"])
def test_a_missing_value_stays_a_gap(read, row):
    assert read(CLEAN.replace("2024-02-01,2.5\n", row)) == [1.5, 2.5, None, 4]


@pytest.mark.parametrize("zone", ["Europe/London", "Europe/Berlin", "Australia/Lord_Howe"])
@pytest.mark.parametrize(
    ("start", "every", "dates"),
    [
        ("2024-03-28", "D", "ISO8601"),
        ("2024-10-01", "D", "%d.%m.%Y %H:%M %z"),
        ("2024-01-01", "MS", "ISO8601"),
        ("2024-10-26", "h", "ISO8601"),
    ],
)
def test_a_clock_change_merges_and_moves_nothing(read, zone, start, every, dates):
    times = pd.date_range(start, periods=40, freq=every, tz=zone)
    table = pd.DataFrame({"day": times, "sales": range(40)})
    text = table.to_csv(index=False, date_format=None if dates == "ISO8601" else dates)
    assert read(text, every=every, dates=dates) == list(range(40))


def test_hours_are_averaged_over_their_local_day(read):
    times = pd.date_range("2024-11-02", periods=73, freq="h", tz="America/New_York")
    assert read(pd.DataFrame({"day": times, "sales": times.day}).to_csv(index=False)) == [2, 3, 4]


@pytest.mark.parametrize(
    ("text", "options", "says"),
    [
        (CLEAN, {"value": "Sales"}, "No line names both"),
        (CLEAN.replace("2024-01-30", "03/04/2024"), {}, "'03/04/2024' .* not a date. .* dates="),
        (CLEAN.replace(",", ";"), {}, "'1.5' .* decimal=','"),
        (CLEAN.replace(",4", ',"1,234"'), {}, "'1,234' .* not a number"),
        (CLEAN.replace(".", ","), {}, "Expected 2 fields in line 2"),
        (CLEAN + "2024-01-30,7", {}, "comes twice"),
        (CLEAN, {"every": "h"}, "too many gaps"),
    ],
)
def test_a_doubtful_file_gets_a_message_that_names_the_cause(read, text, options, says):
    with pytest.raises(ValueError, match=says):
        read(text, **options)


@pytest.mark.skipif(not on_disk(BIKE_SHARING), reason="The bicycle data is not in RNNLIB_DATA.")
def test_the_bicycles_have_a_value_for_every_hour():
    series = bicycles()
    assert series.shape == (731 * 24,) and np.isfinite(series).all()
    observed = bicycles(fill=False)
    assert np.isnan(observed).sum() == 165 and (observed == series).sum() == 17_379
