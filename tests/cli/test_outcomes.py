"""`reproduce --outcomes`. The values are Tanaka's, and a few rows of van Rijn and Vis's."""

import pytest

START, LONGEST = "gle/1c1/1C1/ELG[] w - - 0 1", "S/cgl/--e/--L/c-G/E"
NAMES = [f"{side}_piece0_{x}" for side in ("white", "black") for x in ("strength", "file", "rank")]
ARFF = "".join(
    [
        "% a description\n@relation 'doushouqi_raw_egtb_2_pieces'\n\n",
        *(f"@attribute {name} numeric\n" for name in NAMES),
        "@attribute class {w,b,d}\n\n@data\n",
    ]
)
CSV = ",".join(f'"{name}"' for name in (*NAMES, "class")) + "\n"
ROWS = "0,1,8,0,0,8,w\n0,0,6,0,0,8,b\n5,0,4,6,0,8,d\n7,6,8,4,0,8,w\n7,4,0,7,6,0,b\n"


@pytest.fixture(scope="module")
def own_tables(tmp_path_factory):
    return tmp_path_factory.mktemp("built-on-demand")


@pytest.fixture
def check(cli, folder, tmp_path):
    def run(text, *options, tables=folder):
        (path := tmp_path / "published.txt").write_text(text, encoding="utf-8")
        return cli("reproduce", "--outcomes", path, "--tables", tables, *options)

    return run


@pytest.mark.parametrize(
    "text",
    [
        ARFF + ROWS,
        CSV + ROWS,
        (CSV + ROWS).replace(",", ";").replace("_", " "),
        ARFF.upper() + "%\n" + ROWS,
    ],
    ids=["arff", "csv", "semicolons", "upper-case"],
)
def test_openml_rows_match_under_leiden_rules(check, own_tables, text):
    result = check(text, "--rules", "leiden", tables=own_tables)
    assert (result.code, result.out) == (0, "5 of 5 outcomes match under leiden rules.\n")


def test_a_planted_wrong_class_is_named_with_its_line(check, own_tables):
    result = check(ARFF + ROWS.replace("8,d", "8,w"), "--rules", "leiden", tables=own_tables)
    assert result.code == 1
    assert result.out.splitlines() == [
        "line 15: l6/7/7/7/T6/7/7/7/7 w - - 0 1: published win; computed draw",
        "4 of 5 outcomes match under leiden rules.",
    ]


def test_a_difference_under_other_rules_suggests_leiden(check):
    result = check(ARFF + ROWS)
    assert result.code == 1
    assert "--rules leiden" in result.err


@pytest.mark.parametrize(
    "text",
    [
        f"position,outcome,plies\n{START},loss,78\n{LONGEST},win,173\n",
        f"Tanaka\nPlies;Name;Outcome;FEN\n78,0;start;Loss;{START}\n\n173;longest;WIN;{LONGEST}\n",
        f"{START}\tloss\t78\n# as a batch prints it\n{LONGEST}\twin\t173\n",
    ],
    ids=["export", "spreadsheet", "batch"],
)
def test_plies_are_compared_where_a_sheet_has_them(check, text):
    right, wrong = check(text, "--json"), check(text.replace("173", "171"), "--json")
    assert (right.code, right.json["matches"], right.json["with_plies"]) == (0, 2, 2)
    (difference,) = wrong.json["differences"]
    assert (wrong.code, wrong.json["matches"]) == (1, 1)
    assert (difference["published"]["plies"], difference["computed"]["plies"]) == (171, 173)


@pytest.mark.parametrize(
    ("header", "row", "cause"),
    [
        (CSV, "8,1,8,0,0,8,w", "white_piece0_strength is 8; it must be from 0 to 7"),
        (CSV, "0,1,8,0,?,8,w", 'black_piece0_file is "?"'),
        (CSV, "0,1,8,0,0,8", 'class is ""'),
        (CSV, "0,0,8,0,0,8,w", "both animals are on one square"),
        (CSV, "7,1,4,0,0,8,w", "only a rat swims"),
        ("position,outcome\n", f"{START},0-1", "write win, draw or loss"),
        ("position,outcome,plies\n", f"{START},loss,78.5", "it must be a whole number"),
        ("position,outcome\n", "gle/1c2/1C1/ELG[] w,loss", "has 4 squares"),
    ],
    ids=range(8),
)
def test_a_bad_row_fails_the_check_and_the_others_go_on(check, header, row, cause):
    good = "0,1,8,0,0,8,w" if header == CSV else f"{LONGEST},win"
    result = check(f"{header}{row}\n{good}\n")
    assert result.code == 2
    assert result.err.startswith("error: line 2: ")
    assert cause in result.err
    assert result.out.startswith("1 of 2 outcomes match")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", '"outcome"'),
        (f"{START}\n", '"outcome"'),
        (f"position,value\n{START},loss\n", '"outcome"'),
        (f"position,outcome,outcome\n{START},loss,win\n", "and has 2"),
        (ARFF, "has no row"),
        (ARFF.replace("@data\n", ROWS), "line 12"),
        (ARFF.replace("class", "label") + ROWS, '"class", and has none'),
    ],
    ids=range(7),
)
def test_a_file_with_nothing_to_compare_never_passes(check, text, cause):
    result = check(text)
    assert (result.code, result.out) == (2, "")
    assert cause in result.err


def test_claim_options_and_outcome_options_do_not_mix(cli, check):
    assert "only for --outcomes" in cli("reproduce", "--rules", "leiden").err
    assert "not for --outcomes" in check(CSV + ROWS, "--claim", "start").err
