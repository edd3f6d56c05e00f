"""Inputs of the kinds that make a reader or a check quadratic, each at one size and at ten times that."""

import json
import shutil
from typing import NamedTuple

import targets
from projects import Folder, constraint
from timing import Case, interleaved, ms, table


class Shape(NamedTuple):
    """Files that grow with a number.

    A file whose path has `§` is written that many times, and a part of a text between `«` and `»` is repeated
    that often. `§` counts from 0 in both, and `¶` from 1.
    """

    size: int  # the larger one, at which a quadratic cost would dwarf that of starting
    check: dict
    files: dict


def _imports(name):
    return {"type": "imports", "forbid": name, "transitive": True}


def _code(language):
    return {"type": "code", "language": language, "forbid": "bad($$$)"}


def _data(query):
    return {"type": "data", "query": query, "equals": 0}


_SYMBOLS = {"type": "symbols", "forbid": {"uses": "Banned"}}
_CYCLES = {"type": "cycles", "among": "s"}
_DEPENDENCIES = {"type": "dependencies", "forbid": "lib1"}
_CRATE = {"Cargo.toml": '[package]\nname = "m"\nedition = "2021"\n'}
_GLOB_CIRCLE = _CRATE | {
    "src/lib.rs": "«mod m§; pub use m§::*;\n»struct Banned;",
    "src/m§.rs": "use super::*; use crate::X¶; pub struct X§; fn f(a: Vec<X¶>) { g§(); }",
}

SHAPES = {
    "`require`s on one line": Shape(70_000, _imports("m1"), {"a.js": '«var a§=require("m§");»'}),
    "`code` matches on one line": Shape(30_000, _code("js"), {"a.js": "«bad(§);»"}),
    "`text` matches on one line": Shape(50_000, {"type": "text", "forbid": "TODO"}, {"a.txt": "«é TODO »"}),
    "nested calls": Shape(2_000, _code("java"), {"A.java": "class A { int a = «bad(»1«)»; }"}),
    "members of a class": Shape(
        10_000, _SYMBOLS, {"A.cs": "class Banned {} class A { «void M§() { M¶(); }» }"}
    ),
    "imports in a file": Shape(10_000, _imports("m1"), {"A.kt": "«import m§.X§\n»"}),
    "a chain of imports": Shape(10_000, _imports("pickle"), {"s/m§.py": "import s.m¶"}),
    "cycles around a hub": Shape(20_000, _CYCLES, {"s/m§.py": "import s.hub", "s/hub.py": "«import s.m§\n»"}),
    "an index of `export *`": Shape(
        2_000,
        _SYMBOLS,
        {
            "s/m§.ts": "export class C§ {}",
            "s/index.ts": '«export * from "./m§";\n»export class Banned {}',
            "u/m§.ts": 'import { C§ } from "../s"; class D extends C§ {}',
        },
    ),
    "files of a Go package": Shape(
        2_000,
        _SYMBOLS,
        {
            "go.mod": "module m\n",
            "z.go": "package m\ntype Banned int",
            "f§.go": "package m\nfunc F§() { F¶() }",
        },
    ),
    "glob imports in a Rust file": Shape(
        2_000, _SYMBOLS, _CRATE | {"src/lib.rs": "«use m§::*;» struct Banned; fn f() { «X§::new();» }"}
    ),
    "a circle of Rust's globs": Shape(1_500, _SYMBOLS, _GLOB_CIRCLE),
    "imports through Rust's globs": Shape(1_500, _imports("libc"), _GLOB_CIRCLE),
    "a circle of `import *`": Shape(
        1_500,
        _SYMBOLS,
        {
            "s/m§.py": "from s import *\nclass C§: x = C¶(y§)",
            "s/__init__.py": "«from .m§ import *\n»class Banned: pass",
        },
    ),
    "an index of indexes": Shape(
        1_500,
        _SYMBOLS,
        {
            "s/d§/a.ts": 'import { C¶ } from ".."; export class C§ { next: C¶ }',
            "s/d§/index.ts": 'export * from "./a"',
            "s/index.ts": '«export * from "./d§";\n»export class Banned {}',
        },
    ),
    "a chain of subclasses": Shape(
        2_500,
        {"type": "symbols", "forbid": {"extends": "Banned"}},
        {"a.py": "class Banned: pass\n«class C§(C¶): pass\n»"},
    ),
    "calls on a chain of subclasses": Shape(
        4_000, _SYMBOLS, {"a.py": "class Banned: pass\n«class C§(C¶):\n def f§(self): self.f¶()\n»"}
    ),
    "calls on a chain of subclasses in Java": Shape(
        4_000, _imports("m1"), {"A.java": "class C0 {}\n«class C¶ extends C§ { void f¶() { f§(); } }\n»"}
    ),
    "subclasses of one class": Shape(
        5_000, _SYMBOLS, {"A.java": "class Banned {} class A { «class C§ extends A { C¶ next; }\n» }"}
    ),
    "wildcard imports in Java": Shape(
        2_000,
        _SYMBOLS,
        {
            "p§/C§.java": "package p§; public class C§ {}",
            "A.java": "«import p§.*;\n»class Banned {} class A { «C§ f§;\n» }",
        },
    ),
    "Kotlin extensions of one name": Shape(
        2_000, _SYMBOLS, {"A.kt": "class Banned\n«class C§\nfun C§.go() {}\nfun f§(c: C§) { c.go() }\n»"}
    ),
    "C# extensions of one name": Shape(
        2_000,
        _SYMBOLS,
        {
            "A.cs": "class Banned {}\n«class C§ { void M(C§ c) { c.Go(); } }\n»",
            "E.cs": "static class E { «public static void Go(this C§ c) {}\n» }",
        },
    ),
    "parts of a C# class": Shape(
        2_000, _SYMBOLS, {"A§.cs": "partial class A { void M§() { M¶(); } }", "B.cs": "class Banned {}"}
    ),
    "functions in a Python file": Shape(20_000, _SYMBOLS, {"a.py": "class Banned: pass\n«def f§(): f¶()\n»"}),
    "modules in a Rust file": Shape(
        3_000,
        _SYMBOLS,
        _CRATE | {"src/lib.rs": "struct Banned; «mod m§ { pub fn f() { super::m¶::f(); } }\n»"},
    ),
    "an unterminated comment": Shape(12_000, _code("java"), {"A.java": 'class A { int a = «bad("§ /* »'}),
    "dependencies on one line": Shape(
        20_000, _DEPENDENCIES, {"pyproject.toml": '[project]\nname = "a"\ndependencies = [«"lib§",»]'}
    ),
    "variables in a Gradle script": Shape(
        5_000, _DEPENDENCIES, {"build.gradle.kts": '«val v§ = "g:lib§:1"\ndependencies { api(v§) }\n»'}
    ),
    "YAML on one line": Shape(20_000, _data("$.a[*].b"), {"a.yaml": "a: [«{b: §},»]"}),
    "HCL blocks": Shape(10_000, _data("$.resource.a.*.b"), {"a.tf": '«resource "a" "n§" {\n b = §\n}\n»'}),
    "components' expressions on one line": Shape(
        10_000, _code("js"), {"a.vue": '<template>«<a :b="bad(§)" />»</template>'}
    ),
    "a schema's pattern that backtracks": Shape(
        280,
        {"type": "data", "schema": "in/schema.json"},
        {"a.json": '"«a»!"', "schema.json": json.dumps({"pattern": "^(?!-)([a-z0-9]+-?)+$"})},
    ),
    "`uniqueItems` in a schema": Shape(
        20_000,
        {"type": "data", "schema": "in/schema.json"},
        {"a.json": '[«{"a": §},»0]', "schema.json": '{"uniqueItems": true}'},
    ),
    "wildcards in a path": Shape(
        200,
        {"type": "values", "each": {"path": "in/*a*a*a{value}a*a*b"}, "unique": True},
        {"«a»": "", "aaaaaab": ""},
    ),
}


def _numbered(text, number):
    return text.replace("§", str(number)).replace("¶", str(number + 1))


def _repeated(text, size):
    parts = text.replace("»", "«").split("«")
    parts[1::2] = ["".join(_numbered(part, n) for n in range(size)) for part in parts[1::2]]
    return "".join(parts)


def _seconds(folder, shape, size):
    shutil.rmtree(folder.root / "in", ignore_errors=True)
    for path, text in shape.files.items():
        for n in range(size if "§" in path else 1):
            folder.write("in/" + _numbered(_repeated(path, size), n), _numbered(_repeated(text, size), n))
    step = folder.adr("validate", statuses=(0, 1, 3))  # a refusal by name will do
    return interleaved({"cold": Case([step], folder.forget)}, 1)["cold"]


def tenfold():
    folder = Folder("shapes", lambda root: (root / "README.md").write_text("Made-up files.\n"))
    rows = []
    for name, shape in SHAPES.items():
        folder.write_ledger([constraint("c", shape.check, scope="in")])
        small, large = _seconds(folder, shape, shape.size // 10), _seconds(folder, shape, shape.size)
        rows.append([name, f"{shape.size:,}", ms(small), f"{ms(large)} ({large / small:.1f}x)"])
        targets.at_most(f"ten times: {name}", large / small, targets.GROWTH, "x")
    table("Awkward inputs, cold, in milliseconds", ["", "size", "a tenth of that", "that size"], rows)
