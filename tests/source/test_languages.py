"""Each case is a project, a check over a scope, and the files that it must report: those called `bad`."""

import pytest

INFRA_TS = {"src/infra/db.ts": "export const db = 1;", "src/infra/index.ts": "export * from './db';"}
CARGO = {
    "Cargo.toml": '[package]\nname = "my-shop"\n',
    "src/infra/db.rs": "",
    "src/infra/mod.rs": "pub mod db;",
}
CASES = {
    "python projects in one repository": (
        {"forbid": "store.db", "transitive": True},
        "apps",
        {
            "apps/web/pyproject.toml": "",
            "apps/web/web/bad.py": "from acme.util import x",
            "apps/web/web/setup.py": "",
            "apps/web/web/__init__.py": "",
            "apps/web/web/ok.py": "import store.names",
            "libs/util/src/acme/util/__init__.py": "from store import db",
            "libs/store/setup.cfg": "",
            "libs/store/store/db.pyi": "",
            "libs/store/store/names.py": "",
        },
    ),
    "python below a folder that nothing marks": (
        {"forbid": "shop.infra"},
        "backend/shop/domain",
        {
            "backend/shop/__init__.py": "",
            "backend/shop/infra.py": "",
            "backend/shop/domain/bad.py": "from .. import infra",
        },
    ),
    "python chains below a folder that nothing marks": (
        {"forbid": "sqlalchemy", "transitive": True},
        "backend/shop/domain",
        {
            "backend/shop/__init__.py": "",
            "backend/shop/util.py": "import sqlalchemy.orm",
            "backend/shop/domain/bad.py": "from shop import util",
        },
    ),
    "python imported through src": (
        {"forbid": "shop.infra"},
        "*.py",
        {
            "src/shop/infra/db.py": "",
            "src/shop/bad1.py": "from src.shop import infra",
            "src/shop/bad2.py": "from src.shop.infra.generated import row",
            "run/bad3.py": "import src.shop.infra.db",
            "tests/bad4.py": "from src.shop.infra import db",
            "ok.py": "from src import shop\nimport src.other.shop.infra",
        },
    ),
    "python imported through a project's folder, where that is allowed": (
        {"allow": ["backend", "shop"]},
        "run",
        {
            "backend/setup.cfg": "",
            "backend/app/db.py": "",
            "src/shop/db.py": "",
            "src/legacy.py": "",
            "run/ok.py": "from backend.app import db\nimport src.shop.db",
            "run/bad.py": "from src import legacy",
        },
    ),
    "a python package that shares its name with a project's folder": (
        {"forbid": "redis"},
        "*.py",
        {
            "redis/setup.cfg": "",
            "redis/client.py": "",
            "run/bad4.py": "from redis.client import Redis",
            "src/shop/bad5.py": "from redis import client",
            "src/shop/bad1.py": "import redis",
            "src/shop/bad2.py": "from redis import Redis",
            "run/bad3.py": "from redis.asyncio import Redis",
        },
    ),
    "python's standard library of any version": (
        {"allow": ["$stdlib", "app"]},
        "app",
        {"app/ok.py": "import annotationlib, distutils\nfrom . import bad", "app/bad.py": "import yaml"},
    ),
    "typescript in every spelling": (
        {"forbid": "src/infra"},
        "src/core",
        INFRA_TS
        | {
            "base.json": '{"compilerOptions": {"paths": {"~/*": ["./none/*", "./src/*"]},},}',
            "tsconfig.json": '{"files": [], "references": [{"path": "./tsconfig.app.json"}]}',
            "tsconfig.app.json": '{"extends": ["@tsconfig/node20", "./base"]}',
            "package.json": '{"imports": {"#db": {"default": "./src/infra/db.js"}}}',
            "src/core/bad1.tsx": "import '~/infra'; const a = <b>it's</b>;",
            "src/core/bad2.cjs": "const x = require(/* c */ `../infra/db`);",
            "src/core/bad3.ts": "import x = require('#db');",
            "src/core/bad4.ts": "export type * from '../infra';",
            "src/core/bad5.ts": "/// <reference path='../infra/db.ts' />",
            "src/core/bad6.ts": "let a: import('../infra/db').Row<B>;",
            "src/core/bad7.ts": "function ( {{ \nimport { a } from '../infra/gone';",
            "src/core/ok.js": "s = `import '../infra'`, r = /'/; x.require('../infra'); import(`../${s}`);",
        },
    ),
    "components": (
        {"forbid": "pg", "transitive": True},
        "src",
        {
            "src/bad1.vue": "<p>it's</p>\n<script setup generic=\"T extends A<B>\">import 'pg'</script>",
            "src/bad2.astro": "---\nimport A from '../lib/A.svelte';\n---\n<A />",
            "src/bad3.vue": '<template><p/></template><script lang="ts" src="../lib/db.ts"></script>',
            "src/bad4.vue": '<script src="../lib/db.ts" />',
            "src/bad5.svelte": "{#await import('pg') then pg}<p>{pg}</p>{/await}",
            "src/bad6.vue": "<template><a @click=\"import('pg')\" /></template>",
            "src/bad7.astro": "<!-- A page -->\n--- \nimport 'pg';\n---\n<p />",
            "src/bad8.mdx": "import{Pool} from 'pg'\n\n# Title",
            "src/ok.svelte": "<p>import('pg')</p><script src='https://example.com/pg'></script>",
            "lib/db.ts": "import 'pg';",
            "src/ok.vue": "<!-- <script>import 'pg'</script> --><p>import 'pg'</p>",
            "lib/A.svelte": "<script lang='ts'>import type { Row } from 'pg';</script>",
        },
    ),
    "an alias in the ledger also means its path": (
        {"forbid": "@infra/db"},
        "src/core",
        INFRA_TS
        | {
            "tsconfig.json": '{"compilerOptions": {"paths": {"@infra/*": ["src/infra/*"]}}}',
            "src/core/bad1.ts": "import '../infra/db';",
            "src/core/bad2.ts": "import '@infra/db';",
        },
    ),
    "workspace packages": (
        {"forbid": ["pg", "secret"], "transitive": True},
        "packages/web",
        {
            "package.json": '{"workspaces": ["packages/*"]}',
            "packages/db/package.json": '{"name": "db", "exports": {".": "./dist/main.js", "./*": "./*.js"}}',
            "packages/db/src/main.ts": "import 'pg/lib';",
            "packages/db/t.ts": "",
            "packages/hush/package.json": '{"name": "secret"}',
            "packages/hush/index.js": "",
            "packages/web/bad1.ts": "import 'db';",
            "packages/web/bad2.ts": "import '../hush';",
            "packages/web/ok.ts": "import 'db/t';",
        },
    ),
    "node's modules with and without their prefix": (
        {"forbid": "node:fs", "allow": ["$stdlib", "chart.js"]},
        "src",
        {
            "src/bad1.js": "import 'fs/promises';",
            "src/bad2.js": "import 'test';",
            "src/ok.js": "import 'node:test'; import 'path'; import 'chart.js/auto';",
        },
    ),
    "typescript's kinds": (
        {"forbid": "x", "type_only": "ignore", "lazy": "ignore"},
        "src",
        {
            "src/bad1.ts": "import { type A, b } from 'x';",
            "src/bad2.ts": "import type from 'x';",
            "src/bad3.ts": "require('x');",
            "src/ok.ts": "import {type A} from 'x'; import type B from 'x'; import('x'); () => require('x')",
        },
    ),
    "csharp's own types": (
        {"forbid": "Shop.Infra.Db"},
        "Api",
        {
            "Infra/Db.cs": "namespace Shop { namespace Infra { class Db { class Row {} } class Clock {} } }",
            "Api/bad1.cs": "using Shop.Infra;\nnamespace Web; class A { Db db; }",
            "Api/bad2.cs": "namespace Shop.Api; class B { object o = new Infra.Db.Row(); }",
            "Api/bad3.cs": 'class C { string s = $"{global::Shop.Infra.Db.Name}"; }',
            "Api/bad4.cs": "using static Shop.Infra.Db;",
            "Api/bad5.cs": "using I = Shop.Infra; class E { I.Db db; }",
            "Api/ok.cs": 'using Shop.Infra; class F { Clock c; string Db { get; } = "Shop.Infra.Db"; } // Db',
            "Api/Sub/Sub.csproj": "",
            "Api/Sub/Usings.cs": "global using Shop.Infra;",
            "Api/Sub/bad6.cs": "class G { Db db; }",
        },
    ),
    "csharp's outside types": (
        {"forbid": "System.IO.File", "allow": "$stdlib"},
        "src",
        {
            "src/bad1.cs": "using System.IO; class A { void F() { File.Delete(p); } }",
            "src/bad2.cs": "using Dapper;",
            "src/ok.cs": "using System.IO; class B { void F() { using Stream s = Path.A.B(); "
            "using var t = s; } }",
        },
    ),
    "java chains go by type": (
        {"forbid": "java.sql", "transitive": True},
        "core",
        {
            "util/Sql.java": "package com.acme.util; class Sql { java.sql.Connection c; }",
            "util/Dao.java": "package com.acme.util; class Dao { Sql s; }",
            "util/Text.java": 'package com.acme.util; class Text { String s = "java.sql.Date"; }',
            "core/bad1.java": "package com.acme.core; import com.acme.util.*; class A { Dao d; }",
            "core/bad2.java": "package com.acme.core; class B { Object o = com.acme.util.Sql.X; }",
            "core/ok.java": "package com.acme.core; import com.acme.util.*; class C { Text t; }",
        },
    ),
    "java's standard library, and another company": (
        {"allow": "$stdlib", "forbid": "com.google"},
        "src",
        {
            "src/bad.java": "package com.acme; import javax.persistence.Id;",
            "src/ok.java": "package com.acme; import javax.sql.*; class A { int f(B b) { return b.c.MAX; } }",
        },
    ),
    "go chains go by package, without its tests": (
        {"forbid": "database/sql", "transitive": True},
        "svc/core",
        {
            "svc/go.mod": "// c\nmodule example.com/svc // c\n",
            "lib/go.mod": 'module "example.com/lib"\n',
            "lib/a/one.go": "package a",
            "lib/a/two.go": "package a\nimport _ `database/sql`",
            "lib/b/b.go": "package b",
            "lib/b/b_test.go": 'package b\nimport "database/sql"',
            "svc/core/bad.go": 'package core\nimport "example.com/lib/a"',
            "svc/core/ok.go": 'package core\nimport "example.com/lib/b"\n// import "database/sql"',
        },
    ),
    "rust in every spelling": (
        {"forbid": "crate::infra::db"},
        "src/core",
        CARGO
        | {
            "src/core/bad1.rs": "use super::super::infra::{self, db::{A as B, *}};",
            "src/core/bad2.rs": 'fn f() { println!("{}", crate::infra::db::x()); }',
            "src/core/bad3.rs": "use crate::infra as i; fn f() { i::db::x(); }",
            "src/core/bad4.rs": "mod inner { use super::super::super::infra::db; }",
            "src/core/bad5.rs": "use crate::*; struct S { a:infra::db::A }",
            "src/core/bad6.rs": "impl ::my_shop::infra::db::T for S {}",
            "src/core/ok.rs": 'use crate::infra; const S: &str = r#"crate::infra::db"#; // crate::infra::db',
        },
    ),
    "rust workspaces": (
        {"allow": ["$stdlib", "crate", "my-shop"], "transitive": True},
        "web",
        CARGO
        | {
            "src/infra/db.rs": "pub fn f() { sqlx::query(); }",
            "web/Cargo.toml": '[package]\nname = "web"\n',
            "web/src/bad1.rs": "use my_shop::infra::db::f;",
            "web/src/bad2.rs": "extern crate libc;",
            "web/src/lib.rs": "mod ok; use std::{fs, io}; "
            "fn f() { ok::g(u8::MAX, Vec::<u8>::new(), fs::x()); }",
            "web/src/ok.rs": "enum E { A } use E::*; use self::E::A;",
        },
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_reports_the_bad_files(repo, case):
    check, scope, files = CASES[case]
    done = repo.judge({"scope": scope, "check": {"type": "imports", **check}}, files)
    assert done.result()["verdict"] == "violated"
    assert [place.partition(":")[0] for place in done.places()] == sorted(p for p in files if "/bad" in p)


@pytest.mark.parametrize(
    ("name", "files"),
    [
        ("src/shop/infra", {"src/shop/infra.py": ""}),
        ("src.shop.infra", {"src/shop/infra.py": ""}),
        ("shop.*.modles", {"src/shop/a/models.py": ""}),
        ("src/infar", INFRA_TS),
        ("@/infar", INFRA_TS),
        ("Shop.Infar", {"src/A.cs": "namespace Shop.Infra; class A {}"}),
        ("com.acme.infar", {"src/A.java": "package com.acme.a; class A {}", "B.java": "package com.acme.b;"}),
        ("example.com/m/infar", {"go.mod": "module example.com/m", "src/infra/a.go": "package infra"}),
        ("src/infra", {"go.mod": "module example.com/m", "src/infra/a.go": "package infra"}),
        ("gorm", {"go.mod": "module example.com/m", "src/a.go": "package a"}),
        ("python-dateutil", {"src/a.py": "import dateutil"}),
        ("crate::infar", CARGO),
    ],
)
def test_a_name_that_could_never_match_is_vacuous(repo, name, files):
    result = repo.judge({"scope": "src", "check": {"type": "imports", "forbid": name}}, files).result()
    assert result["verdict"] == "vacuous"
    assert name in result["reason"]


@pytest.mark.parametrize(
    "files",
    [
        {"tsconfig.json": "{", "src/a.ts": "import 'y';"},
        {"tsconfig.json": '{"extends": "./tsconfig.json"}', "src/a.ts": "import 'y';"},
        {"tsconfig.json": '{"extends": "./.nuxt/tsconfig.json"}', "src/a.ts": "import '~/y';"},
        {"go.mod": "go 1.22", "src/a.go": "package a"},
        {"Cargo.toml": "[package", "src/a.rs": ""},
    ],
)
def test_settings_that_cannot_be_understood_are_unevaluable(repo, files):
    result = repo.judge({"scope": "src", "check": {"type": "imports", "forbid": "x"}}, files).result()
    assert result["verdict"] == "unevaluable"
    assert next(iter(files)) in result["reason"]


@pytest.mark.parametrize(
    ("within", "files"),
    [
        (
            "src",
            {
                "src/api/a.ts": "import '../domain/d';",
                "src/domain/d.ts": "import '../api/a';",
                "src/index.ts": "",
            },
        ),
        (
            "s",
            {
                "A.java": "package s.api; import s.domain.D; class A {}",
                "d.java": "package s.domain; class D { s.api.A a; }",
            },
        ),
        (
            "s",
            {
                "A.cs": "using s.domain; namespace s.api; class A {}",
                "d.cs": "using s.api; namespace s.domain; class D { A a; }",
            },
        ),
        (
            "x.y/m",
            {
                "go.mod": "module x.y/m",
                "api/a.go": 'package api\nimport "x.y/m/domain"',
                "domain/d.go": 'package d\nimport "x.y/m/api"',
            },
        ),
        (
            "crate",
            {
                "src/lib.rs": "mod api;",
                "src/api.rs": "use crate::domain;",
                "src/domain/d.rs": "use crate::api::A;",
            },
        ),
    ],
)
def test_layers_and_cycles_in_each_language(repo, within, files):
    layers = {"type": "layers", "within": within, "layers": ["api", "domain"], "exhaustive": True}
    cycles = {"type": "cycles", "among": within}
    repo.write(files).constraints(
        {"scope": "**", "check": layers}, {"id": "d", "scope": "**", "check": cycles}
    )
    done = repo.validate()
    assert done.places() == done.places("d")
    assert [place.rpartition("/")[2][:2] for place in done.places()] == ["d."]


def test_what_a_rust_use_brings_is_reported_once(repo):
    files = {"src/a.rs": "use std::pin::Pin;\nfn f() { Pin::new(); Pin::get(); }"}
    done = repo.judge({"scope": "src", "check": {"type": "imports", "forbid": "std::pin"}}, files)
    assert done.places() == ["src/a.rs:1"]
