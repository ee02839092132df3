"""The replication report, in each of its formats."""

import base64
import html
import re
import shutil
import subprocess
from xml.etree import ElementTree

import pytest

import retrozoo
from retrozoo.analysis.published.markup import MARKUPS
from retrozoo.analysis.published.report import format_report
from retrozoo.analysis.published.reproduce import CLAIMS, Result

AWKWARD = r"[x] *y* <b>&amp; 5% a_b $c$ #1 {d} ~e^ \f | ™"
PAIRS = {"pairs": 8, "better": 1, "same": 5, "worse": 2}


def report(suffix):
    """Made-up results for every claim. All match, but for `start` and one row of `depths`."""
    computed = {name: claim.published or {"1": 5000, "3": 1} for name, claim in CLAIMS.items()}
    computed |= {name: {"all": PAIRS} for name, c in CLAIMS.items() if c.source == "folklore"}
    computed |= {"start": AWKWARD, "depths": computed["depths"] | {"123": 6453}}
    results = [Result(CLAIMS[name], figure) for name, figure in computed.items()]
    return format_report(results, "0123abcd" * 8, MARKUPS[suffix])


@pytest.mark.parametrize("suffix", ["md", "html"])
def test_a_report_has_every_definition_and_shows_each_difference(suffix):
    source = report(suffix)
    if suffix == "html":
        text = html.unescape(re.sub(r"<[^>]*>", " ", source))
    else:
        text = re.sub(r"\\(.)|[|*]", lambda match: match[1] or " ", source)
    text = " ".join(text.split())
    assert all(f"{claim.name} {claim.definition}" in text for claim in CLAIMS.values())
    assert "Differing: start, depths." in text and "0123abcd" * 8 in text
    assert "122 6,124 6,124 match 123 6,454 6,453 DIFFERS" in text
    assert f"Published: loss in 78 plies; computed: {AWKWARD}. The figures DIFFER." in text
    assert "all 8 12.50% 62.50% 25.00%" in text


def test_a_plot_has_a_bar_for_each_distance_on_a_logarithmic_scale():
    data = re.findall(r"\(data:image/svg\+xml;base64,(.*)\)", report("md"))[0]
    svg = base64.b64decode(data).decode()
    bars = [shape for shape in ElementTree.fromstring(svg) if shape.get("width") == "2.24"]
    height = {plies: float(bar.get("height")) for plies, bar in enumerate(bars, 1)}
    assert len(bars) == 173 and svg in report("html")
    # 4, 8 and 16 positions take these plies.
    assert height[163] - height[171] == pytest.approx(height[171] - height[170], abs=0.02)
    assert height[163] > height[171]


def test_the_page_loads_nothing_from_elsewhere():
    assert not re.search(r"src=|href=|url\(|@import", report("html"))


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs TeX")
def test_the_latex_compiles(tmp_path):
    (tmp_path / "report.tex").write_text(report("tex"), encoding="ascii")
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "report.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout


@pytest.mark.parametrize("suffix", MARKUPS)
def test_the_command_reports_the_claims_that_it_checked(cli, folder, tmp_path, suffix):
    path = tmp_path / f"report.{suffix}"
    result = cli("reproduce", "--claim", "start", "--report", path, "--json", "--tables", folder)
    text = path.read_text(encoding="utf-8")
    assert result.json["digest"] in text and f"retrozoo {retrozoo.__version__}" in text
    assert "1 of 1 claim match" in text and "zugzwang" not in text


@pytest.mark.parametrize(
    "options", ["r.pdf", "r", "-", "absent/r.md", "r.md --list", "r.md --outcomes o.csv"]
)
def test_a_report_that_cannot_be_written_is_refused_at_once(cli, tmp_path, monkeypatch, options):
    monkeypatch.chdir(tmp_path)
    result = cli("reproduce", "--tables", "tables", "--report", *options.split())
    assert result.code == 2 and not list(tmp_path.iterdir())
