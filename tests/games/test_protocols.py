"""Every game's modules implement the protocols of each layer, with the same parameter names."""

import inspect
from types import SimpleNamespace

import pytest

from retrozoo.core.position import game_of
from retrozoo.core.types import ScalarRules
from retrozoo.engine.interface import Evaluation, support_for
from retrozoo.engine.tb_probe import TableProber
from retrozoo.games import registry
from retrozoo.solvers.task import estimate_cost, warm_up_table
from retrozoo.tablebase.query.stats import Summary, summary_of
from retrozoo.tablebase.registry import make_selection, selected_tables, table_family
from retrozoo.verifier.verify import PROVERS


def mismatches(module, protocol):
    """Return the protocol's members that a module lacks, or defines with other parameters."""

    def fits(name, declared):
        if isinstance(declared, property) or not hasattr(module, name):
            return hasattr(module, name)
        _, *parameters = inspect.signature(declared).parameters
        return list(inspect.signature(getattr(module, name)).parameters) == parameters

    members = vars(protocol).items()
    return [name for name, declared in members if name[0] != "_" and not fits(name, declared)]


@pytest.mark.parametrize("name", registry.GAME_NAMES)
def test_every_game_implements_the_rules_and_engine_protocols(name):
    start, support = registry.position_type(name).start(), support_for(name)
    game = game_of(start)
    assert game.name == name
    assert mismatches(game.scalar, ScalarRules) == []
    assert mismatches(support.evaluation, Evaluation) == []
    assert mismatches(support.prober, TableProber) == []
    assert set(game.kinds) <= set(support.evaluation.PIECE_VALUES)
    assert registry.rules_summary(start)


@pytest.mark.parametrize("name", registry.SOLVED_GAMES)
def test_every_solved_game_implements_the_table_protocols(name):
    start, arrays = registry.position_type(name).start(), registry.arrays_of(name)
    assert mismatches(arrays, registry.Arrays) == []
    assert mismatches(summary_of(name), Summary) == []
    assert registry.game_in(arrays.pack([start])) is game_of(start)
    for table in selected_tables(make_selection(name)):
        assert table_family(name).table(table.key) == table
    assert estimate_cost(table) and warm_up_table(table).key.game == name
    assert name in PROVERS


def test_a_misspelt_function_is_a_mismatch():
    parts = dict(vars(support_for("jungle").evaluation))
    parts["may_captures"] = parts.pop("may_capture")
    assert mismatches(SimpleNamespace(**parts), Evaluation) == ["may_capture"]
