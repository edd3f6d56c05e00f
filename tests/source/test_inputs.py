"""An outcome lists all that it depends on, over generated projects in every language."""

import random
from types import MappingProxyType

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from adr_ledger.checks.base import Context, Job
from adr_ledger.checks.registry import check_type
from adr_ledger.ledger.schema.graph_checks import CyclesCheck, ImportsCheck, LayersCheck
from adr_ledger.repo.cache import Cache
from adr_ledger.repo.tree import OverlayTree, Tree, Unreadable
from adr_ledger.source.languages.python import PythonModules
from adr_ledger.source.scanner import FactStore, Scanner

PARTS = ("a", "b", "c", "d")


class Nothing(Tree):
    paths = ()
    closed_folders = MappingProxyType({})

    def open(self, path):
        raise Unreadable("gone")

    def cache_key(self, path):
        return None


def each(*templates):
    return [template.replace("?", part) for template in templates for part in PARTS]


def declaring(header, *templates):
    return {part: [header.replace("?", part) + text for text in ["", *each(*templates)]] for part in PARTS}


# The parent module, its separator, the source files, what they may hold, and the files that steer them.
LANGUAGES = [
    (
        "s",
        ".",
        ["p/s/?.py", "p/s/?/__init__.py", "p/s/?/m.py", "q/src/s/?.py"],
        declaring("", "from s import ?\n", "from ..? import m\n", "import s.?.m\n", "import s\ns.?.m\n"),
        {
            "p/pyproject.toml": ["", 'tool.maturin.python-source = "s"'],
            "p/__init__.py": [""],
            "p/s/__init__.py": ["", "import s.a"],
            "p/s/setup.py": [""],
        },
    ),
    (
        "p/s",
        "/",
        ["p/s/?.ts", "p/s/?/index.js", "p/s/?/m.ios.ts", "p/s/?/m.ts"],
        declaring(
            "", "import './?';", "import '../?/m.js';", "import '@/?';", "import 'w/?';", "import '~/?';"
        ),
        {
            "p/tsconfig.json": ['{"extends": "../base"}', "{", '{"files": [], "references": ["s"]}'],
            "p/s/tsconfig.json": ['{"include": ["a"], "compilerOptions": {"rootDirs": ["a", "b"]}}'],
            ".gitignore": ["m.*", "p/s/*"],
            "p/s/package.json": ['{"name": "w"}'],
            "base.json": ['{"compilerOptions": {"paths": {"@/*": ["p/s/*"]}}}', "{}"],
            "package.json": ['{"workspaces": ["p/*"]}'],
        },
    ),
    (
        "x.y/s",
        "/",
        ["p/?/f.go", "p/?/g.go", "q/?/f.go"],
        declaring("package ?\n", 'import "x.y/s/?"\n'),
        {
            "p/go.mod": ["module x.y/s", ""],
            "q/go.mod": ["module x.y/s", "module x.y/t"],
            "go.work": ["use ./q", "replace x.y/s => ./q"],
        },
    ),
    (
        "crate",
        "::",
        ["p/src/?.rs", "p/src/?/m.rs", "q/src/?.rs"],
        declaring(
            "",
            "use crate::?::m;",
            "use super::*; fn f() { ?::m::g() }",
            "use t::?;",
            "use crate::T;",
            "use u::?;",
            '#[path="?.rs"] mod m;',
        ),
        {
            "p/Cargo.toml": ['[package]\nname="s"', "[", 'package.name="s"\ndependencies.u.package="t"'],
            "q/Cargo.toml": ['[package]\nname="t"'],
            "p/src/lib.rs": [
                "mod d {}",
                "mod d; pub use d::T;",
                "mod d; pub use d::U; struct T;",
                '#[path="c/m.rs"] mod d;',
            ],
        },
    ),
    (
        "S",
        ".",
        ["p/?.cs", "q/?.cs"],
        declaring(
            "namespace S.?; class T? {}", "global using S.?;", "class U { T? t; }", "class V { S.?.T? t; }"
        ),
        {"p/p.csproj": ["", '<Project><Using Include="S.d"/></Project>']},
    ),
    (
        "s",
        ".",
        ["p/?.java", "q/?.java"],
        declaring("package s.?; class T? {}", "import s.?.*; class U { T? t; }", "import s.?.T?;"),
        {},
    ),
]


@st.composite
def projects(draw):
    parent, separator, paths, texts, steering = draw(st.sampled_from(LANGUAGES))
    choices = {path.replace("?", part): texts[part] for path in paths for part in PARTS} | steering
    drawn = {
        path: draw(st.sampled_from([*options, *[None] * (len(options) // 2 or 1)]))
        for path, options in choices.items()
    }
    edited = draw(st.sampled_from(sorted(choices)))
    edit = {edited: draw(st.sampled_from([None, *choices[edited]]))}
    models = [
        ImportsCheck(type="imports", forbid=[f"{parent}{separator}d"], transitive=draw(st.booleans())),
        LayersCheck(type="layers", within=[parent], layers=["d", ["a", "b"]], exhaustive=draw(st.booleans())),
        CyclesCheck(type="cycles", among=[parent], transitive=draw(st.booleans())),
    ]
    specs = [model.dump() for model in draw(st.permutations(models))]
    return drawn, edit, specs, draw(st.sampled_from([("/a",), ("/a", "/b", "/d"), ("p/",)]))


def context_of(files, store=None):
    tree = OverlayTree(Nothing(), {path: text.encode() for path, text in files.items() if text is not None})
    return Context(Scanner(tree, store or FactStore(Cache(None))), (), services=None)


def run(spec, scope, context):
    paths = tuple(path for path in context.tree.paths if any(part in path for part in scope))
    return check_type(spec).run(Job(None, spec, paths), context)


def inputs(outcome):
    return outcome.evidence.digests, outcome.consulted, outcome.names


@settings(max_examples=200)
@given(projects())
def test_an_outcome_follows_from_its_inputs(project):
    files, edit, specs, scope = project
    shared = context_of(files)
    after = context_of(files | edit, shared.scanner.store)
    for spec in specs:
        outcome = run(spec, scope, shared)
        read = {path: files[path] for path in (*outcome.evidence.digests, *outcome.consulted)}
        assert run(spec, scope, context_of(dict.fromkeys(outcome.names, "") | read)) == outcome
        edited = run(spec, scope, after)
        assert edited == run(spec, scope, context_of(files | edit))
        assert edited == outcome or inputs(edited) != inputs(outcome)
        (path,) = edit
        assert edited == outcome or check_type(spec).consults(spec, path)


@pytest.mark.parametrize("language", LANGUAGES, ids=lambda language: language[2][0][-3:])
def test_a_tree_that_takes_over_gives_what_a_fresh_one_does(language):
    parent, separator, paths, texts, steering = language
    choices = {path.replace("?", part): texts[part] for path in paths for part in PARTS} | steering
    models = [
        ImportsCheck(type="imports", forbid=[f"{parent}{separator}d"], transitive=True),
        LayersCheck(type="layers", within=[parent], layers=["d", ["a", "b"]]),
        CyclesCheck(type="cycles", among=[parent], transitive=True),
    ]
    specs = [model.dump() for model in models]
    chance = random.Random(0)
    for _ in range(30):
        files = {path: chance.choice(options) for path, options in choices.items() if chance.random() < 0.7}
        earlier = context_of(files)
        for _ in range(8):
            edited = chance.sample(sorted(files), chance.randint(1, 2))
            if chance.random() < 0.1:
                edited.append(chance.choice(sorted(choices)))  # which may be a new file
            files |= {path: chance.choice(choices[path]) for path in edited}
            later = context_of(files, earlier.scanner.store)
            later.take_over(earlier, edited)
            for spec in chance.sample(specs, 2):
                scope = chance.choice([("/a",), ("/a", "/b", "/d"), ("p/",)])
                fresh = context_of(files, earlier.scanner.store)
                assert run(spec, scope, later) == run(spec, scope, fresh)
            earlier = later


def test_only_the_edited_file_is_resolved_again(monkeypatch):
    spec = ImportsCheck(type="imports", forbid=["pickle"]).dump()
    files = {"s/a.py": "import s.b", "s/b.py": ""}
    earlier, later = context_of(files), context_of(files | {"s/b.py": "import pickle"})
    run(spec, ("s/",), earlier)
    later.take_over(earlier, ["s/b.py"])
    resolved, resolve = [], PythonModules.resolve
    monkeypatch.setattr(PythonModules, "resolve", lambda self, p: resolved.append(p) or resolve(self, p))
    assert [finding.path for finding in run(spec, ("s/",), later).findings] == resolved == ["s/b.py"]
    assert not run(spec, ("s/",), earlier).findings


def test_a_file_that_nothing_leads_to_is_no_input():
    spec = ImportsCheck(type="imports", forbid=["pickle"], transitive=True).dump()
    files = {"s/a.py": "import s.b", "s/b.py": "", "s/c.py": "import pickle"}
    outcome = run(spec, ("s/a",), context_of(files))
    assert (list(outcome.consulted), outcome.names) == (["s/b.py"], ())


def reached(edges, start):
    seen = {b for a, b in edges if a == start}
    while more := {b for a, b in edges if a in seen} - seen:
        seen |= more
    return seen


@settings(max_examples=150)
@given(
    st.sets(st.tuples(st.sampled_from("abcdef"), st.sampled_from("abcdef")), max_size=9),
    st.sets(st.sampled_from("abcdef"), min_size=1),
)
def test_verdicts_agree_with_plain_reachability(edges, importers):
    edges = {(a, b) for a, b in edges if a != b}
    files = {f"s/{m}.py": "".join(f"import s.{b}\n" for a, b in sorted(edges) if a == m) for m in "abcdef"}
    scope, context = [f"s/{m}." for m in importers], context_of(files)

    def findings(model):
        return run(model.dump(), scope, context).findings

    above = {"b": "ac", "c": "ab", "d": "abc"}
    layers = LayersCheck(type="layers", within=["s"], layers=["a", ["b", "c"], "d"])
    assert bool(findings(layers)) == any(reached(edges, m) & set(above.get(m, "")) for m in importers)
    chains = findings(ImportsCheck(type="imports", forbid=["s.f"], transitive=True))
    assert {f.path[2] for f in chains} - {"f"} == {m for m in importers - {"f"} if "f" in reached(edges, m)}
    cut = {(f.match[2], f.match[-1]) for f in findings(CyclesCheck(type="cycles", among=["s"]))}
    assert not any(m in reached(edges - cut, m) for m in importers)
    assert all(a in reached(edges - cut, b) for a, b in cut)
