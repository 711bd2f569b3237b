"""An assignment's source: its per-class variant, questions, partial credit and visible checks."""
