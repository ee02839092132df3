"""The verifier passes sound tables, and finds each single fault behind a fitting digest."""

import shutil

import h5py
import numpy as np
import pytest

import retrozoo
from retrozoo import dobutsu, jungle
from retrozoo.games.jungle import layout as layouts
from retrozoo.research.catalogue import committed_digests
from retrozoo.research.proof import jungle as jungle_proof
from support import forge, without, without_options

DOBUTSU = ("dobutsu", *without_options("GEC"))
DOBUTSU_FILE = "dobutsu-without-chick-elephant-giraffe.h5"
JUNGLE = ("jungle", "ERvL")

# What is stored there, and what it becomes. A code is plies + 1, and 255 is a draw.
FAULTS = {
    "a win made a loss": (6, 7),
    "a loss made a win": (7, 6),
    "plies off by two": (6, 8),
    "a draw made a win": (255, 30),
    "a win made a draw": (10, 255),
    "a position erased": (4, 0),
    "a position invented": (0, 2),
}


@pytest.fixture(scope="module")
def sound(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sound")
    retrozoo.solve("dobutsu", without=without("GEC"), folder=folder)
    retrozoo.solve(*JUNGLE, folder=folder)
    return folder


@pytest.fixture
def copy(sound, tmp_path):
    return shutil.copytree(sound, tmp_path / "copy")


def plant(path, old, new):
    with h5py.File(path) as file:
        places = np.flatnonzero(file["values"][:] == old)
    forge(path, "values", index := int(places[len(places) // 2]), lambda _: new)
    return index


def blamed(result, name):
    assert result.code == 1
    (table,) = [table for table in result.json["tables"] if table["name"] == name]
    return {failure["subject"]: failure for failure in table["first_failures"]}


def test_sound_tables_pass(cli, sound):
    result = cli("verify", "--json", "--tables", sound)
    assert result.code == 0 and len(result.json["tables"]) == 4
    assert all(table["positions"] and not table["failures"] for table in result.json["tables"])


@pytest.mark.parametrize(("old", "new"), FAULTS.values(), ids=FAULTS)
@pytest.mark.parametrize(
    ("selection", "file", "indexer"),
    [
        (DOBUTSU, DOBUTSU_FILE, dobutsu.Indexer(without("GEC"))),
        (JUNGLE, "jungle/jungle-ERvL.h5", jungle.Indexer("ERvL")),
        (JUNGLE, "jungle/jungle-EvL.h5", jungle.Indexer("EvL")),
    ],
    ids=["dobutsu", "jungle", "smaller jungle"],
)
def test_a_wrong_value_is_found(cli, copy, selection, file, indexer, old, new):
    index = plant(copy / file, old, new)
    failures = blamed(cli("verify", *selection, "--json", "--tables", copy), (copy / file).stem)
    assert (indexer.position(index).fen() if old else f"index {index}") in failures


@pytest.mark.parametrize("bit", [0, 1], ids=["set", "cleared"])
@pytest.mark.parametrize("share", [0.1, 0.9], ids=["live", "terminal"])
def test_a_wrong_reachable_bit_is_found(cli, copy, bit, share):
    indexer = dobutsu.Indexer(without("GEC"))
    with h5py.File(copy / DOBUTSU_FILE) as file:
        places = np.flatnonzero(np.unpackbits(file["reachable"][:], bitorder="little") == bit)
    places = places[indexer.valid(places)]
    index = int(places[np.searchsorted(places, share * places[-1])])
    forge(copy / DOBUTSU_FILE, "reachable", index // 8, lambda byte: byte ^ 1 << index % 8)
    failures = blamed(cli("verify", *DOBUTSU, "--json", "--tables", copy), DOBUTSU_FILE[:-3])
    assert failures[indexer.position(index).fen()]["due"] == ("unreachable", "reachable")[bit]


def test_it_prints_what_was_stored_and_what_was_due(cli, copy):
    index = plant(copy / "jungle/jungle-ERvL.h5", 6, 8)
    fen = jungle.Indexer("ERvL").position(index).fen()
    text = cli("verify", *JUNGLE, "--tables", copy).out
    assert f"{fen}: stored win in 7 plies; due win in 5 plies" in text


def test_a_material_in_the_wrong_class_is_found_by_sampling(cli, sound, monkeypatch):
    stranger, model = layouts.Material.parse("WvE"), layouts.Material.parse("EvL")
    table = jungle_proof.table_for(model, 0)
    layout = layouts.layout(model, 0)
    pieces = np.array([16 + stranger.second[0], stranger.first[0]])
    real_layout, real_table = jungle_proof.layout, jungle_proof.table_for
    monkeypatch.setattr(jungle_proof, "_classes", lambda *_: {"EvL": [stranger]})
    monkeypatch.setattr(
        jungle_proof, "table_for", lambda m, s: table if m == stranger else real_table(m, s)
    )
    monkeypatch.setattr(
        jungle_proof,
        "layout",
        lambda m, s: layout._replace(pieces=pieces) if m == stranger else real_layout(m, s),
    )
    failures = blamed(cli("verify", "jungle", "EvL", "--json", "--tables", sound), "jungle-EvL")
    assert all("W" in fen for fen in failures) and failures


def test_quick_finds_an_edit_by_the_files_digest_or_by_the_committed_one(cli, copy):
    quick = ("verify", *JUNGLE, "--quick", "--json", "--tables", copy)
    plant(copy / "jungle/jungle-ERvL.h5", 6, 8)
    assert list(blamed(cli(*quick), "jungle-ERvL")) == ["the committed digest"]
    with h5py.File(copy / "jungle/jungle-EvL.h5", "r+") as file:
        file["values"][0] ^= 2
    assert "the file's digest" in blamed(cli(*quick), "jungle-EvL")


def test_the_usual_tables_have_their_committed_digests(cli, folder):
    listed = cli("tables", "--json", "--tables", folder).json["tables"]
    digests = {table["name"]: table["digest"] for table in listed}
    assert len(digests) >= 187 and digests.items() <= committed_digests().items()


def test_nothing_to_verify_is_no_success(cli):
    assert cli("verify").code == cli("verify", "dobutsu").code == 3


@pytest.mark.parametrize(
    "selection",
    [
        ("jungle", "--pieces", "3"),
        ("jungle", "ERvLR"),
        pytest.param(("jungle", "--pieces", "4"), marks=pytest.mark.slow),
        pytest.param(("dobutsu",), marks=pytest.mark.slow),
    ],
    ids=" ".join,
)
def test_the_usual_tables_are_proved(cli, folder, selection):
    result = cli("verify", *selection, "--tables", folder)
    assert result.code == 0 and "Proved" in result.out


@pytest.mark.parametrize("quick", [[], ["--quick"]], ids=str)
def test_a_table_outside_the_catalogue_has_nothing_to_be_compared_with(cli, tmp_path, quick):
    retrozoo.solve("dobutsu", without=without("G"), folder=tmp_path)
    result = cli("verify", *quick, "--tables", tmp_path)
    assert result.code == 0 and "nothing to compare with" in result.out
    assert "digests match" not in result.out
