"""`uses` follows a value through each way in which its type is commonly written."""

import pytest

PYTHON_LIB = """from contextlib import contextmanager
from typing import Iterator
class Db:
    def wipe(self): ...
class Pool:
    def __enter__(self) -> Db: ...
class Other:
    def wipe(self): ...
@contextmanager
def connect() -> Iterator[Db]: ...
"""
SCRIPT_LIB = "export class Db { wipe() {} }\nexport class Other { wipe() {} }\n"


def judge(repo, path, code, condition, **keys):
    files = {"lib.py": PYTHON_LIB, "lib.ts": SCRIPT_LIB, "index.ts": "export * from './lib';"}
    header = "import lib, typing\nfrom typing import *\nfrom lib import Db, Other\n"
    if path.endswith(".ts"):
        header = "import {Db, Other} from './lib';\nimport * as all from '.';\n\n"
    check = {"type": "symbols", "forbid": condition} | keys
    return repo.judge({"scope": path, "check": check}, files | {path: header + code})


@pytest.mark.parametrize(
    ("path", "code"),
    [
        ("a.py", "def f(d: bool | Db | None): d.wipe()"),
        ("a.py", "def f(d: Union[int, 'Db']): d.wipe()"),
        ("a.py", "def f(d: Optional[Db]): d.wipe()"),
        ("a.py", "def f(d: Annotated[Db, 1]): d.wipe()"),
        ("a.py", "class A:\n    d: ClassVar[Db]\n    def f(self): self.d.wipe()"),
        (
            "a.py",
            "class A:\n    def __init__(self, d: Db | None): self.d = d\n    def f(self): self.d.wipe()",
        ),
        ("a.py", "_MAYBE = Optional[Db]\ndef f(d: _MAYBE): d.wipe()"),
        ("a.py", "def f(d): typing.cast(Db, d).wipe()"),
        ("a.py", "def f(d):\n    if isinstance(d, (int, Db)): d.wipe()"),
        ("a.py", "def f(all: dict[str, Db]): all['a'].wipe()"),
        ("a.py", "def f(all: dict[str, Db]):\n    for d in all.values(): d.wipe()"),
        ("a.py", "def f():\n    with Db() as d: d.wipe()"),
        ("a.ts", "function f(d: Db | null) { d?.wipe(); }"),
        ("a.ts", "async function f(p: Promise<Db>) { (await p).wipe(); }"),
        ("a.ts", "function f(d: Readonly<Db>) { d.wipe(); }"),
        ("a.ts", "function f(o: {a: Other; in: {db?: Db}}) { o.in.db.wipe(); }"),
        (
            "a.ts",
            "type P = Base & {a: Other, open(n: 'a}'): Db};\nfunction f({open}: P) { open().wipe(); }",
        ),
        ("a.ts", "function f(all: Map<string, Db>) { all.get('a')!.wipe(); }"),
        ("a.ts", "function f(d) { if (d instanceof Db) d.wipe(); }"),
    ],
)
def test_a_call_is_found_on_that_type_and_on_no_other(repo, path, code):
    assert judge(repo, path, code, {"uses": "Db.wipe"}).exit == 1
    assert judge(repo, path, code, {"uses": "Other.wipe"}).exit == 0


@pytest.mark.parametrize("manager", ["lib.Pool()", "lib.connect()"])
def test_with_gives_what_the_manager_says(repo, manager):
    assert judge(repo, "a.py", f"def f():\n    with {manager} as d: d.wipe()", {"uses": "Db.wipe"}).exit == 1


@pytest.mark.parametrize(
    ("path", "code"),
    [
        ("a.py", "if __name__ == '__main__':\n    Db().wipe()"),
        ("a.ts", "on('exit',\n  () => new Db().wipe());"),
    ],
)
def test_code_in_no_declaration_is_judged_unless_the_rule_picks_declarations(repo, path, code):
    done = judge(repo, path, code, {"uses": "Db.wipe"})
    assert done.places() == [f"{path}:5"]
    assert done.result()["findings"][0]["message"].startswith("top-level code uses `lib.Db.wipe`")
    assert judge(repo, path, code, {"uses": "Db.wipe"}, that={"path": path}).exit == 1
    assert judge(repo, path, code, {"uses": "Db.wipe"}, that={"kind": "class"}).places() == []


def test_a_use_in_a_declaration_is_not_also_one_of_the_file(repo):
    assert judge(repo, "a.py", "\ndef f(): Db().wipe()", {"uses": "Db.wipe"}).places() == ["a.py:5"]


@pytest.mark.parametrize(
    ("path", "code"),
    [("a.py", "def f() -> Literal['Db']: ..."), ("a.ts", "function f(): 'Db' | {a: 'Db'} {}")],
)
def test_a_string_in_a_type_names_no_type(repo, path, code):
    assert judge(repo, path, code, {"type": "Db"}, that={"kind": "function"}).exit == 0


@pytest.mark.parametrize(
    ("path", "code", "verdict"),
    [
        ("a.py", "BASE = Db\nclass X(BASE): ...", "violated"),
        ("a.py", "if old:\n    B = object\nelse:\n    B = Db\nclass X(B): ...", "violated"),
        ("a.py", "B = object if old else lib.Db\nclass X(B): ...", "violated"),
        ("a.py", "def f():\n    b = Db\n    class X(b): ...", "violated"),
        ("a.py", "B = Other\nclass X(B): ...", "passed"),
        ("a.py", "B = Other\nif new:\n    B = make()\nclass X(B): ...", "unevaluable"),
        ("a.py", "B = Other\ndef load():\n    global B\n    B = Db\nclass X(B): ...", "unevaluable"),
        ("a.py", "def load():\n    global A, B\n    B = Db\nB = Other\nclass X(B): ...", "unevaluable"),
        ("a.py", "def f(base):\n    class X(base): ...", "unevaluable"),
        ("a.ts", "const B = all.Db; class X extends B {}", "violated"),
        ("a.ts", "const {Db: B} = all; class X extends B {}", "violated"),
        ("a.ts", "import B = all.Db; class X extends B {}", "violated"),
        ("a.ts", "interface B {} const B = Db; class X extends B {}", "violated"),
        ("a.ts", "class X extends (Db as any) {}", "violated"),
        ("a.ts", "const {Other: B} = all; class X extends B {}", "passed"),
        ("a.ts", "type B = Other & {a: 1} & Db; class X implements B {}", "violated"),
        ("a.ts", "type B = {db: Db}; interface X extends B {}", "passed"),
        ("a.ts", "type B = (db: Db) => void; interface X extends B {}", "passed"),
        ("a.ts", "let B = Other; B = Db; class X extends B {}", "unevaluable"),
        ("a.ts", "function f(b) { class X extends b {} }", "unevaluable"),
    ],
)
def test_a_base_in_a_variable_is_followed_or_doubted(repo, path, code, verdict):
    assert judge(repo, path, code, {"extends": "lib.Db"}, that={"name": "X"}).result()["verdict"] == verdict


def test_the_check_can_say_what_a_base_in_a_variable_extends(repo):
    code, condition = "def f(base):\n    class X(base): ...", {"extends": "lib.Db"}
    assert '`supertypes: {"$base": []}`' in judge(repo, "a.py", code, condition).result()["reason"]
    assert judge(repo, "a.py", code, condition, supertypes={"$base": []}).exit == 0
    assert judge(repo, "a.py", code, condition, supertypes={"$base": "lib.Db"}).exit == 1


def test_a_cast_is_a_use_of_its_function_too(repo):
    assert judge(repo, "a.py", "def f(d): cast(Db, d).wipe()", {"uses": "typing.cast"}).exit == 1


def test_a_rule_may_name_an_alias_itself(repo):
    assert judge(repo, "a.py", "Base = Db\nclass X(Base): ...", {"extends": "Base"}).exit == 1


@pytest.mark.parametrize(
    ("path", "code"),
    [
        ("a.py", "memo = lib.cached(size=1)\n@memo\ndef f(): ..."),
        ("a.ts", "const Memo = all.cached(1);\n@Memo class A {}"),
    ],
)
def test_a_decorator_that_already_has_its_arguments_is_still_that_decorator(repo, path, code):
    assert judge(repo, path, code, {"annotated": "cached"}).exit == 1


@pytest.mark.parametrize(
    ("path", "code", "verdict"),
    [
        ("A.java", "@Tag(a = 1, // it's (secret\n on = /* x */ false /* y */) class A {}", "violated"),
        ("A.java", '@Tag(url = "http://a", on = false) class A {}', "violated"),
        ("A.java", "@Tag(on = true /* , on = false */) class A {}", "passed"),
        ("A.java", "@Tag(on = Flags.NO) class A {}", "unevaluable"),
        ("b.py", "@Tag(a=4 // 2, # it's\n on=false)\nclass A: ...", "violated"),
    ],
)
def test_an_annotation_has_its_arguments_whatever_stands_beside_them(repo, path, code, verdict):
    check = {"type": "symbols", "forbid": {"annotated": {"name": "Tag", "with": {"on": "false"}}}}
    assert repo.judge({"scope": path, "check": check}, {path: code}).result()["verdict"] == verdict


def test_one_member_of_an_enum_is_not_another(repo):
    check = {"type": "symbols", "forbid": {"annotated": {"name": "Tag", "with": {"by": "*.GET"}}}}
    assert (
        repo.judge({"scope": "A.java", "check": check}, {"A.java": "@Tag(by = M.PUT) class A {}"}).exit == 0
    )


LIBRARIES = {
    "go": "package a\ntype Db struct{ Size int }\nfunc (d *Db) Wipe() {}\nfunc open() (int, *Db) {}\n",
    "kt": "class Db {\n  fun Wipe() {}\n}\n",
    "cs": "class Db { public int Size; public void Wipe() {} }\n",
}


@pytest.mark.parametrize(
    ("ending", "code"),
    [
        ("go", "func f(all []*Db) { for _, d := range all { d.Wipe() } }"),
        ("go", "func f(all ...*Db) { all[0].Wipe() }"),
        ("go", "func f() { _, d := open(); d.Wipe() }"),
        ("go", "func f() { d := new(Db); d.Wipe() }"),
        ("go", "func f() { all := append(make([]Db, 1), x); all[0].Wipe() }"),
        ("go", "func f() { use(&Db{Size: 1}) }"),
        ("kt", "fun f(d: Db, all: List<Int>) { d.let { all.forEach { n -> it.Wipe() } } }"),
        ("kt", "fun f(d: Db?) { d?.let { it.Wipe() } }"),
        ("kt", "fun f(all: List<Db>) { all.forEach { d -> d.Wipe() } }"),
        ("cs", "class A { void F(Db a) { var d = a ?? throw new E(); d.Wipe(); } }"),
        ("cs", "class A { void F(Db a) { (x ? a : null).Wipe(); } }"),
        ("cs", "class A { void F() { Db d = new() { Size = 1 }; } }"),
    ],
)
def test_a_member_is_found_in_the_usual_idioms(repo, ending, code):
    files = {"go.mod": "module a\n", f"lib.{ending}": LIBRARIES[ending]}
    files[f"a.{ending}"] = "package a\n" + code if ending == "go" else code
    check = {"type": "symbols", "forbid": {"uses": ["Db.Wipe", "Db.Size"]}}
    assert repo.judge({"scope": f"a.{ending}", "check": check}, files).exit == 1


@pytest.mark.parametrize(
    ("path", "code", "verdict"),
    [
        ("A.java", "class A { void f() { all.forEach(d -> d.wipeAll()); } }", "unevaluable"),
        ("A.java", "class A { void f(x.Context c) { c.bean().wipeAll(); } }", "unevaluable"),
        ("A.java", "class A { void f(x.Other o) { o.wipeAll(); } }", "passed"),
        ("A.java", "class A { void wipeAll() {} void f() { wipeAll(); } }", "passed"),
        ("a.kt", "fun f(d: x.Db) { with(d) { wipeAll() } }", "unevaluable"),
        ("a.cs", "class A { void F() { all.ForEach(d => d.wipeAll()); } }", "unevaluable"),
        ("a.py", "def f(d): d.wipeAll()", "unevaluable"),
        ("a.py", "import other\ndef f(): other.make().wipeAll()", "unevaluable"),
        ("a.py", "import other\ndef f(): other.wipeAll()", "passed"),
        ("a.py", "from other import wipeAll\ndef f(): wipeAll()", "passed"),
        ("a.ts", "function f(d) { d.wipeAll(); }", "unevaluable"),
        ("a.ts", "function f(d: any) { d.wipeAll(); }", "unevaluable"),
        ("a.cs", "class A { void F(dynamic d) { d.wipeAll(); } }", "unevaluable"),
        ("a.py", "from typing import *\ndef f(d: Optional[Any]): d.wipeAll()", "unevaluable"),
        ("a.py", "import other, typing\ndef f(d: typing.Optional[other.Db]): d.wipeAll()", "passed"),
        ("a.ts", "function f(d) { d.wipeAllButOne(); }", "passed"),
    ],
)
def test_the_named_member_on_a_value_of_unknown_type_is_a_doubt(repo, path, code, verdict):
    check = {"type": "symbols", "forbid": {"uses": "x.Db.wipeAll"}}
    assert repo.judge({"scope": path, "check": check}, {path: code}).result()["verdict"] == verdict
