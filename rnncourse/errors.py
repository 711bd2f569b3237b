"""The error that a command reports in one line."""


class CourseError(ValueError):
    """A problem that the user can fix. The message says how."""

    def _render_traceback_(self) -> list[str]:
        """In a notebook, show the message alone."""
        return [str(self)]
