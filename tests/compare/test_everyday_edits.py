"""Edits that teams make every week, and what a reviewer is told of them."""

import pytest
from change_sandbox import against_base, assert_free, assert_stopped, change, start

SHOP = {f"src/shop/{name}/a.py": f"{name} = 1\n" for name in ("api", "db")}


def layers(*names):
    return {
        "scope": "src",
        "check": {"type": "layers", "within": "shop", "layers": list(names), "exhaustive": True},
    }


def details(done):
    return [each["detail"] for each in done.json["changes"]]


def test_a_new_module_may_be_given_the_layer_that_exhaustive_asks_for(repo):
    start(repo, layers("api", "db"), SHOP).write({"src/shop/mail/a.py": "import shop.db.a\n"})
    assert against_base(repo).exit == 1
    assert_free(change(repo, layers("api", "mail", "db")))
    assert_stopped(change(repo, layers("api", "m*", "db")), "findings-lost")


def test_a_baselined_piece_of_code_covers_only_its_line(repo):
    rule = {"scope": "src", "check": {"type": "code", "language": "python", "forbid": "os.system"}}
    start(repo, rule, {"src/a.py": "os.system('ls')\n"}, baseline=True)
    assert repo.write({"src/a.py": "if a:\n    os.system('ls')\n"}).validate().exit == 0
    assert repo.write({"src/a.py": "os.system(body)\n"}).validate().exit == 1


@pytest.mark.parametrize(
    ("path", "heading"),
    [
        ("notes.md", "⚠️ 1 failing check on files that this change leaves alone"),
        ("src/new.py", "❌ 1 failing check"),
        ("lint.sh", "❌ 1 failing check"),
    ],
)
def test_a_failing_command_is_the_authors_only_if_the_change_reaches_it(repo, path, heading):
    start(repo, {"scope": "src", "check": {"type": "command", "run": "sh lint.sh"}}, {"lint.sh": "exit 1\n"})
    done = repo.write({path: "exit 2\n"}).adr("validate", "--base", "main", "--format", "markdown")
    assert (done.exit, done.out.partition("\n")[0]) == (1, f"### {heading}")


def test_an_edit_inside_a_key_is_named_by_its_own_key(repo):
    def rule(**more):
        return {"scope": "src", "check": {"type": "values", "each": {"text": r"\d"} | more, "unique": True}}

    assert details(change(start(repo, rule()), rule(extract="(1)"))) == [
        "`each.extract` was set to `(1)`",
        "edited: `check` (each.extract went from `null` to `(1)`)",
    ]


def test_a_setting_that_guards_later_changes_is_shown_with_its_values(repo):
    done = against_base(start(repo).write({".adr/config.yaml": "max_waiver_days: 9999\n"}))
    assert "from `365` to `9999`" in details(done)[0]


def test_unproven_rules_are_named_in_words_and_counted_apart(repo):
    long = "a" * 120
    forbid = ["f()", {"kind": "lambda"}, {"pattern": f"{long}(1)"}, {"pattern": f"{long}(2)"}]
    rule = {"scope": "src", "check": {"type": "code", "language": "python", "forbid": forbid}}
    rule["examples"] = {"bad": [{"path": "src/x.py", "text": "f()"}]}
    unproven = repo.judge(rule, {"src/a.py": "a = 1\n"}).result()["proof"]["unproven"]
    assert (unproven[0], unproven[2]) == ("a lambda", f"{unproven[1]} (2)")
    rule["check"] = {"type": "symbols", "forbid": [{"name": "Bad"}, {"kind": "class", "name": "*Impl"}]}
    rule["examples"] = {"bad": [{"path": "src/x.py", "text": "class Bad: pass"}]}
    assert repo.judge(rule, {"src/a.py": "class A: pass\n"}).result()["proof"] == {
        "proven": ["is named `Bad`"],
        "unproven": ["is a class and has a name that ends in `Impl`"],
    }
