"""`stats --from-start`: the reachable positions by their least plies from the start."""

import pytest

import retrozoo
from retrozoo import dobutsu
from retrozoo.solvers.dobutsu import from_start
from support import without, without_options


def breadth_first(start, indexer):
    """Search with the scalar rules. Play stops where it is over, or a lion can be captured."""
    seen, level, counts = {indexer.index(start)}, [start], []
    while level:
        counts.append(len(level))
        found = {}
        for position in level:
            children = [position.play(move) for move in position.legal_moves()]
            if all({"l", "L"} <= set(child.fen().partition("[")[0]) for child in children):
                found |= {indexer.index(child): child for child in children}
        level = [child for index, child in found.items() if index not in seen]
        seen.update(found)
    return counts


@pytest.mark.parametrize(
    ("start", "rules"),
    [
        ("1l1/3/1L1[Ee] w", "standard"),  # mirror images, and like pieces in hand
        ("1l1/c2/1L1[] b", "no-try"),
        ("gl1/3/1L1[] w", "no-drops"),
        ("3l/4/LC2[] w", "no-promotion"),
        ("1l1/1G1/3/1L1[] w", "standard"),  # the lion is captured at once
    ],
)
def test_counts_from_the_start_equal_a_scalar_search(cli, tmp_path, start, rules):
    (variant := tmp_path / "variant.toml").write_text(f'name = "tiny"\nstart = "{start}"')
    retrozoo.solve("dobutsu", variant=variant, rules=rules, folder=tmp_path)
    options = ["--variant", variant, "--rules", rules, "--tables", tmp_path, "--json"]
    found = cli("stats", "dobutsu", "--from-start", *options).json
    position = dobutsu.Position.start(rules, variant=variant)
    expected = breadth_first(position, dobutsu.Indexer(rules=rules, variant=variant))
    assert found["from_start"] == expected
    assert sum(expected) == found["reachable"]


def test_every_format_has_a_row_for_each_ply(cli, tmp_path):
    retrozoo.solve("dobutsu", without=without(""), folder=tmp_path)
    command = ["stats", "dobutsu", "--from-start", *without_options(""), "--tables", tmp_path]
    # From b1 the lion has five steps, of which two pairs are mirror images.
    assert "ply,positions\n0,1\n1,3\n" in cli(*command, "--format", "csv").out
    assert "1 & 3 \\\\" in cli(*command, "--format", "latex").out
    assert ["1", "3"] in [line.split() for line in cli(*command).out.splitlines()]


@pytest.mark.parametrize("words", ["jungle EvL", "dobutsu GGvEECC", "dobutsu --plies 3"])
def test_only_a_whole_game_of_dobutsu_is_counted_from_the_start(cli, words):
    assert "--from-start is for dobutsu" in cli("stats", *words.split(), "--from-start").err


def test_too_little_memory_is_a_clear_error(cli, monkeypatch):
    monkeypatch.setattr(from_start, "usable_memory", lambda: 10**7)
    assert "10 MB is available" in cli("stats", "dobutsu", "--from-start").err


@pytest.mark.slow
def test_the_whole_game_is_reached_as_in_an_independent_solver(cli, folder):
    counts = cli("stats", "dobutsu", "--from-start", "--json", "--tables", folder).json[
        "from_start"
    ]
    assert counts[:8] == [1, 4, 17, 82, 447, 1_960, 7_714, 28_583]
    assert (len(counts) - 1, sum(counts)) == (39, 246_803_167)
