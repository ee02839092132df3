"""Records that were once misread or refused, each with others of its kind."""

from urllib.parse import quote_plus

import pytest

from real_records import INPUTS
from retrozoo import InvalidInputError, dobutsu, jungle, parse_position, parse_records

START = dobutsu.Position.start()
KIF = "手合割：平手\n手数----指手---------消費時間--\n"
BELOW = "/ppppppppp/9/9/9/PPPPPPPPP/1B5R1/LNSGKGSNL w - 1"  # in shogi's handicap games
BOARD = "+---------+\n|vきvラvぞ|一\n| ・ ひ ・|二\n| ・ ・ ・|三\n| ぞ ラ き|四\n+---------+\n"


def read(text, **options):
    (record,) = parse_records(INPUTS.get(text, text), **options)
    return record


@pytest.fixture
def review(cli, folder, tmp_path):
    def run(text, *options):
        data = text if isinstance(text, bytes) else INPUTS.get(text, text).encode()
        (tmp_path / "record").write_bytes(data)
        return cli("review", tmp_path / "record", "--tables", folder, "--time", 0, *options)

    return run


@pytest.mark.parametrize(
    ("text", "moves"),
    [
        ("Cxb3?!; Exb3; Gc2", "b2b3 c4b3 c1c2"),
        ("b2b3 ; c4b3 ; c1c2", "b2b3 c4b3 c1c2"),
        ("1. Cxb3 ;Exb3\n;2. Gc2.", "b2b3 c4b3 c1c2"),
        ("b2→b3 -> c4×b3 => c1-c2", "b2b3 c4b3 c1c2"),
        ("```\nb2b3 c4b3\n```", "b2b3 c4b3"),
        ("link.txt", "b8c8 a3a4"),
        ("lost-number.kif", "b1c2 b3b2 a1b2 c4b3 c2b1 b4c4"),
        ("inline-comment.kif", "c1c2 a4a3"),
        ("other-names.kif", "b2b3 c4b3 c1c2"),
        (KIF + "1手目 ▲2二ひよこ（23）\n2. 仝 象(←11) ( 0:01/ 0:00:01)+ # so", "b2b3 c4b3"),
        ("arrows.txt", "b1c2 a4a3 c2b1"),
        ("prose.txt", "b1a2 b3b2"),
        ("▲c3きりん、△a2きりん。", "c1c2 a4a3"),
        ("先手：あん\n初手より「▲Ｂ２ひよこ」に対して△ 同 ぞうと進む。", "b2b3 c4b3"),
        ("1手目 ☗B2ひよこ\n2手目 ☖同ぞうまで。", "b2b3 c4b3"),
        ("kitao-kawasaki.txt", "c1c2 a4a3"),
        ("1. ひよこx22 2. ぞうx 3. ひよこ*23", "b2b3 c4b3 C@b2"),
        ("1. Cx22 Ex22 2. C'23 G32", "b2b3 c4b3 C@b2 a4a3"),
        ("1. Jd3 Jc7-d7", "e3d3 c7d7"),
        ("+2322HI,-1122ZO", "b2b3 c4b3"),
        ('Moves: "b2b3" | c4b3 / c1c2 - a4a3 Result: 1 - 0', "b2b3 c4b3 c1c2 a4a3"),
        ("初手▲B2ひよこには△同ぞう／▲C3きりんで先手勝ち。", "b2b3 c4b3 c1c2"),
        (KIF + "1\t２二ひよこ(23)\t( 0:01/00:00:01)", "b2b3"),
        (KIF + "1 2bP(23)\n2 二二ぞう(11)", "b2b3 c4b3"),
        ("dobutsu\nposition startpos moves b2b3", "b2b3"),
        ('[Variant "Jungle Chess"]\n1. a3a4', "a3a4"),
    ],
)
def test_every_dialect_gives_all_its_moves(text, moves):
    assert read(text).moves == moves.split()


@pytest.mark.parametrize(
    ("name", "plies", "result"),
    [("try-race.pgn", 6, "0-1"), ("try-ignored.pgn", 8, "1-0"), ("try-ignored.kif", 8, "0-1")],
)
def test_a_game_that_needs_safe_try_is_reviewed_under_it(review, name, plies, result):
    """The results are pyffish's. The second record states the other one."""
    report = review(name, "--json").json
    assert (report["rules"], report["result"]) == ("standard,safe-try", result)
    assert [bool(move["mark"]) for move in report["moves"]] == [True] * plies
    note = report["notes"][0]
    assert "safe-try" in note and f"Note: {note}" in review(name).out
    pgn = review(name, "--pgn").out
    assert '[Result "0-1"]' in pgn and f"{{Note: {note}}}" in " ".join(pgn.split())


def test_the_standard_try_is_kept_unless_the_record_needs_safe_try():
    race = "1. La2 La3 2. Lxb3 Lxb2 3. Lb4 Lxc1"
    assert (read(f"{race} 1-0").start.rules, read(f"{race} 1-0").notes) == ("standard", ())
    assert read(race).result == "1-0" and "Under safe-try" in read(race).notes[0]
    assert read(f"{race} 0-1", rules="no-far-drop").start.rules == "standard,no-far-drop,safe-try"


def test_a_resignation_after_an_overlooked_try_needs_safe_try():
    record = read("1. Lc2 Ga3 2. Lxb3 Ga4 3. Lxa4 La3 White resigns")
    assert (record.start.rules, record.result) == ("standard,safe-try", "0-1")


@pytest.mark.parametrize(
    ("name", "why"), [("threefold.pgn", "fourth occurrence"), ("perpetual.pgn", "perpetual check")]
)
def test_a_result_that_the_moves_contradict_is_kept_and_explained(review, name, why):
    report = review(name, "--json").json
    assert (report["result"], report["stated_result"]) == ("1/2-1/2", "0-1")
    assert why in report["notes"][0] and report["notes"][0] in review(name).out
    pgn = review(name, "--pgn").out
    assert '[Result "0-1"]' in pgn and pgn.rstrip().endswith("0-1")


@pytest.mark.parametrize(
    ("ending", "result"),
    [
        ("White resigns", "0-1"), ("Black resigns.", "1-0"), ("resigns", "1-0"),
        ("sente resigned", "0-1"), ("Red resigns", "0-1"), ("Black wins on time", "0-1"),
        ("White lost", "0-1"), ("▲投了", "0-1"), ("△投了。", "1-0"), ("先手投了", "0-1"),
        ("まで3手で後手の勝ち。", "0-1"), ("まで先手勝ち", "1-0"), ("½-½", "1/2-1/2"),
        ("Draw", "1/2-1/2"), ("*", None), ("0.5-0.5", "1/2-1/2"), ("and White resigns", "0-1"),
        ("draw by threefold repetition", "1/2-1/2"),
    ],
)  # fmt: skip
def test_a_marker_that_names_a_player_applies_to_that_player(ending, result):
    record = read(f"1. Cxb3 Exb3 2. Gc2 {ending}")
    assert (record.stated_result, record.result, record.notes) == (result, result or "*", ())


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('[Result "1-0"]\n1. Gc2 0-1', "disagree"),
        ("1. Gc2 White resigns 1-0", "disagree"),
        ('[Result "1-0"]\n1. Gc2 Ga3', "the last may be missing"),
        ("▲C3きりん まで3手で先手の勝ち", "the record has 1 move"),
        ("b2b3 a4a3 b3b4 0-1", "states 0-1, but the first player wins: a lion has been captured"),
        (INPUTS["repetition.txt"] + "b2b3", "At ply 8 the game could have been drawn"),
        ("決勝戦 ▲C3きりん", "kept as a comment"),
        ('[Result "first"]\n1. Gc2 *', "which is no result"),
        ('[SetUp "1"]\n1. Gc2 *', "announces a FEN tag"),
        ("1. Gc2 {lost\nGa3 {brace}", "is a } missing?"),
        ('[White "Ann"]\nCxb3; Exb3; Gc2', '"; Exb3; Gc2" is taken for a remark'),
        ('[White "Ann"]\n1. Gc2 Ga3\n% 2. Gc1 Ga4\n*', "is taken for a remark"),
        (KIF + "1 ２二ひよこ(23)\n#2 同　ぞう(11)", "is taken for a remark"),
        ('[PlyCount "4"]\n1. Gc2 Ga3 *', "the record has 2 moves"),
        ('[Rules "leiden"]\n1. Cxb3 *', "are another game's"),
        ('[FEN "gle/1c1/1C1/ELG[] w"]\n[SFEN "1k1/3/3/1K1 b -"]\n1. Cxb3 *', "only the FEN"),
        ("1. Gc2 (1. Gb4) Ga3", "A variation is kept as a comment: on line 1"),
    ],
)
def test_whatever_is_odd_in_a_record_gets_a_note(text, words):
    (note,) = read(text).notes
    assert words in note


def test_a_move_that_repeats_a_won_game_into_a_draw_is_a_blunder(review):
    report = review("repetition.txt", "--json").json
    last = report["moves"][-1]
    assert (last["mark"], last["before"], last["after"]) == ("blunder", "win", "draw")
    assert (report["last_blunder"], last["draws_by"]) == (8, "repetition")
    assert "Ga4 ??  draw by repetition" in review("repetition.txt").out


def test_letting_the_loser_repeat_is_the_blunder_and_repeating_is_best(review):
    """The first player is lost throughout, and gets the position after ply 1 three times."""
    report = review("c1c2 a4a3 b1c1 a3a4 c1b1 a4a3 b1c1 a3a4 c1b1", "--json").json
    marks = [(move["before"], move["after"], move["mark"]) for move in report["moves"][-2:]]
    assert marks == [("win", "draw", "blunder"), ("draw", "draw", "best")]


def test_a_move_that_runs_into_the_30_move_rule_is_a_blunder(review):
    report = review("count.pgn", "--json").json
    first = report["moves"][0]
    assert (first["mark"], first["after"], first["best"]) == ("blunder", "win", ["a6a5"])
    assert first["clock"]["outcome"] == "draw"
    assert "30-move rule" in first["draws_by"] and "30-move rule" in report["notes"][0]


def test_a_record_that_ends_at_the_thirtieth_move_is_drawn():
    game = INPUTS["count.pgn"].replace("*", "71. Ld7 Pg6")
    assert (read(game).result, read(game).history.ending().winner) == ("1/2-1/2", None)
    assert "a draw was on offer" in read(game + "1-0").notes[0]
    assert "could have been drawn" in read(game + "72. Ld8").notes[0]


def test_the_counters_survive_a_review(review):
    report = review("count.pgn", "--json").json
    assert report["start"].endswith(" 56 70") and report["moves"][1]["position"].endswith(" 58 71")
    pgn = review("count.pgn", "--pgn").out
    assert '[FEN "7/6p/7/L6/t6/7/7/7/7 w - - 56 70"]' in pgn
    assert "70. Ld6" in pgn and "(70. Lxa5" in pgn and "70... Pg7" in pgn


@pytest.mark.parametrize(
    "text",
    [
        "position fen {} moves a6d6",
        "{}\na6d6",
        "http://localhost:8000/#position={}&moves=a6d6&ply=0",
        "example.org/line?fen={}&moves=a6d6",
    ],
)
def test_the_counters_survive_every_way_to_give_a_start(text):
    fen = "7/6p/7/L6/t6/7/7/7/7 w - - 56 70"
    record = read(text.format(fen.replace(" ", "+") if "=" in text else fen))
    assert record.history.fen() == read("a6d6", start=fen).history.fen()
    assert record.history.fen().endswith(" b - - 57 70")


def test_the_explorers_link_gives_its_rules_and_names():
    record = read("http://127.0.0.1:8000/#rules=no-far-drop&moves=b2b3+c4b3&first=Ann+B")
    assert (record.start.rules, record.tags["White"]) == ("standard,no-far-drop", "Ann B")


@pytest.mark.parametrize(
    "rest", ["more", "理由：ぞうが効く", "▲２二ひよこが良い", "手番を渡す", "まで考えた"]
)
def test_a_kif_comment_may_wrap_onto_a_second_line(rest):
    record = read(KIF + f"1 ２二ひよこ(23)\n*a comment\n{rest}\n2 同　ぞう(11)")
    assert (record.moves, record.comments) == (["b2b3", "c4b3"], {1: ["a comment", rest]})


@pytest.mark.parametrize("tags", ["", '[Event "?"]\n'])
@pytest.mark.parametrize("rest", ["", "5. Cxb3", "*"])
def test_1_typed_for_4_begins_no_game_though_the_rest_could_be_one(tags, rest):
    record = read(f"{tags}1. La2 Ga3 2. Lb1 Ga4 3. La2 Lc3\n1. Gc2 Ga3 {rest}")
    assert record.moves[6:8] == ["c1c2", "a4a3"]
    assert "numbered 1 where 4 is due" in record.notes[0]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("1. Gc2 Ga3\n3. Cxb3 Exb3", "line 2: a move is numbered 3 where 2 is due"),
        ("2. Gc2 Ga3", "line 1: a move is numbered 2 where 1 is due"),
        (KIF + "1 ２二ひよこ(23)\n3 投了", "line 4: a move is numbered 3 where 2 is due"),
        ('[Event "?"]\n1. Cxb3 Exb3 2. Gc2\n1. Cxb3 Exb3 2. Gc2 *', "line 3, ply 4"),
        ("1. Cxb3 * Exb3 2. Gc2", "line 1: .* comes after the ending"),
        (KIF + "1 ２二ひよこ(23)\n先手：優勢\n2 同　ぞう(11)", "line 4: a header stands among"),
        (KIF + "1 ２二ひよこ(23)\n何か", "line 4: .* is no KIF header, move or comment"),
        (KIF + "1 ２二ひよこ(23)\nx同　ぞう(11) ( 0:01/00:00:01)", "line 4: .* is no KIF header"),
        (KIF + "1 ２二ひよこ(23)\n変化：7手\n7 投了", "line 4: there is no move 7"),
        ("先手の持駒：ひよこ\n1 ２二ひよこ(23)", "line 1: .* needs a diagram"),
        ('[FEN "gle/1c1/1C1/ELG[] w"]\n[FEN "gle/1c1/1C1/ELG[] b"]', "line 2: FEN is given as"),
        ("PI\n+\n+7776FU\nT1\nT2", "line 5: the time .* follows no move"),
        ("PI\n+\n+7776FU\n%TOYRO", "line 4: .* is no ending"),
    ],
)
def test_a_lost_or_stray_line_is_an_error_with_its_line_number(text, words):
    with pytest.raises(InvalidInputError, match=words):
        parse_records(text)


def test_games_separated_only_by_move_numbers_are_split_with_a_note():
    first, second = parse_records("1. Cxb3 Exb3 2. Gc2\n1. Cxb3 Exb3 2. Lc2")
    assert "line 2 begins another" in first.notes[0] and second.moves[-1] == "b1c2"


@pytest.mark.parametrize(
    "turn", ["後手番", "手番：後手", "△後手番", "上手番", "後手の番", "手番：△"]
)
@pytest.mark.parametrize(
    "hand",
    ["先手の持駒：ひ", "先手の持ち駒：ひよこ", "▲持駒　ひよ子１", "先手のもちごま：ひよこ 1"],
)
def test_a_kif_diagram_may_spell_its_hands_and_its_turn_in_many_ways(turn, hand):
    diagram = f"後手の持ち駒：なし\n{BOARD}{hand}\n{turn}\n"
    assert parse_position(diagram) == read(diagram + "2 同　ぞう(11)").start == START.play("b2b3")


@pytest.mark.parametrize(
    "line",
    [
        "先手の特駒：ひ",
        "後手板",
        "手番：どちら",
        "１ ２ ３",
        "先手番\n後手番",
        "番：後手",
        "Turn: gote",
    ],
)
def test_a_line_of_a_kif_diagram_that_is_not_understood_is_an_error(line):
    for reader in (parse_position, parse_records):
        with pytest.raises(InvalidInputError):
            reader(BOARD + line)


def test_red_is_the_first_player(review):
    players = review("red.pgn", "--json").json["players"]
    assert (players["first"]["name"], players["second"]["name"]) == ("North", "South")


def test_jungle_is_tried_from_the_mirrored_start_too():
    record = read("mirrored.pgn")
    assert record.start == parse_position("t5l/1c3d1/e1w1p1r/7/7/7/R1P1W1E/1D3C1/L5T w")
    assert "mirror image" in record.notes[0]
    assert (read("a3a4 g7g6").start, read("a3a4 g7g6").notes) == (jungle.Position.start(), ())


@pytest.mark.parametrize(
    ("text", "start", "moves", "result"),
    [
        ("shogi.csa", "greenwood", "c3c4 g7g6", "0-1"),
        ("gorogoroplus.pgn", "gorogoro", "c3c4", "1-0"),
        ("shogi-handicap.kif", "lnsgkgsnl/1r7" + BELOW, "c9d8 c3c4", "*"),
        ("手合割：六枚落ち\n1 ４二玉(51)", "2sgkgs2/9" + BELOW, "e9f8", "*"),
        ("V3.0\nPI82HI22KA\n-\n-5142OU,T0.5\n%TIME_UP", "lnsgkgsnl/9" + BELOW, "e9f8", "0-1"),
        (
            "P-51OU\nP+59OU53TO00KI\nP-00AL\n+\n+0052KI\n%TSUMI",
            "4k4/9/4+P4/9/9/9/9/9/4K4 b G2r2b3g4s4n4l17p 1",
            "G@e8",
            "1-0",
        ),
        ("PI\n+\n+7776FU\n-3335FU\n%ILLEGAL_MOVE", "greenwood", "c3c4", "1-0"),
        (
            "手合割：ごろごろどうぶつしょうぎ\n1 ３三ひよこ(34)\n2 ２二ねこ(11)",
            "gorogoro",
            "c3c4 e6d5",
            "*",
        ),
    ],
)
def test_records_of_the_larger_games_are_read(text, start, moves, result):
    record = read(text)
    assert (record.start, record.moves, record.result) == (
        parse_position(start),
        moves.split(),
        result,
    )


@pytest.mark.parametrize(
    "marker", ["まで3手で後手の反則勝ち", "まで3手で先手の反則負け", "反則勝ち"]
)
def test_a_foul_may_be_named_in_any_termination_marker(marker):
    (game,) = parse_records(f"先手：Ann\n▲２二ひよこ △同ぞう ▲１一きりん\n{marker}")
    assert (game.moves, game.result, game.stated_result) == (["b2b3", "c4b3"], "0-1", "0-1")


@pytest.mark.parametrize(
    "text",
    [
        '[Variant "3x5"]\nb2b3',
        '[Variant "Dōbutsu 3×5"]\nb2b3',
        "http://localhost:8078/api/probe?position=dobutsu&variant=3x5&moves=b2b3",
    ],
)
def test_a_tag_or_a_link_may_name_a_built_in_variant(text):
    start = dobutsu.Position.start(variant="3x5")
    assert read(text).start == start and parse_position(text) == start.play("b2b3")


def test_a_link_to_another_game_is_refused():
    with pytest.raises(InvalidInputError, match='unknown variant "minishogi"'):
        read("https://example.org/?variant=minishogi&moves=b2b3")


def test_the_toss_in_a_professional_games_header_is_no_hand():
    record = read("振り駒：5,0,渡\n先手消費時間加算：0\n" + KIF + "1 ７六歩(77)")
    assert (record.start.game, record.comments[0][0]) == ("greenwood", "振り駒: 5,0,渡")


def test_the_explorers_link_gives_its_variant():
    keys = {"name": "sideways", "start": "gle/3/3/ELG[] w", "steps": {"elephant": "sW"}}
    definition = quote_plus(dobutsu.load_variant(keys).definition)
    (game,) = parse_records(f"http://localhost:8078/#definition={definition}&moves=b1b2+a4a3+a1b1")
    assert (game.start, len(game.moves)) == (dobutsu.Position.start(variant=keys), 3)


def test_a_chick_dropped_to_give_mate_loses_as_in_fairy_stockfish():
    record = read('[FEN "k4/2G2/1G3/5/5/4K[P] w"]\n1. P@a5 0-1')
    assert (record.moves, record.result, record.comments) == ([], "0-1", {0: ["(1. P@a5)"]})
    assert "drops a chick to give mate" in record.notes[0]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('[Event "Casual"]\n[Result "1-0"]\n\n1. e4 e5 2. Nf3 Nc6 1-0', "a game of chess"),
        ('[Variant "Standard"]\n\n1. d4 Nf6 2. c4 *', "a game of chess"),
        ('[FEN "8/8/8/4k3/8/8/4K3/7R w - - 0 1"]\n1. Rh5+', "a game of chess"),
        ("position startpos moves e2e4 e7e5 g1f3", "a game of chess"),
        ("1. 炮二平五 马8进7", "a game of xiangqi"),
        ("手合割：平手\n1 ７六歩(77)\n2 ３四歩(33)", "a game of shogi"),
        ("手合割：5五将棋\n1 ４四角(25)", "no game that retrozoo plays"),
        ('[Variant "Gorogoroplus"]\n1. L@a2', "Goro goro plus"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "picture"),
        ('<?xml version="1.0"?>\n<svg></svg>', "a picture"),
        ("<!DOCTYPE html>\n<p>1. Gc2</p>", "a web page"),
        ('{"moves": ["b2b3"]}', "JSON"),
        ("d5d6 d7d8", "seem to be Jungle's, but fit neither its start"),
        ("Ld6 Pg7", "seem to be Jungle's"),
    ],
)
def test_a_foreign_file_is_told_what_it_seems_to_be(review, text, words):
    result = review(text, "--time", 0)
    assert result.code == 2 and words in result.err and "too big" not in result.err
