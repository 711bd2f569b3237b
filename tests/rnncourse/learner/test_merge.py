"""Merging an edited lesson into a new edition."""

import copy
import functools

import nbformat
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rnncourse.learner import course_folder
from rnncourse.learner.editions import early_editions, learners_copy
from rnncourse.learner.matching import exercise_name
from rnncourse.learner.merge import HEADING, merge

INTRO = "A gate is a number between 0 and 1, which multiplies a signal."
STUB = 'def double(x):\n    """Return 2x."""\n    raise NotImplementedError\n\n\ncheck(double)'
NEW_STUB = STUB.replace("2x", "twice x").replace("check(", "double = checked(")
OLD = [INTRO, "import math\nSEED = 0", STUB, "gone = 1", "print('the end')"]
NEW = [INTRO.replace("number", "value"), "SEED = 0", NEW_STUB, "fresh = 2", "print('the end')"]


def cells(sources, ids="cell"):
    return [
        {
            "cell_type": "markdown" if source.startswith("A ") else "code",
            "id": f"{ids}-{index}",
            "metadata": {},
            "source": source,
        }
        for index, source in enumerate(sources)
    ]


def solve(stub, body="return 2 * x"):
    return stub.replace("raise NotImplementedError", body)


def merged(edited, old=OLD, new=NEW, ids="lost"):
    return merge(cells(old), cells(edited, ids), cells(new))


def sources(result, *cell_types):
    return [c["source"] for c in result.cells if c["cell_type"] in (cell_types or c["cell_type"])]


def run_all(result):
    """Run the cells as Jupyter does, and return the names that they define."""
    names = {"checked": lambda answer: answer}
    for cell in result.cells:
        if cell["cell_type"] == "code":
            try:
                exec(cell["source"], names)
            except Exception:
                assert "raises-exception" in cell["metadata"].get("tags", []), cell["source"]
    return names


def test_an_answer_and_the_cells_around_it_keep_their_places():
    edited = [OLD[0], "A note.", OLD[1], "two = 2", solve(STUB), "double(3)", OLD[3], "1", OLD[4]]
    expected = [NEW[0], "A note.", NEW[1], "two = 2", solve(NEW_STUB), "double(3)", NEW[3], "1"]
    assert sources(result := merged(edited)) == [*expected, NEW[4]]
    assert (result.answers, result.own_cells, result.set_aside) == (1, 4, 0)


@pytest.mark.parametrize(
    ("ending", "expected"),
    [
        ("check(double)  # at last\nprint(1)", "double = checked(double)  # at last\nprint(1)"),
        ("# check(double)", "# check(double)\n\n\ndouble = checked(double)"),
    ],
)
def test_an_answer_gets_the_new_check_wherever_the_old_one_is(ending, expected):
    result = merged([solve(STUB).replace("check(double)", ending)])
    assert sources(result)[2].endswith(f"2 * x\n\n\n{expected}")


def test_of_two_attempts_the_later_is_the_answer_and_the_other_stays_above_it():
    first = solve(STUB, "return x").replace("check(double)", "checked(double)")
    result = merged([*OLD[:2], first, solve(STUB), *OLD[3:]])
    assert sources(result)[2:4] == [first, solve(NEW_STUB)]


@pytest.mark.parametrize(
    "edited",
    [
        [OLD[1], solve(STUB, "return math.prod([2, x])")],  # the new edition drops this import
        [OLD[1] + "\nimport operator as op", solve(STUB, "return op.mul(2, x)")],
        [OLD[1] + "\nby = {}\nby['k'] = math.ceil(1.5)", solve(STUB, "return by['k'] * x")],
        [OLD[4], "def twice(x):\n    return x + x", solve(STUB, "return twice(x)")],
    ],
)
def test_an_answer_still_has_what_it_uses(edited):
    result = merged(edited)
    assert run_all(result)["double"](4) == 8 and not result.undefined


def test_code_that_uses_what_is_gone_is_reported_and_does_not_stop_run_all():
    old = ["from rnnlib.nn.removed import score", *OLD]
    result = merged([*old[:3], solve(STUB) + "\nscore", OLD[3], "print(gone)", OLD[4]], old)
    assert result.undefined == {"gone", "score"} and "gone, score" in result.summary()[-1]
    assert run_all(result)["fresh"] == 2 and "removed" not in str(result.cells)


@pytest.mark.parametrize("ids", ["cell", "lost"])
def test_what_has_no_place_goes_last_and_does_not_run(ids):
    changed = [INTRO + " Why?", "import math\nSEED = 1", solve(STUB)]
    result = merged([*changed, *OLD[3:]], new=NEW[:2], ids=ids)
    assert sources(result)[2].startswith(f"## {HEADING}") and sources(result)[3:] == changed
    assert sources(result, "raw") == changed and run_all(result)["SEED"] == 0


def test_a_second_upgrade_adds_to_the_one_heading():
    first = merged([OLD[0], "import math\nSEED = 1", *OLD[2:]]).cells
    first[0] = first[0] | {"source": NEW[0] + " Why?"}
    second = merge(cells(NEW), first, cells([*NEW, "A new last cell."]))
    assert sources(second)[5:7] == ["A new last cell.", first[5]["source"]]
    assert sources(second)[7:] == [NEW[0] + " Why?", "import math\nSEED = 1"]


def test_splitting_a_cell_does_not_make_its_text_the_learners():
    result = merged([OLD[0], "import math", "SEED = 0", *OLD[2:]])
    assert result.own_cells == 0 and sources(result, "code", "markdown")[:5] == NEW


@functools.cache
def editions(number):
    lesson = course_folder.lessons()[number]
    new = learners_copy(lesson)["cells"]
    return [*early_editions(lesson.name).values(), new], new


EDITS = st.tuples(
    st.sampled_from(["type", "code", "markdown", "delete", "move"]),
    st.integers(0, 99),
    st.integers(0, 99),
)


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.integers(0, 19), st.integers(0, 2), st.lists(EDITS, max_size=25), st.booleans())
def test_whatever_the_edits_all_that_was_typed_is_kept_and_nothing_else(
    number, edition, edits, loses_ids
):
    originals, new = editions(number)
    original = originals[edition % len(originals)]
    edited = [cell | {"metadata": {}} for cell in copy.deepcopy(original)]
    for k, (edit, here, there) in enumerate(edits):
        here, there, mine = here % len(edited), there % len(edited), f"# typed_{k}_"
        if edit == "type":
            edited[here]["source"] = f"{mine}\n{edited[here]['source']}"
        elif edit == "move":
            edited.insert(there, edited.pop(here))
        elif edit == "delete" and len(edited) > 1:
            del edited[here]
        elif edit != "delete":
            edited.insert(here, {"cell_type": edit, "id": f"n{k}", "metadata": {}, "source": mine})
    if loses_ids:
        edited = [{key: cell[key] for key in cell if key != "id"} for cell in edited]

    result = merge(original, edited, new)
    nbformat.validate(nbformat.v4.new_notebook(cells=nbformat.from_dict(result.cells)))
    assert len({cell["id"] for cell in result.cells}) == len(result.cells)
    text = "\n".join(sources(result))
    for line in (line for cell in edited for line in cell["source"].splitlines()):
        assert not line.startswith("# typed_") or text.count(line) == 1

    def without_mine(cell):
        return "\n".join(line for line in cell["source"].split("\n") if "# typed_" not in line)

    # Less their lines, what runs and renders is the new edition. A stub may be the old one's.
    live = [c for c in result.cells if c["cell_type"] != "raw" and HEADING not in c["source"]]
    live = [cell for cell in live if without_mine(cell)]
    assert [exercise_name(c) or c["source"] for c in live] == [
        exercise_name(c) or c["source"] for c in new
    ]
    assert all("# typed_" in source for source in sources(result, "raw"))
    assert sources(merge(new, result.cells, new)) == sources(result)
