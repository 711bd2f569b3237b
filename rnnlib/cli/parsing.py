"""A parser that takes options and other arguments in any order."""

import re
from argparse import ArgumentParser
from typing import Any, NoReturn


class Parser(ArgumentParser):
    """Before Python 3.12, argparse refuses an optional argument that comes after an option."""

    _is_intermixing = False

    def parse_known_args(self, args: Any = None, namespace: Any = None) -> Any:
        """Parse a subcommand's options and positional arguments in any order."""
        if self._subparsers or self._is_intermixing:
            return super().parse_known_args(args, namespace)
        self._is_intermixing = True
        try:
            return self.parse_known_intermixed_args(args, namespace)
        finally:
            self._is_intermixing = False

    def error(self, message: str) -> NoReturn:
        """Exit with the message. For a stray word, add a hint about quoting names and prompts."""
        if re.match(r"unrecognized arguments: [^-]", message):
            message += '. Put a name or a prompt that has spaces in quotation marks: "like this".'
        super().error(message)
