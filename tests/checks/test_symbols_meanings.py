"""A name that is bound more than once has each meaning that may be in force, and no other."""

import random

import pytest

CARGO = {"Cargo.toml": '[package]\nname = "a"\n'}
EITHER = "try:\n    from other import Thing as {0}\nexcept ImportError:\n    from lib import {0}\n"


def verdict(repo, files, condition, **keys):
    check = {"type": "symbols", "that": {"name": "X"}, "forbid": condition} | keys
    return repo.judge({"scope": list(files)[-1], "check": check}, files).result()["verdict"]


@pytest.mark.parametrize(
    "code",
    [
        "try:\n    from lib import Base\nexcept ImportError:\n    class Base: ...\nclass X(Base): ...",
        EITHER.format("Base") + "class X(Base): ...",
        "try:\n    import other as m\nexcept ImportError:\n    import lib as m\nclass X(m.Base): ...",
        "import lib\nif old:\n    class M: ...\nelse:\n    class M(lib.Base): ...\nclass X(M): ...",
        "import lib, other\nParent = other.Thing\nif new:\n    Parent = lib.Base\nclass X(Parent): ...",
        EITHER.format("Base") + "Parent = Base\nclass X(Parent): ...",
        "try:\n    from compat import *\nexcept ImportError:\n    class Base: ...\nclass X(Base): ...",
        "try:\n    from lib import *\nexcept ImportError:\n    class Base: ...\nclass X(Base): ...",
        "from compat import Base as B\nclass X(B): ...",
        "from other import Thing as Base\nfrom lib import Base\nclass X(Base): ...",
        "from lib import Base\nclass X(Base): ...\nclass Base: ...",
        "import lib, six\nclass X(six.with_metaclass(Meta, lib.Base)): ...",
    ],
)
def test_a_base_counts_under_any_binding_that_may_be_in_force(repo, code):
    files = {"compat.py": EITHER.format("Base"), "a.py": code}
    assert verdict(repo, files, {"extends": "lib.Base"}) == "violated"
    assert verdict(repo, files, {"not": {"extends": "lib.Base"}}) == "passed"


@pytest.mark.parametrize(
    "code",
    [
        "from lib import Base\nclass Base: ...\nclass X(Base): ...",
        "from lib import Base\nfrom other import Thing as Base\nclass X(Base): ...",
        EITHER.format("Base") + "class Base: ...\nclass X(Base): ...",
        "from lib import *\nclass Base: ...\nclass X(Base): ...",
        "class Base: ...\nclass X(Base): ...\nfrom lib import Base",
        "import lib, six\nclass X(six.with_metaclass(lib.Base)): ...",
    ],
)
def test_a_binding_that_is_hidden_or_comes_too_late_does_not_count(repo, code):
    assert verdict(repo, {"a.py": code}, {"extends": "lib.Base"}) == "passed"


@pytest.mark.parametrize(
    ("code", "condition"),
    [
        (EITHER.format("run") + "def X():\n    run()", {"uses": "lib.run"}),
        (EITHER.format("Db") + "def X():\n    db = Db()\n    db.wipe()", {"uses": "lib.Db.wipe"}),
        (EITHER.format("Db") + "def X(db: Db):\n    db.wipe()", {"uses": "lib.Db.wipe"}),
        (EITHER.format("Db") + "shared = Db()\ndef X():\n    shared.wipe()", {"uses": "lib.Db.wipe"}),
        (
            EITHER.format("Db")
            + "class X:\n    def f(self):\n        self.db = Db()\n        self.db.wipe()",
            {"uses": "lib.Db.wipe"},
        ),
        (EITHER.format("task") + "@task\ndef X(): ...", {"annotated": "lib.task"}),
        (EITHER.format("Db") + "def X() -> list[Db]: ...", {"type": "lib.Db"}),
        (EITHER.format("Db") + "def X() -> Db: ...", {"raw_type": "lib.Db"}),
    ],
)
def test_every_key_sees_each_meaning(repo, code, condition):
    assert verdict(repo, {"a.py": code}, condition) == "violated"


@pytest.mark.parametrize(("first", "second"), [("lib", "other"), ("other", "lib")])
def test_each_function_has_its_own_imports(repo, first, second):
    code = (
        f"def f():\n    from {first} import run\n    run()\ndef X():\n    from {second} import run\n    run()"
    )
    expected = "violated" if second == "lib" else "passed"
    assert verdict(repo, {"a.py": code}, {"uses": "lib.run"}) == expected


def test_a_method_runs_after_the_whole_module(repo):
    code = "from lib import run\nclass X:\n    def go(self): run()\ndef run(): ..."
    assert verdict(repo, {"a.py": code}, {"uses": "lib.run"}) == "passed"
    assert verdict(repo, {"a.py": code}, {"uses": "a.run"}) == "violated"


def test_a_trait_is_not_taken_for_the_macro_that_derives_it(repo):
    code = "pub trait T {}\npub use crate::generated::T;\nstruct X; impl T for X {}\ntrait Other {}"
    assert verdict(repo, CARGO | {"src/lib.rs": code}, {"extends": "Other"}) == "passed"


def test_a_build_may_pick_either_import_in_rust_and_csharp(repo):
    rust = "#[cfg(a)] use other::Thing as T;\n#[cfg(not(a))] use lib::Base as T;\nstruct X; impl T for X {}"
    assert verdict(repo, CARGO | {"src/lib.rs": rust}, {"extends": "lib::Base"}) == "violated"
    csharp = "#if A\nusing T = Other.Thing;\n#else\nusing T = Lib.Base;\n#endif\nclass X : T {}"
    assert verdict(repo, {"a.cs": csharp}, {"extends": "Lib.Base"}) == "violated"


@pytest.mark.parametrize(
    ("outer", "inner", "expected"),
    [("Lib.Base", "Other.Thing", "passed"), ("Other.Thing", "Lib.Base", "violated")],
)
def test_an_alias_in_a_csharp_namespace_hides_one_outside(repo, outer, inner, expected):
    code = f"using T = {outer};\nnamespace N {{ using T = {inner};\nclass X : T {{}} }}"
    assert verdict(repo, {"a.cs": code}, {"extends": "Lib.Base"}) == expected


@pytest.mark.parametrize("seed", range(10))
def test_a_base_is_found_through_any_tree_of_fallbacks(repo, seed):
    chance = random.Random(seed)
    files, leads_to = {}, {"lib": {"lib"}, "other": {"other"}}
    for number in range(6):
        sources = chance.sample([*leads_to][1:] if number > 1 else [*leads_to], 2)
        files[f"m{number}.py"] = "if a:\n    from {} import B\nelse:\n    from {} import B\n".format(*sources)
        leads_to[f"m{number}"] = leads_to[sources[0]] | leads_to[sources[1]]
    files["a.py"] = "from m5 import B\nclass X(B): ..."
    found = verdict(repo, files, {"extends": "lib.B"}, supertypes={"other.B": []})
    assert found == ("violated" if "lib" in leads_to["m5"] else "passed")


def test_a_name_with_too_many_meanings_is_refused_by_name(repo):
    code = "".join(f"if a{n}:\n    from lib{n} import Base\n" for n in range(101)) + "class X(Base): ..."
    check = {"type": "symbols", "forbid": {"extends": "Y"}}
    result = repo.judge({"scope": "a.py", "check": check}, {"a.py": code}).result()
    assert result["verdict"] == "unevaluable"
    assert "`Base` in a.py has over 100 possible meanings" in result["reason"]


@pytest.mark.parametrize(
    ("path", "code", "expected"),
    [
        ("a.py", "class X(other.mix(lib.Base)): ...", "unevaluable"),
        ("a.py", "class Sub(lib.Base): ...\nclass X(other.mix(other.more(base=Sub))): ...", "unevaluable"),
        ("a.py", "class X(other.mix([lib.Base], 1)): ...", "unevaluable"),
        ("a.py", "class Y: ...\nclass X(other.mix('Base', Y, lambda: lib.Base)): ...", "passed"),
        ("a.ts", "class X extends other.mix(other.more(lib.Base))<string> {}", "unevaluable"),
        ("a.js", "class X extends other.mix(lib.Base) {}", "unevaluable"),
        ("a.js", "class X extends other.mix({ make() { return lib.Base } }) {}", "passed"),
    ],
)
def test_a_base_that_a_library_makes_from_the_named_type_is_a_doubt(repo, path, code, expected):
    imports = (
        "import lib, other\n"
        if path == "a.py"
        else "import * as lib from 'lib'; import * as other from 'other';"
    )
    assert verdict(repo, {path: imports + code}, {"extends": "lib.Base"}) == expected
    assert (
        verdict(repo, {path: imports + code}, {"extends": "lib.Base"}, supertypes={"other.mix": []})
        == "passed"
    )


@pytest.mark.parametrize("more", [0, 10])
@pytest.mark.parametrize(
    "namesake", ["import {Base} from '.';", "import {Base} from 'other';", "class Base {}"]
)
def test_a_barrel_passes_on_only_what_its_modules_export(repo, namesake, more):
    names = ["base", "user", *(f"m{number}" for number in range(more))]
    files = {f"{name}.ts": "export {};" for name in names} | {
        "index.ts": "".join(f"export * from './{name}';\n" for name in names),
        "base.ts": "export class Base extends RangeError {}",
        "user.ts": namesake + " export const a = 1;",
        "a.ts": "import {Base} from '.'; class X extends Base {}",
    }
    assert verdict(repo, files, {"extends": "RangeError"}) == "violated"


def test_a_python_package_passes_on_a_class_that_its_modules_import_back(repo):
    files = {
        "p/__init__.py": "from .base import *\nfrom .user import *",
        "p/base.py": "class Base(KeyError): ...",
        "p/user.py": "from p import Base",
        "a.py": "from p import Base\nclass X(Base): ...",
    }
    assert verdict(repo, files, {"extends": "KeyError"}) == "violated"


def test_aliases_that_double_under_each_binding_are_followed_to_an_end(repo):
    lines = ["import lib", "T0 = lib.Db"]
    for n in range(1, 30):
        lines.append(
            f"if a:\n    T{n} = dict[T{n - 1}, T{n - 1}]\nelse:\n    T{n} = tuple[T{n - 1}, T{n - 1}]"
        )
    files = {"a.py": "\n".join([*lines, "def X() -> T29: ..."])}
    assert verdict(repo, files, {"type": "lib.Db"}) == "violated"
