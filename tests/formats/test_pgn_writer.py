"""Saved PGN against the export format of the PGN standard, whose sections the tests cite."""

import io
import re
from dataclasses import replace
from itertools import pairwise

import chess.pgn
import pytest

from retrozoo import annotated_pgn, parse_records, review_record
from retrozoo.formats.pgn_writer import format_pgn

ROSTER = ["Event", "Site", "Date", "Round", "White", "Black", "Result"]


def saved(moves="1. Gc2 *", **tags):
    return format_pgn(replace(parse_records(moves)[0], tags=tags))


def tags_in(pgn):
    return dict(chess.pgn.read_headers(io.StringIO(pgn)))


def movetext(pgn):
    return " ".join(pgn.split("\n\n")[1].split())


def test_other_tags_follow_the_roster_in_ascii_order():  # 8.1.1
    pgn = saved(Zone="1", annotator="2", Black="Bo", ECO="3", Annotator="4", White="")
    names = re.findall(r"^\[(\w+) ", pgn, re.MULTILINE)
    assert names == [*ROSTER, "Annotator", "ECO", "Variant", "Zone", "annotator"]
    assert tags_in(pgn)["White"] == "?"


def test_what_no_tag_can_hold_becomes_a_comment():  # 7 and 8.1
    pgn = saved(**{"Time-Limit": "10 min", "棋戦": "名人戦", "Remark": "x " * 128})
    assert [name for name in tags_in(pgn) if name not in ROSTER] == ["Time_Limit", "Variant"]
    assert movetext(pgn).startswith("{棋戦: 名人戦} {Remark: " + "x " * 128)


@pytest.mark.parametrize(
    ("given", "date", "is_whole"),
    [
        ("2024.03.01", "2024.03.01", True), ("2024-3-1", "2024.03.01", True),
        ("2024/03/01", "2024.03.01", True), ("２０２４年３月１日", "2024.03.01", True),
        ("20240301", "2024.03.01", True), ("1 March 2024", "2024.03.01", True),
        ("Mar 1, 2024", "2024.03.01", True), ("25.12.2024", "2024.12.25", True),
        ("2024", "2024.??.??", True), ("2024-03", "2024.03.??", True),
        ("1993.??.??", "1993.??.??", True), ("?", "????.??.??", True), ("", "????.??.??", True),
        ("01/02/2024", "2024.??.??", False), ("2024.13.45", "2024.??.??", False),
        ("2024-03-01 10:00", "2024.03.01", False), ("last Monday", "????.??.??", False),
    ],
)  # fmt: skip
def test_a_date_has_ten_characters_and_any_more_is_kept_as_a_comment(given, date, is_whole):  # 8.1
    pgn = saved(Date=given)
    assert tags_in(pgn)["Date"] == date
    assert movetext(pgn) == ("" if is_whole else f"{{Date: {given}}} ") + "1. Gc2 *"


def test_a_time_has_hours_minutes_and_seconds():  # 9.5
    tags = tags_in(saved(Time="9:05", UTCTime="19:17:08"))
    assert (tags["Time"], tags["UTCTime"]) == ("09:05:00", "19:17:08")


@pytest.mark.parametrize(
    ("given", "termination", "details"),
    [
        ("Time forfeit", "time forfeit", None),
        ("repetition", "normal", "repetition"),
        ("resignation", "normal", "resignation"),
        ("Ann had to leave", None, "Ann had to leave"),
    ],
)
def test_termination_has_only_the_standards_values(given, termination, details):  # 9.8.1
    tags = tags_in(saved(Termination=given))
    assert (tags.get("Termination"), tags.get("TerminationDetails")) == (termination, details)


def test_glyphs_end_at_255_and_come_once():  # 8.2.4
    assert movetext(saved("1. Gc2! $1 $255 $300 Ga3 *")) == "1. Gc2 $1 $255 {$300} 1... Ga3 *"


def test_a_better_move_that_the_record_has_already_is_not_added_again(tables):
    """Tanaka: the chick's capture loses in 76 plies, and the three other moves in 78."""
    others = "(1. Gc2 {mine}) (1. La2) (1. Lc2)"
    (game,) = parse_records(f"1. Cxb3?! {others} *")
    pgn = annotated_pgn(game, review_record(tables, game))
    assert movetext(pgn) == f"1. Cxb3 $6 {{loss in 76 plies [%retrozoo table]}} {others} *"


def test_lines_are_filled_up_to_79_characters_and_an_empty_one_ends_the_game():  # 8.2.1
    moves = "Gc2 $1 Ga3 $2 Gc1 $3 Ga4 $4 " * 12
    pgn = saved(moves + "0-1")
    lines = pgn.split("\n\n")[1].split("\n")
    assert pgn.endswith("0-1\n\n")
    for line, more in pairwise(lines):  # a move stays with its number
        assert len(line) < 80 <= len(line) + 1 + re.match(r"(\d+\.+ )?\S+", more).end()
    assert parse_records(pgn)[0].glyphs == parse_records(moves)[0].glyphs


@pytest.mark.parametrize("word", ["%", "[Event"])
def test_no_line_begins_with_a_blank_an_escape_or_a_bracket(word):  # 6 and 8.2.1
    for length in range(60, 75):
        lines = saved(f"1. Gc2 {{{'x' * length} {word} y}} *").split("\n\n")[1].split("\n")
        assert not any(line.startswith((" ", "%", "[")) for line in lines)
