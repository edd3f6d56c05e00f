import os
import re
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sandbox import NO_TODO

from adr_ledger.authoring.editing import file_stem, next_id, slug
from adr_ledger.repo.transaction import write_all

PROPOSED = "# keep me\nid: ADR-2\ntitle: Second\nstatus: proposed  # for now\n"
OF_SECOND = NO_TODO | {"decision": "ADR-2"}


def decisions(repo):
    return {each["id"]: each for each in repo.adr("list", "--format", "json").json["decisions"]}


@pytest.mark.parametrize(
    ("ids", "expected"),
    [
        ([], "ADR-0001"),
        (["0008", "0009"], "0010"),
        (["ADR-9", "ADR-10", "rfc-99", "starter-python"], "ADR-11"),
        (["20200924", "2021-03-04-use-x"], "ADR-0001"),
    ],
)
def test_the_next_id_follows_the_ledger(ids, expected):
    assert next_id(ids) == expected


@given(st.text())
def test_any_text_gives_a_safe_file_name(text):
    name = f"{file_stem(text)}-{slug(text)}"
    assert re.fullmatch(r"\w[\w.-]{0,101}", name) and len(name.encode()) <= 245


@pytest.mark.parametrize("title", ["Use Postgres", "it's: #1 $id {a} \\ 08", "日本語 😀", "no", "../../x"])
def test_a_new_decision_keeps_its_title(repo, title):
    assert repo.adr("new", title).exit == 0
    made = decisions(repo)["ADR-2"]
    assert (made["title"], made["status"], os.path.dirname(made["path"])) == (title, "proposed", "decisions")


@pytest.mark.parametrize(
    "arguments",
    [
        ["x", "--id", "adr-1"],
        ["x", "--supersedes", "nope"],
        ["constraint"],
        ["x", "--id", " "],
        ["x", "--decision", "1"],
    ],
)
def test_a_wrong_new_entry_writes_nothing(repo, arguments):
    repo.commit()
    assert repo.adr("new", *arguments).exit == 2
    assert not repo.git("status", "--porcelain")


def test_new_never_overwrites(repo):
    repo.write({"constraints/x.yaml": "# notes\n"})
    assert "never overwritten" in repo.adr("new", "constraint", "x").err
    assert repo.read("constraints/x.yaml") == "# notes\n"


@pytest.mark.parametrize(("kind", "verdict"), [("constraint", "violated"), ("tension", "unevaluable")])
def test_a_template_is_ungated_and_its_comments_make_a_gate(repo, kind, verdict):
    repo.write({"src/a.py": "FIXME a.objects.all()\n"}).adr("new", kind, "A rule", "--id", "c")
    assert repo.validate().result()["verdict"] == "ungated"
    keys = r"(?m)# (?=fix:|scope:|check:|examples:|  bad:|measure:|waivers:|  - )"
    repo.write({"constraints/c.yaml": re.sub(keys, "", repo.read("constraints/c.yaml"))})
    assert repo.validate().result()["verdict"] == verdict


def test_a_constraint_starts_from_its_decisions_scope_and_must_sentences(repo):
    decision = (
        "id: ADR-1\ntitle: A\nstatus: accepted\ndocument: a.md\nscope: {include: app, exclude: app/old}\n"
    )
    decision += "decision: We use logs. Code must not print, e.g. For tracing.\n"
    document = "# It must be\r\n\r\nMust we?\r\n\r\n"
    document += "- Secrets are **never**\r\n  logged\r\n- Fine\r\n```\r\nx must\r\n```"
    repo.write({"decisions/1.yaml": decision, "a.md": document, "app/a.py": "FIXME"})
    for name in "ab":
        assert repo.adr("new", "constraint", "--id", name).exit == 0
    rules = [result["rule"] for result in repo.validate().json["results"]]
    assert rules == ["Code must not print, e.g. For tracing.", "Secrets are never logged"]
    assert repo.adr("new", "constraint").exit == 2
    text = repo.read("constraints/a.yaml")
    assert "\nscope: {include: [app], exclude: [app/old]}\n" in text and "* Secrets are never logged" in text
    repo.write({"constraints/a.yaml": re.sub("# (?=check:|examples:|  bad:)", "", text)})
    assert repo.adr("try", "constraints/a.yaml", "--format", "json").result("a")["proven"]


def test_accept_keeps_comments_and_sets_a_date(repo):
    repo.write({"decisions/2.yaml": PROPOSED, "src/a": "fine"}).constraints(OF_SECOND)
    done = repo.adr("accept", "2")
    assert done.exit == 0 and "passed" in done.out
    expected = PROPOSED.replace("proposed", "accepted") + f"date: {decisions(repo)['ADR-2']['date']}\n"
    assert repo.read("decisions/2.yaml") == expected


def test_accept_shows_what_would_fail_and_offers_a_baseline(repo):
    repo.write({"decisions/2.yaml": PROPOSED, "src/a": "TODO"}).constraints(OF_SECOND).commit()
    refused = repo.adr("accept", "ADR-2", stdin="y\n")
    assert refused.exit == 1 and "src/a:1" in refused.out and "--baseline" in refused.out
    assert repo.adr("accept", "ADR-2", "--baseline", "--dry-run").exit == 0
    assert not repo.git("status", "--porcelain")
    assert repo.adr("accept", "ADR-2", "--baseline").exit == 0
    assert repo.validate().result()["verdict"] == "waived"
    assert repo.write({"src/b": "TODO"}).validate().places() == ["src/b:1"]


def test_a_baseline_does_not_get_a_vacuous_constraint_accepted(repo):
    repo.write({"decisions/2.yaml": PROPOSED}).constraints(OF_SECOND)
    assert repo.adr("accept", "ADR-2", "--baseline").exit == 3
    assert decisions(repo)["ADR-2"]["status"] == "proposed"
    assert "now stops" in repo.adr("accept", "ADR-2", "--anyway").out
    assert repo.validate().exit == 3


def test_accept_runs_no_command_beside_an_explicit_key(repo, tmp_path):
    repo.adr("key", "generate", tmp_path / "key")
    repo.write({"decisions/2.yaml": PROPOSED, "src/a": ""})
    repo.constraints(OF_SECOND | {"check": {"type": "command", "run": "touch ran"}})
    done = repo.adr("accept", "ADR-2", env={"ADR_SIGNING_KEY": (tmp_path / "key").read_text()})
    assert "skipped" in done.out and not (repo.root / "ran").exists()


def test_superseding_names_the_rules_that_lapse_and_can_keep_them(repo):
    repo.write({"decisions/2.yaml": PROPOSED, "src/a": "fine"}).constraints(NO_TODO)
    assert "adr accept ADR-2" in repo.adr("supersede", "ADR-1", "ADR-2").out
    assert repo.adr("supersede", "ADR-1", "ADR-2", "--keep-constraints").exit == 2
    assert "No longer enforced, as their decision is superseded: c" in repo.adr("accept", "ADR-2").out
    assert decisions(repo)["ADR-1"]["superseded_by"] == ["ADR-2"]
    assert repo.adr("accept", "ADR-1").exit == 2
    assert repo.adr("supersede", "ADR-1", "ADR-2", "--keep-constraints").exit == 0
    result = repo.validate().result()
    assert (result["decision"], result["verdict"]) == ("ADR-2", "passed")


def test_a_supersession_cycle_is_refused(repo):
    repo.write({"decisions/2.yaml": PROPOSED + "supersedes: ADR-1\n"}).commit()
    assert "cycle" in repo.adr("supersede", "ADR-2", "ADR-1").err
    assert not repo.git("status", "--porcelain")


def test_a_write_that_fails_puts_the_other_files_back(repo):
    repo.write({"a": "old", "file": ""})
    with pytest.raises(OSError):
        write_all(str(repo.root), {"a": b"new", "b": b"new", "file/c": b"new"})
    assert repo.read("a") == "old" and not (repo.root / "b").exists()


def test_list_sorts_by_number_and_filters(repo):
    repo.write(
        {
            "decisions/0.yaml": "{id: ADR-10, title: T, status: rejected, tags: x}",
            "decisions/2.yaml": PROPOSED,
        }
    )
    repo.constraints(NO_TODO)
    assert list(decisions(repo)) == ["ADR-1", "ADR-2", "ADR-10"]
    assert re.findall(r"ADR-\d+", repo.adr("list", "--status", "Proposed").out) == ["ADR-2"]
    assert re.findall(r"ADR-\d+", repo.adr("list", "--tag", "x").out) == ["ADR-10"]
    assert repo.adr("list", "--tag", "y").exit == 2
    assert repo.adr("list", "--constraints", "--format", "json").json["constraints"][0]["gates"] == ["text"]


def test_show_gives_prose_and_the_verdicts_of_now(repo):
    decision = "{id: ADR-1, title: T, status: accepted, context: Because, document: d.md}"
    repo.write({"decisions/1.yaml": decision, "d.md": "Long \x1b[31mstory", "src/a": "TODO"})
    repo.constraints(NO_TODO, {"id": "d", "scope": "src", "check": {"type": "command", "run": "touch ran"}})
    shown = repo.adr("show", "adr-1").out
    assert all(part in shown for part in ("Because", "story", "violated", "src/a:1")) and "\x1b" not in shown
    assert not (repo.root / "ran").exists()
    repo.validate()
    assert repo.adr("show", "d", "--format", "json").result("d")["verdict"] == "passed"
    assert "did you mean `ADR-1`" in repo.adr("show", "ADR-11").err


def test_show_reads_no_document_through_a_link(repo, tmp_path):
    (tmp_path / "d.md").write_text("private")
    (repo.root / "docs").symlink_to(tmp_path)
    repo.write({"decisions/1.yaml": "{id: ADR-1, title: T, status: accepted, document: docs/d.md}"})
    shown = repo.adr("show", "ADR-1").out
    assert "private" not in shown and "cannot be read" in shown


def test_a_title_stays_text_in_a_graph(repo):
    title = """'a"] <b> `c` %% \\'"""
    repo.write({"decisions/2.yaml": f"id: end\ntitle: {title}\nstatus: accepted\nsupersedes: ADR-1\n"})
    mermaid = repo.adr("graph").out
    assert "a#34;#93; #60;b#62; #96;c#96; #37;#37; #92;" in mermaid and "d1 -->|supersedes| d0" in mermaid
    dot = repo.constraints(NO_TODO).adr("graph", "--format", "dot", "--constraints").out
    assert r'a\"] <b> `c` %% \\"' in dot and "d0 -> c0" in dot


@pytest.mark.parametrize(
    ("words", "offered"), [("sup", "supersede"), ("accept AD", "ADR-1"), ("init --dr", "--dry-run")]
)
def test_bash_completes_commands_ids_and_options(repo, adr_on_path, words, offered):
    script = f"""eval "$(adr completion bash)"; COMP_WORDS=(adr {words}); COMP_CWORD={len(words.split())}
        $(complete -p adr | cut -d' ' -f5) adr; echo "${{COMPREPLY[@]}}" """
    done = subprocess.run(["bash", "-c", script], cwd=repo.root, capture_output=True, text=True)
    assert done.stdout.strip() == offered, done.stderr


def test_show_takes_a_run_id_even_when_the_ledger_is_wrong(repo):
    run = repo.judge(NO_TODO, {"src/a": ""}).json["witness"]["run"]
    assert repo.adr("show", run[:20], "--format", "json").json["run"] == run
    assert repo.write({"constraints/x.yaml": "["}).adr("show", run, "--format", "json").json["run"] == run


def test_a_number_will_do_in_renumber_and_keeps_the_style(repo):
    repo.write({"decisions/2.yaml": PROPOSED.replace("ADR-2", "ADR-002")})
    assert repo.adr("renumber", "2", "9").exit == 0
    assert set(decisions(repo)) == {"ADR-1", "ADR-009"}


@pytest.mark.parametrize("command", ["show", "accept"])
def test_a_number_that_two_decisions_have_names_both(repo, command):
    repo.write({"decisions/2.yaml": PROPOSED.replace("ADR-2", "RFC-1")})
    done = repo.adr(command, "1")
    assert done.exit == 2 and "ADR-1" in done.err and "RFC-1" in done.err


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere, file names do not follow the locale")
def test_a_name_that_the_locale_cannot_hold_is_refused_clearly(repo, monkeypatch):
    for name, value in {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}.items():
        monkeypatch.setenv(name, value)
    done = repo.write({"adr/0002-a.md": "# Café\n"}).process("import")
    assert done.exit == 2 and "PYTHONUTF8=1" in done.err
