"""Every command on a variant, and the errors of a bad file."""

import io
import shlex
import subprocess
import sys

import pytest

import retrozoo
from retrozoo.dobutsu import Position, load_variant

WIDE = 'name = "Wide <b>"\nstart = "1le1/4/4/1EL1[] w"\n\n[steps]\nelephant = "FfW"\n'
START = 'name = "x"\nstart = "gle/3/ELG[] w"\n'


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    (path := tmp_path_factory.mktemp("wide") / "my wide.toml").write_text(WIDE)
    retrozoo.solve("dobutsu", variant=path, folder=path.parent)
    return path


@pytest.fixture
def run(cli, file):
    return lambda *arguments: cli(*arguments, "--variant", file, "--tables", file.parent)


def test_a_probe_ranks_the_variants_own_moves(run, tmp_path):
    answer = run("probe", "dobutsu", "--json", "--line", "--svg", tmp_path / "a.svg").json
    assert "b1b2" in [move["move"] for move in answer["moves"]]
    assert "Wide &lt;b&gt;" in (tmp_path / "a.svg").read_text()
    assert run("probe", "1le1/4/4/1EL1 b - 1", "--json").json["plies"] == answer["plies"]


def test_a_missing_table_comes_with_the_command_that_builds_it(cli, file, tmp_path):
    asked = ("probe", "dobutsu", "--variant", file, "--rules", "no-try", "--tables", tmp_path)
    missing = cli(*asked)
    assert missing.code == 3
    assert cli(*shlex.split(missing.err.partition("run: retrozoo")[2]), *asked[-2:]).code == 0
    assert cli(*asked).code == 0


def test_what_is_exported_is_probed_alike_in_a_batch(run, tmp_path):
    run("export", "dobutsu", "--sample", 2500, "--output", rows := tmp_path / "rows.csv")
    exported = [line.split(",")[:3] for line in rows.read_text().splitlines()[1:]]
    answers = [line.split("\t") for line in run("probe", "--batch", rows).out.splitlines()]
    assert answers == exported and len(exported) == 2500


def test_perft_counts_what_the_positions_list(cli, file):
    level, nodes = [Position.start(variant=file)], []
    for _ in range(3):
        level = [position.play(move) for position in level for move in position.legal_moves()]
        nodes.append(len(level))
    assert cli("perft", "dobutsu", 3, "--variant", file, "--json").json["nodes"] == nodes


def test_one_search_serves_several_variants(file):
    engine = retrozoo.Engine(seed=1)
    for variant in (None, file, "3x6", {"name": "odd", "start": "gle/1c1/1C1/ELG[] w"}):
        start = Position.start(variant=variant)
        assert engine.choose(start, depth=4).move in start.legal_moves()
    small = Position.start(variant={"name": "small", "start": "gle/3/ELG[] w"})
    assert retrozoo.find_mate(small, 9).plies == 9


def test_a_saved_game_is_reviewed_without_the_file(run, cli, file, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.StringIO("rules\nb1b2\nquit\n"))
    played = run("play", "dobutsu", "--save", saved := tmp_path / "game.pgn")
    assert "the elephant forward or diagonally forward or diagonally back" in " ".join(
        played.out.split()
    )
    review = cli("review", saved, "--json", "--tables", file.parent).json
    assert review["moves"][0]["move"] == "b1b2"
    assert run("review", "b1b2", "--json").json["moves"][0] == review["moves"][0]


def test_a_record_cannot_name_a_file(file):
    with pytest.raises(retrozoo.InvalidInputError, match="no definition of a variant"):
        retrozoo.parse_records(f'[Variant "Dobutsu"]\n[Definition "{file}"]\n\n1. b1b2 *')


@pytest.mark.parametrize("variant", ["3x5", "3x6"])
def test_a_built_in_board_is_detected_in_every_notation_that_has_it(cli, variant):
    position = Position.start(variant=variant).play("b2b3")
    for notation in ("fen", "sfen", "lishogi", "kif"):
        assert retrozoo.parse_position(position.write(notation)) == position
    for notation in ("tanaka", "clausecker"):
        assert "only the 3x4 board" in cli("convert", position.fen(), "--to", notation).err


def test_a_probe_on_a_tall_board_lists_no_placements_and_loads_no_numba(tmp_path):
    script = (
        "import sys, retrozoo.cli.main as main, retrozoo.games.dobutsu.index as index;"
        "del index._slots_by_placement;"
        f"code = main.run(['probe', 'gle/1c1/3/3/1C1/ELG[] w', '--tables', {str(tmp_path)!r}]);"
        "print(code, 'numba' in sys.modules)"
    )
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    )
    assert done.stdout == "3 False\n" and "solve dobutsu --variant 3x6" in done.stderr


def test_a_variant_too_large_is_refused_at_once_with_what_it_needs(cli, tmp_path):
    (path := tmp_path / "huge.toml").write_text(
        'name = "huge"\nstart = "gle/1c1/3/3/3/1C1/ELG[] w"'
    )
    refused = cli("solve", "dobutsu", "--variant", path, "--memory", "1G", "--tables", tmp_path)
    assert refused.code == 2 and "GB of memory" in refused.err


def test_other_games_and_boards_say_what_is_wrong(cli):
    assert "takes no --variant" in cli("stats", "jungle", "EvL", "--variant", "3x5").err
    assert "write: dobutsu --variant 3x5" in cli("probe", "3x5").err
    assert cli("stats", "dobutsu", "--dtz").err.endswith("takes no --dtz\n")
    assert "this is Jungle" in cli("perft", "jungle", 1, "--variant", "3x5").err
    assert "4x4, give --variant" in cli("probe", "1le1/4/4/1EL1[] w").err
    assert "3x5 board has 5" in cli("probe", "gle/1c1/1C1/ELG[] w", "--variant", "3x5").err
    assert "Choose from 3x4, 3x5, 3x6, or give" in cli("probe", "dobutsu", "--variant", "3x7").err


@pytest.mark.parametrize(
    ("text", "error"),
    [
        ('start = "gle/3/ELG[] w"', "name: it is missing"),
        ('name = "x"', "start: it is missing"),
        ('name = 3\nstart = "gle/3/ELG[] w"', "name: it must be text"),
        (START + 'rule = "no-try"', 'unknown key "rule"; did you mean rules'),
        (START + 'rules = "no-drop"', "rules: unknown .* did you mean no-drops"),
        (START + 'rules = ["no-drops"]', "rules: it must be text"),
        (START + 'rules = "no-try,safe-try"', "rules: .* both safe-try and no-try"),
        (START + 'giraffe = "W"', r"giraffe: .* below a line \[steps\]"),
        (START + '[steps]\nrules = "no-try"', r"steps.rules: .* above the line \[steps\]"),
        (START + '[steps]\ngirafe = "W"', "steps: unknown piece .* did you mean giraffe"),
        (START + '[steps]\ngiraffe = "R"', r"steps.giraffe: .* rider \(the rook\)"),
        (START + '[steps]\ngiraffe = "WW"', "steps.giraffe: .* rider"),
        (START + '[steps]\nlion = "K2"', "steps.lion: .* rider"),
        (START + '[steps]\nelephant = "FfN"', r"steps.elephant: .* fN, .* leaper \(the knight\)"),
        (START + '[steps]\nchick = "flW"', "steps.chick: .* mirror image"),
        (START + '[steps]\nchick = "mfW"', "steps.chick: .* unknown"),
        (START + '[steps]\nhen = "fsK"', "steps.hen: .* spell it out"),
        (START + '[steps]\nhen = ""', "steps.hen: .* not Betza"),
        (START + "[steps]\nhen = fW", '"hen = fW" is not TOML: .* line 4'),
        ('name = "x"\nstart = "l3/4/4/4/4/3L[] w"', "start: .* is 4x6; .* at most 21 squares"),
        ('name = "x"\nstart = "l1/2/1L[] w"', "start: .* is 2x3"),
        ('name = "x"\nstart = "gle/4/ELG[] w"', "start: rank 2 .* has 4 squares"),
        ('name = "x"\nstart = "g1e/3/ELG[] w"', "start: the second player has no lions"),
        ('name = "x"\nstart = "glg/3/GLG[] w"', "start: there are 4 giraffes"),
        ('name = "x"\nstart = "gle/3/ELG b - 1"', "start: .* is not FEN"),
        ('name = "x"\nstart = "L2/3/2l[] w"', "start: the game is already over"),
        ('name = "x"\nstart = "gle/3/ELG[C] w"\nrules = "no-drops"', "start: .* hands are empty"),
    ],
)
def test_a_bad_file_is_refused_with_the_key_and_the_cause(tmp_path, text, error):
    (path := tmp_path / "bad.toml").write_text(text)
    with pytest.raises(retrozoo.InvalidInputError, match=f'bad.toml": {error}'):
        load_variant(path)


def test_spelling_and_encoding_do_not_change_a_variant(tmp_path, file):
    text = WIDE.replace("FfW", "fWvF").replace("[] w", " w - - 0 1").replace("\n", "  # é\r\n")
    for encoding in ("utf-8-sig", "utf-16"):
        (path := tmp_path / "saved.toml").write_bytes(text.encode(encoding))
        assert load_variant(path) == load_variant(file)
