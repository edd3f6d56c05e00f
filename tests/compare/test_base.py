"""Finding the base, following renames, and what moved since."""

import json

import pytest
from change_sandbox import (
    AMENDMENT,
    BROKEN,
    FILES,
    OTHER,
    REVISED,
    against_base,
    assert_free,
    assert_recorded,
    assert_stopped,
    branch,
    change,
    decision,
    listed,
    loosenings,
    start,
    waiver,
)
from hypothesis import given, settings
from hypothesis import strategies as st
from sandbox import DEFAULTS, NO_TODO, Sandbox

from adr_ledger.pipeline import validate
from adr_ledger.run.project import open_project
from adr_ledger.source import scanner

EXCLUDING = NO_TODO | {"scope": {"include": "src", "exclude": "src/a.py"}}


def comparison(repo):
    return validate(open_project(str(repo.root)), base="main").comparison


@pytest.mark.parametrize(
    "options",
    [
        ["--only", "other"],
        ["--changed"],
        ["--stage", "ci"],
        ["--shard", "2/2"],
        ["--skip-commands"],
        ["x.md"],
    ],
)
def test_no_selection_hides_a_loosening(repo, options):
    assert_stopped(change(start(repo), EXCLUDING, BROKEN, *options), "findings-lost")


def test_staged_and_rev_judge_their_own_tree(repo):
    start(repo).constraints(OTHER)
    assert_free(against_base(repo, "--staged"))
    repo.git("add", "constraints")
    assert_stopped(against_base(repo, "--staged"), "removed")
    assert_free(against_base(repo, "--rev", "HEAD"))
    repo.commit()
    repo.git("checkout", "-q", "main")
    assert_stopped(against_base(repo, "--rev", "change"), "removed")


def test_changed_means_since_the_base(repo):
    start(repo).write(BROKEN).commit()
    assert repo.validate("--changed").result()["verdict"] == "skipped"
    assert against_base(repo, "--changed").result()["verdict"] == "violated"


def test_what_main_gained_since_is_not_this_change(repo):
    start(repo).write({"src/c.py": "x\n"}).commit()
    repo.git("checkout", "-q", "main")
    repo.constraints(EXCLUDING, OTHER, NO_TODO | {"id": "later"}).commit()
    repo.git("checkout", "-q", "change")
    assert against_base(repo).json["changes"] == []
    repo.git("merge", "-q", "--no-commit", "main")
    assert against_base(repo, "--staged").json["changes"] == []


def test_a_base_with_no_ledger_is_an_empty_one(tmp_path):
    repo = branch(Sandbox(tmp_path / "bare", decision=False).write(FILES))
    assert_free(done := against_base(repo.write(decision("ADR-1")).constraints(NO_TODO)))
    assert listed(done) == {"added", "decision-added"}


def test_a_base_that_cannot_be_found_gets_its_cure(repo, tmp_path):
    assert "no commit" in against_base(repo).err
    start(repo).write(BROKEN).commit()
    assert "is empty" in repo.validate("--base", "").err
    assert repo.validate("--base=--output=x").exit == 2
    repo.git("clone", "-q", "--depth=1", "--no-single-branch", repo.root.as_uri(), str(tmp_path / "clone"))
    clone = Sandbox(tmp_path / "clone", git=False, decision=False)
    for ref in ("origin/main", "origin/nowhere"):
        done = clone.validate("--base", ref)
        assert done.exit == 2 and ref in done.err and "fetch-depth: 0" in done.err
    clone.git("fetch", "-q", "--unshallow")
    assert clone.validate("--base", "origin/main").exit == 1
    assert "git repository" in Sandbox(tmp_path / "plain", git=False).validate("--base", "main").err


def test_a_base_equal_to_the_change_is_pointed_out(repo):
    assert "nothing differs" in against_base(start(repo)).json["notices"][0]


def test_a_ledger_in_a_subfolder_is_followed_through_renames(tmp_path):
    top = Sandbox(tmp_path / "top", decision=False)
    inner = Sandbox(top.root / "one", git=False).write(FILES | decision("ADR-0") | {".adr/config.yaml": ""})
    branch(inner.constraints(NO_TODO, OTHER))
    (inner.root / "src").rename(inner.root / "lib")
    assert_free(change(inner, NO_TODO | {"scope": "lib"}))
    assert_stopped(change(inner, NO_TODO | {"scope": "lib/a.py"}), "scope-narrowed")
    inner.root.rename(top.root / "two")
    assert_stopped(against_base(top, cwd="two"), "scope-narrowed")
    top.commit()
    assert_stopped(against_base(top, "--rev", "HEAD", cwd="two"), "scope-narrowed")


def test_a_broken_base_hides_nothing_that_can_be_read(repo):
    repaired = DEFAULTS | OTHER | {"id": "bad"}
    start(repo, files={"constraints/bad.yaml": json.dumps(repaired | {"typo": 1})})
    done = change(repo, None, {"constraints/bad.yaml": json.dumps(repaired | REVISED)})
    assert loosenings(done) == {"removed": False, "unreadable-at-base": True}
    assert_stopped(change(repo, NO_TODO, {"constraints/bad.yaml": None}), "unreadable-at-base")
    assert_recorded(change(repo, NO_TODO, AMENDMENT), "unreadable-at-base")


def test_a_file_that_did_not_parse_needs_a_record_that_it_did_not_hold(repo):
    entry = DEFAULTS | NO_TODO | {"id": "bad"} | REVISED
    start(repo, files={"constraints/bad.yaml": json.dumps(entry)[:-1]})
    assert_stopped(
        against_base(repo.write({"constraints/bad.yaml": json.dumps(entry)})), "unreadable-at-base"
    )
    entry["revisions"] = [REVISED["revisions"][0] | {"reason": "A brace was missing"}]
    assert_recorded(
        against_base(repo.write({"constraints/bad.yaml": json.dumps(entry)})), "unreadable-at-base"
    )


@pytest.mark.parametrize(
    ("broken", "repaired"),
    [
        ({"decisions/1.yaml": "id: [ADR-1\n"}, decision("ADR-1")),
        ({"decisions/2.yaml": decision("ADR-1")["decisions/1.yaml"]}, decision("ADR-2")),
        ({"decisions/2.yaml": AMENDMENT["decisions/2.yaml"] + "typo: 1\n"}, AMENDMENT),
        ({".adr/config.yaml": "typo: 1\n"}, {".adr/config.yaml": ""}),
        (
            {"constraints/z.yaml": json.dumps(DEFAULTS | OTHER)},
            {"constraints/z.yaml": json.dumps(DEFAULTS | OTHER | {"id": "z"})},
        ),
        ({".adr/baselines/c.txt": "<<<<<<< ours\n"}, {".adr/baselines/c.txt": None}),
    ],
)
def test_repairing_the_rest_of_a_broken_base_is_free_and_records_nothing(repo, broken, repaired):
    assert_free(against_base(start(repo, files=broken).write(repaired)))
    assert_stopped(change(repo, None), "removed")


@pytest.mark.parametrize("commit", [False, True])
def test_a_rename_carries_scopes_waivers_examples_and_baselines(repo, commit):
    def rule(top):
        return NO_TODO | {
            "scope": {"include": top, "exclude": f"{top}/gen"},
            "waivers": waiver(f"{top}/old", 900),
            "examples": {"bad": {"path": f"{top}/x.py", "text": "TODO"}},
        }

    files = {"src/gen/g.py": "TODO generated\n", "src/old/o.py": "TODO old\n"}
    start(repo, rule("src"), files | BROKEN, baseline=True)
    (repo.root / "src").rename(repo.root / "lib")
    assert repo.write({"lib/old/o.py": "all new, TODO\n"}).adr("mv", "src", "lib").exit == 0
    if commit:
        repo.commit()
    assert_free(against_base(repo))
    assert comparison(repo).movements["c"][:3] == ("waived", (), ())


def test_a_rename_is_no_cover_for_a_narrower_scope(repo):
    start(repo).git("mv", "src", "lib")
    assert_stopped(change(repo, NO_TODO | {"scope": "lib/b.py"}), "scope-narrowed")
    excluding = NO_TODO | {"scope": {"include": "lib", "exclude": "lib/new.py"}}
    assert_stopped(change(repo, excluding, {"lib/new.py": "TODO\n"}), "findings-lost")


def test_a_comparison_is_refused_if_the_old_check_meets_a_limit(repo, monkeypatch):
    monkeypatch.setattr("adr_ledger.source.table.resolver.MAX_SUPERTYPES", 2)
    chain = "class C0: pass\n" + "".join(f"class C{n + 1}(C{n}): pass\n" for n in range(3))
    rule = NO_TODO | {"check": {"type": "symbols", "forbid": {"extends": "Banned"}}}
    start(repo, rule, {"src/deep.py": chain, "src/flat.py": "class Banned: pass\n"})
    done = change(repo, rule | {"scope": "src/flat.py"})
    assert done.exit == 2
    assert "`C3` in src/deep.py has over 2 supertypes" in done.err


def test_a_scope_that_may_be_empty_must_follow_its_folder(repo):
    start(repo, NO_TODO | {"allow_empty": True}).git("mv", "src", "lib")
    assert_stopped(against_base(repo), "scope-narrowed")


def test_a_renamed_waiver_cannot_take_in_other_files(repo):
    start(repo, NO_TODO | {"waivers": waiver("src/old", 900)}, {"src/old/o.py": "TODO old\n"})
    repo.git("mv", "src/old", "src/new")
    repo.git("mv", "src/a.py", "src/new/a.py")
    assert_stopped(change(repo, NO_TODO | {"waivers": waiver("src/new", 900)}), "waiver-added")


def test_moving_one_file_out_of_an_unchanged_scope_is_listed(repo):
    start(repo).git("mv", "src/a.py", "a.py")
    assert_free(done := against_base(repo))
    assert listed(done) == {"files-moved-out"}


def test_a_renamed_script_is_the_same_command(repo):
    rule = {"scope": "src", "check": {"type": "command", "run": "sh tools/a.sh"}}
    start(repo, rule, {"tools/a.sh": "true\n"}).git("mv", "tools/a.sh", "tools/b.sh")
    repo.adr("mv", "tools/a.sh", "tools/b.sh")
    assert_free(against_base(repo))


def test_new_and_fixed_findings_tensions_and_coverage(repo):
    poles = {"a": {"means": "a", "measure": {"type": "text", "count": "TODO"}}, "b": {"means": "b"}}
    tension = {"id": "t", "kind": "tension", "scope": "src", "poles": poles, "reference": {"a": 2}}
    repo.write(FILES | BROKEN | {"src/c.py": "TODO\n"}).constraints(
        NO_TODO, tension, {"id": "u", "rule": "U"}
    )
    branch(repo).write(FILES | {"src/b.py": "TODO TODO\n", "src/c.py": "\n\nTODO\n"})
    repo.constraints(NO_TODO, tension, {"id": "u", "rule": "U"}, {"id": "n", "check": OTHER["check"]})
    compared = comparison(repo)
    moved = compared.movements["c"]
    assert ([f.path for f in moved.new], [f.path for f in moved.fixed]) == (["src/b.py"] * 2, ["src/a.py"])
    assert (moved.verdict, compared.movements["n"].verdict) == ("violated", None)
    assert (compared.movements["t"].counts, compared.gated, compared.active) == ({"a": 2}, 2, 3)


STATES = st.dictionaries(
    st.sampled_from(["src/a", "src/b", "x"]), st.sampled_from(["ok", "TODO", "TODO TODO"])
)


@settings(max_examples=12)
@given(STATES, STATES)
def test_the_verdict_at_the_base_is_what_a_run_of_the_base_gives(tmp_path_factory, before, after):
    repo = branch(Sandbox(tmp_path_factory.mktemp("p")).write(before).constraints(NO_TODO))
    then = repo.validate().result()
    now = repo.write(dict.fromkeys(before)).write(after).validate().result()
    moved = comparison(repo).movements["c"]
    assert moved.verdict == then["verdict"]
    assert len(moved.new) - len(moved.fixed) == len(now["findings"]) - len(then["findings"])


def test_a_finding_that_is_only_out_of_sight_is_not_fixed(repo):
    start(repo, files=BROKEN | {"src/b.py": "TODO\n"}).constraints(EXCLUDING).write({"src/b.py": "done\n"})
    assert [finding.path for finding in comparison(repo).movements["c"].fixed] == ["src/b.py"]


def test_each_file_is_read_once_however_many_constraints_were_edited(repo, monkeypatch):
    def rules(word):
        return [
            NO_TODO | {"id": f"c{n}", "check": {"type": "text", "forbid": f"{word * (n % 2)}N{n}"}}
            for n in range(6)
        ]

    branch(repo.write(FILES).constraints(*rules("old"))).write(BROKEN).constraints(*rules("new"))
    reads, scan_file = [], scanner.scan_file
    monkeypatch.setattr(scanner, "scan_file", lambda *task: reads.append(task[2]) or scan_file(*task))
    assert against_base(repo, "--fresh").exit == 1
    assert reads.count("src/b.py") == 2  # today's, and the base's
    assert reads.count("src/a.py") <= 3


def test_one_exclusion_is_one_loosening_that_names_the_finding_and_the_edit(repo):
    done = change(start(repo), EXCLUDING, BROKEN)
    (loosening,) = [each for each in done.json["changes"] if each["loosens"]]
    assert "src/a.py:3" in loosening["detail"] and "1 file left its scope" in loosening["detail"]


@pytest.mark.parametrize(
    ("existing", "given", "advice"),
    [
        ("heads/master", "main", "Did you mean `master`? If not, run `git fetch origin main:"),
        ("remotes/origin/master", "origin/main", "Did you mean `origin/master`?"),
        ("remotes/origin/next", "next", "Did you mean `origin/next`?"),
        ("heads/next", "origin/next", "Did you mean `next`?"),
        ("heads/master", "next", "and use `--base origin/next`"),
    ],
)
def test_an_unknown_base_is_answered_with_a_name_that_will_work(repo, existing, given, advice):
    start(repo).git("branch", "-D", "main")
    repo.git("update-ref", f"refs/{existing}", "HEAD")
    done = repo.validate("--base", given)
    assert done.exit == 2 and advice in done.err
