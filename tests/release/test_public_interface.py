"""The public names are those of public_names.txt. Add a new name there; remove no released one."""

import dataclasses
import inspect
import re
from pathlib import Path

import retrozoo
from retrozoo.cli.main import COMMANDS, command_parser
from retrozoo.web.app import create_app

LIST = Path(__file__).with_name("public_names.txt")


def describe(name, thing):
    """A line for each function with its parameters, and for each class with its attributes."""
    if inspect.isroutine(thing):
        names = [each for each in inspect.signature(thing).parameters if each != "self"]
        yield f"{name}({', '.join(names)})"
    elif inspect.ismodule(thing):
        for member in sorted(thing.__all__):
            yield from describe(f"{name}.{member}", getattr(thing, member))
    elif inspect.isclass(thing):
        fields = dataclasses.fields(thing) if dataclasses.is_dataclass(thing) else ()
        members = sorted({*vars(thing), *(field.name for field in fields)})
        lines = [
            line
            for member in members
            if not member.startswith("_")
            for line in describe(member, getattr(thing, member, None))
        ]
        yield " ".join([name, *lines])
    else:
        yield name


def interface():
    for name in sorted(retrozoo.__all__):
        yield from describe(name, getattr(retrozoo, name))
    for command in COMMANDS:
        flags = re.findall(r"--[a-z][-a-z]*", command_parser(command).format_usage())
        yield " ".join(["$", command, *sorted(flags)])
    for path, methods in sorted(create_app(retrozoo.open_tablebase()).openapi()["paths"].items()):
        for method, route in methods.items():
            names = sorted(each["name"] for each in route.get("parameters", []))
            yield " ".join([method.upper(), path, *names])


def test_the_public_names_are_those_listed():
    assert list(interface()) == LIST.read_text(encoding="utf-8").splitlines()


def test_the_manual_names_all_that_the_package_exports():
    page = (LIST.parents[2] / "docs" / "python.md").read_text(encoding="utf-8")
    assert [name for name in retrozoo.__all__ if f"`{name}`" not in page] == ["__version__"]


if __name__ == "__main__":
    print(*interface(), sep="\n")
