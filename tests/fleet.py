"""A policy in a local git repository, and projects that extend it."""

import json

from sandbox import DEFAULTS, Sandbox

from adr_ledger.ledger.policies import new_copy, read_copies
from adr_ledger.repo.work_tree import WorkTree


def forbids(name, *patterns, **keys):
    bad = [{"path": "src/example.py", "text": pattern} for pattern in patterns]
    check = {"type": "text", "forbid": list(patterns)}
    rule = f"The code has no {patterns[0]}."
    return {
        "id": name,
        "rule": rule,
        "scope": {"named": "code"},
        "check": check,
        "examples": {"bad": bad},
    } | keys


NO_PICKLE = forbids("no-pickle", "pickle")
STRICTER = forbids("no-pickle", "pickle", "marshal")
NO_EVAL = forbids("no-eval", "eval")
WAIVER = {"paths": "src/old.py", "reason": "It reads old jobs.", "owner": "bea", "expires": "2999-01-01"}
REVISION = {"date": "2027-01-02", "reason": "The tools left the product.", "owner": "dan"}


def release(policy, tag, *constraints):
    policy.constraints(*constraints).commit(tag)
    policy.git("tag", tag)
    return policy


def new_policy(folder):
    """A policy with two releases, of which the second only tightens."""
    policy = Sandbox(folder).write({".adr/config.yaml": "scopes: {code: src}\n"})
    return release(release(policy, "v1", NO_PICKLE), "v2", STRICTER, NO_EVAL)


def configure(repo, rev="v1", *, sources=None, **settings):
    if sources is None:
        sources = [{"name": "acme", "git": "../acme", "rev": rev}]
    return repo.write({".adr/config.yaml": json.dumps({"extends": sources} | settings)})


def adopt(repo, rev="v1", **settings):
    done = configure(repo, rev, **settings).adr("update")
    assert done.exit == 0, done.err
    return done


def adjust(repo, name="acme/no-pickle", **keys):
    return repo.write({"constraints/acme.yaml": json.dumps({"adjusts": name} | keys)})


def own_rule(**keys):
    return json.dumps(DEFAULTS | keys)


def forge(repo, *constraints, commit=None):
    """Edit the copy, and give it the digest that goes with the edit."""
    copy = read_copies(WorkTree(str(repo.root)), [])["acme"]
    rules = json.dumps([json.loads(own_rule(**each)) for each in constraints])
    files = copy.files | {"constraints/all.yaml": rules}
    repo.write(
        new_copy(copy.source, copy.settings, files, commit or copy.pin.commit, copy.pin.date).stored_files()
    )
