"""The edit hook judges a change of imports as a run over the whole tree would."""

import os
import random
import re
from collections import Counter

import pytest
from claude_events import Conversation
from sandbox import Sandbox

from adr_ledger.agents.edits import ProposedEdit, breaches
from adr_ledger.repo.tree import OverlayTree
from adr_ledger.repo.work_tree import would_be_listed
from adr_ledger.run.baselines import baseline_of, known_findings, not_in_baseline
from adr_ledger.run.execution import examine
from adr_ledger.run.project import open_project

LAYERS = {"type": "layers", "layers": ["app.top", "app.mid", "app.low"]}
WITHIN = {"type": "layers", "within": "app", "layers": ["top", "mid", "low"]}
CHECKS = [
    LAYERS,
    LAYERS | {"transitive": False},
    LAYERS | {"lazy": "ignore", "ignore": ["app.free -> app.top.a"]},
    LAYERS | {"layers": [["app.top", "app.low"], "app.free"]},
    LAYERS | {"layers": ["app.top", ["app.mid", "app.low"]]},
    LAYERS | {"layers": ["app.top.new", {"open": ["app.mid", "app.low"]}]},
    LAYERS | {"layers": ["types", "app"]},
    LAYERS | {"layers": ["lib", "app.*"], "roots": [".", "src", "other"]},
    WITHIN | {"exhaustive": True, "unlayered": "free"},
    WITHIN | {"within": ["app", "app.top"], "optional": ["top", "mid", "low"]},
    WITHIN | {"within": "app.*", "layers": ["b", "a"]},
    WITHIN | {"within": ".", "layers": ["lib", "app"]},
    {"type": "imports", "forbid": "app.top"},
    {"type": "imports", "forbid": "app.top", "transitive": True},
    {"type": "imports", "forbid": ["pickle", "app.*.new"]},
    {"type": "imports", "forbid": "pickle", "transitive": True},
    {"type": "imports", "forbid": "yaml", "except": "yaml.b", "transitive": True},
    {"type": "imports", "forbid": "$stdlib"},
    {"type": "imports", "allow": ["app", "src"]},
    {"type": "cycles", "among": "app"},
]
ALWAYS = ["app/__init__", "app/top/a", "app/mid/a", "app/low/a", "app/free"]
MAYBE = [
    *(f"app/{layer}/{name}" for layer in ("top", "mid", "low", "side") for name in ("__init__", "b")),
    *("app/side/deep/c", "app/side", "app/low/a.b", "lib/__init__", "lib/a", "helper", "code", "types"),
]
ELSEWHERE = ["other/app/free/b", "other/app/extra", "other/yaml/__init__", "other/setup", "tools/helper"]
NEW = ["app/new", "app/top/new", "app/low/new", "app/fresh/__init__", "app/low/fresh/new", "tools/new"]
NAMES = [
    *(path.removesuffix("/__init__").replace("/", ".") for path in ALWAYS + MAYBE + NEW),
    *(
        "os",
        "pickle",
        "yaml",
        "yaml.b",
        "app.extra",
        "app.free.b",
        "src.app.top.a",
        "src.app.new",
        "other.yaml",
    ),
]


def some_import(rng):
    name = rng.choice(NAMES)
    above, _, last = name.rpartition(".")
    relative = "." * rng.randint(1, 2) + rng.choice(["", "top", "low", "side"])
    statements = [
        f"import {name}",
        f"from {name} import {', '.join(rng.sample(['thing', 'other', 'a', 'b'], rng.randint(1, 3)))}",
        f"from {above} import {last}" if above else f"import {name} as other",
        f"from {relative} import {rng.choice(['a', 'b', 'free', 'side'])}",
    ]
    return "def f():\n    " * (rng.random() < 0.1) + rng.choice(statements) + "\n"


def edited(rng, text):
    """With a statement added or put in place of all, or one of them given another name or split in two."""
    first = re.search(r"(?m)^(from \S+ import )(\w+)(.*)", text)
    if first and rng.random() < 0.4:
        start, name, rest = first.groups()
        lines = [f"{first[0]}, more", f"{start}{name}\n{start}{rest[2:] or 'more'}", f"{start}b{rest}"]
        return text.replace(first[0], rng.choice(lines), 1)
    return text * (rng.random() < 0.8) + some_import(rng)


def some_project(rng, folder):
    """Its files are tracked, untracked, ignored or deleted, and it may lie deep in a repository."""
    outer = Sandbox(folder, git=rng.random() < 0.9, decision=False)
    repo = Sandbox(folder / rng.choice(["", "", "sub [1]"]), git=False)
    root = rng.choice(["", "", "src/", "src/", "backend/"])
    stems = [root + stem for stem in ALWAYS + rng.sample(MAYBE, 11)] + rng.sample(ELSEWHERE, 3)
    files = {f"{stem}.py": "".join(some_import(rng) for _ in range(rng.randint(0, 2))) for stem in stems}
    scopes = [root + "app", "*.py", root + "app/low", {"include": "*.py", "exclude": "**/b.py"}]
    checks = [{"id": f"c{n}", "scope": rng.choice(scopes), "check": check} for n, check in enumerate(CHECKS)]
    repo.constraints(*checks).write(dict(rng.sample(sorted(files.items()), rng.choice([5, 15, 17]))))
    if (folder / ".git").exists():
        outer.git("add", "-A")
    odd = rng.sample(sorted(files)[1:], 3)
    repo.write(files).write({".gitignore": f"/{odd[0]}\n/{odd[1]}\n", odd[2]: None})
    return repo, [*(path for path in files if path != odd[2]), *(f"{root}{stem}.py" for stem in NEW)]


def findings_in(context, constraint):
    return examine(constraint, *constraint.gates[0], context).findings


def compare_some_edits(seed, folder, edits):
    rng, seen = random.Random(seed), Counter()
    repo, paths = some_project(rng, folder)
    project = open_project(str(repo.root))
    before, constraints = project.context(), project.ledger.constraints.values()
    earlier = {constraint.id: findings_in(before, constraint) for constraint in constraints}
    for path in rng.choices([path for path in paths if would_be_listed(project.root, path)], k=edits):
        old = (repo.root / path).read_bytes() if (repo.root / path).exists() else None
        new = edited(rng, (old or b"").decode()).encode()
        after = before.over(OverlayTree(project.tree, {path: new}))
        found = breaches(project, ProposedEdit(path, old, new))
        told = {breach.constraint.id: breach.findings for breach in found}
        for constraint in constraints:
            was, now = earlier[constraint.id], findings_in(after, constraint)
            case = seed, path, new, constraint.check
            if constraint.id in told:
                assert told[constraint.id], case
                assert baseline_of(told[constraint.id]) <= baseline_of(
                    not_in_baseline(now, known_findings(was))
                ), case
            else:
                # Taking an import away or adding a module can move a finding, and that is let through.
                may_move = old is None or not new.startswith(old)
                assert len(now) <= len(was) if may_move else not not_in_baseline(now, known_findings(was)), (
                    case
                )
            seen[constraint.id in told] += 1
    return seen


@pytest.mark.parametrize("seed", range(8))
def test_new_imports_are_judged_as_the_whole_graph_judges_them(tmp_path, seed):
    seen = compare_some_edits(seed, tmp_path / "project", 12)
    assert seen[True] > 0
    assert seen[False] > 100


FILES = {
    "app/__init__.py": "",
    "app/top/a.py": "",
    "app/mid/a.py": "import app.free\n",
    "app/low/__init__.py": "",
    "app/low/a.py": "import app.free\nimport app.top.a\n",
    "app/free.py": "import app.side\n",
    "app/side.py": "import app.mid.a\n",
    "app/leaf.py": "",
}


@pytest.mark.parametrize("root", ["", "src/"])
def test_common_edits_to_imports(repo, root):
    repo.write({root + path: text for path, text in FILES.items()})
    repo.constraints({"scope": root + "app", "check": LAYERS}).commit()
    claude = Conversation(repo)
    for path, content, answer in [
        ("app/leaf.py", "import os, yaml, app.low", None),
        ("app/free.py", "import app.side, app.mid.a", None),
        ("app/top/a.py", "from app.low import a", None),
        ("app/low/b.py", "from typing import Any", None),
        ("app/low/fresh/__init__.py", "from .. import a", None),
        ("app/low/a.py", "", None),
        ("app/mid/a.py", "from ..top import a", "deny"),
        ("app/low/b.py", "\nimport app.free", "deny"),
    ]:
        assert claude.write(root + path, content) == answer, path
    assert f"{root}app/low/b.py:2:1: reaches `app.mid.a`" in claude.reason


def test_a_file_in_no_layer_is_blamed_for_the_chain_that_it_completes(repo):
    repo.write(FILES).constraints({"scope": "app", "check": LAYERS}).commit()
    claude = Conversation(repo)
    assert claude.write("app/side.py", "import app.mid.a, app.top.a") == "deny"
    assert "app/mid/a.py:1:1: reaches `app.top.a`" in claude.reason
    assert claude.write("app/leaf.py", "import app.top.a") is None  # nothing imports it


def test_a_baseline_covers_as_many_imports_as_it_counts(repo):
    repo.write(FILES).constraints({"scope": "app", "check": LAYERS}).commit()
    repo.adr("baseline", "c")
    claude = Conversation(repo)
    assert claude.write("app/low/a.py", FILES["app/low/a.py"] + "import app.top.a") == "deny"
    repo.write({"app/low/a.py": ""})
    assert claude.write("app/low/a.py", "import app.top.a") is None


def test_a_statement_is_one_finding_however_many_names_it_takes(repo):
    repo.write({"app/__init__.py": "", "app/a.py": "from requests import get, post\n"})
    repo.constraints({"scope": "app", "check": {"type": "imports", "forbid": "requests"}}).commit()
    claude = Conversation(repo)
    assert claude.write("app/a.py", "from requests import get, post, put, head\n") is None
    assert claude.write("app/a.py", "from requests import get\nfrom requests import post\n") == "deny"
    assert claude.write("app/b.py", "from requests import get, post, put\n") == "deny"
    assert claude.reason.count("imports `requests`") == 1


def test_a_chain_into_what_cannot_be_read_is_put_to_a_person(repo):
    repo.write(FILES | {"app/link.py": "", "app/far/b.py": ""}).constraints(
        {"scope": "app/low", "check": LAYERS}
    )
    repo.write({"app/link.py": None})
    os.symlink("side.py", repo.root / "app/link.py")
    repo.commit()
    claude = Conversation(repo)
    assert claude.write("app/low/__init__.py", "import app.link") == "ask"
    repo.git("sparse-checkout", "set", "--no-cone", "/*", "!/app/far/")
    assert claude.write("app/low/__init__.py", "import app.far.b") == "ask"


@pytest.mark.parametrize("setting", ["GLOB", "NOGLOB", "ICASE", "LITERAL"])
def test_a_user_s_way_of_reading_pathspecs_hides_no_file(repo, monkeypatch, setting):
    repo.write(FILES | {"other/setup.cfg": "", "other/helper.py": "import app.top.a"})
    repo.constraints({"scope": "app", "check": LAYERS}).commit()
    monkeypatch.setenv(f"GIT_{setting}_PATHSPECS", "1")
    assert Conversation(repo).write("app/low/__init__.py", "import helper") == "deny"
