"""Building WDL tables: the command, checkpoints, and the last ply of the 30-move rule."""

import pytest

import retrozoo
from retrozoo.core.metrics import WDL
from retrozoo.games.jungle.material import Material
from retrozoo.runtime.jobs import Job
from retrozoo.solvers import checkpoint
from retrozoo.solvers.jungle import solver, sweep, wdl
from retrozoo.solvers.task import build_table
from retrozoo.storage.wdl.cubes import read_cube
from retrozoo.storage.wdl.format import LAST_PLY_WIN, stored_blocks
from retrozoo.tablebase.catalogue import catalogue_digests
from retrozoo.tablebase.files import TableFiles
from retrozoo.tablebase.jungle import table_for
from retrozoo.verifier import wdl as wdl_proof
from retrozoo.verifier.checks import Verification

CURSED_TABLE = table_for(Material.parse("ETvLR"), 0, WDL)


def digest_of(table, folder):
    with Job() as job:
        return build_table(table, folder / table.path.name, job, folder, 0).digest


def test_only_wdl_tables_are_built_and_their_totals_are_the_manuals(cli, tmp_path):
    options = ("jungle", "--pieces", "3", "--metric", "wdl", "--tables", tmp_path)
    assert len(cli("solve", *options, "--dry-run", "--json").json["tables"]) == 52
    assert "solve jungle --pieces 3 --metric wdl" in cli("stats", *options).out

    built = cli("solve", *options, "--json").json["built"]
    assert [each["digest"] for each in built] == [catalogue_digests()[b["name"]] for b in built]
    listed = cli("tables", "--json", "--tables", tmp_path).json["tables"]
    assert [table["metric"] for table in listed] == ["wdl"] * 52
    totals = cli("stats", *options, "--json").json
    counts = [totals[name] for name in ("wins", "losses", "draws", "changed")]
    assert counts == [30_277_979, 23_397_652, 680_265, 160] and "source" not in totals
    plot = cli("stats", *options, "--plot", tmp_path / "depths.png")
    assert plot.code == 2 and "no lengths to plot" in plot.err


def test_wdl_tables_are_built_only_on_request(cli, tmp_path):
    for options in ((), ("--dtz",)):
        plan = cli("solve", "jungle", "EvL", *options, "--dry-run", "--json", "--tables", tmp_path)
        assert plan.json["tables"] == ["jungle-EvL", "jungle-dtz-EvL"]


@pytest.mark.parametrize("last_code", [5, wdl.CURSED + 1])
def test_a_solve_that_is_cut_short_resumes(tmp_path, monkeypatch, last_code):
    """It stops early under the 30-move rule, or after the rule has been lifted."""
    monkeypatch.setattr(checkpoint, "SECONDS_IN_MEMORY", 0)  # as in a long solve
    put, logged = checkpoint.CheckpointLog.put, []

    def put_until_interrupted(self, key, words):
        put(self, key, words)
        logged.append(key)
        if key[0] == last_code and [code for code, _ in logged].count(last_code) == 1:
            raise KeyboardInterrupt

    monkeypatch.setattr(checkpoint.CheckpointLog, "put", put_until_interrupted)
    monkeypatch.setattr(sweep.Solver, "_map_spans", lambda _, task, spans: [*map(task, spans)])
    with pytest.raises(KeyboardInterrupt):
        digest_of(CURSED_TABLE, tmp_path)
    assert digest_of(CURSED_TABLE, tmp_path) == catalogue_digests()[CURSED_TABLE.name]
    assert len(set(logged)) == len(logged)
    assert [path.name for path in tmp_path.iterdir()] == [CURSED_TABLE.path.name]


def test_a_short_solve_writes_no_checkpoint_of_its_early_plies(tmp_path, monkeypatch):
    monkeypatch.setattr(checkpoint, "SECONDS_IN_MEMORY", 10**6)
    put, codes = checkpoint.CheckpointLog.put, []
    monkeypatch.setattr(
        checkpoint.CheckpointLog, "put", lambda *given: codes.append(given[1][0]) or put(*given)
    )
    digest_of(CURSED_TABLE, tmp_path)
    assert min(codes) >= 120  # a win at DTZ 60


@pytest.mark.parametrize("name", ["EPvL", "ERvLR"])
def test_a_shorter_rule_gives_the_codes_of_its_distance_tables(tmp_path, monkeypatch, name):
    """Wins at ply 60 are too rare for a small table. With a limit of 9, every code is common."""
    for module in (solver, wdl, wdl_proof):
        monkeypatch.setattr(module, "MAX_DTZ", 9)
    monkeypatch.setattr(wdl_proof, "_expected_codes", wdl_proof._expected_codes.__wrapped__)
    retrozoo.solve("jungle", name, metric=["dtm", "dtz", "wdl"], folder=tmp_path)
    files, table = TableFiles(tmp_path), table_for(Material.parse(name), 0, WDL)
    with Job() as job:
        wdl_proof.compare_with_distances(files, files, table, job, result := Verification(name))
    assert result.first_failures == []
    cube = read_cube(files.open(table).wdl, stored_blocks(table.canonical)[0])
    assert set(cube.flat) >= {1, 3, 4, 5, LAST_PLY_WIN}
