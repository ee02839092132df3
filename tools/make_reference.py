"""Write docs/api.md from the signatures and docstrings of the public names. `make docs` runs this.

Signatures are taken from the source, so that they keep the names of their types. A field is
described by the comment at the end of its line.
"""

import ast
import inspect
import pkgutil
import re
import textwrap
from collections.abc import Iterator
from dataclasses import is_dataclass
from pathlib import Path
from typing import Any

from retrozoo.runtime.files import output_file

PAGE = Path(__file__).parents[1] / "docs" / "api.md"

INTRODUCTION = """\
# API reference

<!-- Made from the docstrings by `make docs`. Edit those, and not this page. -->

[The guide](python.md) has examples. This page has every public name but `__version__`. A class
marked *(returned)* is public through its attributes, but cannot be imported from `retrozoo`.

`Packed` is an array of positions from a game's `pack`. `Ints`, `Bytes` and `Flags` are numpy arrays
of integers, `uint8` and `bool`. Many functions share these arguments:

| Argument | Meaning |
| --- | --- |
| `game` | `"dobutsu"` or `"jungle"` |
| `material`, `pieces` | Jungle's tables: one such as `"ERvLT"`, or all by their number of pieces |
| `rules` | a [rule set](rules.md#rule-sets); `STANDARD` is `"standard"` |
| `without` | the pieces that a Dōbutsu handicap leaves out, such as `["elephant"]` |
| `variant` | a [variant](variants.md#from-python): a name, a TOML file or a mapping |
| `notation` | the name of a [notation](notations.md) |
| `dtz` | whether to use the tables of [the 30-move rule](rules.md#the-30-move-rule) |
| `threads` | by default, the cores that the process may use |
| `progress` | whether a terminal shows a progress bar |
"""

# A name with a colon is that of a class which is only returned.
SECTIONS = {
    "Positions": "parse_position Position Move Side perft",
    "Values": "WIN DRAW LOSS Value Outcome Clock core.value_code:Values core.dtz_code:Clocks",
    "Tables": "solve tablebase.build:Built open_tablebase Tablebase "
    "tablebase.move_values:MoveValues tablebase.policy:PolicyScore tablebase.policy:Score",
    "Whole tables": "scan research.scan:Rows count_space find_puzzles Puzzle verify "
    "research.proof.findings:Verification research.proof.findings:Failure reproduce",
    "Games and records": "History core.history:Ending parse_history parse_records Record "
    "review_record annotated_pgn",
    "The engine": "Engine engine.choice:Choice find_mate engine.mate:Mate",
    "Each game's module": "dobutsu jungle gorogoro greenwood games.indexer:Indexer",
    "A game of your own": "ENDS_WON ENDS_DRAWN solve_compiled SolvedGame load_game solve_game "
    "GamePosition",
    "Errors": "RetrozooError InvalidInputError InvalidPositionError InvalidMoveError "
    "IllegalMoveError AmbiguousMoveError MissingTableError CorruptTableError ResourceError",
}

WIDTH = 100


def reference() -> str:
    blocks = [INTRODUCTION.rstrip()]
    blocks.append(" · ".join(f"[{title}](#{_anchor(title)})" for title in SECTIONS))
    for title, names in SECTIONS.items():
        blocks.append(f"## {title}")
        things = _things(names.split())
        constants = [f"`{name}`" for name, thing in things if not callable(thing)]
        blocks += [f"Constants: {', '.join(constants)}."] if constants else []
        for thing in dict.fromkeys(thing for _, thing in things if callable(thing)):
            titles = [name for name, each in things if each is thing]
            blocks.append("### " + ", ".join(titles))
            blocks += _class(thing, titles[0]) if inspect.isclass(thing) else _function(thing)
    return "\n\n".join(filter(None, blocks)) + "\n"


def _things(names: list[str]) -> list[tuple[str, Any]]:
    """Each thing with its title. A module stands for its public names."""
    things: list[tuple[str, Any]] = []
    for name in names:
        thing = pkgutil.resolve_name(f"retrozoo.{name}" if ":" in name else f"retrozoo:{name}")
        if inspect.ismodule(thing):
            things += [(f"{name}.{each}", getattr(thing, each)) for each in thing.__all__]
        else:
            things.append((f"{thing.__name__} (returned)" if ":" in name else name, thing))
    return things


def _function(function: Any) -> Iterator[str]:
    node, _ = _source(function)
    yield _code(_signature(node.name, node))
    yield inspect.getdoc(function) or ""


def _class(kind: type, title: str) -> Iterator[str]:
    node, lines = _source(kind)
    if issubclass(kind, Exception):
        yield _code(f"class {node.name}({', '.join(map(ast.unparse, node.bases))})")
    elif _is_ours(kind.__init__) and not (inspect.isabstract(kind) or is_dataclass(kind)):
        yield _code(_signature(title, _source(kind.__init__)[0], returns=False))
    yield ast.get_docstring(node) or ""
    if (bases := list(filter(_is_ours, kind.__mro__[1:]))) and not issubclass(kind, Exception):
        yield f"It has all that `{bases[-1].__name__}` has."
    members = []
    for each in node.body:
        if isinstance(each, ast.FunctionDef) and not each.name.startswith("_"):
            members.append(_member(_method(each), inspect.getdoc(getattr(kind, each.name))))
        elif isinstance(each, ast.AnnAssign | ast.Assign):
            field = ast.unparse(each)
            field = field.partition(" = ")[0] if isinstance(each, ast.AnnAssign) else field
            comment = lines[each.lineno - 1].partition("  # ")[2]
            members += [] if field.startswith("_") else [_member(field, comment)]
    yield "\n".join(members)


def _is_ours(thing: Any) -> bool:
    return getattr(thing, "__module__", "").startswith("retrozoo.")


def _method(node: ast.FunctionDef) -> str:
    if any(ast.unparse(each).endswith("property") for each in node.decorator_list):
        return f"{node.name}: {_unquoted(node.returns)}"
    return " ".join(_signature(node.name, node).split())


def _member(code: str, description: str | None) -> str:
    return f"- `{code}`" + (f"<br>{' '.join(description.split())}" if description else "")


def _signature(name: str, node: ast.FunctionDef, returns: bool = True) -> str:
    """Without `self` or `cls`, and in lines that break only between parameters."""
    parameters = re.sub(r"^(self|cls)\b(, )?", "", ast.unparse(node.args)).replace("=", " = ")
    text = f"{name}({parameters})" + (f" -> {_unquoted(node.returns)}" if returns else "")
    unbroken = re.sub(r"(?<!,) |(?<=,) (?=[^\[]*\])", "\0", text.replace("'", '"'))
    return textwrap.fill(unbroken, WIDTH, subsequent_indent="    ").replace("\0", " ")


def _unquoted(annotation: ast.expr | None) -> str:
    return ast.unparse(annotation).strip("'") if annotation else ""


def _source(thing: Any) -> tuple[Any, list[str]]:
    text = textwrap.dedent(inspect.getsource(thing))
    return ast.parse(text).body[0], text.splitlines()


def _code(text: str) -> str:
    return f"```python\n{text}\n```"


def _anchor(title: str) -> str:
    return re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-")


if __name__ == "__main__":
    with output_file(PAGE) as page:
        page.write(reference().encode())
