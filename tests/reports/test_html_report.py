import re
import shlex
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sandbox import NO_TODO

from adr_ledger.query.past_counts import MAX_FILES_MEASURED
from adr_ledger.reports.figures import MAX_TILES, tiles
from adr_ledger.reports.html_prose import as_html, document_as_html

POLES = {
    "orm": {"means": "ORM", "measure": {"type": "text", "count": "orm"}},
    "sql": {"means": "SQL", "measure": {"type": "text", "count": "sql"}},
}
TENSION = {"id": "t", "kind": "tension", "scope": "src", "poles": POLES, "reference": {"orm": 1, "sql": 1}}


def page_of(repo):
    return repo.adr("validate", "--format", "html").out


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


def test_past_commits_are_plotted_though_nothing_ran_on_them(repo):
    for text in ("orm sql", "orm orm orm sql", "orm sql sql sql"):
        repo.write({"src/a.py": text}).commit()
    repo.write({"src/a.py": "sql"}).constraints(TENSION)
    values = ["50.0% orm", "75.0% orm", "25.0% orm", "0.0% orm"]
    assert [value for _, value in plotted(page_of(repo))] == values
    repo.commit()
    repo.write({"src/a.py": "orm"}).commit()
    page = repo.adr("validate", "--rev", "HEAD~1", "--format", "html").out
    assert [value for _, value in plotted(page)] == values


def test_a_commit_from_before_the_scope_existed_is_not_plotted_as_zero(repo):
    repo.write({"README": ""}).commit()
    repo.write({"src/a.py": "orm orm"}).commit()
    poles = POLES | {"sql": {"means": "SQL"}}
    repo.write({"src/a.py": "orm"}).constraints(TENSION | {"poles": poles, "reference": {"orm": 1}})
    assert [value for _, value in plotted(page_of(repo))] == ["2 orm", "1 orm"]


def test_a_tension_over_many_files_plots_stored_runs_and_measures_no_old_commit(repo, monkeypatch):
    for text in ("orm sql", "orm orm orm sql"):
        repo.write({"src/a.py": text, "src/b.py": ""}).commit()
    repo.write({"src/a.py": "orm sql sql sql"}).constraints(TENSION).validate()
    repo.write({"src/a.py": "sql"})
    monkeypatch.setitem(MAX_FILES_MEASURED, "text", 1)
    assert [value for _, value in plotted(page_of(repo))] == ["25.0% orm", "0.0% orm"]
    monkeypatch.setitem(MAX_FILES_MEASURED, "text", 2)
    assert [value for _, value in plotted(page_of(repo))] == ["50.0% orm", "75.0% orm", "0.0% orm"]


def test_a_partial_clone_plots_the_archived_runs_and_reads_no_old_commit(repo):
    repo.git("config", "remote.origin.promisor", "true")
    repo.write({"src/a.py": "orm"}).commit()
    repo.constraints(TENSION)
    for text in ("orm sql", "orm orm orm sql"):
        repo.write({"src/a.py": text}).commit()
        repo.validate()
    assert repo.adr("archive").exit == 0
    repo.write({"src/a.py": "sql"})
    assert len(plotted(page_of(repo))) == 3
    shutil.rmtree(repo.root / ".adr/witnesses")
    assert [value for _, value in plotted(page_of(repo))] == ["50.0% orm", "75.0% orm", "0.0% orm"]


@pytest.mark.parametrize("is_partial", [False, True])
def test_many_runs_of_one_commit_do_not_flatten_the_plot(repo, is_partial):
    if is_partial:
        repo.git("config", "remote.origin.promisor", "true")
    repo.constraints(TENSION)
    for text in ("orm sql", "orm orm orm sql"):
        repo.write({"src/a.py": text}).commit()
        repo.validate()
    for number in range(32):
        repo.write({"notes.txt": str(number)}).validate("--fresh")
    page = page_of(repo)
    assert [value for _, value in plotted(page)] == ["50.0% orm", "75.0% orm"]
    assert re.findall(r'class="scale".*?>(.*?)<', page)[-1] == "75.0%"


def test_a_proposal_is_not_drawn_as_superseding(repo):
    page = page_of(repo.write({"decisions/2.yaml": "id: B\ntitle: T\nstatus: proposed\nsupersedes: ADR-1"}))
    assert ">would supersede</text>" in page and "<dt>Would be superseded by</dt>" in page
    assert 'class="supersedes"' not in page and "Superseded by" not in page


def test_the_footer_names_the_signer_and_its_command_works_for_an_auditor(repo, tmp_path):
    repo.write({"src/a.py": ""}).constraints(NO_TODO)
    assert "does not accept" in page_of(repo)
    (tmp_path / "robot.pub").write_text(repo.adr("key", "show").out)
    assert repo.adr("key", "trust", tmp_path / "robot.pub", "--name", "Release robot").exit == 0
    commit = repo.commit()
    page = page_of(repo)
    assert "<dd>Release robot <code>" in page and commit in page
    command = shlex.split(re.search('id="verify">(.*?)<', page)[1])
    assert "--trust" in command and repo.adr(*command[1:]).exit == 0


def test_modules_stand_in_their_layers_and_a_breaking_import_is_named(repo):
    files = {"api": "import shop.db", "db": "import shop.core", "core": "import shop.api", "__init__": ""}
    repo.write({f"shop/{name}.py": text for name, text in files.items()})
    check = {"type": "layers", "within": "shop", "layers": ["api", "db", "core"]}
    page = page_of(repo.constraints({"id": "order", "scope": "shop", "check": check}))
    assert "from the top: api, db, core" in page and page.count('class="layer"') == 3
    assert re.findall(r'class="arc (\w+)".*?<title>(.*?):', page) == [
        ("allowed", "shop.api → shop.db"),
        ("allowed", "shop.db → shop.core"),
        ("breaks", "shop.core → shop.api"),
    ]
    assert 'id="modules"' not in page_of(repo.constraints(NO_TODO))


def test_layers_at_different_depths_each_have_a_row(repo):
    files = {
        "api": "import shop.apps.pay",
        "apps/pay": "import shop.apps.db",
        "apps/db": "import shop.apps.pay",
    }
    files |= {"apps/mail": "import shop.api", "apps/__init__": "", "__init__": ""}
    repo.write({f"shop/{name}.py": text for name, text in files.items()})
    check = {"type": "layers", "layers": ["shop.api", "shop.apps.pay", "shop.apps.db"]}
    page = page_of(repo.constraints({"id": "order", "scope": "shop", "check": check}))
    assert 'from the top: api, apps.pay, apps.db, apps (the rest)"' in page
    assert re.findall(r'class="arc breaks".*?<title>(.*?):', page) == ["shop.apps.db → shop.apps.pay"]


def test_plain_text_links_to_other_records_and_to_the_web():
    text = "`One <0001-a.rst>`_, gone.rst, xref:0001-a.rst[it] and <https://e.example/a?b&c>. <i>"
    page = document_as_html("b.rst", text, {"0001-a.rst": "#d-1"}.get)
    assert re.findall(r'href="(.*?)"', page) == ["#d-1", "#d-1", "https://e.example/a?b&amp;c"]
    assert page.striptags() == text


def test_a_baselined_finding_and_a_scopes_exclusions_are_shown(repo):
    repo.write({"src/a.py": "TODO", "src/old/b.py": ""})
    repo.constraints(NO_TODO | {"scope": {"include": "src", "exclude": "src/old"}}).adr("baseline", "c")
    page = page_of(repo)
    assert "except <code>src/old</code>" in page and re.search(r"src/a.py:1:1.*\(baseline\)", page)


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
    assert as_html("<!-- a\n\nb -->\n\nc <!-- d -->![e](f.png)") == "<p>c [image: e]</p>\n"
    assert as_html("<div onclick=x>\n<!-- a -->") == "<p>&lt;div onclick=x&gt;</p>\n"
    assert document_as_html("a.rst", "<b>*x*") == "<pre>&lt;b&gt;*x*</pre>"
    assert document_as_html("A.MD", "---\nstatus: x\n---\nText") == "<p>Text</p>\n"


folders = st.lists(st.sampled_from("abcdefghijk"), max_size=4).map(lambda names: "/".join([*names, "x.py"]))


@given(st.dictionaries(folders, st.booleans(), min_size=1, max_size=150))
def test_the_map_counts_each_file_once(files):
    examined = {path for path, seen in files.items() if seen}
    made = tiles(sorted(files), examined, examined, set())
    assert (sum(tile.total for tile in made), sum(tile.examined for tile in made)) == (
        len(files),
        len(examined),
    )
    assert len(made) <= MAX_TILES
    assert sorted(path for tile in made for paths in tile.files.values() for path in paths) == sorted(files)
