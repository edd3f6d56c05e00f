"""Imports resolve as the tools that own each format resolve them, and one that cannot stops the verdict."""

import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from adr_ledger.source.probes import Source
from adr_ledger.source.syntax import nodes, parsed, span

DB = {"src/db/pool.ts": ""}
CARGO = {"Cargo.toml": '[package]\nname = "shop"\nedition = "2021"\n'}
CHAINS = {"transitive": True}
WORKSPACE = {
    "package.json": '{"workspaces": ["p/*"]}',
    "p/money/package.json": '{"name": "money", "version": "1.2.0", "main": "out/entry.js"}',
    "p/money/tsconfig.build.json": '{"include": ["code/**/*.ts"], "compilerOptions": {"outDir": "out"}}',
    "p/money/code/entry.ts": "import 'decimal';",
    "p/money/code/round.ts": "",
}


def tsconfig(**keys):
    options = {key: keys.pop(key) for key in ("paths", "rootDirs") if key in keys}
    return json.dumps({**keys, "compilerOptions": options})


def depending(**versions):
    return json.dumps({"dependencies": versions})


# A check, its scope and a project. The files that it must report are those with `bad` in their paths.
CASES = {
    "each file has the aliases of the project that includes it": (
        {"forbid": "src/db"},
        "src/ui",
        {
            **DB,
            "tsconfig.json": tsconfig(files=[], references=[{"path": "c/app.json"}, {"path": "c/test"}]),
            "c/app.json": tsconfig(
                include=["../src"], exclude=["../**/*.spec.ts"], paths={"x": ["../src/db/pool"]}
            ),
            "c/test/tsconfig.json": tsconfig(include=["../../src"], paths={"x": ["../../src/fake"]}),
            "src/fake.ts": "",
            "src/ui/tsconfig.json": tsconfig(files=["other.ts"]),
            "src/ui/bad.ts": "import 'x';",
            "src/ui/a.spec.ts": "import 'x';",
            "src/ui/other.ts": "import 'x';",
        },
    ),
    "rootDirs": (
        {"forbid": "src/db"},
        "views",
        {**DB, "tsconfig.json": tsconfig(rootDirs=["src", "views"]), "views/bad.ts": "import './db/pool';"},
    ),
    "an import map of Deno": (
        {"forbid": ["src/db", "lodash"]},
        "ui",
        {
            **DB,
            "deno.json": '{"imports": {"data/": "./src/db/", "_": "npm:lodash@4"}}',
            "ui/bad1.ts": "import 'data/pool.ts';",
            "ui/bad2.ts": "import '_';",
        },
    ),
    "other ways to load a module": (
        {"forbid": "src/db"},
        "src/ui",
        {
            **DB,
            "src/ui/bad1.js": "require.resolve('../db/pool');",
            "src/ui/bad2.js": "import.meta.glob(['../db/*.ts', '!x']);",
            "src/ui/bad3.js": "import(`../db/${name}.js`);",
            "src/ui/bad4.js": "require('../db/' + name);",
            "src/ui/bad5.js": "define(['exports', '../db/pool'], function (e, pool) {});",
            "src/ui/bad6.js": "/** @type {import('../db/pool').Pool} */ let pool;",
            "src/ui/bad7.js": "/** @import { Pool } from '../db/pool' */",
            "src/ui/bad8.js": "new Worker(new URL('../db/pool.ts', import.meta.url));",
            "src/ui/bad9.js": "const load = createRequire(import.meta.url); load('../db/pool');",
            "src/ui/bad10.js": "require.context('../db', true);",
            "src/ui/ok.js": "define('../db/pool', {}); require(`../${x}`); /** import('../db/pool') */",
        },
    ),
    "a package's entry is found through its outDir": (
        {"forbid": "decimal", **CHAINS},
        "p/cart",
        {**WORKSPACE, "p/cart/bad.ts": "import 'money';", "p/cart/ok.ts": "import 'money/out/round';"},
    ),
    "a package's name alone is its entry": (
        {"forbid": "money", "except": "=money"},
        "p/cart",
        {**WORKSPACE, "p/cart/ok.ts": "import 'money';", "p/cart/bad.ts": "import 'money/code/round';"},
    ),
    "a dependency's version says which package is meant": (
        {"forbid": "p/money"},
        "q",
        {
            **WORKSPACE,
            "q/a/package.json": depending(money="^3.0.0"),
            "q/a/ok.ts": "import 'money';",
            "q/b/package.json": depending(
                money="^1.0.0", cash="file:../../p/money", coin="workspace:money@*"
            ),
            "q/b/bad1.ts": "import 'money';",
            "q/b/bad2.ts": "import 'cash';",
            "q/b/bad3.ts": "import 'coin';",
        },
    ),
    "what a build makes stops no chain": (
        {"forbid": "src/db", **CHAINS},
        "src/ui",
        {
            **DB,
            "package.json": depending(react="1"),
            ".gitignore": "/src/api/\n*.pb.ts\n",
            "src/ui/a.ts": "import '../api'; import './x.pb.js'; import '@/api/client'; import './logo.svg';",
            "src/ui/b.ts": "import './a.gen'; import '$app/state'; import 'hoisted'; import 'virtual:x';",
        },
    ),
    "an unknown alias hides no outside package": ({"forbid": "lodash"}, "ui", {"ui/a.ts": "import '~db';"}),
    "python's calls that import": (
        {"forbid": "shop.db"},
        "shop/ui",
        {
            "shop/db/__init__.py": "",
            "shop/__init__.py": "__all__ = ['db']",
            "shop/ui/bad1.py": "importlib.import_module('shop.db')",
            "shop/ui/bad2.py": "def f():\n    return __import__(\n 'shop.db.x')",
            "shop/ui/bad3.py": "import_module('..db', __package__)",
            "shop/ui/bad4.py": "import_module('.db', package='shop')",
            "shop/ui/bad5.py": "import_module(f'shop.db.{name}')",
            "shop/ui/bad6.py": "from shop import *",
            "shop/ui/bad7.py": "from importlib import import_module as load\ndef f():\n    load('shop.db')",
            "shop/ui/bad8.py": "load = importlib.import_module\nload('shop.db')",
            "shop/ui/bad9.py": "__import__('shop', fromlist=['db'])",
            "shop/ui/bad10.py": "__import__('shop', globals(), {}, ('db',), 0)",
            "shop/ui/bad11.py": "self.load = importlib.import_module\nother.load('shop.db')",
            "shop/ui/bad12.py": "def f(load=import_module):\n    load('shop.db')",
            "shop/ui/bad13.py": "class A:\n    load = import_module\nA.load('shop.db')",
            "shop/ui/bad14.py": "tools = Tools(load=import_module)\ntools.load('shop.db')",
            "shop/ui/ok5.py": "load = importlib.import_module\nyaml.load('shop.db')",
            "shop/ui/ok3.py": "from importlib import import_module as load\nyaml.load('shop.db')",
            "shop/ui/ok4.py": "# load = import_module\nload('shop.db')",
            "shop/ui/ok.py": "import_module('shop.db' + x)  # import_module('shop.db')",
            "shop/ui/ok2.py": "load = import_module('json')\nload('shop.db')",
        },
    ),
    "javascript's rarer spellings": (
        {"forbid": ["db/a", "pg"]},
        "ui",
        {
            "db/a.js": "",
            "ui/bad1.js": "import '../db/a.js#fresh';",
            "ui/bad2.js": "require.main.require('pg');",
            "ui/bad3.vue": '<template><a title="a <!-- b" /></template>\n<script>import "pg"</script>',
            "ui/bad4.vue": "<template>{{ '<!--' }}</template>\n<script>import 'pg'</script>",
            "ui/ok.vue": '<template><a b="c" /></template>\n<!-- <script>import "pg"</script> -->',
        },
    ),
    "a kotlin file with no type": (
        {"forbid": "p.Text"},
        "ui",
        {
            "p/Text.kt": "package p\nfun shout() = 1\n",
            "p/Other.kt": "package p\nfun whisper() = 1\n",
            "ui/bad1.kt": "package ui\nimport p.shout\nfun a() = shout()\n",
            "ui/bad2.kt": "package ui\nimport p.*\nfun b() = shout()\n",
            "ui/ok.kt": "package ui\nimport p.*\nfun c() = whisper()\n",
        },
    ),
    "a distribution in the project's namespace": (
        {"forbid": "acme.legacy"},
        "src",
        {"pyproject.toml": 'project.dependencies = ["acme-legacy"]', "src/acme/orders/__init__.py": ""},
    ),
    "go's replacements": (
        {"forbid": ["x.y/fork/...", "net/http"], **CHAINS},
        "app",
        {
            "app/go.mod": "module x.y/app\nreplace x.y/old v1.0.0 => x.y/fork v1.0.1\n",
            "go.work": "use ./app\nreplace (\n\tx.y/kit => ./kit\n)\n",
            "kit/go.mod": "module kit",
            "kit/web/w.go": 'package web\nimport "net/http"',
            "kit/text/t.go": "package text",
            "kit/text/gen.go": '//go:build ignore\n\npackage main\nimport "net/http"',
            "app/bad1.go": 'package a\nimport "x.y/old/db"',
            "app/bad2.go": 'package a\nimport "x.y/kit/web"',
            "app/bad3.go": 'package a\nimport _ "unsafe"\n//go:linkname f net/http.g\nfunc f()',
            "app/bad4_test.go": 'package a_test\nimport "net/http"',
            "app/ok.go": 'package a\nimport "x.y/kit/text"',
        },
    ),
    "go's relative patterns": (
        {"forbid": "./db/..."},
        "ui",
        {"go.mod": "module x.y/m", "db/a/a.go": "package a", "ui/bad.go": 'package ui\nimport "x.y/m/db/a"'},
    ),
    "rust's path attribute on an inline module": (
        {"forbid": "sqlx", **CHAINS},
        "src/bad.rs",
        {
            **CARGO,
            "src/lib.rs": '#[path = "storage"] mod db { pub mod pool; }',
            "src/storage/pool.rs": "use sqlx::Pool;",
            "src/bad.rs": "use crate::db::pool::open;",
        },
    ),
    "a chain goes through a script": (
        {"forbid": "lodash", **CHAINS},
        "src",
        {
            "bin/cli": "#!/usr/bin/env node\nrequire('lodash');",
            "VERSION": "1",
            "src/bad.js": "require('../bin/cli');",
            "src/ok.js": "require('../VERSION');",
        },
    ),
    "rust's include": (
        {"forbid": "sqlx", **CHAINS},
        "src",
        {**CARGO, "src/bad.rs": 'include!("../parts/db.rs");', "parts/db.rs": "use sqlx::Pool;"},
    ),
    "rust's re-exports lead on from a parent, and not from a facade": (
        {"forbid": ["crate::db::inner", "crate::mail", "sqlx"]},
        "src/ui",
        {
            **CARGO,
            "src/lib.rs": "mod db; mod mail; pub use {mail::*, sqlx::Pool as P, db::Row}; pub struct Own;",
            "src/mail.rs": "pub struct Mailer; pub const PORT: u8 = 1;",
            "src/db.rs": "pub use inner::Row; mod inner;",
            "src/db/inner.rs": "pub struct Row;",
            "src/ui/bad1.rs": "use crate::Mailer;",
            "src/ui/bad2.rs": "fn f() { crate::P::new(); }",
            "src/ui/bad3.rs": "use crate::PORT;",
            "src/ui/ok.rs": "use crate::{Own, Row, db::Row as R};",
        },
    ),
}


@pytest.mark.parametrize(("check", "scope", "files"), CASES.values(), ids=CASES)
def test_only_the_bad_files_are_reported(repo, check, scope, files):
    done = repo.judge({"scope": scope, "check": {"type": "imports", **check}}, files)
    bad = {path for path in files if "bad" in path}
    assert {place.partition(":")[0] for place in done.places()} == bad
    assert done.result()["verdict"] == ("violated" if bad else "passed")


@pytest.mark.parametrize(
    ("specifier", "keys", "files"),
    [
        ("@data/pool", {}, {"vite.config.js": "export default {alias: {'@data': '/src/db'}}"}),
        ("data", {}, {"config/webpack.dev.js": "x = {alias: {data: path.resolve('src/db')}}"}),
        ("db/pool", {}, {}),
        ("~db", {}, {}),
        ("../gone", CHAINS, {}),
    ],
)
def test_an_import_that_cannot_be_found_stops_until_its_advice_is_taken(repo, specifier, keys, files):
    files = {**DB, **files, "package.json": "{}", "src/ui/a.js": f"import '{specifier}';"}
    check = {"type": "imports", "forbid": "src/db", **keys}
    done = repo.judge({"scope": "src/ui", "check": check}, files)
    assert done.result()["verdict"] == "unevaluable"
    check["ignore"] = json.loads(re.search(r"`ignore: (.*?)`", done.result()["reason"])[1])
    assert repo.judge({"scope": "src/ui", "check": check}, files).result()["verdict"] == "passed"


@pytest.mark.parametrize(
    ("forbid", "files"),
    [
        ("pickle", {"src/a.py": "import core.store"}),
        ("pickle", {"src/a.py": "from . import core"}),
        ("fs", {"src/a.ts": "import './core';"}),
        ("os", {"go.mod": "module x.y/m", "src/a.go": 'package a\nimport "x.y/m/src/core/store"'}),
        ("std::fs", {**CARGO, "src/lib.rs": "", "src/a.rs": "use crate::core::Store;"}),
    ],
)
def test_a_chain_into_a_linked_folder_is_no_evidence(repo, forbid, files):
    repo.write({**files, "shared/store.txt": ""})
    (repo.root / "src/core").symlink_to("../shared")
    done = repo.judge({"scope": "src/a.*", "check": {"type": "imports", "forbid": forbid, **CHAINS}}, {})
    assert done.result()["verdict"] == "unevaluable"
    assert "src/core" in done.result()["reason"]


@pytest.mark.parametrize(("package", "verdict"), [("user_test", "passed"), ("user", "violated")])
def test_only_a_test_inside_its_package_closes_a_cycle(repo, package, verdict):
    files = {
        "go.mod": "module x.y/m",
        "user/user.go": "package user",
        "user/user_test.go": f'package {package}\nimport "x.y/m/fakes"',
        "fakes/fakes.go": 'package fakes\nimport "x.y/m/user"',
    }
    assert (
        repo.judge({"scope": "*.go", "check": {"type": "cycles", "among": "x.y/m"}}, files).result()[
            "verdict"
        ]
        == verdict
    )


@pytest.mark.parametrize(("error", "verdict"), [("u8", "passed"), ("Store", "violated")])
def test_an_item_of_the_crate_root_brings_only_the_reexports_that_the_root_uses(repo, error, verdict):
    files = {
        **CARGO,
        "src/lib.rs": f"mod client; mod store; pub use store::Store; pub struct Error({error});",
        "src/client.rs": "use crate::Error; pub struct Client;",
        "src/store.rs": "use crate::client::Client; pub struct Store;",
    }
    done = repo.judge({"scope": "src", "check": {"type": "cycles", "among": "crate"}}, files)
    assert done.result()["verdict"] == verdict


@settings(max_examples=30, derandomize=True, deadline=None)
@given(st.lists(st.text("aé😀 ", max_size=4), max_size=5), st.sampled_from([";", "\n"]))
def test_a_span_is_counted_in_characters(words, separator):
    strings = [f"'{word}'" for word in words]
    source = Source(separator.join(strings).encode())
    spans = map(span, nodes(parsed(source, "javascript"), ["string"]))
    assert [source.text[start:end] for start, end in spans] == strings
