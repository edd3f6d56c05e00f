import html
import json
import re
import shutil
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sandbox import NO_TODO

from adr_ledger.reports.figures import MAX_TILES, tiles
from adr_ledger.reports.html_report import as_html, document_as_html

POLES = {
    "orm": {"means": "ORM", "measure": {"type": "text", "count": "orm"}},
    "sql": {"means": "SQL", "measure": {"type": "text", "count": "sql"}},
}
TENSION = {"id": "t", "kind": "tension", "scope": "src", "poles": POLES, "reference": {"orm": 1, "sql": 1}}
BROWSER = shutil.which("chromium") or shutil.which("google-chrome")
QUIET = (
    "--disable-background-networking --disable-component-update --disable-sync --disable-quic --no-first-run"
)

# The report forbids any script but its own, so it is driven from a page around it.
DRIVER = """<iframe src="report.html" width=1200 height=800></iframe>
<iframe src="report.html" width=360 height=800 style="color-scheme:dark"></iframe><output></output>
<script>onload = () => {
  document.querySelector("output").textContent = JSON.stringify([frames[0], frames[1]].map((frame) => {
    const page = frame.document, one = (s) => page.querySelector(s), seen = {};
    const shown = () => [...page.querySelectorAll(".item")]
      .filter((e) => e.checkVisibility()).map((e) => e.id);
    const search = (text) => {
      one("#search").value = text;
      one("#search").dispatchEvent(new frame.Event("input"));
      return shown();
    };
    seen.background = frame.getComputedStyle(page.body).backgroundColor;
    seen.atFirst = shown().length;
    seen.byRule = search("CAFE 37");
    seen.byFile = search("long/name.py");
    seen.byProse = search("spreadsheet");
    seen.byLabel = [search("declared"), one("#found").textContent];
    search("");
    one("[data-filter=violated]").click();
    seen.byVerdict = shown();
    one("#c-c a[href^='#d-']").click();
    seen.followed = [one("#d-ADR-1").open, one("#d-ADR-1").checkVisibility()];
    one("#constraints .unfold").click();
    seen.unfolded = shown().length;
    for (const details of page.querySelectorAll("details")) details.open = true;
    seen.overflow = page.documentElement.scrollWidth - page.documentElement.clientWidth;
    seen.loaded = frame.performance.getEntriesByType("resource").length;
    seen.title = page.title;
    return seen;
  }));
};</script>"""


def page_of(repo):
    return repo.adr("validate", "--format", "html").out


@pytest.mark.skipif(not BROWSER, reason="needs Chromium")
def test_in_a_browser_wide_and_narrow(repo, tmp_path):
    prose = "A spreadsheet. <script>document.title='taken'</script> ![x](x.png) " + "w" * 200
    repo.write(
        {
            "decisions/1.yaml": json.dumps(
                {"id": "ADR-1", "title": "T", "status": "accepted", "context": prose}
            )
        }
    )
    repo.write({f"src/{'deep/' * 20}long/name.py": f"orm sql TODO {'x' * 300}\n"})
    repo.constraints(NO_TODO, TENSION, *({"id": f"u{n}", "rule": f"Café rule {n}."} for n in range(30, 70)))
    (tmp_path / "report.html").write_text(page_of(repo), encoding="utf-8")
    (tmp_path / "driver.html").write_text(DRIVER)
    options = [
        *QUIET.split(),
        "--headless",
        "--no-sandbox",
        "--disable-gpu",
        "--allow-file-access-from-files",
    ]
    command = [
        BROWSER,
        *options,
        f"--user-data-dir={tmp_path}/profile",
        "--dump-dom",
        f"file://{tmp_path}/driver.html",
    ]
    dom = subprocess.run(command, capture_output=True, text=True, timeout=120, check=True).stdout
    wide, narrow = json.loads(html.unescape(re.search("<output>(.*?)</output>", dom)[1]))
    assert (wide.pop("background"), narrow.pop("background")) == ("rgb(246, 247, 249)", "rgb(15, 19, 25)")
    assert wide == narrow
    assert wide == {
        "atFirst": 18,
        "byRule": ["c-u37"],
        "byFile": ["c-c"],
        "byProse": ["d-ADR-1"],
        "byLabel": [[], "Nothing matches."],
        "byVerdict": ["c-c"],
        "followed": [True, True],
        "unfolded": 44,
        "overflow": 0,
        "loaded": 0,
        "title": "project: Failed",
    }


def plotted(page):
    return [
        (float(y), value) for y, value in re.findall(r'<circle.*? cy="([\d.]+)%".*?: ([^<]*)</title>', page)
    ]


def test_a_tension_is_plotted_over_the_runs_that_measured_the_same_thing(repo):
    repo.constraints(TENSION)
    for text in ("orm sql", "orm orm orm sql"):
        repo.write({"src/a.py": text}).validate()
    repo.write({"src/a.py": "orm sql sql sql", ".adr/witnesses/damaged.intoto.jsonl": "{"})
    (even, first), (high, second), (low, third) = plotted(page_of(repo))
    assert (first, second, third) == ("50.0% orm", "75.0% orm", "25.0% orm")
    assert 0 < high < even < low < 100
    other = POLES | {"sql": {"means": "SQL", "measure": {"type": "text", "count": "sql "}}}
    assert [value for _, value in plotted(page_of(repo.constraints(TENSION | {"poles": other})))] == [
        "33.3% orm"
    ]


def test_a_fresh_clone_plots_the_archived_runs(repo):
    repo.constraints(TENSION)
    for text in ("orm sql", "orm orm orm sql"):
        repo.write({"src/a.py": text}).commit()
        repo.validate()
    assert repo.adr("archive").exit == 0
    repo.write({"src/a.py": "sql"})
    assert len(plotted(page_of(repo))) == 3
    shutil.rmtree(repo.root / ".adr/witnesses")
    assert [value for _, value in plotted(page_of(repo))] == ["50.0% orm", "75.0% orm", "0.0% orm"]


def test_decisions_are_drawn_from_the_older_to_the_newer(repo):
    later = "id: {}\ntitle: T\nstatus: accepted\n{}\n".format
    repo.write({"decisions/0.yaml": later("C", "amends: [B, ADR-1]"), "decisions/9.yaml": later("alone", "")})
    repo.write(
        {"decisions/2.yaml": later("B", "supersedes: ADR-1\ndocument: b.md"), "b.md": "# Why\n*Because*"}
    )
    page = page_of(repo)
    boxes = re.findall(r'<title>(\S+) [^<]*</title>\s*<rect x="(\d+)"', page)
    assert [name for name, x in sorted(boxes, key=lambda box: int(box[1]))] == ["ADR-1", "B", "C"]
    assert (page.count('<path class="amends"'), page.count('<path class="supersedes"')) == (2, 1)
    assert "<h4>Why</h4>\n<p><em>Because</em>" in page


def test_prose_loads_nothing_and_runs_nothing():
    page = as_html(
        "[a](javascript:alert(1)) [b](../b.md) [c](https://e.example) ![d](data:image/png,) <iframe>"
    )
    assert re.findall(r'(?:href|src)="(.*?)"', page) == ["https://e.example"] and "&lt;iframe&gt;" in page
    assert document_as_html("a.rst", "<b>*x*") == "<pre>&lt;b&gt;*x*</pre>"
    assert document_as_html("A.MD", "---\nstatus: x\n---\nText") == "<p>Text</p>\n"


folders = st.lists(st.sampled_from("abcdefghijk"), max_size=4).map(lambda names: "/".join([*names, "x.py"]))


@given(st.dictionaries(folders, st.booleans(), min_size=1, max_size=150))
def test_the_map_counts_each_file_once_and_fills_its_frame(files):
    examined = {path for path, seen in files.items() if seen}
    made = tiles(sorted(files), examined, set())
    assert (sum(tile.files for tile in made), sum(tile.examined for tile in made)) == (
        len(files),
        len(examined),
    )
    assert len(made) <= MAX_TILES
    assert sum(tile.box[2] * tile.box[3] for tile in made) == pytest.approx(10_000, rel=0.001)
