"""The statements that an answer needs."""

from rnncourse.grader.autograde.slicing import parse_cells, slice_for


def test_only_what_an_answer_needs_is_run():
    cells = [
        "import torch\nW = [0, 0]\nfor i in range(2):\n    W[i] = helper(i)",
        "%matplotlib inline\n!pip install x\nfor i in range(9):\n    train(model)",
        "%%time\ndef helper(i):\n    return i",
        "def prepare():\n    global B\n    B = 1\nprepare()\nfill(W)\nx = input()",
        "def answer(x):\n    return W, B, x\ncheck(answer)",
        'def answer(x):\n    """Again."""\n    raise NotImplementedError()',
    ]
    statements, broken = parse_cells([*cells, "def other(:"])
    lines = [(int(s.file[6]), s.node.lineno) for s in slice_for("answer", statements, ())]
    assert lines == [(0, 2), (0, 3), (2, 1), (3, 1), (3, 4), (3, 5), (4, 1)]
    assert list(broken) == ["other"]


def test_a_comprehensions_variable_is_its_own():
    cells = ["h = train()", "W = [0.5**h for h in range(50)], {h: h for h in W0}", "def a(): W"]
    needed = slice_for("a", parse_cells(cells)[0], ())
    assert [statement.file for statement in needed] == ["<cell 1>", "<cell 2>"]
