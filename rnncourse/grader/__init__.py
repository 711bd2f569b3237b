"""The grader behind `rnnlib class`, built on nbgrader. Work passes through four packages.

`authoring` reads an assignment, `submissions` files what students hand in, `autograde` scores
their code, and `results` writes the grades and feedback. `options` and `commands` are the command
line, `folder` is the class folder, and `terms` has its due dates and penalties.
"""
