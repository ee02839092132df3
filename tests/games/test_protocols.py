"""Every game hands over all that games/contract.py lists, with the parameters listed there."""

import inspect
from types import SimpleNamespace

import pytest

from retrozoo.core.position import game_of, state_of
from retrozoo.core.types import ScalarRules
from retrozoo.engine.interface import Evaluation
from retrozoo.engine.tb_probe import Lookup
from retrozoo.games import registry
from retrozoo.games.registry import Actions, Packing
from retrozoo.tablebase.table import Summary
from retrozoo.verifier.verify import PROVERS


def breaches(module, protocol):
    """The names that a module lacks, or whose parameters are not the protocol's."""

    def fits(name, declared):
        if isinstance(declared, property) or not hasattr(module, name):
            return hasattr(module, name)
        _, *parameters = inspect.signature(declared).parameters
        return list(inspect.signature(getattr(module, name)).parameters) == parameters

    members = vars(protocol).items()
    return [name for name, declared in members if name[0] != "_" and not fits(name, declared)]


@pytest.mark.parametrize("name", registry.GAME_NAMES)
def test_a_game_has_all_that_it_takes_to_play(name):
    start, play = registry.position_type(name).start(), registry.play_of(name)
    game = game_of(start)
    assert game.name == name
    assert breaches(game.scalar, ScalarRules) == []
    assert breaches(play.evaluation, Evaluation) == []
    assert breaches(play.lookup, Lookup) == []
    assert set(game.kinds) <= set(play.evaluation.WORTH)
    assert play.primer(state_of(start))


@pytest.mark.parametrize("name", registry.SOLVED_GAMES)
def test_a_solved_game_has_all_that_its_tables_need(name):
    start, packing = registry.position_type(name).start(), registry.arrays_of(name)
    assert breaches(packing, Packing) == []
    assert breaches(registry.arrays_of(name), Actions) == []
    assert breaches(registry.summary_of(name), Summary) == []
    assert registry.game_in(packing.pack([start])) is game_of(start)
    for table in registry.selected_tables(registry.selection_of(name)):
        assert registry.table_family(name).table(table.key) == table
    assert name in PROVERS


def test_a_misspelt_part_is_a_breach():
    parts = dict(vars(registry.play_of("jungle").evaluation))
    parts["may_captures"] = parts.pop("may_capture")
    assert breaches(SimpleNamespace(**parts), Evaluation) == ["may_capture"]
