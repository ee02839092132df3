import shutil
from functools import cache

import numpy as np
import pytest

import retrozoo
from retrozoo import LOSS, dobutsu
from retrozoo.analysis.published import mates
from retrozoo.analysis.published.claim import Study, members
from retrozoo.analysis.published.reproduce import CLAIMS
from retrozoo.runtime.jobs import Job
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
        more = ("arrangements-by-hand", "no-moves", "winning-replies", "zugzwangs", "fingerprints")
        claims = retrozoo.reproduce(tables, *names, *more)["claims"]
    digest, depths, fingerprints = (claim for claim in claims if not claim["matches"])
    errors = {n: count - depths["published"][n] for n, count in depths["computed"].items()}
    assert (len(claims), digest["name"]) == (11, "digest")
    assert {plies: error for plies, error in errors.items() if error} == {"123": -1, "125": 1}
    changed = fingerprints["computed"].items() ^ fingerprints["published"].items()
    assert len(fingerprints["published"]) == 175 and set(dict(changed)) == {"123", "125"}


def test_each_claim_is_printed_before_the_next_is_computed(cli, folder, monkeypatch, capsys):
    def compute(study):
        printed.append(capsys.readouterr().out)
        return claim.compute(study)

    printed, claim = [], CLAIMS["opening-moves"]
    monkeypatch.setitem(CLAIMS, claim.name, claim._replace(compute=compute))
    result = cli("reproduce", "--claim", "start", "--claim", claim.name, "--tables", folder)
    assert printed[0].startswith("start: ") and printed[0].endswith("loss in 78 plies  match\n")
    assert result.out.startswith("opening-moves ") and "2 of 2 claims match." in result.out


@pytest.mark.slow
@pytest.mark.parametrize("with_tries", [False, True])
def test_a_forward_search_finds_the_same_mates_and_lengths(tables, sample, with_tries):
    def is_terminal(position):
        lions = [square for square, piece in position.pieces().items() if piece in "Ll"]
        return position.result() or any(move[2:4] in lions for move in position.legal_moves())

    def is_threatened(position):
        board, turn, *_ = position.fen().split()
        passed = dobutsu.Position(f"{board} {'b' if turn == 'w' else 'w'}")
        return tables.probe(passed).plies == 1 if with_tries else is_terminal(passed)

    @cache
    def children(position):
        return list(map(position.play, position.legal_moves()))

    @cache
    def checks(position):
        lost = [child for child in children(position) if tables.probe(child).outcome is LOSS]
        lost.sort(key=lambda child: tables.probe(child).plies)
        return [child for child in lost if not is_terminal(child) and is_threatened(child)]

    @cache
    def evasions(position):
        is_mated = tables.probe(position).plies == 2
        return [] if is_mated else [child for child in children(position) if not is_terminal(child)]

    @cache
    def mates_within(position, plies):
        """After the mating check the game takes two more plies, which bounds the search."""
        is_in_time = plies > 0 and tables.probe(position).plies <= plies + 2
        return is_in_time and any(
            all(mates_within(reply, plies - 2) for reply in evasions(check))
            for check in checks(position)
        )

    with Job(2) as job:
        found = (mates._by_threats if with_tries else mates._by_checks)(Study(tables, job))
    longest, indexer = max(map(int, found.by_length)), dobutsu.Indexer()
    for index in np.concatenate(list(members(found.longest))).tolist():
        assert mates_within(indexer.position(index), longest)
        assert not mates_within(indexer.position(index), longest - 2)
    wins = sample("dobutsu", 200, lambda value: value.outcome.sign > 0 and value.plies > 1)
    for position in filter(tables.is_reachable, wins):
        word, lane = divmod(indexer.index(position), 64)
        assert found.attackers[word] >> lane & 1 == mates_within(position, longest)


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
    counts = {claim["name"]: claim["computed"] for claim in result.json["claims"]}
    totals = [sum(each["computed"].values()) for each in result.json["uncompared"]]
    assert totals == [counts["mates-by-checks"], counts["mates-by-threats"]]
