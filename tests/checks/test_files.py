import pytest


def files_rule(scope=None, **keys):
    return {"check": {"type": "files", **keys}} | ({"scope": scope} if scope else {})


FILES = {"README.md": "", "docs/SECURITY.md": "", "src/p/a.py": "", "src/b.py": "", "src/k.pem": b"\0"}


@pytest.mark.parametrize(
    ("constraint", "places"),
    [
        (files_rule(require=["SECURITY.md", "README.md", "docs"]), ["SECURITY.md"]),
        (files_rule(require="**/SECURITY.md"), []),
        (files_rule(require="decisions/*.yaml"), []),
        (files_rule(forbid=["*.pem", "src/k.*"]), ["src/k.pem"]),
        (files_rule(forbid="decisions/*.yaml"), ["decisions/1.yaml"]),
        (files_rule(under="docs", companion="src/{name}"), ["docs/SECURITY.md"]),
        (files_rule("src", allow="*.py"), ["src/k.pem"]),
        (files_rule("docs", forbid="*.pem"), []),
        (files_rule("docs", require="*.py"), ["*.py"]),
    ],
)
def test_names(repo, constraint, places):
    done = repo.judge(constraint, FILES)
    assert (done.places(), done.exit) == (places, int(bool(places)))


@pytest.mark.parametrize(
    ("companion", "present"),
    [
        ("tests/{dir}/test_{stem}.py", ["tests/p/test_a.py", "tests/test_b.py"]),
        ("docs/{path}.md", ["docs/p/a.py.md", "docs/b.py.md"]),
        ("{t,u}/{name}", ["t/a.py", "u/b.py"]),
    ],
)
def test_companions(repo, companion, present):
    rule = files_rule("src/**/*.py", under="src", companion=companion)
    assert repo.judge(rule, FILES).places() == ["src/b.py", "src/p/a.py"]
    assert repo.write(dict.fromkeys(present, "")).validate().exit == 0
    assert repo.write({present[0]: None}).validate(present[0]).places() == ["src/p/a.py"]


def test_a_mistyped_placeholder_or_folder_is_not_a_pass(repo):
    assert "did you mean `stem`" in repo.judge(files_rule("src", companion="t/{stme}"), FILES).err
    assert repo.judge(files_rule("src", companion="t/{stem}", under="scr")).result()["verdict"] == "vacuous"


@pytest.mark.parametrize("keys", [{"forbid": "./b.py"}, {"companion": "{dir}/{name}"}])
def test_a_rule_that_could_not_fire_in_its_scope_is_vacuous(repo, keys):
    assert repo.judge(files_rule("src", **keys), FILES).result()["verdict"] == "vacuous"


@pytest.mark.parametrize(
    ("name", "found"),
    [(".env", [".env", "svc/.env"]), ("./.env", [".env"]), ("{.env,x/y}", [".env", "svc/.env"])],
)
def test_a_bare_name_is_forbidden_at_any_depth(repo, name, found):
    files = {".env": "", "svc/.env": "", "svc/.env.example": "", "svc/x/y": ""}
    assert repo.judge(files_rule(forbid=name), files).places() == found


def test_a_new_name_changes_the_claim_and_an_edit_does_not(repo):
    first = repo.judge(files_rule(forbid="*.key"), FILES).result()["claim"]
    assert repo.write({"README.md": "edited"}).validate().result()["claim"] == first
    assert repo.write({"README.md": None, "READ.md": ""}).validate().result()["claim"] != first


@pytest.mark.parametrize(
    ("glob", "verdict"),
    [
        *(
            (glob, "vacuous")
            for glob in ("*.py[co]", "[0-9]*.sql", "[Tt]humbs.db", "v{1..3}", "*.js?(x)", "^a.*$")
        ),
        *(
            (glob, "passed")
            for glob in ("app/[id]", "app/[...slug].tsx", "app/[user-id]", "app/(shop)", "~$*")
        ),
    ],
)
@pytest.mark.parametrize("kind", ["files", "changes"])
def test_a_forbidden_glob_in_another_tools_syntax_is_no_pass(repo, kind, glob, verdict):
    repo.constraints({"check": {"type": kind, "forbid": glob}}).commit()
    assert repo.write({"a.pyc": ""}).validate("--base", "HEAD").result()["verdict"] == verdict


@pytest.mark.parametrize(
    ("glob", "verdict"), [("*.[jt]s", "vacuous"), ("*.[id].ts", "passed"), ("*.go", "passed")]
)
def test_an_include_in_another_tools_syntax_is_no_pass_beside_one_that_matches(repo, glob, verdict):
    rule = {"scope": [glob, "*.py"], "check": {"type": "text", "forbid": "TODO"}}
    assert repo.judge(rule, {"a.ts": "TODO", "a.[id].ts": "", "b.py": ""}).result()["verdict"] == verdict
