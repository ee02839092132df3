"""Building WDL tables for tests, and what the distance tables say that they must hold."""

import h5py
import numpy as np

import retrozoo
from retrozoo import jungle
from retrozoo.core.metrics import DTM, DTZ
from retrozoo.games.jungle.material import Material, equivalence_of
from retrozoo.games.jungle.position import GAME
from retrozoo.storage.format import TableKey
from retrozoo.tablebase.files import TableFiles
from retrozoo.tablebase.jungle import table_for
from retrozoo.tablebase.table import file_stem
from retrozoo.tablebase.wdl import WdlTables

MATERIAL = "EPvEP"  # it has all five values
CURSED_WIN = "7/7/7/7/3e3/p6/7/5E1/5P1 w"
LONG_WIN = "7/2p4/5e1/7/3P3/7/7/3E3/7 w"  # in 49 plies
WINNING_CAPTURE = "7/2p4/5e1/7/3P3/7/7/3Et2/7 w"  # five animals, of which the tiger can be taken


def canonical_of(material, rules="standard"):
    return equivalence_of(Material.parse(str(material)), GAME.rule_book.parse(rules)).canonical


def wdl_key(material, rules="standard"):
    return TableKey("jungle", rules, str(canonical_of(material, rules)), "wdl")


def wdl_path(folder, material, rules="standard"):
    family = file_stem("jungle", rules, "wdl")
    return folder / family / f"{family}-{canonical_of(material, rules)}.h5"


def build_wdl(folder, *names, rules="standard", threads=1):
    """The tables of some materials and their subtables."""
    retrozoo.solve("jungle", *names, rules=rules, folder=folder, threads=threads, metric="wdl")
    return folder


def open_wdl(folder, rules="standard"):
    return WdlTables(TableFiles(folder), GAME.rule_book.parse(rules))


def expected_wdl(folder, name, rules="standard", sample=None):
    """A material's positions, or a sample, and their values by its DTM and DTZ tables."""
    indexer, signs = jungle.Indexer(name, rules), []
    indices = np.arange(indexer.size)
    if sample and sample < indexer.size:
        indices = np.random.default_rng(0).integers(indexer.size, size=sample)
    indices = indices[indexer.valid(indices)]
    for metric in (DTM, DTZ):
        table = table_for(Material.parse(name), GAME.rule_book.parse(rules), metric)
        with h5py.File(folder / table.path) as file:
            signs.append(metric.signs[file["values"][:][indices]])
    return indexer.positions(indices), signs[0] + signs[1]


def flipped(data, bit):
    damaged = bytearray(data)
    damaged[bit // 8] ^= 1 << bit % 8
    return bytes(damaged)
