import json
import re
from pathlib import Path

import pytest
from jsonschema import Draft7Validator
from ruamel.yaml import YAML
from sandbox import Sandbox

import adr_ledger.authoring
from adr_ledger.ledger.json_schemas import SCHEMAS, json_schema

EXAMPLE = Path(__file__).parents[2] / "docs" / "example"
PACKS = sorted((Path(adr_ledger.authoring.__file__).parent / "packs").glob("*.yaml"))
VALIDATORS = {name: Draft7Validator(json_schema(name)) for name in SCHEMAS}
HARD = "id: c\ndecision: ADR-1\nkind: hard\nrule: r\n"
TEXT = HARD + "scope: src\ncheck: {type: text, forbid: x}\n"
DECISION = "id: ADR-1\ntitle: T\nstatus: accepted\n"
PATHS = {"decision": "decisions/1.yaml", "constraint": "constraints/c.yaml", "config": ".adr/config.yaml"}


def documents(text):
    """As an editor reads them: with numbers and booleans, and with dates as text."""
    return json.loads(json.dumps(list(YAML(typ="safe", pure=True).load_all(text)), default=str))


def fits(name, text):
    return all(map(VALIDATORS[name].is_valid, documents(text)))


@pytest.mark.parametrize("name", SCHEMAS)
def test_adr_schema_prints_a_schema(repo, name):
    Draft7Validator.check_schema(repo.adr("schema", name).json)


@pytest.mark.parametrize("path", PACKS, ids=lambda path: path.stem)
def test_the_packs_fit(path):
    decision, *constraints = documents(path.read_text())
    VALIDATORS["decision"].validate(decision)
    VALIDATORS["constraint"].validate(constraints)


def test_the_example_fits():
    files = [(name, path) for name in ("decision", "constraint") for path in (EXAMPLE / f"{name}s").iterdir()]
    assert files and [path for name, path in files if not fits(name, path.read_text())] == []


def test_each_file_that_is_written_names_a_schema_that_it_fits(tmp_path):
    repo = Sandbox(tmp_path / "p", decision=False).write({"a.py": "", "pytest.ini": ""})
    for line in ("init --command pytest", "new A title", "new constraint c", "new tension t"):
        assert repo.adr(*line.split()).exit == 0
    for path in repo.root.rglob("*.yaml"):
        header = re.match(r"# yaml-language-server: \$schema=(\S+)", text := path.read_text())
        validator = Draft7Validator(json.loads((path.parent / header[1]).read_text()))
        assert all(map(validator.is_valid, documents(text))), path


@pytest.mark.parametrize(
    ("name", "text", "is_right"),
    [
        (
            "decision",
            "id: 0008\ntitle: 3.10\nstatus: Accepted\ndate: 2 January 2027\ntags: a\ncontext:\n",
            True,
        ),
        ("decision", DECISION + "alternatives:\n  - Redis: too costly\n  - Nothing\n", True),
        ("decision", "# nothing yet\n---\n", True),
        ("decision", DECISION.replace("accepted", "acepted"), False),
        ("decision", DECISION + "superseded_by: x\n", False),
        ("constraint", TEXT + "---\n" + TEXT.replace("id: c", "id: d"), True),
        ("constraint", "- {id: c, decision: ADR-1, kind: HARD, rule: r, allow_empty: yes, stages: CI}", True),
        ("constraint", TEXT + "waivers:\nexamples: {bad: {path: src/a, text: }}\n", True),
        (
            "constraint",
            HARD + "scope: {include: a, where: {text: x}}\ncheck: {type: Size, max_lines: '9'}",
            True,
        ),
        (
            "constraint",
            HARD + "scope: [a, 2027]\ncheck: {type: command, run: [sleep, 1], violated_on: 1}",
            True,
        ),
        ("constraint", HARD + "scope: a\ncheck: {type: command, run: [true]}", True),
        (
            "constraint",
            HARD + "scope: a\ncheck: {type: data, query: $.a, one_of: [1, null], schema: s}",
            True,
        ),
        ("constraint", HARD + "scope: a\ncheck: {type: layers, layers: [a, [b, c], {open: [d, e]}]}", True),
        (
            "constraint",
            HARD + "scope: a\ncheck: {type: imports, forbid: a, ignore: a -> b, lazy: ignore}",
            True,
        ),
        ("constraint", HARD + "scope: a\ncheck: {type: code, language: Python, forbid: {kind: call}}", True),
        ("constraint", HARD + "check: {type: dependencies, forbid: a, groups: runtime}", True),
        ("constraint", HARD + "check:\n", False),
        ("constraint", HARD + "severity: low\n", False),
        ("constraint", TEXT.replace("forbid", "forbids"), False),
        ("constraint", TEXT.replace("hard", "tension"), False),
        ("config", "project:\ndecisions: decisions\nagents: {a: {edit: src, deny: }}\n", True),
        ("config", "max_waiver_days: many\n", False),
    ],
)
def test_the_schema_and_the_tool_agree(repo, name, text, is_right):
    listed = repo.write({PATHS[name]: text}).adr("list")
    assert (listed.exit == 0, fits(name, text)) == (is_right, is_right), listed.err
