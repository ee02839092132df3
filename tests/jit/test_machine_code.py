"""The cache of compiled kernels is never stale, and never in the way."""

import errno

import pytest

from retrozoo.jit.compile import kernel
from retrozoo.runtime import sources

IMPORTS = {
    "from retrozoo.pack.used import name": True,
    "from retrozoo.pack import (\n    other,  # (a remark)\n    used as alias,\n)": True,
    "import os, retrozoo.pack.used": True,
    "from retrozoo.pack.used import *": True,
    "import retrozoo.pack.other": True,  # which imports it in turn
    "def first(): ...\ndef later():\n    from retrozoo.pack import used\ndef last(): ...": True,
    "try:\n    import x\nexcept ImportError:\n    from retrozoo.pack.used import name": True,
    "from retrozoo.pack import other": True,
    "from retrozoo.pack import user": False,
    "# from retrozoo.pack.used import name": False,
}


@pytest.mark.parametrize(("text", "depends"), IMPORTS.items())
def test_every_way_to_import_a_module_is_followed(tmp_path, text, depends):
    def digest(used):
        (package := tmp_path / used / "retrozoo" / "pack").mkdir(parents=True)
        other = "from retrozoo.pack import user, used" if text.endswith("other") else ""
        for name, source in {"user": text, "other": other, "used": f"name = {used}"}.items():
            (package / f"{name}.py").write_text(source)
        return sources.source_digest("retrozoo.pack.user", root=tmp_path / used)

    assert (digest("1") != digest("2")) == depends


def run(factor=3):
    """What a new run would get from a kernel of the package, and whether it had to compile."""

    def times(number):
        return factor * number

    times.__module__ = sources.__name__
    compiled = kernel(times)
    return compiled(14), bool(compiled.stats.cache_misses)


@pytest.fixture(autouse=True)
def _own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("RETROZOO_CACHE", str(tmp_path))


def test_damaged_machine_code_is_compiled_again(tmp_path):
    assert [run(), run()] == [(42, True), (42, False)]
    (path,) = tmp_path.rglob("*.nbc")
    sound = path.read_bytes()
    for damaged in (b"", sound[:-9], sound[:900] + bytes([sound[900] ^ 1]) + sound[901:]):
        path.write_bytes(damaged)
        assert [run(), run()] == [(42, True), (42, False)]


def test_closures_over_different_values_are_kept_apart():
    assert [run(2), run(3), run(2)] == [(28, True), (42, True), (28, False)]


def test_a_full_disk_only_means_compiling_every_time(monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("os.fsync", full)
    assert [run(), run()] == [(42, True), (42, True)]
