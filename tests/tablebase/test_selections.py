import shlex

import pytest

import retrozoo
from retrozoo.cli.main import command_parser
from retrozoo.cli.options import selection_from
from retrozoo.tablebase.registry import make_selection


@pytest.mark.parametrize(
    ("game", "options"),
    [
        ("dobutsu", {}),
        ("dobutsu", {"without": "chick", "rules": "standard,no-far-drop"}),
        ("dobutsu", {"without": ["elephant", "elephant"], "pieces": None}),
        ("jungle", {"materials": ["ERvLT", "EvL"], "without": ()}),
        ("jungle", {"pieces": 3, "rules": "leiden"}),
    ],
)
def test_a_selections_command_selects_the_same(game, options):
    selection = make_selection(game, **options)
    _, verb, *arguments = shlex.split(selection.command("solve"))
    assert selection_from(command_parser(verb).parse_args(arguments)) == selection


@pytest.mark.parametrize(
    ("game", "name", "value"), [("dobutsu", "pieces", 0), ("jungle", "without", "chick")]
)
def test_another_games_option_is_refused(game, name, value):
    with pytest.raises(retrozoo.InvalidInputError, match=f"takes no --{name}"):
        make_selection(game, **{name: value})


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("pieces", "4"), ("pieces", 2.5), ("materials", [5]), ("materials", b"EvL"),
        ("materials", [["EvL", "LvT"]]), ("rules", 3), ("rules", ["leiden"]), ("game", None),
        ("game", ["jungle"]),
    ],
)  # fmt: skip
def test_an_option_of_the_wrong_type_is_refused_by_its_name(name, value):
    with pytest.raises(retrozoo.InvalidInputError, match=f"^{name} "):
        make_selection(**{"game": "jungle", name: value})
