"""Whenever an edit is judged no loosening, the new check finds all that the old one finds."""

import random
from itertools import permutations

import pytest
from check_edits import SHARED_EDITS, Some, declared, edits_of
from plain_models import TODAY

from adr_ledger.checks.registry import check_type
from adr_ledger.compare.declarations import weakenings
from adr_ledger.ledger.schema.checks import CHECK_MODELS
from adr_ledger.model.errors import LedgerError
from adr_ledger.model.ledger import CHECK_TYPES
from adr_ledger.repo.cache import Cache
from adr_ledger.repo.tree import OverlayTree
from adr_ledger.repo.work_tree import WorkTree
from adr_ledger.run.baselines import Baseline
from adr_ledger.run.execution import judge_all
from adr_ledger.run.project import Project

FAMILIES, RULES_IN_A_FAMILY, TREES = 50, 10, 16


def edited(rule, edits, rng):
    """Return the rule with its scope or one key set, grown, shrunk or removed."""
    check = dict(rule["check"])
    key = rng.choice([*edits.keys, "scope"])
    if key == "scope":
        return rule | {"scope": rng.choice(edits.scopes)}
    values = edits.keys[key]
    if key in check and rng.random() < 0.3:
        del check[key]
    elif isinstance(values, Some):
        check[key] = [*rng.choice([[], check.get(key, [])[-1:]]), rng.choice(values)]
    else:
        check[key] = rng.choice(values)
    return rule | {"check": check}


def family(name, edits, rng):
    """Return valid rules that are a few edits apart."""
    rule = {"scope": rng.choice(edits.scopes), "check": {"type": name}}
    needed = [key for key, field in CHECK_MODELS[name].declared.items() if field.is_required]
    rule["check"] |= {key: rng.choice(edits.keys[key]) for key in needed if key in edits.keys}
    found = {}
    for _ in range(8 * RULES_IN_A_FAMILY):
        candidate = edited(rule, edits, rng)
        try:
            found[repr(candidate)] = declared({key: value for key, value in candidate.items() if value})
        except LedgerError:
            if not found and rng.random() < 0.3:  # it may take several keys to make a rule
                rule = candidate
            continue
        rule = candidate
        if len(found) == RULES_IN_A_FAMILY:
            break
    return list(found.values())


def contexts(repo, edits, rng, *, on_disk):
    for _ in range(TREES):
        share = rng.choice([0.5, 0.9, 1])
        files = {path: rng.choice(texts) for path, texts in edits.files.items() if rng.random() < share}
        tree = WorkTree(str(repo.root))
        if on_disk:
            repo.write(dict.fromkeys(edits.files, "")).write(dict.fromkeys(edits.files) | files)
        else:
            tree = OverlayTree(tree, {path: text.encode() for path, text in files.items()})
        changed = tuple(sorted(path for path in files if rng.random() < 0.4))
        yield Project(str(repo.root), tree, Cache(None)).context(changed=changed)


def assert_finds_as_much(old, new):
    rules = old.constraint.declaration, new.constraint.declaration
    if old.constraint.check.get("exhaustive"):
        # To give a module its layer is to repair the finding that it has none.
        layers = repr(new.constraint.check["layers"])
        kept = [
            each
            for each in old.outcome.findings
            if each.line or repr(each.match.split(".")[-1]) not in layers
        ]
        old = old._replace(outcome=old.outcome._replace(findings=kept))
    if not old.live_findings and not (old.constraint.runs_commands and old.directive == "stop"):
        return
    assert new.directive == "stop", rules
    spec = old.constraint.check
    if check_type(spec).per_file(spec) and new.verdict == "violated":
        lines = {(each.path, each.line) for each in new.live_findings}
        for each in old.live_findings:
            assert (each.path, each.line) in lines, rules
    elif not check_type(spec).finds_imports or not (spec.get("transitive") or "among" in spec):
        # A chain or a cycle may be reported at another of its imports.
        paths = {each.path for each in new.live_findings}
        in_files = {each.path for each in old.live_findings}.intersection(old.outcome.evidence.digests)
        assert in_files <= paths or new.verdict != "violated", rules


@pytest.mark.parametrize("subject", [*CHECK_TYPES, *SHARED_EDITS])
def test_an_edit_that_is_no_loosening_loses_no_finding(repo, subject):
    name = "text" if subject in SHARED_EDITS else subject
    rng, edits = random.Random(subject), SHARED_EDITS.get(subject) or edits_of(name)
    runs_commands = check_type({"type": name}).runs_commands
    paths = sorted(edits.files)
    pairs = []
    for _ in range(3 if runs_commands else FAMILIES):
        rules = family(name, edits, rng)
        pairs += [(old, new) for old, new in permutations(rules, 2) if not weakenings(old, new, paths=paths)]
    rules = {id(rule): rule._replace(id=str(id(rule))) for pair in pairs for rule in pair}

    compared = 0
    for context in contexts(repo, edits, rng, on_disk=runs_commands):
        results = judge_all(list(rules.values()), context, TODAY, lambda _: Baseline())
        for old, new in pairs:
            assert_finds_as_much(results[str(id(old))], results[str(id(new))])
            compared += bool(results[str(id(old))].live_findings)
    assert compared or not check_type({"type": name}).tightens
