import shutil

import pytest

import retrozoo
from retrozoo import LOSS, dobutsu
from support import forge


@pytest.fixture(scope="module")
def altered(folder, tmp_path_factory):
    """The whole game, with one win in 123 plies made a win in 125."""
    copy = tmp_path_factory.mktemp("altered")
    index = dobutsu.Indexer().index(dobutsu.Position("1lc/+c1e/1E1/LG1[G] w"))
    forge(shutil.copy(folder / "dobutsu.h5", copy), "values", index, lambda code: code + 2)
    return copy


def test_one_altered_value_fails_the_claims_that_it_bears_on_and_no_others(altered):
    names = ("digest", "reachable", "terminal-wins", "depths", "longest-wins", "opening-moves")
    with retrozoo.open_tablebase(altered) as tables:
        claims = retrozoo.reproduce(tables, *names, "arrangements-by-hand", "no-moves")["claims"]
    digest, depths = (claim for claim in claims if not claim["matches"])
    errors = {n: count - depths["published"][n] for n, count in depths["computed"].items()}
    assert (len(claims), digest["name"]) == (8, "digest")
    assert {plies: error for plies, error in errors.items() if error} == {"123": -1, "125": 1}


def test_a_claim_lists_its_positions(cli, folder):
    listed = cli("reproduce", "--claim", "no-moves", "--list", "--tables", folder).out.splitlines()
    assert len(listed) == 2 and not any(dobutsu.Position(fen).legal_moves() for fen in listed)


@pytest.mark.slow
def test_the_listed_positions_are_what_the_claim_says(cli, folder, tables):
    listed = cli("reproduce", "--claim", "symmetric-zugzwangs", "--list", "--tables", folder)
    fens = listed.out.splitlines()
    assert len(set(fens)) == 71
    for fen in fens:
        position, passed = dobutsu.Position(fen), dobutsu.Position(fen.replace(" w ", " b "))
        assert passed.swapped() in (position, position.mirrored())
        assert tables.probe(position).outcome is LOSS and tables.is_reachable(position)


@pytest.mark.slow
def test_a_difference_is_shown_row_by_row(cli, altered):
    result = cli("reproduce", "--claim", "depths", "--tables", altered)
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
