"""`symbols` follows names through many wildcard imports, also where they form circles."""

import random

import pytest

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
