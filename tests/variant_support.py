"""A hypothesis strategy that generates variants of Dōbutsu."""

from hypothesis import assume
from hypothesis import strategies as st

import retrozoo
from retrozoo.dobutsu import load_variant

BOARDS = [(files, ranks) for files in (3, 4, 5) for ranks in range(3, 8) if files * ranks <= 21]
RULE_FLAGS = ("no-drops", "no-try", "no-promotion", "no-far-drop")
_STEPS = st.sets(st.sampled_from(["fW", "bW", "sW", "fF", "bF"]), min_size=1).map(
    lambda chosen: "".join(sorted(chosen))
)


@st.composite
def variants(draw, max_pieces, max_squares=21, rule_flags=RULE_FLAGS):
    """Generate the keys of a variant's file, with any board, start, rule flags and steps."""
    files, ranks = draw(st.sampled_from([b for b in BOARDS if b[0] * b[1] <= max_squares]))
    rules = [flag for flag in rule_flags if draw(st.booleans())]
    letters = draw(st.permutations("CCEEGG"))[: max_pieces - draw(st.integers(0, max_pieces // 2))]
    squares = draw(st.permutations(range(files * ranks)))
    cells, hands = {squares[0]: "L", squares[1]: "l"}, ""
    for square, letter in zip(squares[2:], letters, strict=False):
        piece = draw(st.sampled_from([letter, letter.lower()]))
        location = draw(st.sampled_from(["board", "board", "hand", "hen"]))
        if location == "hand" and "no-drops" not in rules:
            hands += piece
        else:
            cells[square] = "+" * (location == "hen" and letter == "C") + piece
    rows = ["".join(cells.get(r * files + f, "1") for f in range(files)) for r in range(ranks)]
    pieces = st.sampled_from(["chick", "hen", "elephant", "giraffe", "lion"])
    keys = {
        "name": "drawn",
        "start": f"{'/'.join(rows)}[{hands}] {draw(st.sampled_from('wb'))}",
        "rules": ",".join(["standard", *rules]),
        "steps": draw(st.dictionaries(pieces, _STEPS)),
    }
    try:
        return keys | {"start": load_variant(keys).start}
    except retrozoo.InvalidInputError as error:
        assume("already over" not in str(error))
        raise
