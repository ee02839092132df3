import re
from pathlib import Path

import nbformat
import numpy as np
import pytest
from nbclient import NotebookClient

from retrozoo import dobutsu, jungle

NOTEBOOKS = Path(__file__).parents[2] / "notebooks"


def printed(notebook):
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    return "".join(output.text for output in outputs if output.get("name") == "stdout")


def pictures(notebook):
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    return [kind for output in outputs for kind in output.get("data", []) if kind != "text/plain"]


@pytest.mark.slow
@pytest.mark.parametrize("path", sorted(NOTEBOOKS.glob("*.ipynb")), ids=lambda path: path.stem)
def test_a_notebook_gives_the_results_that_it_was_saved_with(path, new_user):
    saved = nbformat.read(path, 4)
    fresh = NotebookClient(nbformat.read(path, 4), timeout=300).execute()
    assert printed(fresh) == printed(saved) != ""
    assert pictures(fresh) == pictures(saved)


def test_the_reader_written_from_the_manual_finds_the_same_indices(new_user):
    cells = nbformat.read(NOTEBOOKS / "3-reading-with-h5py.ipynb", 4).cells
    source = "\n".join(cell.source for cell in cells if cell.cell_type == "code")
    assert not re.search(r"(import|from) retrozoo", source)
    exec(source, reader := {})

    def sample(game, indexer):
        indices = np.random.default_rng(0).integers(indexer.size, size=200)
        positions = game.unpack(indexer.positions(indices[indexer.valid(indices)]))
        assert len(positions) > 100
        return [(each, indexer.index(each)) for p in positions for each in (p, p.mirrored())]

    for position, index in sample(dobutsu, dobutsu.Indexer()):
        assert reader["dobutsu_index"](position.fen()) == index
        assert reader["dobutsu_index"](position.swapped().fen()) == index
    for material in ("RvR", "ERvLT", "ERvLR", "ELTvR"):
        for position, index in sample(jungle, jungle.Indexer(material)):
            assert reader["jungle_index"](material, position.fen()) == index
