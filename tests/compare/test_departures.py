"""Files that leave a check's sight, and a ledger that the base keeps out of ours."""

import json
import shutil

import pytest
from change_sandbox import (
    OTHER,
    against_base,
    assert_free,
    assert_stopped,
    branch,
    change,
    decision,
    listed,
    start,
)
from sandbox import DEFAULTS, NO_TODO, Sandbox

LONG = "".join(f"value_{number} = {number}\n" for number in range(20))
BUT_GENERATED = {"include": "src", "exclude": "src/generated"}
NO_PICKLE = {"scope": BUT_GENERATED, "check": {"type": "imports", "forbid": "pickle"}}
NO_EVAL = {"scope": "src", "check": {"type": "code", "language": "python", "forbid": "eval($A)"}}
LAYERS = {"scope": "src", "check": {"type": "layers", "within": "shop", "layers": ["api", "domain", "db"]}}
SHOP = {f"src/shop/{name}/a.py": f"{name} = 1\n" for name in ("api", "domain", "db")}


@pytest.mark.parametrize(
    ("constraint", "path", "line"),
    [
        (NO_PICKLE, "src/generated/long.py", "import pickle\n"),
        (NO_TODO, "tools/long.py", "# TODO\n"),
        (NO_EVAL, "src/long.txt", "eval(a)\n"),
    ],
)
def test_a_file_that_leaves_is_judged_as_if_it_had_stayed(repo, constraint, path, line):
    start(repo, constraint, {"src/long.py": LONG}).write({"src/long.py": None, path: LONG})
    assert_free(against_base(repo))
    assert_stopped(done := against_base(repo.write({path: line + LONG})), "files-hidden")
    assert done.json["changes"][0]["detail"] == f"1 file left its sight with 1 finding: {path}:1"


def test_moving_baselined_code_to_where_it_belongs_is_a_repair(repo):
    text = "import pickle\n" + LONG
    start(repo, NO_PICKLE, {"src/long.py": text}, baseline=True)
    assert_free(done := against_base(repo.write({"src/long.py": None, "storage/long.py": text})))
    assert "files-moved-out" in listed(done)


def test_a_folder_cannot_be_put_behind_a_link(repo):
    start(repo, files={"src/deep/long.py": LONG})
    shutil.move(repo.root / "src/deep", repo.root.parent / "elsewhere")
    (repo.root / "src/deep").symlink_to("../../elsewhere")
    done = against_base(repo)
    assert (done.exit, done.json["changes"][0]["change"]) == (1, "files-hidden")


def test_a_new_root_cannot_take_a_file_out_of_its_layer(repo):
    start(repo, LAYERS, SHOP).write(
        {"src/shop/domain/sub/setup.cfg": "", "src/shop/domain/sub/n.py": "n = 1\n"}
    )
    assert_free(against_base(repo))
    assert against_base(repo.write({"src/shop/domain/sub/n.py": "import shop.api.a\n"})).exit == 1


def test_a_name_may_be_dropped_together_with_its_folder(repo):
    start(repo, LAYERS | {"scope": ["src", "old"]}, SHOP | {"old/x.py": LONG})
    fewer = LAYERS | {"check": LAYERS["check"] | {"layers": ["api", "domain"]}}
    assert_stopped(change(repo, fewer), "check-weakened", "scope-narrowed")
    assert_free(change(repo, fewer, {"old/x.py": None, "src/shop/db/a.py": None}))


def test_a_slip_may_be_mended_and_a_new_namesake_frees_no_name(repo):
    def rule(*forbid):
        return {"scope": "src", "check": {"type": "imports", "forbid": list(forbid)}}

    start(repo, rule("shop.DB", "pickle", "marshal"), SHOP)
    assert_free(change(repo, rule("shop.db", "pickle", "marshal")))
    assert_stopped(change(repo, rule("shop.db", "marshal"), {"src/shop/pickle.py": LONG}), "check-weakened")


def test_a_bad_example_follows_a_renamed_module(repo):
    def rule(name):
        example = {"path": "src/shop/api/x.py", "text": f"import shop.{name}\n"}
        check = {"type": "imports", "forbid": f"shop.{name}"}
        return {"scope": "src/shop/api", "check": check, "examples": {"bad": example}}

    start(repo, rule("db"), SHOP).git("mv", "src/shop/db", "src/shop/storage")
    assert_free(change(repo, rule("storage")))


def test_a_bad_example_need_not_follow_a_renamed_file(repo):
    rule = NO_TODO | {"examples": {"bad": {"path": "src/long.py", "text": "TODO"}}}
    start(repo, rule, {"src/long.py": LONG}).git("mv", "src/long.py", "src/other.py")
    assert_free(against_base(repo))


def test_a_ledger_in_a_submodule_is_read_at_the_base_or_else_stops(repo):
    def rules(forbid):
        edited = NO_TODO | {"check": {"type": "text", "forbid": forbid}}
        return {"all.yaml": json.dumps([DEFAULTS | edited, DEFAULTS | OTHER])}

    inner = Sandbox(repo.root / "constraints", decision=False).write(rules(["TODO", "FIXME"]))
    inner.commit()
    branch(repo.write(decision("ADR-0") | {"src/a.py": LONG}))
    assert against_base(repo).json["changes"] == []
    inner.write(rules("TODO"))
    assert_stopped(against_base(repo), "check-weakened")
    shutil.rmtree(inner.root / ".git")  # as in a shallow clone, which lacks the base's commit
    Sandbox(inner.root, decision=False).commit()
    assert_stopped(against_base(repo), "unreadable-at-base")


def test_deleting_the_file_that_makes_a_rule_apply_hides_no_finding(repo):
    start(repo, NO_TODO | {"applies_if": "marker.txt"}, {"marker.txt": "x\n"})
    assert_free(against_base(repo.write({"marker.txt": None, "src/a.py": "a = 1\n"})))
    assert_stopped(against_base(repo.write({"src/a.py": "# TODO\n"})), "files-hidden")
