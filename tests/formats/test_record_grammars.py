"""The forms that the specifications of KIF, CSA and PGN allow, and that other programs write."""

import pytest
import shogi.KIF

from retrozoo import InvalidInputError, parse_history, parse_position, parse_records

NAMES = "先手：青木\n後手：白井\n"
KI2 = "▲２二ひよこ △同ぞう ▲１三きりん\n"
KIF = "手数----指手---------消費時間--\n   1 ２二ひよこ(23)\n   2 同　ぞう(11)\n"
PLAYERS = '[White "Ada Lovelace"]\n[Black "Ben"]\n'
MOVES = ["b2b3", "c4b3", "c1c2"]
RECEIVER = "9/9/9/PPPPPPPPP/1B5R1/LNSGKGSNL w"


def read(text):
    (record,) = parse_records(text)
    return record


@pytest.mark.parametrize(
    ("text", "moves"),
    [
        *((f"S/--l/G--/G--/--L/EEcc\n{m}", "a3b3") for m in ("Ga2b2", "Ga2-b2", "ga2b2", "GA2B2")),
        ("Cb3b2 Ec1b2 Gc4c3 C  *b3", "b2b3 c4b3 c1c2 C@b2"),
        ("S/-R-/--l/---/EL-/-\nCb1-a1", "b4a4"),
        ("A3A4 G7G6 B2B3", "a3a4 g7g6 b2b3"),
        ("A3a4 G7-G6", "a3a4 g7g6"),
        ("1. CXB3 EC4XB3 2. GC2 C@B2", "b2b3 c4b3 c1c2 C@b2"),
        ("b2b3 c4b3 c1c2 C*b2", "b2b3 c4b3 c1c2 C@b2"),
        ("7G7F 3C3D", "c3c4 g7g6"),
        ("-KI-LI-ZO\n . -HI .\n . +HI .\n+ZO+LI+KI\n000000\n+\nB3B2 C1B2", "b2b3 c4b3"),
        (KIF + "3 １三きりん(14)\n4 ２三ひよこ打(00)", "b2b3 c4b3 c1c2 C@b2"),
        (KIF + "3 １三きりん(14)\n4 ２三ひよこ(00)", "b2b3 c4b3 c1c2 C@b2"),
        ("1. Cxb3 Exb3 2. Gc2*", "b2b3 c4b3 c1c2"),
        (PLAYERS + "1.Cxb3 Exb3 2.Gc2!*", "b2b3 c4b3 c1c2"),
        (NAMES + "棋譜：" + KI2, "b2b3 c4b3 c1c2"),
        ("▲２二ひよこ\n*なるほど\n△同ぞう", "b2b3 c4b3"),
    ],
)
def test_a_move_is_read_as_its_writer_meant_it(text, moves):
    assert read(text).moves == moves.split()


def test_a_short_move_that_is_legal_from_either_end_of_the_board_is_refused():
    with pytest.raises(InvalidInputError, match="could be"):
        parse_position("2l/G2/G2/2L[EEcc] w").parse_move("Ga2b2")


@pytest.mark.parametrize("moves", [KIF, "▲２二ひよこ △同ぞう\nまで2手で後手の勝ち\n"])
@pytest.mark.parametrize(
    "line",
    [
        "盤面反転",
        "盤面回転",
        "対戦成績：▲３勝△２勝",
        "初手：▲２二ひよこ",
        "1日目封じ手：▲２二ひよこ",
        "段級(先手)：▲初段",
        "使用駒：水無瀬",
        "持将棋：27点法",
    ],
)
def test_a_line_of_the_header_is_no_move(line, moves):
    for header in (f"{line}\n{NAMES}", f"{NAMES}{line}\n"):
        games = parse_records(2 * (header + moves))
        assert [(game.moves, game.tags["White"]) for game in games] == 2 * [(MOVES[:2], "青木")]


def test_a_typo_is_not_read_from_the_other_end_of_the_board():
    with pytest.raises(InvalidInputError, match="ply 2"):
        parse_records("1. Cxb3 Ec1xb2")


def test_moves_that_are_taken_for_a_header_get_a_note():
    assert "kept as a comment" in read(f"{NAMES}実戦：{KI2}").notes[0]


def test_a_flipped_view_leaves_a_diagram_as_it_is():
    start = parse_position("dobutsu").play("b2b3")
    assert parse_position(start.write("kif") + "\n盤面反転") == start


@pytest.mark.parametrize("gap", ["\n", " "])
@pytest.mark.parametrize(
    ("marker", "result"),
    [
        ("まで3手で青木の勝ち", "1-0"), ("まで3手で白井の勝ち", "0-1"), ("白井の勝ち", "0-1"),
        ("まで3手で白井七段の勝ち", "0-1"), ("まで3手で白井 花子の勝ち", "0-1"),
        ("まで3手にて白井さん勝ち。", "0-1"), ("まで3手で青木の投了", "0-1"),
        ("まで3手で青木の反則負け", "0-1"), ("まで3手で△の勝ち", "0-1"),
        ("まで3手で時間切れにより白井の勝ち", "0-1"), ("まで3手で先手の時間切れ", "0-1"),
        ("まで3手で先手の反則により後手の勝ち", "0-1"), ("まで3手で後手・白井の勝ち", "0-1"),
        ("まで3手で上手の入玉勝ち", "0-1"), ("まで3手で後手のトライ勝ち", "0-1"),
        ("まで3手で後手の勝ちとなりました", "0-1"), ("まで3手で後手の不戦敗", "1-0"),
        ("までの3手詰", "1-0"), ("まで三手詰め", "1-0"), ("迄3手詰", "1-0"), ("以上3手詰", "1-0"),
        ("3手で後手の勝ち", "0-1"), ("まで3手で千日手", "1/2-1/2"), ("まで3手で持将棋", "1/2-1/2"),
        ("まで3手で中断", None), ("まで3手で不詰", None), ("まで3手で詰めろ", None),
    ],
)  # fmt: skip
def test_a_summary_line_names_the_winner_by_side_or_by_name(marker, result, gap):
    record = read(f"先手：青木 太郎\n後手：白井 花子 六段\n{KI2.strip()}{gap}{marker}")
    assert (record.moves, record.stated_result) == (MOVES, result)


def test_a_mate_may_be_summed_up_without_a_header():
    record = read("▲B2ひよこ △A2きりん ▲B1ひよこ成 までの3手詰")
    assert (len(record.moves), record.result, record.notes) == (3, "1-0", ())


@pytest.mark.parametrize("names", ["", "先手：青木一\n後手：青木二\n", "先手：青山\n後手：白井\n"])
def test_a_winner_who_is_not_one_of_the_two_gives_a_note_and_no_result(names):
    record = read(f"{names}{KI2}まで3手で青木の勝ち")
    assert record.result == "*" and "which player won" in record.notes[0]


@pytest.mark.parametrize("header", ["勝者：△", "勝者：白井", "結果：後手の勝ち"])
def test_a_header_may_name_the_winner(header):
    assert read(f"{NAMES}{header}\n{KI2}").result == "0-1"


@pytest.mark.parametrize(
    ("ending", "result"),
    [
        ("{White resigns}", "0-1"), ("{White resigns} *", "0-1"), ("{resigns}", "1-0"),
        ("{Black wins on time.}", "0-1"), ("{White forfeits on time}", "0-1"),
        ("{Black mates}", "0-1"), ("{White resigns} {[%clk 0:01:00]}", "0-1"),
        ("{Lovelace resigned}", "0-1"), ("Ben wins", "0-1"), ("Ada Lovelace resigns", "0-1"),
        ("{Game drawn by mutual agreement}", "1/2-1/2"), ("{White resigns} 1-0", "1-0"),
        ("{White wins} *", "*"), ("{draw}", "*"), ("{win}", "*"), ("{This wins}", "*"),
        ("{White nearly resigned}", "*"), ("{Black wins in 12}", "*"), ("{Love wins}", "*"),
    ],
)  # fmt: skip
def test_a_last_comment_gives_the_result_only_if_it_can_mean_nothing_else(ending, result):
    assert read(f"{PLAYERS}1. Cxb3 Exb3 2. Gc2 {ending}").result == result


@pytest.mark.parametrize(
    ("name", "sfen"),
    [
        *((name, sfen) for name, sfen in shogi.KIF.Parser.HANDYCAP_SFENS.items() if "落" in name),
        ("右七枚落ち", f"3gkgs2/9/ppppppppp/{RECEIVER} - 1"),
        ("左七枚落ち", f"2sgkg3/9/ppppppppp/{RECEIVER} - 1"),
        ("６枚落", f"2sgkgs2/9/ppppppppp/{RECEIVER} - 1"),
        # These are as shogiops has them.
        ("トンボ＋桂香", f"ln2k2nl/1r5b1/ppppppppp/{RECEIVER} - 1"),
        ("四枚得", f"1nsgkgsn1/9/ppppppppp/{RECEIVER} RB2L 1"),
        ("歩三兵", f"4k4/9/9/{RECEIVER} 3p 1"),
    ],
)
def test_a_handicap_starts_where_other_programs_start_it(name, sfen):
    assert read(f"手合割：{name}\n上手番\n1 ５二玉(51)").start.write("sfen") == sfen


@pytest.mark.parametrize(
    ("move", "rank"), [("９二香(91)", "lnsgkgsn1"), ("１二香(11)", "1nsgkgsnl")]
)
def test_a_three_piece_handicap_keeps_the_lance_that_moves(move, rank):
    record = read(f"手合割：三枚落ち\n1 {move}")
    assert record.start.fen().startswith(rank) and rank in record.notes[0]


@pytest.mark.parametrize(
    "text",
    [
        "V2.2\nN+north\nN-south\nPI\n+\n+2726FU\nT2\n-8384FU\nT1\n%TORYO,'* -900\nT4",
        "V2.2,N+north,N-south,PI,+\n+2726FU,T2,'a, b\n-8384FU,T1 'it's so\n%TORYO,T4",
        "N+north\nN-south\n$Room:a, b\nPI,'even\n+\n+2726FU,T2,-8384FU,T1,%TORYO,",
    ],
)
def test_commas_separate_any_statements_of_csa(text):
    record = read(text)
    assert (record.moves, record.result, record.seconds) == (["h3h4", "b7b6"], "0-1", {1: 2, 2: 1})
    assert (record.tags["White"], record.tags["Black"]) == ("north", "south")


@pytest.mark.parametrize(
    ("tag", "name", "value"),
    [
        ('[Time-Limit "10 min"]', "Time-Limit", "10 min"),
        ('[A+b#c=d:e "f"]', "A+b#c=d:e", "f"),
        ('[Site "C:\\games\\"]', "Site", "C:\\games\\"),
        ('[White Elo "1500"]', "WhiteElo", "1500"),
        ('[\nEvent\n  "Cup"\n]', "Event", "Cup"),
        ('[Event "The long\ncup"]', "Event", "The long cup"),
        ('[Event "The "big" \\"cup\\" [a]; {b}"]', "Event", 'The "big" "cup" [a]; {b}'),
    ],
)
def test_records_and_pasted_positions_take_the_same_tags(tag, name, value):
    for tags in (f"{tag}\n{PLAYERS}", f"{PLAYERS}{tag}\n"):
        record = read(f'{tags}[Result "0-1"]\n\n1. Cxb3 Exb3 0-1')
        assert (record.moves, record.tags[name], record.tags["Black"]) == (MOVES[:2], value, "Ben")
        assert parse_history(f"{tags}1. Cxb3 Exb3*").moves == MOVES[:2]


def test_lines_are_counted_through_a_split_tag():
    with pytest.raises(InvalidInputError, match="line 4, ply 1"):
        parse_records('[Event\n"Cup"]\n\n1. Cxb4')


def problem(attacker):
    rows = [
        "・ ・v玉 ・ ・",
        "・ ・ ・ ・ ・",
        "・ ・ 歩 ・ ・",
        *2 * ["・ ・ ・ ・ ・"],
        f"{attacker} ・ ・ ・ ・",
    ]
    return "\n".join(["後手の持駒：残り全部", *(f"| {row}|" for row in rows), "先手の持駒：金"])


def test_a_problem_gives_the_defender_all_the_other_pieces():
    assert sorted(parse_position(problem("玉")).hand("second")) == sorted("GGGSSSSPPPPP")


@pytest.mark.parametrize(
    "text",
    [problem("・"), "4k4/9/4P4/9/9/9/9/9/9 b G2r2b3g4s4n4l17p 1", "P-51OU\nP+53FU00KI\nP-00AL\n+"],
)
def test_a_mating_problem_needs_both_lions(cli, text):
    assert "a mating problem needs both lions" in cli("mate", text).err
