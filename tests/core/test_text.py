"""Bytes become the text that was saved, or a message names the encoding as the cause."""

import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from retrozoo import InvalidInputError, parse_records
from retrozoo.core.text import Decoder, decode

CHINESE = '[Red "王明"]\n[Blue "{}"]\n[FEN "7/7/L6/7/7/w6/7/7/7 w"]\n\n1. Lb7 {{好棋}} *\n'
KIF = "手合割：どうぶつしょうぎ\n先手：青木\n後手：白井\n1 ２二ひよこ(23)\n2 同　ぞう(11)\n3 投了\n"
UNICODE = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-be"]
NAMES = {
    "cp932": ["山田", "林", "齋藤", "山田Taro", "たろう", "髙橋", "羽生 善治"],
    "cp1252": ["Zoë", "Renée", "Müller", "O’Brien", "Größe", "“Al”", "½-½"],
    "big5": ["王小明"],
}


def read(data):
    warnings = []
    return Decoder("a file", warn=warnings.append).decode(data), warnings


@pytest.mark.parametrize(("encoding", "name"), [("gbk", "李华"), ("big5", "李華")])
def test_a_chinese_record_keeps_its_names_and_comments(encoding, name):
    (game,) = parse_records(CHINESE.format(name).encode(encoding))
    assert (game.tags["White"], game.tags["Black"], game.comments) == ("王明", name, {1: ["好棋"]})


@pytest.mark.parametrize("encoding", [*UNICODE, "cp932", "euc_jp"])
def test_a_kif_is_read_without_a_warning(encoding):
    assert read(KIF.encode(encoding)) == (KIF, [])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp932"])
@pytest.mark.parametrize(
    "text", ["▲７六歩", "▲２二ひよこ △同ぞう", "ｒｋｂ／１Ｐ１／３／ＢＫＲ　ｗ"]
)
def test_a_few_japanese_moves_reveal_the_encoding(encoding, text):
    assert read(text.encode(encoding))[0] == text


@pytest.mark.parametrize("encoding", NAMES)
def test_one_name_usually_reveals_the_encoding(encoding):
    for text in (f'[White "{name}"]\n' for name in NAMES[encoding]):
        assert read(text.encode(encoding))[0] == text


@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        ("李华", "gbk"), ("張三", "gbk"), ("張三", "big5"), ("許功蓋", "big5"), ("山田", "euc_jp"),
        ("ﾔﾏﾀﾞ", "cp932"), ("Hämäläinen", "cp1252"), ("Åsa", "cp1252"), ("Él", "cp1252"),
        ("张三", "gbk"), ("王小明", "gbk"), ("Иван", "cp1251"), ("김철수", "cp949"),
    ],
)  # fmt: skip
def test_a_name_that_fits_several_encodings_is_not_garbled_in_silence(name, encoding):
    data = (text := f'[White "{name}"]\n').encode(encoding)
    found, warnings = read(data)
    assert found == text or "--encoding" in warnings[0]
    assert parse_records(data, encoding=encoding)[0].tags["White"] == name


@given(st.text(st.characters(min_codepoint=32, max_codepoint=0xD7FF)))
def test_utf_8_is_never_taken_for_anything_else(text):
    assert read(f"1. {text}".encode()) == (f"1. {text}", [])


@given(st.sampled_from(["utf-8", "utf-16", "cp932"]), st.integers(4, 99))
def test_a_block_may_end_anywhere(encoding, length):
    data, decoder = ("# ASCII\r\n" + KIF).encode(encoding), Decoder("a pipe")
    text = "".join(decoder.decode(data[n : n + length], False) for n in range(0, len(data), length))
    assert text + decoder.decode(b"") == "# ASCII\n" + KIF


def test_bytes_that_do_not_fit_the_named_encoding_get_a_warning(caplog):
    assert decode(b"Zo\xeb", "a file", "utf-8") == "Zo\ufffd"
    assert "cannot be read as utf-8" in caplog.text


@pytest.mark.parametrize("name", ["klingon", "base64", "rot13", "idna", "unicode_escape", "", 8])
def test_only_a_text_encoding_may_be_named(name):
    with pytest.raises(InvalidInputError, match="is no text encoding"):
        parse_records(b"Gc2", encoding=name)


def test_review_takes_the_encoding(cli, folder, tmp_path):
    (tmp_path / "a.pgn").write_bytes('[White "Иван"]\n1. Gc2 *'.encode("cp1251"))
    result = cli("review", tmp_path / "a.pgn", "--encoding", "cp1251", "--pgn", "--tables", folder)
    assert ('[White "Иван"]' in result.out, result.err) == (True, "")


def test_a_probe_of_a_typed_position_does_not_load_the_detector(folder):
    command = [sys.executable, "-X", "importtime", "-m", "retrozoo", "probe", "dobutsu"]
    done = subprocess.run([*command, "--tables", folder], capture_output=True, check=True)
    assert b"retrozoo.core.text" in done.stderr
    assert b"charset_normalizer" not in done.stderr


def test_batches_and_published_outcomes_take_the_encoding(cli, folder, tmp_path):
    (tmp_path / "a.csv").write_bytes("позиция,outcome\ngle/1c1/1C1/ELG[] w,loss\n".encode("cp1251"))
    options = (
        tmp_path / "a.csv",
        "--encoding",
        "cp1251",
        "--column",
        "позиция",
        "--tables",
        folder,
    )
    assert cli("probe", "--batch", *options).out.endswith("loss\t78\n")
    assert cli("reproduce", "--outcomes", *options).out.startswith("1 of 1 outcome")


def test_a_description_of_the_text_is_not_quoted_as_a_files_name_is():
    with pytest.raises(InvalidInputError, match=r"^the record is not text"):
        decode(b"\x89PNG\r\n\x1a\n" + bytes(20), "the record")
