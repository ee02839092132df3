"""Hostile definitions of a variant are refused in little memory, and ordinary ones are read."""

import json
import shutil
import tomllib
import tracemalloc
from functools import reduce
from pathlib import Path
from urllib.parse import quote_plus

import h5py
import pytest
from hypothesis import given
from hypothesis import strategies as st

import retrozoo
from retrozoo.dobutsu import load_variant

KEYS = {"name": "x", "start": "gle/3/ELG[] w"}
START = 'name = "x"\nstart = "gle/3/ELG[] w"\n'
DOTTED = "a." * 16_000 + "a"

HOSTILE_FILES = {
    "a dotted key": f"{DOTTED}=1",
    "a dotted key with spaces": DOTTED.replace(".", " . ") + "=1",
    "a dotted key at the limit": "a." * 995 + "a=1",
    "a quoted key": '"a".' * 16_000 + "a=1",
    "a key after a quoted #": f'"#".{DOTTED}=1',
    "a key after an escaped quote": f'"\\"#".{DOTTED}=1',
    "a key after a literal backslash": f"'\\'.'#'.{DOTTED}=1",
    "a key after a long string": f'b={{c="""\n#"""", {DOTTED}=1}}',
    "a key after a long literal": f"b={{c='''\n#''''', {DOTTED}=1}}",
    "a key after quotes in a comment": f'# """\n{DOTTED}=1',
    "a header": f"[{DOTTED}]",
    "an array's header": f"[[{DOTTED}]]",
    "arrays": "a=" + "[" * 30_000,
    "arrays at the limit": "a=" + "[" * 1_990,
    "inline tables": "a=" + "{a=" * 20_000,
    "an integer": "a=" + "9" * 60_000,
    "an unfinished string": 'a="' + '\\"' * 30_000,
    "steps": f'{START}[steps]\nhen="{"f" * 60_000}"',
}


def refusal_of(definition):
    tracemalloc.start()
    try:
        with pytest.raises(retrozoo.InvalidInputError) as refused:
            load_variant(definition)
        assert tracemalloc.get_traced_memory()[1] < 20_000_000
    finally:
        tracemalloc.stop()
    assert len(str(refused.value)) < 700
    return str(refused.value)


@pytest.mark.parametrize("name", HOSTILE_FILES)
def test_a_hostile_file_is_refused(tmp_path, name):
    (path := tmp_path / "a.toml").write_text(HOSTILE_FILES[name])
    assert ("the limit is 2,000" in refusal_of(path)) != name.endswith("at the limit")


HOSTILE_KEYS = {
    "steps": KEYS | {"steps": {"hen": "f" * 60_000}},
    "accents": KEYS | {"name": "a" + "\u0301\u0316" * 30_000},
    "ranks": KEYS | {"start": "3/" * 30_000},
    "rules": KEYS | {"rules": "no-try," * 10_000 + "no-try"},
}


@pytest.mark.parametrize("keys", HOSTILE_KEYS.values(), ids=HOSTILE_KEYS)
def test_a_long_value_is_refused_in_a_mapping_and_in_json(keys):
    assert "the limit is 300" in refusal_of(keys)
    assert "the limit is 2,000" in refusal_of(json.dumps(keys))


def test_objects_too_large_to_print_are_refused():
    deep = reduce(lambda inner, _: [inner], range(5_000), [])
    assert "must be text, not int" in refusal_of({10**5_000: 1})
    assert "must be text, not int" in refusal_of(KEYS | {"steps": {10**5_000: "W"}})
    assert "not list" in refusal_of(deep)
    assert "no definition" in refusal_of('{"name":' + "[" * 1_990)


def test_records_links_and_tables_have_the_same_limit(cli, tmp_path):
    definition = json.dumps(KEYS | {"steps": {"hen": "f" * 2_000}})
    escaped = definition.replace('"', '\\"')
    (pgn := tmp_path / "a.pgn").write_text(f'[Variant "dobutsu"]\n[Definition "{escaped}"]\n\n*')
    link = f"http://localhost/#definition={quote_plus(definition)}&moves=b1b2"
    for command in (["review", pgn], ["convert", link]):
        result = cli(*command)
        assert result.code == 2 and "the limit is 2,000" in result.err
    table = shutil.copy(Path(__file__).parents[2] / "fixtures/format-2/jungle-EvL.h5", tmp_path)
    with h5py.File(table, "r+") as file:
        file.attrs.update(game="dobutsu", variant=definition)
    result = cli("tables", "--tables", tmp_path)
    assert result.code == 4 and "the limit is 2,000" in result.err


def test_long_comments_and_indents_do_not_count(tmp_path):
    comment = f'# The "lion\'s" den... [see a.b.c] {{{"and so on. " * 20}\n{" " * 40}\n'
    (path := tmp_path / "a.toml").write_text(comment * 1_000 + START + comment * 1_000)
    assert load_variant(path) == load_variant(KEYS)


def test_the_longest_name_fits_in_a_definition():
    variant = load_variant(KEYS | {"name": "🦁" * 60})
    assert load_variant(variant.definition) == variant


@given(st.text("#\"'\\a", max_size=8), st.sampled_from(['"', "'", '"""', "'''"]))
def test_a_comment_begins_where_toml_says(tmp_path_factory, text, quotes):
    line = f"name = {quotes}x{text}{quotes} # {'comment ' * 500}\n"
    (path := tmp_path_factory.getbasetemp() / "a.toml").write_text(line + START.split("\n")[1])
    try:
        name = tomllib.loads(line)["name"]
    except ValueError:
        assert refusal_of(path)
    else:
        assert load_variant(path).name == name.strip()
