import os
import sys
from pathlib import Path

import pytest


@pytest.fixture
def new_user(folder, tmp_path, monkeypatch):
    """An empty working folder, `retrozoo` on the path, and tables that may be added to."""
    own = tmp_path / "tables"
    for table in folder.rglob("*.h5"):
        link = own / table.relative_to(folder)
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(table)
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    monkeypatch.setenv("RETROZOO_TABLES", str(own))
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
