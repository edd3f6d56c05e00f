import pytest
from sandbox import Sandbox

NO_OS = "{type: imports, forbid: os}"


@pytest.fixture
def bare(tmp_path):
    """A project with no ledger."""
    files = {"src/a.py": "import os\n", "src/b.py": "import re\n", "tools/c.py": "\nimport os\n"}
    return Sandbox(tmp_path / "bare", decision=False).write(files)


def tried(repo, *args, **options):
    return repo.adr("try", "--format", "json", *args, **options)


def test_it_needs_no_ledger_and_leaves_nothing_behind(bare):
    done = tried(bare, NO_OS)
    assert (done.exit, done.places("draft")) == (1, ["src/a.py:1", "tools/c.py:2"])
    assert sorted(path.name for path in bare.root.iterdir()) == [".git", "src", "tools"]
    assert "2 findings in 2 files; checked 3 files" in bare.adr("try", NO_OS).out


@pytest.mark.parametrize(
    ("path", "status"), [("src", 1), ("src/b.py", 0), ("src/*.py", 1), (".", 1), ("srx", 3)]
)
def test_paths_are_the_scope_and_the_statuses_are_those_of_validate(bare, path, status):
    assert tried(bare, NO_OS, path).exit == status


@pytest.mark.parametrize(
    ("check", "expected"),
    [
        (NO_OS, ["src/a.py", "src/b.py"]),
        ("{type: files, forbid: '*.txt'}", ["src/a.py", "src/b.py"]),
        ("{type: cycles, among: .}", ["a", "b"]),
        ("{type: symbols, that: {kind: class}, must: {name: 'A*'}}", ["src/b.py:2: class `Apple`"]),
        ("{type: values, each: {text: 'import (.+)'}, unique: true}", ["src/a.py:1", "src/b.py:1"]),
    ],
)
def test_it_names_what_it_checked(tmp_path, check, expected):
    files = {"src/a.py": "import os\n", "src/b.py": "import re\nclass Apple: pass\n"}
    repo = Sandbox(tmp_path / "p", decision=False).write(files)
    assert tried(repo, "--subjects", check, "src").json["checked"] == expected
    assert f"checked     {expected[0]}\n" in repo.adr("try", "--subjects", check, "src").out


def test_paths_start_where_the_user_is(bare):
    assert tried(bare, NO_OS, ".", cwd="tools").places("draft") == ["tools/c.py:2"]


def test_a_broken_ledger_and_a_baseline_of_the_same_name_change_nothing(repo):
    rule = {"id": "draft", "scope": "src", "check": {"type": "imports", "forbid": "os"}}
    assert repo.write({"src/a.py": "import os"}).constraints(rule).adr("baseline", "draft").exit == 0
    assert tried(repo.write({"constraints/all.yaml": "id: ["}), NO_OS).exit == 1


def test_a_constraint_from_a_file_or_standard_input_has_its_examples_tried(bare):
    draft = f"scope: src/b.py\r\ncheck: {NO_OS}\r\nexamples: {{bad: {{path: src/b.py, text: import os}}}}\r\n"
    assert tried(bare.write({"d.yaml": draft.encode("utf-16")}), "d.yaml").result("draft")["proven"]
    blind = tried(bare, "-", stdin=draft.replace("import os", "import re"))
    assert (blind.exit, blind.result("draft")["verdict"]) == (3, "unevaluable")


def test_a_count_with_no_limit_is_measured(bare):
    done = tried(bare, "{type: text, count: import}", "src")
    assert (done.exit, done.result("draft")["reading"]["counts"]) == (0, {"count": 2})
    assert done.places("draft") == ["src/a.py:1", "src/b.py:1"]
    assert tried(bare, "{type: text, count: import, at_most: 1}", "src").exit == 1


@pytest.mark.parametrize(
    ("draft", "says"),
    [
        ("{type: imports, forbd: os}", "did you mean `forbid`"),
        ("{type: imports", "not valid YAML"),
        ("missing.yaml", "expected a check in YAML"),
        ("", "expected a check in YAML"),
        (f"[{NO_OS}, {NO_OS}]", "only one"),
        ("rule: Be kind.", "nothing to try"),
        ("{type: guides}", "part of a ledger"),
        ("{type: changes, forbid: src}", "--base"),
    ],
)
def test_what_cannot_be_tried_is_an_error(bare, draft, says):
    done = bare.adr("try", draft)
    assert done.exit == 2 and says in done.err


def test_a_syntax_tree_names_kinds_and_fields(bare):
    assert bare.adr("try", "--syntax", "py", "f(1)").out.splitlines() == [
        "module",
        "  expression_statement",
        "    call",
        '      function: identifier "f"',
        "      arguments: argument_list",
        '        integer "1"',
    ]
    assert "does not parse" in bare.adr("try", "--syntax", "java", "class {{").out
    assert "did you mean `python`" in bare.adr("try", "--syntax", "pyton", "x").err


def test_symbols_are_shown_in_the_words_of_the_check(bare):
    assert tried(bare, "--symbols", "java", "@Bean class A extends B { private final int x; }").json == {
        "symbols": [
            "class A, visibility: package, extends: B, annotated: Bean",
            "  constructor A, visibility: package, supplied by the compiler",
            "  field x, visibility: private, is: final, type: int",
        ]
    }
    assert bare.adr("try", "--symbols", "rust", "impl B for A {}").out == "more of A, extends: B\n"
    assert "are not read" in bare.adr("try", "--symbols", "lua", "x = 1").err
