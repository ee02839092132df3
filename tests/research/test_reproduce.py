import shutil

import pytest

import retrozoo
from retrozoo import LOSS, dobutsu
from support import forge


def test_the_quick_claims_match(tables):
    names = ("digest", "reachable", "terminal-wins", "depths", "longest-wins", "opening-moves")
    names += ("arrangements-by-hand", "no-moves", "zugzwangs", "opening-zugzwang")
    claims = retrozoo.reproduce(tables, *names)["claims"]
    assert [(claim["name"], claim["matches"]) for claim in claims] == [(n, True) for n in names]


def test_the_listed_positions_are_what_the_claim_says(cli, folder, tables):
    listed = cli("reproduce", "--claim", "symmetric-zugzwangs", "--list", "--tables", folder)
    fens = listed.out.splitlines()
    assert len(set(fens)) == 71
    for fen in fens:
        position, passed = dobutsu.Position(fen), dobutsu.Position(fen.replace(" w ", " b "))
        assert passed.swapped() in (position, position.mirrored())
        assert tables.probe(position).outcome is LOSS and tables.is_reachable(position)


def test_an_altered_table_fails(cli, folder, tmp_path):
    index = dobutsu.Indexer().index(dobutsu.Position("1lc/+c1e/1E1/LG1[G] w"))
    forge(shutil.copy(folder / "dobutsu.h5", tmp_path), "values", index, lambda code: code + 2)
    result = cli("reproduce", "--claim", "depths", "--tables", tmp_path)
    assert result.code == 1 and "DIFFERS" in result.out
    assert ["123", "6,454", "6,453"] in [line.split() for line in result.out.splitlines()]


def test_an_unknown_claim_is_refused_before_anything_is_built(cli, tmp_path):
    result = cli("reproduce", "--claim", "zugzwang", "--tables", tmp_path)
    assert result.code == 2 and "did you mean zugzwangs" in result.err
    assert not list(tmp_path.iterdir())


@pytest.mark.slow
def test_every_claim_matches_from_an_empty_folder(cli, tmp_path):
    result = cli("reproduce", "--json", "--tables", tmp_path)
    assert [claim["name"] for claim in result.json["claims"] if not claim["matches"]] == []
    assert result.code == 0 and len(result.json["folklore"]) == 3
