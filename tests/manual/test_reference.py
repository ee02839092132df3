"""The API reference is complete, and says what the docstrings say."""

import re

from tools.make_reference import PAGE, SECTIONS, reference

import retrozoo


def test_the_page_is_current():
    assert PAGE.read_text(encoding="utf-8") == reference(), "docs/api.md is stale; run: make docs"


def test_every_public_name_has_a_section():
    listed = {name for names in SECTIONS.values() for name in names.split() if ":" not in name}
    assert listed == {*retrozoo.__all__} - {"__version__"}


def test_every_function_and_method_is_described():
    assert re.findall(r"^- `(\w+)\(.*`$", reference(), re.M) == []
    assert re.findall(r"^### (.*)\n\n```python\n[^`]*```\n\n[#-]", reference(), re.M) == []
