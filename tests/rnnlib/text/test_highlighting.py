"""Lines of Python, labelled by `tokenize`."""

from rnnlib.text.highlighting import label_line, python_lines


def test_lines_are_labelled():
    assert label_line("f(x=1) # '").kinds == [2, 0, 0, 0, 4, 0, 0, 5, 5, 5]
    assert label_line("if (é):'#'").kinds == [1, 1, 0, 0, 0, 0, 0, 3, 3, 3]
    assigns = [label_line(line).assigns for line in ("x = 1", "f(x=1)", "x == 1", "'='")]
    assert assigns == [True, False, False, False]
    assert not any(map(label_line, ["f(", "x = 'a", "f'{x}'"]))
    training, held_out = ({line.text for line in lines} for lines in python_lines(500, 100))
    assert len(training | held_out) == 600
