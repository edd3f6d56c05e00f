import pytest
from change_sandbox import waiver
from sandbox import NO_TODO

from adr_ledger.model.outcome import Finding
from adr_ledger.run.baselines import baseline_of, baseline_text

PATH = ".adr/baselines/c.txt"
OLD = {"src/a.py": "TODO\n", "src/b.py": "TODO\nTODO\n"}
TENSION = """\
# Held open on purpose.
id: t
decision: ADR-1
kind: tension
rule: Either.
scope: src
poles:
  todo: {means: Notes, measure: {type: text, count: TODO}}  # cheap
  done: {means: Work}
"""


def recorded(repo):
    return {line.split("\t")[0]: int(line.split("\t")[2]) for line in repo.read(PATH).splitlines()[1:]}


def test_only_new_findings_fail_and_old_ones_print_as_a_count(repo):
    done = repo.write(OLD).constraints(NO_TODO).adr("baseline", "c")
    assert f"3 findings in {PATH}" in done.out
    shown = repo.write({"src/a.py": "\n\n  TODO\n"}).adr("validate")
    assert shown.exit == 0 and "3 findings in the baseline" in shown.out and "src/a.py" not in shown.out
    assert repo.write({"src/a.py": "TODO\nTODO\n"}).validate().places() == ["src/a.py:2"]
    assert recorded(repo) == {"src/a.py": 1, "src/b.py": 2}


def test_pruning_only_drops(repo):
    repo.write(OLD).constraints(NO_TODO).adr("baseline", "c")
    repo.write({"src/a.py": "", "src/b.py": "TODO\n", "src/c.py": "TODO\n"}).adr("baseline", "c", "--prune")
    assert recorded(repo) == {"src/b.py": 1}
    repo.write({"src/b.py": ""}).adr("baseline", "--prune")
    assert not (repo.root / PATH).exists()


def test_a_waived_finding_does_not_become_permanent(repo):
    repo.write(OLD).constraints(NO_TODO | {"waivers": waiver("src/a.py")}).adr("baseline", "c")
    assert recorded(repo) == {"src/b.py": 2}
    repo.constraints(NO_TODO | {"waivers": waiver("src/b.py")}).adr("baseline", "c", "--prune")
    assert recorded(repo) == {"src/b.py": 2}


def test_entries_of_a_file_with_a_syntax_error_are_kept(repo):
    rule = {"scope": "src", "check": {"type": "code", "language": "python", "forbid": "eval($A)"}}
    repo.write({"src/a.py": "eval(x)\n"}).constraints(rule).adr("baseline", "c")
    assert repo.write({"src/a.py": "eval(x\ndef ("}).adr("baseline", "c", "--prune").exit == 2
    assert recorded(repo) == {"src/a.py": 1}


@pytest.mark.parametrize("options", [[], ["--prune"]])
@pytest.mark.parametrize(
    "rule",
    [
        NO_TODO | {"scope": "gone"},
        NO_TODO | {"scope": ["src/a.py", "gone"]},
        NO_TODO | {"examples": {"bad": {"path": "src/x.py", "text": "fine"}}},
        {"scope": "*.json", "check": {"type": "data", "query": "$.v"}},
        {"scope": "src", "check": {"type": "command", "run": "no-such-program-here"}},
        {"scope": "src"},
    ],
)
def test_nothing_is_recorded_from_a_run_that_missed_its_scope(repo, rule, options):
    repo.write(OLD | {"a.json": "{}", "b.json": "{"}).constraints(NO_TODO).adr("baseline", "c")
    before = repo.read(PATH)
    done = repo.constraints(rule, NO_TODO | {"id": "d"}).adr("baseline", "d", "c", *options)
    assert (done.exit, repo.read(PATH)) == (2, before)
    assert not (repo.root / ".adr/baselines/d.txt").exists()


def test_a_failing_command_cannot_be_baselined_even_by_hand(repo):
    repo.write(OLD).constraints({"scope": "src", "check": {"type": "command", "run": "exit 1"}})
    assert "use a waiver" in repo.adr("baseline", "c").err
    repo.write({PATH: baseline_text(baseline_of([Finding(".", None, None, "")]))})
    assert repo.validate().result()["verdict"] == "violated"


def test_references_are_written_with_comments_and_line_ends_kept(repo):
    second = TENSION.replace("id: t", "id: u") + "reference: {todo: 9}  # agreed in May\n"
    repo.write(OLD | {"constraints/t.yaml": f"{TENSION}---\n{second}".replace("\n", "\r\n")})
    assert repo.adr("baseline", "t", "u").exit == 0
    wanted = f"{TENSION}reference: {{todo: 3}}\n---\n{second.replace('9', '3')}"
    assert (repo.root / "constraints/t.yaml").read_bytes().decode() == wanted.replace("\n", "\r\n")
    assert repo.validate().result("t")["verdict"] == "steady"


def test_a_tension_over_nothing_gets_no_reference(repo):
    assert repo.write({"constraints/t.yaml": TENSION}).adr("baseline", "t").exit == 2
    assert repo.read("constraints/t.yaml") == TENSION


def test_an_unknown_id_gets_a_hint(repo):
    assert "`no-todo`?" in repo.constraints(NO_TODO | {"id": "no-todo"}).adr("baseline", "notodo").err


def test_a_link_does_not_lead_a_baseline_out_of_the_project(repo, tmp_path):
    repo.write(OLD | {".adr/config.yaml": ""}).constraints(NO_TODO)
    (outside := tmp_path / "outside").mkdir()
    (repo.root / ".adr/baselines").symlink_to(outside)
    assert repo.adr("baseline", "c").exit == 2 and not list(outside.iterdir())


def test_a_revision_is_asked_for_only_where_a_committed_rule_lets_more_in(repo):
    repo.write(OLD).constraints(NO_TODO)
    assert "revisions" not in repo.adr("baseline", "c").out
    repo.commit()
    assert "revisions" not in repo.adr("baseline", "c").out
    repo.write({"src/new.py": "TODO\n"}).constraints(NO_TODO, NO_TODO | {"id": "d"})
    (advice,) = [line for line in repo.adr("baseline", "c", "d").out.splitlines() if "revisions" in line]
    assert advice.startswith("If c is in force")
