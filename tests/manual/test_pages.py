"""The README and the manual say what is true."""

import doctest
import io
import re
import shlex
import subprocess
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

import pytest

from retrozoo.analysis.published.reproduce import CLAIMS
from retrozoo.cli.main import COMMANDS, run

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]
SLOW = {"rules.md"}  # it compiles the solver again, for a variant
FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


def text_of(page):
    return (ROOT / page).read_text(encoding="utf-8")


def examples(page):
    return re.findall(r"^```(console|pycon)\n(.*?)^```$", text_of(page), re.M | re.S)


def run_line(command):
    """Its exit code and all that it prints. Only what needs a shell pays for a process."""
    if command.startswith("retrozoo ") and "|" not in command:
        both = io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True)
        with redirect_stdout(both), redirect_stderr(both):
            return run(shlex.split(command)[1:]), both.buffer.getvalue().decode()
    done = subprocess.run(
        ["bash", "-c", command.replace("\n> ", "\n")],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        timeout=300,
    )
    return done.returncode, done.stdout


def check_console(block):
    for command, shown in re.findall(r"^\$ (.*(?:\n> .*)*)\n((?:(?!\$ ).*\n)*)", block, re.M):
        code, printed = run_line(command)
        assert doctest.OutputChecker().check_output(shown, printed, FLAGS), (
            f"$ {command}\n{printed}"
        )
        assert code == 0 or "error" in shown, f"$ {command}\n{printed}"


@pytest.mark.parametrize(
    "page",
    [
        pytest.param(page, id=page.name, marks=[pytest.mark.slow] * (page.name in SLOW))
        for page in filter(examples, PAGES)
    ],
)
def test_examples_print_what_the_page_shows(page, new_user):
    names = {"__name__": "__main__"}
    for language, block in examples(page):
        if language == "console":
            check_console(block)
        else:
            test = doctest.DocTestParser().get_doctest(block, names, page.name, str(page), 0)
            assert not doctest.DocTestRunner(optionflags=FLAGS).run(test, clear_globs=False).failed
            names = test.globs


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text_of(page)):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", text_of(target).lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES[1:] if f"{page.name})" not in text_of(PAGES[0])] == []


def test_every_command_and_claim_is_in_the_manual():
    assert [name for name in COMMANDS if f"`{name}" not in text_of("docs/commands.md")] == []
    assert [name for name in CLAIMS if f"`{name}`" not in text_of("docs/tanaka.md")] == []
