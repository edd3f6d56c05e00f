import pytest
from change_sandbox import against_base, assert_free, assert_stopped, change, decision, start
from hypothesis import given
from hypothesis import strategies as st
from sandbox import NO_TODO

from adr_ledger.model import globs
from adr_ledger.model.renames import Moves

LEDGER = """\
# Keep src/old tidy.
- id: c
  decision: ADR-1
  kind: hard
  rule: src/old
  scope: {include: [@, src/older], exclude: @/gen}  # not generated code
  check: {type: text, forbid: src/old}
  waivers:
    - {paths: @/a.py, reason: src/old, owner: me, expires: 2999-01-01}
- id: d
  decision: ADR-1
  kind: hard
  rule: Documented.
  check: {type: files, require: @/a.py}
"""


def test_it_edits_paths_and_nothing_else(repo):
    def ledger(name):
        grants = {".adr/config.yaml": f"agents:\n  bot: {{deny: {name}}}\n"}
        return (
            {"constraints/c.yaml": LEDGER.replace("@", name)}
            | grants
            | decision("ADR-1", document=f"{name}/1.md")
        )

    repo.write(ledger("src/old") | {"lib/a.py": "", "lib/1.md": "", "src/older/b.py": ""})
    assert repo.adr("mv", "old", "../lib/", cwd="src").exit == 0
    assert {path: repo.read(path) for path in ledger("lib")} == ledger("lib")
    assert "Nothing in the ledger" in repo.adr("mv", "src/old", "lib").out


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("src", "lib", "git mv"),
        ("gone", "nowhere", "not among"),
        (".", "src", "root"),
        ("x", "../y", "outside"),
    ],
)
def test_it_refuses_what_is_not_a_finished_rename(repo, old, new, said):
    done = start(repo).adr("mv", old, new)
    assert done.exit == 2 and said in done.err and not repo.git("status", "--porcelain")


def test_it_warns_of_a_file_that_left_a_scope(repo):
    start(repo, files={"docs/x.md": ""}).git("mv", "src/a.py", "docs")
    assert (
        "c: its scope no longer holds 1 moved file, such as docs/a.py"
        in repo.adr("mv", "src/a.py", "docs").out
    )


@pytest.mark.parametrize(
    "check",
    [
        {"type": "imports", "forbid": "shop.infra"},
        {"type": "imports", "allow": "shop.util"},
        {"type": "imports", "forbid": ["=shop.infra.db", "shop.util"], "ignore": "shop.domain -> shop.util"},
        {"type": "layers", "within": "shop", "layers": ["infra", "domain", "util"]},
    ],
)
@pytest.mark.parametrize("name", ["infra", "domain", "util"])
def test_modules_and_baselined_imports_follow(repo, check, name):
    code = "import shop.infra.db\nimport shop.util.text\n"
    files = {"shop/domain/order.py": code, "shop/infra/db.py": "db = 1\n", "shop/util/text.py": "text = 1\n"}
    start(repo, {"scope": "shop/domain", "check": check}, files, baseline=True)
    repo.write({"shop/domain/order.py": code.replace(name, "new")}).git("mv", f"shop/{name}", "shop/new")
    assert repo.adr("mv", f"shop/{name}", "shop/new").exit == 0
    assert_free(done := against_base(repo))
    assert (done.result()["verdict"], done.result()["stale"]) == ("waived", [])


def test_renaming_a_namesake_does_not_rename_an_outside_module(repo):
    rule = {"scope": "src", "check": {"type": "imports", "forbid": "pickle"}}
    start(repo, rule, {"tests/pickle.py": "x = 1\n"}).git("mv", "tests/pickle.py", "tests/marshal.py")
    rule["check"]["forbid"] = "marshal"
    assert_stopped(change(repo, rule, {"src/a.py": "import pickle\n"}), "findings-lost")


def test_a_file_named_like_a_wildcard_excludes_no_more(repo):
    start(repo, NO_TODO | {"scope": {"include": "src", "exclude": "src/b.py"}}).git(
        "mv", "src/b.py", "src/n*"
    )
    done = change(
        repo, NO_TODO | {"scope": {"include": "src", "exclude": "src/n*"}}, {"src/new.py": "TODO\n"}
    )
    assert_stopped(done, "findings-lost")


NAMES = st.lists(st.sampled_from(["a", "ab", "b", "é"]), min_size=1, max_size=3).map("/".join)


@given(NAMES, NAMES, st.sampled_from(["@", "./@", "@/", "@/**", "@/*.py", "{@,zz}", "{zz,@}/f.py"]))
def test_a_rewritten_glob_matches_the_moved_file(old, inner, shape):
    moves, glob = Moves({}, {old: "new/home"}), shape.replace("@", f"{old}/{inner}")
    assert globs.matcher((moves.glob(glob),))(moves.path(f"{old}/{inner}/f.py"))
    assert moves.glob(f"{old}x/**") == f"{old}x/**"


def test_renaming_a_forbidden_file_is_a_repair_and_renaming_its_folder_is_not(repo):
    start(repo, {"check": {"type": "files", "forbid": "src/a.py"}}).git("mv", "src/a.py", "src/fine.py")
    assert_free(against_base(repo))
    repo.git("mv", "src/fine.py", "src/a.py")
    repo.git("mv", "src", "lib")
    assert_stopped(against_base(repo), "findings-lost")


def test_a_rule_still_applies_after_the_file_that_switches_it_on_has_moved(repo):
    start(repo, NO_TODO | {"applies_if": "conf/app.toml"}, {"conf/app.toml": "x = 1\n"})
    repo.git("mv", "conf", "settings")
    assert "applies_if: conf/app.toml -> settings/app.toml" in repo.adr("mv", "conf", "settings").out
    assert_free(against_base(repo))
    assert repo.write({"src/new.py": "TODO\n"}).validate().result()["verdict"] == "violated"


def test_units_named_scopes_and_the_scopes_of_decisions_follow(repo):
    def ledger(name):
        return {
            ".adr/config.yaml": f"scopes:\n  a: {name}\n  b: {{include: src, exclude: [{name}/gen]}}\n"
            f"other_ledgers: {name}/tool\n",
            "decisions/2.yaml": f"id: B\ntitle: T\nstatus: accepted\nscope: {{include: {name}}}\n",
            "constraints/c.yaml": "id: c\ndecision: B\nkind: hard\nrule: R\ncheck: {type: text, forbid: X}\n"
            f"scope: {{include: {name}, per: {name}/one}}\n",
        }

    assert repo.write(ledger("apps") | {"lib/one/a.py": ""}).adr("mv", "apps", "lib").exit == 0
    assert {path: repo.read(path) for path in ledger("lib")} == ledger("lib")


def test_a_folder_called_file_is_not_the_unit_of_that_name(repo):
    rule = NO_TODO | {"scope": {"include": "file", "per": "file"}}
    out = repo.write({"lib/a.py": ""}).constraints(rule).adr("mv", "file", "lib").out
    assert "scope.include: file -> lib" in out and "scope.per" not in out
