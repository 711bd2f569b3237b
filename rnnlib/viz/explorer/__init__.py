"""The explorer: a model's signals on a text or a series, to read, search and edit.

`explore` opens one. `session` runs the model, `serialising` encodes the run for the browser, and
`widget` keeps the two in step. `main.js` is the browser's side, with a file in `views/` for each
view. `text_picture` and `output_picture` draw what is shown where no kernel runs.
"""
