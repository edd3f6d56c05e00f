"""What is kept of resolved files between runs equals what a run without the cache finds."""

import random

import pytest

from adr_ledger.repo.cache import Cache
from adr_ledger.repo.tree import OverlayTree
from adr_ledger.repo.work_tree import WorkTree
from adr_ledger.source.languages.base import TrackedFiles
from adr_ledger.source.languages.registry import import_requests
from adr_ledger.source.scanner import FactStore, Scanner
from adr_ledger.source.table import resolved
from adr_ledger.source.table.modules import CSharpModules, JvmModules

# The contents that each file may have. None stands for no file.
JVM = {
    "Use.java": ["package a; import b.*; class Use { void f(Sub s) { s.get().run(); new Late(); } }"],
    "First.java": ["package a; import b.Outer.In; class First { In i; }"],
    "Holder.java": ["package b; import b.Outer.In; public class Holder { public In in; }"],
    "Second.java": ["package a; class Second { void f(b.Holder h) { h.in.get(); } }"],
    "Outer.java": [
        "package b; public class Outer { }",
        "package b; public class Outer { public static class In extends Base { } }",
    ],
    "Sub.java": [
        "package b; public class Sub extends Base { }",
        "package b; public class Sub { }",
        "\npackage b; public class Sub extends Base { { new y.Db(); } }",
        "package b; public class Sub extends Base { { int = ; } }",
    ],
    "Base.java": [
        "package b; import x.Db; public class Base { public Db get() { return null; } }",
        "package b; import y.Db; public class Base { public Db get() { return null; } }",
        "package b; public class Base { public Late get() { return null; } }",
    ],
    "Late.java": [None, "package b; public class Late { public z.Job run() { return null; } }"],
    "Near.java": [None, "package a; class Sub { y.Db get() { return null; } }", "package a; class Near { }"],
    "Inside.java": ["package a; class Inside { void f() { new b.Sub().get(); } }"],
    "Far.java": ["package a; class Far { void f(Inside i) { i.f(); } }"],
    "Named.kt": ["package k\nimport b.Base as B\nclass Named { fun make(): B = TODO() }\n"],
    "Named.java": ["package a; class Named { void f(k.Named n) { n.make().get(); } }"],
    "Calls.java": ["package k; class Calls { void f() { UtilKt.go(); } }"],
    "util.kt": [None, "package k\nfun go() {}\n", "package b\nfun go() {}\n"],
    "Call.kt": ["package k\nfun call(s: b.Sub) {\n  s.more()\n  shared.get()\n}\n"],
    "More.kt": ["package k\nfun b.Base.more(): x.Db = TODO()\n", "package k\nfun more(): x.Db = TODO()\n"],
    "Shared.kt": ["package k\nval shared = b.Sub()\n", "package k\nval shared = b.Outer()\n"],
}
DOTNET = {
    "P.csproj": ["<Project />", '<Project><ItemGroup><Using Include="B" /></ItemGroup></Project>'],
    "Use.cs": ["namespace A; class Use { void F(Orders o) { o.Open().Wipe(); o.More(); } }"],
    "Global.cs": ["", "global using B;", "global using Store = C.Db;"],
    "Keeper.cs": ["namespace A; class Keeper { public Store Get() => null; }"],
    "Asks.cs": ["namespace A; class Asks { void F(Keeper k) { k.Get().Wipe(); } }"],
    "Orders.cs": ["namespace B; public partial class Orders { }"],
    "Part.cs": [
        "namespace B; partial class Orders { }",
        "namespace B; partial class Orders { public C.Db Open() => null; }",
        "namespace B; partial class Orders { public C.Db Open() => X.Y.Z.Make(); }",
    ],
    "Db.cs": ["namespace C; class Db { }", "namespace C; class Db { public X.Y.Z Wipe() => null; }"],
    "More.cs": [
        "namespace B; static class Extra { public static void More(this Orders o) { } }",
        "namespace B; static class Extra { public static void More(this C.Db o) { } }",
    ],
    "Tagged.cs": ["namespace B; [Tag] class Tagged { }"],
    "Tag.cs": [None, "namespace B; class TagAttribute { }"],
    "Third.cs": [None, "namespace B; partial class Orders { public Tagged Open() => null; }"],
    "Page.razor": ["@inject Orders o\n<Card />"],
    "Card.razor": [None, ""],
    "_Imports.razor": ["", "@using B", "@namespace B"],
}


@pytest.fixture
def resolve(tmp_path, monkeypatch):
    """Return a function that makes one run, and gives its edges and the files that it had to resolve."""
    monkeypatch.setattr(resolved, "_MIN_FILES_TO_SAVE", 1)
    empty = WorkTree(str(tmp_path))

    def run(files, asked=None, *, cached=True):
        tree = OverlayTree(empty, {path: text.encode() for path, text in files.items() if text is not None})
        store = FactStore(Cache(str(tmp_path) if cached else None))
        sources = [path for path in tree.paths if not path.endswith(".csproj")]
        modules_class = CSharpModules if "P.csproj" in files else JvmModules
        tracked = TrackedFiles(Scanner(tree, store), import_requests)
        tracked.load(sources if asked is None else set(sources).intersection(asked))
        modules = modules_class(tracked, sources, frozenset())
        followed, uses = set(), modules.table.uses
        modules.table.uses = lambda path: followed.add(path) or uses(path)
        edges = {path: modules.edges(path) for path in sources if asked is None or path in asked}
        edges["partly parsed"] = modules.partly_parsed(set(edges), edges)
        store.save()
        return edges, followed

    return run


@pytest.mark.parametrize("variants", [JVM, DOTNET], ids=["jvm", "dotnet"])
def test_no_series_of_edits_leaves_a_stale_edge(resolve, variants):
    chance = random.Random(1)
    files = {path: texts[0] for path, texts in variants.items()}
    for _ in range(250):
        edited = chance.choice([path for path in variants if len(variants[path]) > 1])
        files[edited] = chance.choice([text for text in variants[edited] if text != files[edited]])
        asked = chance.choice([None, chance.sample(sorted(files), len(files) // 2)])
        assert resolve(files, asked)[0] == resolve(files, asked, cached=False)[0], edited


def test_an_edit_is_followed_only_by_the_files_that_lead_to_it(resolve):
    files = {path: texts[0] for path, texts in JVM.items()}
    assert len(resolve(files)[1]) == 15
    assert resolve(files)[1] == set()
    files["Outer.java"] = JVM["Outer.java"][1]
    assert resolve(files)[1] == {"Outer.java", "First.java", "Holder.java", "Second.java"}
    files["Late.java"] = JVM["Late.java"][1]
    assert resolve(files)[1] == {"Late.java", "Use.java"}


def test_a_file_that_uses_another_only_in_its_code_passes_no_change_on(resolve):
    files = {path: texts[0] for path, texts in JVM.items()}
    resolve(files)
    files["Base.java"] = JVM["Base.java"][1]
    followed = resolve(files)[1]
    assert {"Inside.java", "Named.java"} <= followed
    assert "Far.java" not in followed


def test_an_edit_to_code_alone_is_followed_by_no_other_file(resolve):
    files = {path: texts[0] for path, texts in JVM.items()}
    resolve(files)
    files["Sub.java"] = JVM["Sub.java"][2]
    assert resolve(files)[1] == {"Sub.java"}


def test_what_an_edited_file_leads_to_is_kept_though_it_is_not_resolved_again(resolve):
    files = {path: texts[0] for path, texts in JVM.items()}
    resolve(files, ["Use.java"])
    files["Sub.java"] = JVM["Sub.java"][2]
    resolve(files, ["Use.java", "Calls.java"])
    files["Base.java"] = JVM["Base.java"][1]
    assert "y.Db" in [edge.imported for edge in resolve(files, ["Use.java"])[0]["Use.java"]]


def test_a_nested_type_that_was_missing_is_found_once_it_is_declared(resolve):
    files = {path: texts[0] for path, texts in JVM.items()}
    resolve(files, ["First.java", "Second.java"])
    files["Outer.java"] = JVM["Outer.java"][1]
    edges, _ = resolve(files, ["Second.java"])
    assert [edge.imported for edge in edges["Second.java"]] == ["b.Holder", "b.Outer", "x.Db"]
