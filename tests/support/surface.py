"""What code uses of our packages, and whether today's names and commands still serve it."""

import argparse
import ast
import contextlib
import inspect
import pkgutil
from unittest import mock

from rnnlib.cli import main

PACKAGES = ("rnnlib", "rnncourse")


def uses_in(code):
    """Yield `"module:name"` for each use of our packages, with its `ast.Call` if it is a call."""
    nodes, imported = list(ast.walk(ast.parse(code))), {"rnnlib": "rnnlib:"}
    for node in nodes:
        if isinstance(node, ast.ImportFrom) and node.module.partition(".")[0] in PACKAGES:
            for alias in node.names:
                imported[alias.asname or alias.name] = f"{node.module}:{alias.name}."
                yield f"{node.module}:{alias.name}", None
    for node in nodes:
        call = node if isinstance(node, ast.Call) else None
        if call or isinstance(node, ast.Attribute):
            first, *rest = ast.unparse(call.func if call else node).split(".")
            if first in imported and all(map(str.isidentifier, rest)):
                yield (imported[first] + ".".join(rest)).rstrip("."), call


def expect_to_work(name, call=None):
    """Raise unless the name is there, and takes the arguments of this call."""
    value = pkgutil.resolve_name(name)
    if call and not inspect.isbuiltin(value):
        by_position = [each for each in call.args if not isinstance(each, ast.Starred)]
        by_name = {each.arg: each for each in call.keywords if each.arg}
        is_whole = len(by_position) + len(by_name) == len(call.args) + len(call.keywords)
        signature = inspect.signature(value)
        (signature.bind if is_whole else signature.bind_partial)(*by_position, **by_name)


def breaks(shown, function):
    """Return the parameters that would make a call of the form `shown` fail, or mean otherwise."""
    then = list(inspect.signature(eval(f"lambda {shown}: None")).parameters.values())
    now = [p for p in inspect.signature(function).parameters.values() if p.name != "self"]
    in_order = [p for p in now if p.kind <= p.VAR_POSITIONAL]
    by_name = {p.name: p for p in now if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY)}
    by_name["**"] = next((p for p in now if p.kind is p.VAR_KEYWORD), None)
    broken, served = [], []
    for place, old in enumerate(then):
        if old.kind <= old.VAR_POSITIONAL:
            new = in_order[place] if place < len(in_order) else None
        else:
            new = by_name.get("**" if old.kind is old.VAR_KEYWORD else old.name)
        served.append(new and new.name)
        if not (new and _serves(new, old)):
            broken.append(old.name)
    required = [p.name for p in now if p.default is p.empty and "VAR" not in p.kind.name]
    return broken + [name for name in required if name not in served]


def _serves(new, old):
    if old.kind is old.POSITIONAL_OR_KEYWORD and (new.name, new.kind) != (old.name, old.kind):
        return False
    if old.default is ...:
        return new.default is not new.empty
    return (
        new.kind is old.kind if "VAR" in old.kind.name else old.default in (old.empty, new.default)
    )


def options_of(command):
    """Return how many values each argument of a command takes, and whether it is required."""
    spy = mock.patch.object(argparse.ArgumentParser, "print_help", autospec=True)
    with spy as print_help, contextlib.suppress(SystemExit):
        main([*command.split(), "--help"])
    actions = print_help.call_args.args[0]._actions
    positional = [action for action in actions if not action.option_strings]
    named = {flag: action for action in actions for flag in action.option_strings}
    return {
        str(key): [action.nargs, action.required]
        for key, action in (dict(enumerate(positional)) | named).items()
    }
