import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sandbox import Sandbox

from adr_ledger.authoring.importers.dependency_cruiser import _file_globs
from adr_ledger.authoring.importers.records import read_record
from adr_ledger.model import globs


@pytest.fixture
def repo(tmp_path):
    return Sandbox(tmp_path / "project", decision=False)


def imported(repo, *args):
    done = repo.adr("import", *args)
    assert done.exit == 0, done.err
    return done.out


def statuses(repo):
    return {each["id"]: each["status"] for each in repo.adr("list", "--format", "json").json["decisions"]}


def broken(repo):
    results = repo.adr("validate", "--format", "json").json["results"]
    assert {each["verdict"] for each in results} <= {"passed", "violated", "ungated"}
    return sorted((finding["path"], finding["line"]) for each in results for finding in each["findings"])


@pytest.mark.parametrize(
    ("name", "text", "is_template"),
    [
        ("0019-a.md", "# [Connectivities]\n\n- **Status**: odd\n- **Created**: 2024-11-08\n", False),
        ("0019-a.md", "# [Connectivities]\n\n- **Status**: valid\n", False),
        ("new.md", "# [What was decided]\n\n## Context\n", True),
        ("adr-XXX-name.md", "# Something\n\nStatus: Proposed\n", True),
        ("blank.md", "# ADR-NNN: Name\n\nStatus: Proposed\n", True),
        ("0000-new.md", "# [Short title]\n\nStatus: Proposed\n", True),
        ("start.md", "# A choice\n\nStatus: Proposed\nDate: YYYY-MM-DD\n", True),
    ],
)
def test_a_template_is_told_from_a_record(name, text, is_template):
    record = read_record(f"adr/{name}", text)
    assert record.is_template == is_template
    assert is_template or record.title == "Connectivities"


def test_a_word_that_starts_with_a_digit_is_no_number():
    names = ["2d-temporaries", "3rd-party", "2-queues", "0007a-queues"]
    assert [read_record(f"{name}.md", "# A\n").number for name in names] == [None, None, 2, 7]


@pytest.mark.parametrize(
    ("text", "date"),
    [
        ("Status: Accepted (amended 2024-05-06)", None),
        ("Status: Accepted 2020-01-02, revised 2024-05-06", "2020-01-02"),
        ("Status: Accepted (amended 2024-05-06)\nCreated: 2020-01-02", "2020-01-02"),
        ("## Status\n\nAccepted\n\nAmended 2024-05-06: retries", None),
        ("## Status\n\nAccepted 2020-01-02\n\n**Amendment 1**\n\nDate: 2024-05-06", "2020-01-02"),
    ],
)
def test_an_amendment_does_not_date_the_decision(text, date):
    assert read_record("0001-a.md", f"# A\n\n{text}\n").date == date


@pytest.mark.parametrize(
    ("text", "is_older"),
    [
        ("Status: Accepted, superseded in part by ADR-2", True),
        ("Status: Superseded (in part) by ADR-2", True),
        ("Status: Superseded in part: ADR-2", True),
        ("Status: Accepted\nSuperseded in part by: ADR-2", True),
        ("Status: Accepted\n\n> Superseded in part (2024-05-06) by ADR-2", True),
        ("Status: Accepted\nSupersedes (in part): ADR-2", False),
        ("Status: Accepted\n\nSupersedes in part ADR-2", False),
    ],
)
def test_superseding_in_part_amends(text, is_older):
    record = read_record("0001-a.md", f"# A\n\n{text}\n")
    assert record.status != "superseded"
    assert {(each.key, each.is_older, "adr-2" in each.text) for each in record.mentions} == {
        ("amends", is_older, True)
    }


def test_records_are_found_by_what_they_are_and_fixtures_are_not(repo):
    text = "# A\n\nStatus: accepted\n\n## Decision\n"
    paths = ["docs/references/architecture/adr-101-a.md", "design/0002-b.md", "tests/fixtures/adrs/0003-c.md"]
    repo.write(dict.fromkeys(paths, text) | {"blog/0004-d.md": "# D\n"})
    for args in ((), (".",)):
        assert "tests/fixtures/adrs: among tests or examples" in imported(repo, *args)
        assert set(statuses(repo)) == {"ADR-101", "ADR-0002"}
    imported(repo, "tests/fixtures/adrs")
    assert "ADR-0003" in statuses(repo)


def test_the_meaning_of_a_status_is_remembered(repo):
    repo.write({"adr/0001-a.md": "# A\n\nStatus: **Signed off** by Ann\n"})
    assert "--status WORD=STATUS" in imported(repo)
    assert "no record has the status `singed`" in repo.adr("import", "--status", "singed=accepted").err
    assert repo.adr("import", "--status", "signed off=fine").exit == 2
    imported(repo, "--status", "Signed off=accepted")
    repo.write({"adr/0002-b.md": "# B\n\nStatus: signed off\n"})
    imported(repo)
    assert statuses(repo) == {"ADR-0001": "accepted", "ADR-0002": "accepted"}


def test_archgate_keeps_its_scope_and_its_rules(repo):
    record = '---\nid: ARCH-001\ntitle: Logs\nrules: true\nfiles: ["src/**/*.ts", "*.md"]\n---\n## Context\n'
    rules = """export default { rules: {
      "no-console": { description: "No console" + ' calls', check() { return { description: "x" }; } },
      ...shared } };"""
    repo.write({".archgate/adrs/ARCH-001-a.md": record, ".archgate/adrs/ARCH-001-a.rules.ts": rules})
    assert "Not translated, so ungated (2)" in imported(repo)
    assert "scope: ['src/**/*.ts', './*.md']" in repo.read("decisions/ARCH-001-logs.yaml")
    assert "decision: ARCH-001\nkind: hard\nrule: No console calls\n" in repo.read(
        "constraints/no-console.yaml"
    )
    assert "nothing to change" in imported(repo)
    repo.write({".archgate/adrs/ARCH-001-a.md": record.replace("*.md", "lib")})
    imported(repo)
    assert "lib" in repo.read("decisions/ARCH-001-logs.yaml")


def test_tach_judges_by_the_nearest_module_and_by_layers(repo):
    config = """
        source_roots = ["lib"]
        layers = ["top", "low"]
        exact = true
        [[modules]]
        path = "s.api"
        layer = "top"
        depends_on = ["s.core.public"]
        [[modules]]
        paths = ["s.core", "s.core.public", "s.core.public.secret"]
        depends_on = []
        [[modules]]
        path = "s.db"
        layer = "low"
    """
    modules = ["api", "db", "core/__init__", "core/public/__init__", "core/public/secret", "free"]
    repo.write({"tach.toml": config} | {f"lib/s/{name}.py": "" for name in modules})
    assert "tach-exact" in imported(repo)
    assert broken(repo) == []
    imports = "import s.db\nimport s.core\nimport s.core.public\nimport s.core.public.secret\nimport s.free\n"
    repo.write({"lib/s/api.py": imports, "lib/s/db.py": "import s.core\nimport s.api\n"})
    assert broken(repo) == [("lib/s/api.py", 2), ("lib/s/api.py", 4), ("lib/s/db.py", 2)]


def test_records_among_integration_tests_are_not_imported(repo):
    record = "# Use queues\n\nStatus: accepted\n"
    repo.write({"docs/adr/0001-a.md": record, "core/integration-tests/docs/adr/0002-b.md": record})
    assert "among tests or examples" in imported(repo)
    assert statuses(repo) == {"ADR-0001": "accepted"}


CIRCULAR = {"name": "circular", "severity": "error", "from": {}, "to": {"circular": True}}


@pytest.mark.parametrize(
    ("rule", "options", "expected"),
    [
        ({}, {}, [("src/b/y.ts", 1)]),
        ({"from": {"path": "^src/a/"}}, {}, [("src/a/x.ts", 1)]),
        ({"from": {"path": "^src/c/"}}, {}, []),
        ({}, {"exclude": "^src/b/"}, []),
    ],
)
def test_circular_is_about_files_and_not_folders(repo, rule, options, expected):
    config = json.dumps({"forbidden": [CIRCULAR | rule], "options": options})
    files = {"src/a/x.ts": 'import "../b/y";\n', "src/a/z.ts": "", "src/b/y.ts": 'import "../a/z";\n'}
    repo.write(files | {".dependency-cruiser.json": config, "src/c/w.ts": 'import "../a/x";\n'})
    assert "ungated" not in imported(repo)
    assert broken(repo) == []
    repo.write({"src/b/y.ts": 'import "../a/x";\n'})
    assert broken(repo) == expected


def test_what_no_allowed_rule_matches_is_forbidden(repo):
    allowed = [
        {"from": {"path": "^src/a/"}, "to": {"path": "^src/(a|b)/"}},
        {"from": {"path": "^src/b/"}, "to": {"path": "^src/b/"}},
        {"from": {}, "to": {"path": "^src/c/"}},
    ]
    repo.write({".dependency-cruiser.json": json.dumps({"allowed": allowed, "allowedSeverity": "error"})})
    repo.write({f"src/{name}/x.ts": "" for name in "abc"})
    assert "ungated" not in imported(repo)
    imports = 'import "../a/x";\nimport "../b/x";\nimport "../c/x";\n'
    repo.write({f"src/{name}/y.ts": imports for name in "abd"})
    assert broken(repo) == [("src/b/y.ts", 1), ("src/d/y.ts", 1), ("src/d/y.ts", 2)]


def test_extended_rules_are_inherited_and_can_be_overridden(repo):
    own = {"extends": ["./rules/base", "a-preset"], "forbidden": [{"name": "circular", "severity": "error"}]}
    base = {"forbidden": [CIRCULAR | {"severity": "warn"}]}
    repo.write({".dependency-cruiser.json": json.dumps(own), "rules/base.json": json.dumps(base)})
    repo.write({"a.js": 'import "./b";\n', "b.js": 'import "./a";\n'})
    assert "extends: a-preset is no JSON file of the project" in imported(repo)
    assert broken(repo) == [("b.js", 1)]


def test_dependency_cruisers_rules_hold_for_new_files(repo):
    rules = [
        {"name": "specs", "from": {"pathNot": r"\.spec\.ts$"}, "to": {"path": r"\.spec\.ts$"}},
        {
            "name": "apart",
            "from": {"path": "^src/([^/]+)/"},
            "to": {"path": "^src/[^/]+/", "pathNot": "^src/$1/"},
        },
        {"name": "fs", "from": {"path": "^src/a/"}, "to": {"path": "^fs$", "dependencyTypes": ["core"]}},
        {"name": "circular", "from": {}, "to": {"circular": True, "via": "^src/a"}},
    ]
    config = json.dumps({"forbidden": [rule | {"severity": "error"} for rule in rules]})
    repo.write(
        {".dependency-cruiser.json": config, "src/a/x.ts": "", "src/b/y.ts": "", "src/b/y.spec.ts": ""}
    )
    assert "Not translated, so ungated (1):\n  circular: no check says `circular` with `via`" in imported(
        repo
    )
    assert broken(repo) == []
    imports = 'import "./x";\nimport "../b/y";\nimport "node:fs";\nimport "./n.spec";\n'
    repo.write({"src/a/new.ts": imports, "src/a/n.spec.ts": ""})
    assert broken(repo) == [("src/a/new.ts", 2), ("src/a/new.ts", 3), ("src/a/new.ts", 4)]


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("tach.toml", "[[modules]]\npath = 3\n"),
        ("tach.toml", "[[modules]]\npath = \n"),
        (".dependency-cruiser.json", '{"forbidden": [3]}'),
        (".dependency-cruiser.json", '{"forbidden": ['),
        (".dependency-cruiser.js", "module.exports = {forbidden: []}"),
    ],
)
def test_bad_settings_are_refused_by_name(repo, path, text):
    repo.write({path: text})
    done = repo.adr("import")
    assert done.exit == 2
    assert path in done.err
    assert "fault in adr" not in done.err


PIECES = st.sampled_from(["a", "b/", "(a|b)", "[.]ts", ".*", "b?", "(?:a/)?", "/a"])
NAMES = st.sampled_from(["a", "b", "ab", "ba"])


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.booleans(), st.lists(PIECES, min_size=1, max_size=3), st.lists(NAMES, min_size=1, max_size=3))
def test_globs_match_the_paths_that_their_expression_does(is_anchored, pieces, names):
    regex, path = "^" * is_anchored + "a" + "".join(pieces).replace("//", "/"), "/".join(names) + ".ts"
    if "//" not in regex.replace("(?:", "").replace(")?", ""):
        assert globs.matcher(tuple(_file_globs([regex])))(path) == bool(re.search(regex, path))


def test_an_expression_with_many_wildcards_is_refused_in_words():
    with pytest.raises(ValueError, match="needs more than 200 globs"):
        _file_globs(["^a" + ".*b" * 8 + "$"])
    assert globs.matcher(tuple(_file_globs(["^a" + ".*b" * 5 + "$"])))("ab/bb/xbb")
