"""Each filter against a plain loop over positions, through `scan`, `export` and `stats` alike."""

import csv
from collections import Counter
from functools import cache
from itertools import chain, permutations

import numpy as np
import pytest

import retrozoo
from retrozoo import DRAW, LOSS, WIN, History, dobutsu, jungle
from retrozoo.core.position import successors
from retrozoo.tablebase.query import rows as row_module
from support import without

WATER = {file + rank for file in "bcef" for rank in "456"}
SQUARES = [file + rank for rank in "987654321" for file in "abcdefg"]
MATERIALS = ("RvR", "RvL")  # the table of the second has the players exchanged
HANDICAP, OWNERS = without("GC"), "CvG"


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tiny")
    retrozoo.solve("dobutsu", without=HANDICAP, folder=folder)
    retrozoo.solve("jungle", *MATERIALS, folder=folder)
    with retrozoo.open_tablebase(folder) as tables:
        yield tables


def placements(material, allowed=lambda animal, square: True):
    first, second = material.split("v")
    animals = first + second.lower()
    for squares in permutations([s for s in SQUARES if s not in ("d1", "d9")], len(animals)):
        pieces = dict(zip(squares, animals, strict=True))
        if all((a in "Rr" or s not in WATER) and allowed(a, s) for s, a in pieces.items()):
            cells = "".join(pieces.get(square, "1") for square in SQUARES)
            board = "/".join(cells[at : at + 7] for at in range(0, 63, 7))
            yield from (jungle.Position(f"{board} {side}") for side in "wb")


def is_home(animal, square):
    return square[1] in ("123" if animal.isupper() else "789")


def passed(position):
    board, side, *_ = position.fen().split()
    return type(position)(f"{board} {'bw'[side == 'b']}")


class Plain:
    """What the filters mean, by single probes."""

    def __init__(self, tables):
        self.value, self.moves = cache(tables.probe), cache(self._moves)
        self.is_reachable, self.is_terminal = cache(tables.is_reachable), cache(self.is_terminal)
        indexer = dobutsu.Indexer(HANDICAP)
        every = dobutsu.unpack(
            indexer.positions(np.flatnonzero(indexer.valid(range(indexer.size))))
        )
        self.positions = {
            "dobutsu": [each for each in every if {"C", "g"} <= {*each.fen()}],
            "jungle": [position for material in MATERIALS for position in placements(material)],
        }

    def _moves(self, position):
        return [(move, self.value(after).one_ply_earlier()) for move, after in successors(position)]

    def is_terminal(self, position):
        if position.game == "jungle":
            return self.value(position).plies in (0, 1)
        taken = (position.pieces().get(move.target) for move in position.legal_moves())
        return bool(position.result()) or "l" in taken

    def outcomes_of_both(self, position):
        if self.value(position).outcome is not WIN and not self.is_terminal(position):
            return {self.value(position).outcome, self.value(passed(position)).outcome}
        return None

    def wins(self, position):
        return [move for move, value in self.moves(position) if value.outcome is WIN]

    def has_winning_moves(self, position, number):
        return len(self.wins(position)) == number and not self.is_terminal(position)

    def best(self, position):
        return [move for move, value in self.moves(position) if value == self.value(position)]

    def has_theme(self, position, test):
        return len(wins := self.wins(position)) == 1 and bool(test(position, wins[0]))

    def gives_check(self, position, move):
        return not position.play(move).result() and History(position.play(move)).in_check()

    def threatens(self, position):
        if position.game == "dobutsu":
            return self.is_terminal(position)
        return History(passed(position)).in_check()

    def is_sacrifice(self, position, move):
        replies = self.best(after := position.play(move))
        if self.value(position).plies == 3:  # the defence does not give the lion away if it can
            safe = [each for each in replies if not self.threatens(after.play(each))]
            replies = safe or replies
        return move.target not in position.pieces() and move.target in {m.target for m in replies}


@pytest.fixture(scope="module")
def plain(tiny):
    return Plain(tiny)


def is_leap(_, move):
    return sum(abs(ord(a) - ord(b)) for a, b in zip(move.origin, move.target, strict=True)) > 1


IN_BOTH = [
    ({"outcome": ["loss", "draw"]}, lambda by, p: by.value(p).outcome is not WIN),
    ({"plies": range(1, 5)}, lambda by, p: by.value(p).plies in (1, 2, 3, 4)),
    ({"non_terminal": True}, lambda by, p: not by.is_terminal(p)),
    ({"zugzwang": True}, lambda by, p: by.outcomes_of_both(p) == {LOSS}),
    ({"half_zugzwang": True}, lambda by, p: by.outcomes_of_both(p) == {LOSS, DRAW}),
    ({"winning_moves": 0}, lambda by, p: by.has_winning_moves(p, 0)),
    ({"winning_moves": 1}, lambda by, p: by.has_winning_moves(p, 1)),
    ({"winning_moves": 3}, lambda by, p: by.has_winning_moves(p, 3)),
    ({"theme": "capture"}, lambda by, p: by.has_theme(p, lambda p, m: m.target in p.pieces())),
    ({"theme": "check"}, lambda by, p: by.has_theme(p, by.gives_check)),
    ({"theme": "in-check"}, lambda by, p: by.has_theme(p, lambda p, _: History(p).in_check())),
    ({"theme": "not-sacrifice"}, lambda by, p: by.has_theme(p, lambda *a: not by.is_sacrifice(*a))),
]
CASES = [
    *((game, *case) for game in ("dobutsu", "jungle") for case in IN_BOTH),
    ("dobutsu", {"reachable": True}, lambda by, p: by.is_reachable(p)),
    ("dobutsu", {"theme": "sacrifice"}, lambda by, p: by.has_theme(p, by.is_sacrifice)),
    ("dobutsu", {"theme": "promotion"}, lambda by, p: by.has_theme(p, lambda _, m: m.promotes)),
    (
        "dobutsu",
        {"theme": ["drop", "not-check"]},
        lambda by, p: by.has_theme(p, lambda p, m: m.drop and not by.gives_check(p, m)),
    ),
    ("jungle", {"theme": "leap"}, lambda by, p: by.has_theme(p, is_leap)),
    ("jungle", {"to_move": "first"}, lambda _, p: p.to_move == "first"),
    (
        "jungle",
        {"to_move": "second", "outcome": "win"},
        lambda by, p: p.to_move == "second" and by.value(p).outcome is WIN,
    ),
    ("jungle", {"at_home": True}, lambda _, p: all(is_home(a, s) for s, a in p.pieces().items())),
    (
        "jungle",
        {"zugzwang": True, "once": True},
        lambda by, p: p.to_move == "first" and by.outcomes_of_both(p) == {LOSS},
    ),
]


def options_of(filters):
    for name, given in filters.items():
        given = f"{given[0]}-{given[-1]}" if isinstance(given, range) else given
        for value in given if isinstance(given, list) else [given]:
            yield f"--{name.replace('_', '-')}" + ("" if value is True else f"={value}")


def scanned(*arguments, **options):
    return [each for rows in retrozoo.scan(*arguments, **options) for each in rows.positions()]


def counted(values):
    outcomes = Counter(value.outcome for value in values)
    by_plies = Counter(str(value.plies) for value in values if value.plies is not None)
    return [len(values), outcomes[WIN], outcomes[LOSS], outcomes[DRAW], by_plies]


def reported(counts):
    return [counts[name] for name in ("positions", "wins", "losses", "draws", "by_plies")]


@pytest.mark.parametrize(
    ("game", "filters", "keeps"), CASES, ids=[" ".join([c[0], *options_of(c[1])]) for c in CASES]
)
def test_scan_export_and_stats_keep_what_a_plain_loop_keeps(cli, tiny, plain, game, filters, keeps):
    expected = [position for position in plain.positions[game] if keeps(plain, position)]
    assert 0 < len(expected) < len(plain.positions[game])
    named, handicap = ([OWNERS], HANDICAP) if game == "dobutsu" else (MATERIALS, ())
    line = [
        game,
        *named,
        *(f"--without={name}" for name in handicap),
        *options_of(filters),
        "--tables",
        tiny.folder,
    ]

    found = scanned(tiny, game, *named, without=handicap, **filters)
    rows = csv.DictReader(cli("export", *line).out.splitlines())
    assert [row["position"].lstrip("'") for row in rows] == [each.fen() for each in found]
    assert cli("export", *line, "--count").out == f"{len(found)}\n"
    stats = tiny.stats(game, *named, without=handicap, **filters)
    assert cli("stats", *line, "--json").json == stats

    if game == "dobutsu":
        assert found == expected
        assert reported(stats) == counted([*map(plain.value, expected)])
        assert stats["reachable"] == sum(map(plain.is_reachable, expected))
        return
    assert Counter(each for p in found for each in {p, p.mirrored()}) == Counter(expected)
    for part in stats["each"]:
        animals = sorted(part["material"][0] + part["material"][2].lower())
        for side in ("first", "second"):
            own = [
                p for p in expected if (sorted(p.pieces().values()), p.to_move) == (animals, side)
            ]
            assert reported(part[side]) == counted([*map(plain.value, own)])
            wins = [plain.value(p).plies for p in own if plain.value(p).outcome is WIN]
            if (win := part[side]["longest_win"]) or wins:
                position = jungle.Position(win["position"])
                assert position in own and plain.value(position).plies == win["plies"] == max(wins)


def test_a_line_ends_in_a_try_if_every_perfect_game_does(tiny, plain):
    @cache
    def endings(position):
        if position.result():
            return {sum(piece in "Ll" for piece in position.pieces().values()) == 2}
        return set().union(*(endings(position.play(move)) for move in plain.best(position)))

    tries, rest = (
        scanned(tiny, "dobutsu", OWNERS, without=HANDICAP, theme=t) for t in ("try", "not-try")
    )
    unique = [each for each in plain.positions["dobutsu"] if len(plain.wins(each)) == 1]
    assert tries and rest and Counter(tries + rest) == Counter(unique)
    assert all(True in endings(each) for each in tries[::10])
    assert all(False in endings(each) for each in rest[::10])


def test_every_puzzle_of_a_theme_passes_that_filter(tiny):
    options = {"without": without("GC"), "plies": 5}
    for theme in ("try", "not-in-check,not-sacrifice"):
        indexer = dobutsu.Indexer(without("GC"))
        kept = {*map(indexer.index, scanned(tiny, "dobutsu", theme=theme, **options))}
        puzzles = retrozoo.find_puzzles(tiny, "dobutsu", themes=theme, count=50, **options)
        assert puzzles and {indexer.index(each.position) for each in puzzles} <= kept


@pytest.mark.parametrize(
    "more", [{}, {"reachable": True}, {"plies": range(9)}, {"material": ["GvC", "CvG"]}], ids=str
)
def test_once_keeps_one_of_each_zugzwang_and_its_counterpart(tiny, monkeypatch, more):
    monkeypatch.setattr(row_module, "BLOCK", 1 << 14)  # so that counterparts lie in other blocks
    monkeypatch.setattr("retrozoo.analysis.sample.BLOCK", 1 << 14)
    options, indexer = {"without": without("GC"), "zugzwang": True}, dobutsu.Indexer(without("GC"))
    both, once = (
        [frozenset(map(indexer.index, (each, passed(each)))) for each in positions]
        for positions in (scanned(tiny, "dobutsu", once=f, **options, **more) for f in (0, 1))
    )
    assert len(both) > len(once) == len({*both}) and {*once} == {*both}


def test_three_animals_at_home_have_the_values_of_their_placements(tables):
    home = [file + rank for file in "abcdefg" for rank in "123789" if file + rank not in "d1 d9"]
    boards = np.zeros((20 * 20 * 19, 9, 7), int)
    choices = (s for s in permutations(home, 3) if all(map(is_home, "Rer", s)))
    for board, squares in zip(boards, choices, strict=True):
        for piece, (file, rank) in zip((1, -8, -1), squares, strict=True):
            board[int(rank) - 1, "abcdefg".index(file)] = piece
    stats = tables.stats("jungle", "RvER", at_home=True)
    for turn, side in enumerate(("first", "second")):
        values = tables.probe_many(jungle.from_boards(boards, None, turn))
        outcomes = [(values.outcomes == sign).sum() for sign in (1, -1, 0)]
        by_plies = Counter(str(plies) for plies in values.plies if plies >= 0)
        assert reported(stats[side]) == [len(boards), *outcomes, by_plies]


def test_many_materials_are_read_one_after_another_and_each_once(tables):
    alone = [scanned(tables, "jungle", name, plies=9) for name in ("EvL", "LvE", "CvD")]
    assert scanned(tables, "jungle", "EvL", "LvE", "evl", "CvD", plies=9) == [*chain(*alone)]
    every = [f"{first}v{second}" for first in "ELTPWDCR" for second in "ELTPWDCR"]
    assert scanned(tables, "jungle", pieces=2, plies=20) == scanned(
        tables, "jungle", every, plies=20
    )


def test_a_sample_and_a_shuffle_draw_from_all_the_materials(tables):
    named = ("jungle", "EvL", "RvR")
    whole = scanned(tables, *named)
    (rows,) = retrozoo.scan(tables, *named, sample=3000, shuffle=True, with_moves=True)
    positions = rows.positions()
    assert len({*positions} & {*whole}) == 3000
    has_rats = [np.mean(["R" in each.fen() for each in some]) for some in (positions, whole)]
    assert has_rats[0] == pytest.approx(has_rats[1], abs=0.03)
    assert rows.plies.tolist() == tables.probe_many(rows.packed).plies.tolist()
    indexers = [jungle.Indexer(name).indices(rows.packed) for name in named[1:]]
    assert rows.indices.tolist() == np.maximum(*indexers).tolist()


@pytest.mark.parametrize("command", ["export", "stats"])
@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("dobutsu --at-home", "takes no --at-home"),
        ("dobutsu --to-move first", "takes no --to-move"),
        ("jungle EvL --unreachable", "takes no --unreachable"),
        ("jungle EvL --to-move white", "first"),
        ("jungle EvL --winning-moves -1", "not negative"),
        ("jungle EvL --theme drop", "there is no drop"),
        ("jungle EvL --theme lep", "leap"),
        ("jungle EvL --once", "add --zugzwang"),
        ("jungle EvL --outcome won", "unknown outcome"),
        ("jungle EvL --pieces 2", "not both"),
        ("dobutsu --pieces 2", "takes no --pieces"),
    ],
)
def test_a_filter_that_makes_no_sense_is_refused(cli, folder, command, line, words):
    result = cli(command, *line.split(), "--tables", folder)
    assert result[:2] == (2, "") and words in result.err
