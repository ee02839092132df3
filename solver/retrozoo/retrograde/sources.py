"""All the source that a module of this package depends on, so that a cache can be named by it."""

import ast
import hashlib
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from importlib.util import resolve_name
from pathlib import Path

_ROOT = Path(__file__).parents[2]
_DEFINITION = re.compile(r"^(?:@|def |class )", re.MULTILINE)


@cache
def source_digest(module: str, root: Path = _ROOT) -> str:
    """It changes with the text of a module, and of any under `root` that it imports by any path."""
    found, pending = set(), [module]
    while pending:
        if (name := pending.pop()) not in found and _file(name, root):
            found.add(name)
            pending += _imports(name, root)
    texts = (f"{name}\0{_text(name, root)}\0" for name in sorted(found))
    return hashlib.sha256("".join(texts).encode()).hexdigest()[:16]


@cache
def _imports(module: str, root: Path) -> list[str]:
    """The names that a module imports, of which some may be modules."""
    is_package = str(_file(module, root)).endswith("__init__.py")
    package, names = module if is_package else module.rpartition(".")[0], []
    for node in _statements(_parse(_text(module, root))):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            parent = resolve_name("." * node.level + (node.module or ""), package)
            names += [parent, *(f"{parent}.{alias.name}" for alias in node.names)]
    return names


def _parse(text: str) -> ast.AST:
    """Only as far as an import can be, since parsing everything would slow every start."""
    if later := _DEFINITION.search(text, text.rfind("import") + 1):
        with suppress(SyntaxError):  # the cut was inside a string
            return ast.parse(text[: later.start()])
    return ast.parse(text)


def _statements(node: ast.AST) -> Iterator[ast.AST]:
    """Those at any depth, except what only a type checker sees."""
    yield node
    unseen = isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"
    for child in node.orelse if unseen else ast.iter_child_nodes(node):  # type: ignore[attr-defined]
        if not isinstance(child, ast.expr):
            yield from _statements(child)


@cache
def _file(module: str, root: Path) -> Path | None:
    if module.partition(".")[0] != "retrozoo":  # `root` may hold every installed package
        return None
    path = root.joinpath(*module.split("."))
    return next((p for p in (path.with_suffix(".py"), path / "__init__.py") if p.is_file()), None)


@cache
def _text(module: str, root: Path) -> str:
    return path.read_text(encoding="utf-8") if (path := _file(module, root)) else ""
