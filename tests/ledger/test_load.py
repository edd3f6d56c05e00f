from unittest import mock

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from ruamel.yaml import YAML
from sandbox import DECISION, NO_TODO

from adr_ledger.checks.registry import check_type
from adr_ledger.formats.yaml import YamlError, read_documents
from adr_ledger.ledger.validation import validate_ledger
from adr_ledger.model.errors import LedgerError

HEAD = "id: c\ndecision: ADR-1\nkind: hard\nrule: r\n"
RULE = HEAD + "scope: src\ncheck: {type: text, forbid: TODO}\n"
TENSION = (
    "id: t\ndecision: ADR-1\nkind: tension\nrule: r\nscope: src\npoles:\n  a: {means: m}\n  b: {means: m}\n"
)


@pytest.mark.parametrize(
    ("text", "line", "said"),
    [
        (RULE + "wiavers: []\n", 7, "unknown key `wiavers`; did you mean `waivers`?"),
        (RULE + "'': x\n", 7, "unknown key"),
        (RULE + "rule: again\n", 7, "the key `rule` is doubled"),
        (RULE + "severity: low\n", 7, "no author chooses"),
        (RULE + "poles: {}\n", 7, "kind: tension"),
        (TENSION + "check: {type: text, forbid: x}\n", 9, "can never fail"),
        (TENSION + "directive: stop\n", 9, "no author chooses"),
        (TENSION + "  c: {means: m}\n", 6, "exactly two poles"),
        (TENSION + "reference: {a: 1}\n", 9, "a count for each pole that has a measure"),
        (
            TENSION.replace("a: {means: m", "a: {means: m, measure: {type: text, forbid: x}"),
            7,
            "write `count`",
        ),
        (RULE.replace("ADR-1", "ADR-l"), 2, "did you mean `ADR-1`?"),
        (RULE.replace("hard", "hrad"), 3, "did you mean `hard`?"),
        (RULE.replace("kind: hard\n", ""), 1, "`kind` is missing"),
        (RULE.replace("kind", "knd"), 1, "`knd` may be a slip"),
        (RULE.replace("TODO", "'(', anywere: true"), 6, "not an RE2 expression"),
        (RULE.replace("scope: src", "scope:\n- src\n- !src/gen"), 7, "`exclude`"),
        (RULE.replace("TODO", "!important x"), 6, "for a tag"),
        (RULE.replace("rule: r", "rule:\xa0r"), 5, "non-breaking space"),
        (RULE.replace("rule: r\n", ""), 1, "`rule` is missing"),
        (RULE.replace("type: text", "type: txet"), 6, "did you mean `text`?"),
        (RULE.replace("forbid", "forbids"), 6, "did you mean `forbid`?"),
        (RULE.replace("scope: src\n", ""), 1, "needs a `scope`"),
        (RULE.replace("scope: src", "scope:"), 5, "is empty"),
        (RULE.replace("scope: src", "scope: []"), 5, "is empty"),
        (RULE.replace("scope: src", "scope: {}"), 5, "is empty"),
        (RULE.replace("scope: src", "scope: *.py"), 5, "in quotes"),
        (RULE.replace("scope: src", "scope:\n- src\n- '!x'"), 7, "`exclude`"),
        (RULE.replace("scope: src", "scope: {inculde: src}"), 5, "did you mean `include`?"),
        (RULE.replace("scope: src", "scope:\n  where:\n    text: '('"), 7, "not an RE2 expression"),
        (RULE.replace("TODO", '"\\d"'), 6, "single quotes"),
        (RULE.replace("TODO", "[a, [b]]"), 6, "expected text"),
        (RULE.replace("TODO", '"\\ud800"'), 6, "half of a character"),
        (RULE.replace("text, forbid: TODO", 'layers, layers: ["\\ud800", a]'), 6, "half of a character"),
        (RULE.replace("text, forbid: TODO", 'command, run: "\\ud800"'), 6, "half of a character"),
        (HEAD + "check:\n", 5, "is empty"),
        (HEAD + "check: null\n", 5, "expected a mapping"),
        (HEAD + "\tfix: x\n", 5, "tabs"),
        (RULE + "stages: [ci, precommit]\n", 7, "did you mean `pre-commit`?"),
        (RULE + "allow_empty: perhaps\n", 7, "true or false"),
        (RULE + "waivers:\n- {paths: a, reason: r, expires: 2027-01-01}\n", 8, "`owner` is missing"),
        (
            RULE + "waivers: {paths: a, reason: r, owner: o, expires: 01/02/2027}\n",
            7,
            "2027-01-02 or 2027-02-01",
        ),
        (RULE + "examples: {bad: {path: ../x}}\n", 7, "stays inside"),
        (HEAD + "scope: src\ncheck: {type: command, run: x}\nexamples: {bad: {path: x}}\n", 7, "in memory"),
        (RULE + "---\n" + RULE, 8, "also at constraints/x.yaml:1"),
        ("just text\n", 1, "expected a mapping"),
        ("a: " + "[" * 200, 1, "levels deep"),
        (
            "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 40)),
            18,
            "aliases",
        ),
    ],
    ids=lambda value: str(value)[-30:],
)
def test_a_mistake_has_its_file_line_and_hint(repo, text, line, said):
    done = repo.write({"constraints/x.yaml": text}).validate()
    assert (done.exit, done.out) == (2, "")
    assert any(f"constraints/x.yaml:{line}: " in row and said in row for row in done.err.split("\n")), (
        done.err
    )


def test_every_mistake_comes_at_once(repo):
    repo.write(
        {
            "decisions/2.yaml": "id: ADR-2\ntitle: t\nstatus: acepted\nsupersedes: [ADR-3, ADR-8]\n",
            "decisions/3.yaml": "id: ADR-3\ntitle: t\nstatus: accepted\nsupersedes: ADR-2\n",
            "decisions/4.yaml": DECISION,
            "constraints/a.yaml": RULE.replace("ADR-1", "ADR-9").replace("TODO", "'('") + "fxi: x\n",
            "constraints/b.yaml": "a: [\n",
        }
    )
    err = repo.validate().err
    for said in ("8 mistakes", "acepted", "ADR-8", "cycle", "doubled", "ADR-9", "RE2", "fxi", "b.yaml:2"):
        assert said in err


def test_a_ledger_as_people_type_it(repo):
    decision = (
        "id: 0008\ntitle: No\nstatus: ACCEPTED\ndate: 2 January 2027\ntags:\nalternatives:\n- Redis: slow\n"
    )
    rules = (
        "---\n- &first\n  id: 3.10\n  decision: 0008\n  kind: Hard\n  rule: é\n  scope: [./src/]\n"
        "  stages: CI\n  check: {type: Text, forbid: [http://x.y/z, no, null]}\n- {<<: *first, id: d}\n---\n"
    )
    repo.write(
        {
            "decisions/a/8.YML": decision.replace("\n", "\r\n").encode("utf-16"),
            "src/a": "no\nnull\nhttp://x.y/z",
        }
    )
    done = repo.write({"constraints/team/x.yml": rules.encode("utf-8-sig")}).validate()
    assert done.result("3.10")["decision"] == "0008"
    assert done.places("3.10") == done.places("d") == ["src/a:1", "src/a:2", "src/a:3"]


def test_no_file_is_dropped_quietly(repo):
    repo.write(
        {"src/a": "", "constraints/x.yaml": RULE, "constraints/off.yaml": "# id: d\n", ".gitignore": "x.yaml"}
    )
    done = repo.write(
        {"constraints/tool.sh": "true", "constraints/README.md": "", "constraints/x.yaml~": RULE}
    ).validate()
    assert done.result()["verdict"] == "passed"
    assert [notice.split()[0] for notice in done.json["notices"]] == [
        "constraints/tool.sh",
        "constraints/off.yaml",
    ]
    assert "must end in .yaml" in repo.write({"constraints/y.yaml.txt": RULE}).validate().err


@pytest.mark.parametrize("link", ["constraints/y.yaml", "constraints/more", "decisions/sub"])
def test_a_link_in_the_ledger_is_an_error(repo, tmp_path, link):
    repo.constraints(NO_TODO)
    (repo.root / link).symlink_to(tmp_path)
    done = repo.validate()
    assert (done.exit, f"{link}: cannot be read: it is a link" in done.err) == (2, True)


def test_the_config_moves_the_folders_and_marks_the_root(repo):
    config = "project: shop\ndecisions: docs/adr\nconstraints: [rules]\n"
    repo.write({"app/.adr/config.yaml": config, "app/docs/adr/1.yaml": DECISION, "app/rules/x.yaml": RULE})
    repo.write({"app/src/deep/a": "TODO", "src/b": "TODO"})
    assert repo.validate(cwd="app/src/deep").places() == ["src/deep/a:1"]
    assert repo.validate("--root", "app").json["project"] == "shop"
    assert repo.adr("--root", "app", "validate").exit == 1
    repo.write({"app/.adr/config.yaml": config.replace("[rules]", "[rules, rulez]")})
    assert "`rulez` is not there" in repo.validate(cwd="app").err


def test_a_document_that_has_gone_is_reported(repo):
    done = repo.judge(NO_TODO, {"decisions/1.yaml": DECISION + "document: docs/1.md\n", "src/a": ""})
    assert (done.exit, done.json["notices"]) == (0, ["the document of ADR-1, docs/1.md, is gone"])


def test_a_folder_with_no_ledger_is_no_evidence_and_is_left_alone(repo):
    done = repo.write({"decisions/1.yaml": None}).adr("validate")
    assert (done.exit, "adr init" in done.out, (repo.root / ".adr").exists()) == (3, True, False)


_KEYS = [
    "scope",
    "check",
    "type",
    "forbid",
    "include",
    "where",
    "text",
    "waivers",
    "poles",
    "kind",
    "id",
    "<<",
    "run",
]
_WORDS = st.sampled_from(
    ["hard", "tension", "text", "files", "data", "command", "src", "''", "", "null", "1", "'*'"]
)
_VALUES = st.recursive(
    _WORDS,
    lambda inner: (
        st.lists(inner.filter(bool), max_size=2).map(lambda items: f"[{', '.join(items)}]")
        | st.dictionaries(st.sampled_from(_KEYS), inner, max_size=3).map(
            lambda pairs: "{" + ", ".join(f"{key}: {value}" for key, value in pairs.items()) + "}"
        )
    ),
)


@given(st.dictionaries(st.sampled_from(_KEYS), _VALUES, max_size=3))
def test_any_constraint_is_loaded_or_explained(changes):
    entry = dict(line.split(": ", 1) for line in RULE.splitlines()) | changes
    text = "".join(f"{key}: {value}\n" for key, value in entry.items())
    try:
        assert (
            len(validate_ledger({"d.yaml": DECISION}, {"c.yaml": text}, check_type, [])["constraints"]) == 1
        )
    except LedgerError as error:
        assert all(problem.path == "c.yaml" and problem.line for problem in error.problems)


@settings(max_examples=400)
@given(
    st.lists(st.sampled_from([*"ab :-[]{},'\"#?|>*%\n\n", "\n  ", ": ", "- ", "é"]), max_size=14).map("".join)
)
def test_the_quick_yaml_parser_reads_what_the_exact_one_does(text):
    def read(**options):
        with mock.patch("adr_ledger.formats.yaml.YAML", lambda **given: YAML(**given | options)):
            try:
                return read_documents(f"k: {text}\n")[0]
            except YamlError:
                return None

    exact = read(pure=True)
    assert exact is None or read() == exact


@pytest.mark.parametrize("key", ["supersedes", "amends"])
@pytest.mark.parametrize("name", ["decisions/1.yaml", "docs/adr/0001-layers.md", "ADR-1/ADR-3", "../x"])
def test_a_path_is_not_taken_for_the_decision_of_a_dropped_policy(repo, key, name):
    repo.write({"decisions/2.yaml": f"{{id: ADR-2, title: B, status: accepted, {key}: {name}}}"})
    done = repo.adr("list")
    assert done.exit == 2 and f"no decision has the id `{name}`" in done.err
