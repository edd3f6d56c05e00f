"""Projects as people lay them out. Each must report exactly its files called `bad`."""

import pytest

NX = {
    "tsconfig.json": """{"compilerOptions": {"paths": {
        "@acme/data-orders": ["libs/orders/src/index.ts"], "@acme/data-users/*": ["libs/users/src/*"],
        "@other/ui": ["libs/ui/index.ts"]}}}""",
    "libs/orders/src/index.ts": "",
    "libs/users/src/list.ts": "",
    "libs/ui/index.ts": "",
    "app/bad1.ts": "import '@acme/data-orders';",
    "app/bad2.ts": "import '@acme/data-users/list';",
    "app/ok.ts": "import '@other/ui';",
}
CRATE = '[package]\nname = "{}"\nedition = "2021"\n'
RENAMED = {
    "Cargo.toml": '[workspace.dependencies]\nstore = { package = "shop-db", path = "db" }',
    "db/Cargo.toml": CRATE.format("shop-db") + '[lib]\nname = "shopdb"',
    "db/src/lib.rs": "use sqlx::Pool;",
    "a/Cargo.toml": CRATE.format("a") + "[dependencies]\nstore.workspace = true",
    "a/src/bad.rs": "use store::Db;",
    "b/Cargo.toml": CRATE.format("b") + "[target.'cfg(unix)'.dependencies]\nmy-db = { package = 'shop-db' }",
    "b/src/bad.rs": "fn f() { my_db::open(); }",
    "b/src/ok.rs": "use store::Other;",
}
MOVED = {
    "Cargo.toml": CRATE.format("shop"),
    "src/lib.rs": '#[path = "v2/store.rs"]\npub(crate) mod infra;\nmod app;\nmod sys;',
    "src/v2/store.rs": "pub mod pool;",
    "src/v2/pool.rs": "use sqlx::Pool;",
    "src/sys/mod.rs": '#[cfg_attr(unix, path = "unix.rs")]\n#[cfg_attr(windows, path = "nt.rs")]\nmod imp;',
    "src/sys/unix.rs": "",
    "src/sys/nt.rs": "use sqlx::Row;",
    "src/app/bad1.rs": "use crate::infra::pool::Pool;",
    "src/app/bad2.rs": "use crate::sys::imp::open;",
    "src/app/ok.rs": '// #[path = "../v2/pool.rs"] mod x;\nuse crate::sys;',
}
DB_CS = {"App/Infra/Db.cs": "namespace Shop.Infra; public class Db {}", "App/App.csproj": "<Project/>"}
CASES = {
    "namespace packages below a folder that nothing marks": (
        {"forbid": "shop.infra"},
        "backend/shop/domain",
        {"backend/shop/infra/db.py": "", "backend/shop/domain/bad.py": "from ..infra import db"},
    ),
    "python projects that say where their packages are": (
        {"forbid": "sqlalchemy", "transitive": True},
        "app",
        {
            "a/pyproject.toml": '[tool.poetry]\npackages = [{include = "one", from = "lib"}]',
            "a/lib/one/__init__.py": "import sqlalchemy",
            "b/pyproject.toml": '[tool.setuptools.packages.find]\nwhere = ["python"]',
            "b/python/two/__init__.py": "import sqlalchemy",
            "c/pyproject.toml": '[tool.setuptools]\npackage-dir = {"" = "lib"}',
            "c/lib/three.py": "import sqlalchemy",
            "d/pyproject.toml": '[tool.maturin]\npython-source = "py"',
            "d/py/four.py": "import sqlalchemy",
            "app/bad1.py": "import one",
            "app/bad2.py": "import two",
            "app/bad3.py": "import three",
            "app/bad4.py": "import four",
        },
    ),
    "the scope of workspace packages": (
        {"forbid": "@acme"},
        "apps",
        {
            "package.json": '{"workspaces": ["packages/*"]}',
            "packages/db/package.json": '{"name": "@acme/db"}',
            "packages/db/src/index.ts": "",
            "apps/bad.ts": "import '@acme/db';",
        },
    ),
    "a name above aliases": ({"forbid": "@acme"}, "app", NX),
    "a wildcard over aliases": ({"forbid": "@acme/data-*"}, "app", NX),
    "aliases that only a bundler defines": (
        {"forbid": "web/src/lib/db"},
        "web/src/pages",
        {
            "web/package.json": "{}",
            "web/tsconfig.json": '{"extends": "./.svelte-kit/tsconfig.json"}',
            "web/src/lib/db.js": "",
            "web/src/pages/bad1.vue": "<script setup>\nimport db from '@/lib/db'\n</script>",
            "web/src/pages/bad2.js": "import db from '~/lib/db.js'",
            "web/src/pages/bad3.svelte": "<script>\nimport db from '$lib/db'\n</script>",
            "web/src/pages/bad4.js": "import db from '/src/lib/db.js'",
        },
    ),
    "files for each platform": (
        {"forbid": "realm", "transitive": True},
        "app",
        {"lib/db.ts": "", "lib/db.ios.ts": "import 'realm'", "lib/fs.native.js": "import 'realm'"}
        | {"app/bad1.ts": "import '../lib/db'", "app/bad2.ts": "import '../lib/fs'"},
    ),
    "deno's names for npm packages": (
        {"forbid": ["lodash", "@std/fs"]},
        "app",
        {"app/bad1.ts": "import 'npm:lodash@^4/fp'", "app/bad2.ts": "import 'jsr:@std/fs@1'"},
    ),
    "a literal inside the argument": (
        {"forbid": "x"},
        "app",
        {
            "app/bad1.ts": "await import('x' as string)",
            "app/bad2.js": "require(a ? 'y' : ('x'))",
            "app/bad3.js": "import 'raw-loader!x'",
            "app/ok.js": "require('x' ? 'y' : f('x'), 'x')",
        },
    ),
    "a java package with a capital": (
        {"forbid": "com.Acme.infra"},
        "app",
        {
            "Db.java": "package com.Acme.infra; class Db {}",
            "app/bad.java": "class A { com.Acme.infra.Db d; }",
        },
    ),
    "a renamed crate, by its package": ({"forbid": "shop-db"}, ["a", "b"], RENAMED),
    "a renamed crate, by its library": ({"forbid": "shopdb"}, ["a", "b"], RENAMED),
    "a chain through a renamed crate": ({"forbid": "sqlx", "transitive": True}, ["a", "b"], RENAMED),
    "a renamed crate, by its new name": ({"forbid": "my_db"}, "b", RENAMED),
    "modules with a path": ({"forbid": "sqlx", "transitive": True}, "src/app", MOVED),
    "super in a module with a path": (
        {"forbid": "crate::app"},
        "src/v2",
        MOVED | {"src/v2/store.rs": "mod bad;", "src/v2/bad.rs": "use super::super::app::X;"},
    ),
    "an outside crate through self": (
        {"forbid": "spin::Once"},
        "src",
        {"src/bad.rs": "extern crate spin;\nuse self::spin::Once;", "src/ok.rs": "mod a;\nuse self::a::a;"},
    ),
    "rust 2015": (
        {"forbid": "crate::infra"},
        "src/app",
        {
            "Cargo.toml": '[package]\nname = "shop"',
            "src/infra.rs": "",
            "src/app/bad1.rs": "use infra::Db;",
            "src/app/bad2.rs": "fn f() { ::infra::open() }",
            "src/app/ok.rs": "use std::io;",
        },
    ),
    "a binary outside src": (
        {"forbid": "sqlx", "transitive": True},
        "core/app",
        {
            "Cargo.toml": CRATE.format("shop") + '[[bin]]\nname = "s"\npath = "core/main.rs"',
            "core/main.rs": "mod app; mod db;",
            "core/db.rs": "use sqlx::Pool;",
            "core/app/bad.rs": "use crate::db;",
        },
    ),
    "usings in a project file": (
        {"forbid": "Shop.Infra"},
        "App/Domain",
        DB_CS
        | {
            "App/App.csproj": '<Project><ItemGroup><Using Include="Shop.Infra" /></ItemGroup></Project>',
            "Directory.Build.props": '<Project><ItemGroup><Using Include="Shop.Infra.Db" Alias="Store"/>'
            "</ItemGroup></Project>",
            "App/Domain/bad1.cs": "namespace Shop.Domain; class A { Db db; }",
            "App/Domain/bad2.cs": "namespace Shop.Domain; class B { Store db; }",
            "App/Domain/ok.cs": "namespace Shop.Domain; class C { }",
        },
    ),
    "global aliases": (
        {"forbid": ["Shop.Infra", "Npgsql"]},
        "App/Domain",
        DB_CS
        | {
            "App/Usings.cs": "global using Store = Shop.Infra.Db;\nglobal using Pg = Npgsql.Link;",
            "App/Domain/bad1.cs": "namespace Shop.Domain; class A { Store db; }",
            "App/Domain/bad2.cs": "namespace Shop.Domain; class B { object o = new Pg(); }",
            "App/Domain/ok.cs": "namespace Shop.Domain; class C { }",
        },
    ),
    "outside types that need no using": (
        {"forbid": ["System.Net.Http.HttpClient", "Dapper.SqlMapper", "System.IO"]},
        "App/Domain",
        {
            "App/App.csproj": "<Project><PropertyGroup><ImplicitUsings>enable</ImplicitUsings>"
            "</PropertyGroup></Project>",
            "App/Usings.cs": "global using Dapper;",
            "App/Domain/bad1.cs": "class A { HttpClient c; }",
            "App/Domain/bad2.cs": "class B { void F() { SqlMapper.Query(); } }",
            "App/Domain/ok.cs": "class C { }",
        },
    ),
    "an outside namespace that is open in the whole project": (
        {"forbid": ["Dapper", "System.DateTime.Now", "System.Text"]},
        ["App/Domain", "Lib"],
        {
            "App/App.csproj": '<Project><ItemGroup><Using Include="Dapper" /></ItemGroup></Project>',
            "App/Domain/bad.cs": "class A { }",
            "Lib/bad.cs": "class B { object t = DateTime.Now.Date; }",
            "Lib/ok.cs": "class C : Form { object t = DateTime.UtcNow, n = Text.Length; }",
        },
    ),
    "java.lang": (
        {"forbid": "java.lang.Thread"},
        "src",
        {
            "src/bad.java": "package a; class A { void f() { Thread.sleep(1); } }",
            "src/ok1.java": "package a; import b.Thread; class B { Thread t; }",
            "src/ok2.java": "package c; class Thread { Thread t; }",
        },
    ),
    "a type behind a wildcard, and a nested one": (
        {"forbid": ["java.util.Date", "com.acme.infra"]},
        "app",
        {
            "infra/Db.java": "package com.acme.infra; public class Db { public static class Row {} }",
            "app/bad1.java": "package com.acme.app; import java.util.*; class A { Date d; }",
            "app/bad2.java": "package com.acme.app; import static com.acme.infra.Db.Row.*; class B {}",
            "app/bad3.java": "package com.acme.app; class C { com.acme.infra.Db.Row r; }",
            "app/ok.java": "package a; import java.util.*; import java.sql.Date; class D { Date d; }",
        },
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_a_layout(repo, name):
    check, scope, files = CASES[name]
    done = repo.judge({"scope": scope, "check": {"type": "imports"} | check}, files)
    roots = tuple([scope] if isinstance(scope, str) else scope)
    bad = {path for path in files if "/bad" in path and path.startswith(roots)}
    assert {place.partition(":")[0] for place in done.places()} == bad
    assert not done.result()["scope"]["unread"]


def test_a_go_name_without_the_major_version_is_a_slip(repo):
    files = {"go.mod": "module example.com/shop/v2", "infra/a.go": "package infra", "app/a.go": "package app"}
    check = {"type": "imports", "forbid": "example.com/shop/infra"}
    assert repo.judge({"scope": "app", "check": check}, files).result()["verdict"] == "vacuous"


def test_go_tests_outside_the_scope_close_no_cycle(repo):
    files = {
        "go.mod": "module x.io/s",
        "a/a.go": "package a",
        "a/a_test.go": 'package a_test\nimport "x.io/s/b"',
        "b/b.go": 'package b\nimport "x.io/s/a"',
    }
    scope = {"include": "*.go", "exclude": "*_test.go"}
    assert repo.judge({"scope": scope, "check": {"type": "cycles", "among": "x.io/s"}}, files).exit == 0


def test_a_cycle_through_a_module_outside(repo):
    files = {"s/a.py": "import out", "out.py": "import far", "far.py": "import s.b", "s/b.py": "import s.a"}
    assert repo.judge({"scope": "s", "check": {"type": "cycles", "among": "s"}}, files).exit == 1


def test_an_import_that_closes_many_cycles_is_one_finding(repo):
    files = {f"s/{name}.py": "import hub" for name in "abc"} | {"hub.py": "import s.a, s.b, s.c"}
    done = repo.judge({"scope": "s", "check": {"type": "cycles", "among": "s"}}, files)
    assert done.places() == ["s/b.py:1", "s/c.py:1"]


def test_a_layer_without_a_file_is_no_pass(repo):
    files = {"src/lib.rs": "mod low { use crate::top::X; }", "src/top.rs": "", "src/mid.rs": ""}
    check = {"type": "layers", "within": "crate", "layers": ["top", "mid", "low"]}
    assert (
        "`crate::low` has no file" in repo.judge({"scope": "src", "check": check}, files).result()["reason"]
    )


def test_layers_examine_their_whole_scope(repo):
    files = {"s/api.py": "", "s/domain.py": "", "s/other.py": ""}
    check = {"type": "layers", "within": "s", "layers": ["api", "domain"]}
    assert repo.judge({"scope": "s", "check": check}, files).result()["scope"]["files"] == 3
