"""`symbols` follows names through many wildcard imports, also where they form circles."""

import random
import re

import pytest

from adr_ledger.source.table.searches import Searches

CRATE = {"Cargo.toml": '[package]\nname = "m"\nedition = "2021"\n'}
USES_BANNED = {"type": "symbols", "forbid": {"kind": "class", "extends": {"path": "**/m0.*"}}}


def test_many_glob_imports_in_one_rust_file_end(repo):
    """Each may be relative to any other, and trying every order would take for ever."""
    globs = "".join(f"use outside{n}::*;\n" for n in range(20))
    code = f"mod a;\nuse inner::*;\n{globs}use a::*;\nfn f() {{ Banned::new(); Other::new(); }}\n"
    files = CRATE | {"src/lib.rs": code, "src/a.rs": "pub mod inner { pub struct Banned; }\n"}
    check = {"type": "symbols", "that": {"kind": "function"}, "forbid": {"uses": "m::a::inner::Banned"}}
    assert repo.judge({"scope": "src/lib.rs", "check": check}, files).places() == ["src/lib.rs:24"]


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize(
    ("extension", "wildcard", "declaration", "user"),
    [
        (
            "ts",
            'export * from "./m{}";',
            "export class C{} {{}}",
            'import {{ C0 }} from "./m{0}"; class D extends C0 {{}}',
        ),
        ("py", "from m{} import *", "class C{}: pass", "from m{0} import C0\nclass D(C0): pass"),
    ],
)
def test_a_name_is_found_wherever_wildcards_lead_to_it(repo, seed, extension, wildcard, declaration, user):
    chance, count = random.Random(seed), 24
    # The first half lead to one another, and only a few of them to the module that declares the name.
    opened = {n: chance.sample(range(1, count), chance.choice([0, 1, 12])) for n in range(1, count // 2)}
    for n in chance.sample(sorted(opened), 2):
        opened[n].insert(chance.randrange(len(opened[n]) + 1), 0)
    reaching = {0}
    for _ in range(count):
        reaching |= {n for n, others in opened.items() if reaching.intersection(others)}
    files = {}
    for n in range(count):
        lines = [*map(wildcard.format, opened.get(n, ())), declaration.format(n)]
        files |= {f"m{n}.{extension}": "\n".join(lines), f"u{n}.{extension}": user.format(n)}
    done = repo.judge({"scope": f"u*.{extension}", "check": USES_BANNED}, files)
    assert {place.partition(".")[0] for place in done.places()} == {f"u{n}" for n in reaching}


def test_a_name_is_found_in_a_go_package_of_many_files(repo):
    files = {f"b/f{n}.go": f"package b\nfunc F{n}() {{}}\n" for n in range(12)}
    user = 'package a\nimport "x.io/m/b"\nfunc A() { b.F3() }\nfunc B() { b.F7() }\n'
    files |= {"go.mod": "module x.io/m\n", "a/a.go": user}
    check = {"type": "symbols", "that": {"kind": "function"}, "forbid": {"uses": {"path": "b/f7.go"}}}
    assert repo.judge({"scope": "a", "check": check}, files).places() == ["a/a.go:4"]


@pytest.mark.parametrize(
    ("path", "code", "used"),
    [
        ("lib", "fn f() { parse(); }", "parse.parse"),
        ("lib", "fn f() { parse().len(); }", "parse.parse"),
        ("lib", "fn f() { parse::other(); }", "parse.other"),
        ("lib", "fn f() { let other = self::parse::other(); }", "parse.other"),
        ("lib", "fn f(a: parse::Tree) {}", "parse.Tree"),
        ("lib", "fn f() { lex(); }", "lex.lex"),
        ("lib", "fn f() { lex::Token::new(); }", "lex.Token"),
        ("a", "use crate::lex::Token; fn f(a: Token) {}", "lex.Token"),
        ("a", "use crate::parse::*; fn f(a: Tree) {}", "parse.Tree"),
        ("a", "use crate::parse; fn f() { parse::other() }", "parse.other"),
        ("a", "fn f() { crate::parse() }", "parse.parse"),
        ("a", "fn f() { crate::parse::other() }", "parse.other"),
        ("a", "fn f() { crate::lex::Token::new() }", "lex.Token"),
        ("a/b", "fn f() { super::super::parse::other() }", "parse.other"),
        ("a/b", "use super::*; fn f(a: super::Here) {}", "a.Here"),
    ],
)
def test_a_rust_path_leads_through_modules_that_share_a_name_with_a_function(repo, path, code, used):
    files = {
        "src/lib.rs": "mod a; mod lex; mod parse; pub use parse::parse; pub use lex::*;\n",
        "src/parse.rs": "pub fn parse() {} pub fn other() {} pub struct Tree;\n",
        "src/lex.rs": "pub fn lex() {} pub struct Token;\n",
        "src/a.rs": "mod b; pub struct Here;\n",
        "src/a/b.rs": "\n",
    }
    files[f"src/{path}.rs"] += code
    check = {"type": "symbols", "that": {"name": "f"}, "forbid": {"uses": f"m::{used.replace('.', '::')}"}}
    assert repo.judge({"scope": "src", "check": check}, CRATE | files).places() == [f"src/{path}.rs:2"]


def test_a_rust_glob_may_start_with_a_name_that_a_chain_of_others_brings(repo):
    globs = "".join(f"use n{n}::*;\n" for n in random.Random(0).sample(range(12), 12))
    nested = "".join(f"pub mod n{n} {{ " for n in range(12)) + "pub struct Banned;" + "}" * 12
    code = f"{globs}mod a; use a::*;\nfn f(a: Banned) {{}}\n"
    check = {"type": "symbols", "that": {"name": "f"}, "forbid": {"uses": {"path": "src/a.rs"}}}
    files = CRATE | {"src/lib.rs": code, "src/a.rs": nested}
    assert repo.judge({"scope": "src/lib.rs", "check": check}, files).places() == ["src/lib.rs:14"]


# Each file and each part between `«` and `»` is repeated, with a number for `§` and the next one for `¶`.
MANY_WILDCARDS = {
    "outside globs": {"src/lib.rs": "«use m§::*;» struct Banned; fn f() { «X§::new();» }"},
    "globs of enums": {"src/lib.rs": "struct Banned; «enum E§ { V§ } fn f§() { use E§::*; V§; g§(); }»"},
    "a circle of globs": {
        "src/lib.rs": "«mod m§; pub use m§::*;» struct Banned;",
        "src/m§.rs": "use super::*; pub struct X§; fn f(a: Vec<X¶>) { g§(); }",
    },
    "a circle of stars": {
        "src/s/__init__.py": "«from .m§ import *\n»class Banned: pass",
        "src/s/m§.py": "from . import *\nclass C§: x = C¶(y§)",
    },
    "nested barrels": {
        "src/index.ts": '«export * from "./d§";»export class Banned {}',
        "src/d§/index.ts": 'export * from "./a"',
        "src/d§/a.ts": 'import { C¶ } from ".."; export class C§ { next: C¶ }',
    },
    "dot imports": {
        "go.mod": "module m\n",
        "src/z.go": 'package m\n«import . "m/src/p§"\n»type Banned int\nfunc f() { «F§();» }',
        "src/p§/a.go": "package p§\nfunc F§() {}",
    },
}


def _written(shape, count):
    def numbered(text, n):
        return text.replace("§", str(n)).replace("¶", str(n + 1))

    files = {}
    for path, text in shape.items():
        text = re.sub("(?s)«(.*?)»", lambda part: "".join(numbered(part[1], n) for n in range(count)), text)
        files |= {numbered(path, n): numbered(text, n) for n in range(count)}
    return files


@pytest.mark.parametrize("shape", MANY_WILDCARDS)
def test_the_searches_grow_in_step_with_the_wildcards(repo, monkeypatch, shape):
    searches, run = [], Searches.run
    monkeypatch.setattr(Searches, "run", lambda *given: searches.append(1) or run(*given))
    check = {"type": "symbols", "forbid": {"uses": "Banned"}}
    done = repo.judge({"scope": "src", "check": check}, CRATE | _written(MANY_WILDCARDS[shape], 100))
    assert done.places() == []
    assert 100 <= len(searches) <= 2_000


def test_a_circle_of_rust_globs_leads_to_the_module_that_declares_the_name(repo):
    files = CRATE | _written(MANY_WILDCARDS["a circle of globs"], 4) | {"src/user.rs": "use crate::X2;"}
    for module, places in (("m0", []), ("m2", ["src/user.rs:1"])):
        check = {"type": "imports", "forbid": f"crate::{module}"}
        assert repo.judge({"scope": "src/user.rs", "check": check}, files).places() == places
