"""What a release promises to keep: the lines in interface/, one name or parameter each.

A new name gets a line in the file for its topic. No line that has been released is changed or cut.
"""

import dataclasses
import inspect
import re
from pathlib import Path

import retrozoo
from retrozoo.analysis.scan import Rows
from retrozoo.cli.main import COMMANDS, command_parser
from retrozoo.core.history import Ending
from retrozoo.core.metrics import Values
from retrozoo.engine.mate import Mate
from retrozoo.engine.types import Choice
from retrozoo.games.index import Indexer
from retrozoo.solvers.task import Built
from retrozoo.tablebase.move_values import MoveValues, PolicyScore, Score
from retrozoo.verifier.checks import Failure, Verification
from retrozoo.web.app import create_app

# Public through their attributes, though not by name.
RETURNED = (Built, Choice, Ending, Failure, Indexer, Mate, Rows, Values, Verification)
RETURNED += (MoveValues, PolicyScore, Score)


def parameters(name, function):
    """A line for each parameter. One that may be given by position has its place too."""
    listed = [
        each for each in inspect.signature(function).parameters.values() if each.name != "self"
    ]
    for place, each in enumerate(listed, 1):
        where = f"{place}: " if each.kind < each.KEYWORD_ONLY else ""
        yield f"{name}({where}{each.replace(annotation=each.empty)})"


def describe(name, thing):
    if inspect.ismodule(thing):
        for member in thing.__all__:
            yield from describe(f"{name}.{member}", getattr(thing, member))
    elif inspect.isclass(thing):
        fields = dataclasses.fields(thing) if dataclasses.is_dataclass(thing) else ()
        own = inspect.isfunction(vars(thing).get("__init__")) and not fields
        bases = ", ".join(base.__name__ for base in thing.__bases__)
        yield name + (f"({bases})" if issubclass(thing, Exception) else "")
        if own and not issubclass(thing, Exception) and thing is not retrozoo.GamePosition:
            yield from parameters(name, thing.__init__)
        for member in sorted({*vars(thing), *(field.name for field in fields)}):
            if not member.startswith("_"):
                yield from describe(f"{name}.{member}", getattr(thing, member, None))
    else:
        yield name
        yield from parameters(name, thing) if inspect.isroutine(thing) else ()


def interface():
    for name in retrozoo.__all__:
        yield from describe(name, getattr(retrozoo, name))
    for kind in RETURNED:
        yield from describe(f"<{kind.__name__}>", kind)
    for command in COMMANDS:
        for flag in re.findall(r"--[a-z][-a-z]*", command_parser(command).format_usage()) or [""]:
            yield f"$ {command} {flag}".strip()
    for path, methods in create_app(retrozoo.open_tablebase()).openapi()["paths"].items():
        for method, route in methods.items():
            for name in [each["name"] for each in route.get("parameters", [])] or [""]:
                yield f"{method.upper()} {path} {name}".strip()


def test_the_public_names_are_those_listed():
    files = Path(__file__).with_name("interface").glob("*.txt")
    listed = {line for file in files for line in file.read_text(encoding="utf-8").splitlines()}
    found = set(interface())
    assert not listed - found, "gone:\n" + "\n".join(sorted(listed - found))
    assert not found - listed, "not listed:\n" + "\n".join(sorted(found - listed))
