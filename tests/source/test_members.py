"""A rule that names a member finds it under any spelling, and in any kind of file that holds code."""

import json

import pytest

# A forbidden name, the extension of the files, other files, and the texts that do and do not use it.
CASES = [
    (
        "os.system",
        "py",
        {},
        [
            "import os\nos.system('x')",
            "import os as o\nrun = o.system",
            "import os.path\nos.system('x')",
            "from os import system as s\ns('x')",
            "from os import *\nsystem('x')",
            "import os\no = os\no.system('x')",
            "import os\ngetattr(os, 'system')('x')",
        ],
        [
            "import os\nos.getcwd()  # os.system",
            "import os\ndef f(os):\n    os.system()",
            "import os\nself.os.system()",
            "from os import *\ndef system(): ...\nsystem()",
        ],
    ),
    (
        "datetime.datetime.now",
        "py",
        {},
        ["from datetime import datetime as d\nd.now().date()"],
        ["from datetime import datetime\nnow = datetime.min"],
    ),
    (
        "lib.db.wipe",
        "py",
        {"lib/db.py": "def wipe(): ...\ndef load(): ..."},
        ["from lib.db import wipe", "from lib import db\ndb.wipe()", "import lib.db\nlib.db.wipe()"],
        ["from lib.db import load\nwipe = 1"],
    ),
    ("lib.db.wipe", "py", {"lib/db.py": "def wipe(): ..."}, [], ["import lib.db"]),
    (
        "node:child_process.exec",
        "ts",
        {},
        [
            "import { exec as run } from 'child_process';",
            "import * as cp from 'node:child_process'; cp?.exec('x');",
            "import cp from 'child_process'; cp['exec']('x');",
            "const { exec } = require('child_process');",
            "const cp = require('child_process'); const { exec: e } = cp;",
            "(await import('child_process')).exec('x');",
            "export { exec } from 'child_process';",
            "import cp = require('child_process'); cp.exec('x');",
        ],
        [
            "import { execFile } from 'child_process'; /x/.exec('');",
            "import cp from 'child_process'; const f = (cp) => cp.exec();",
        ],
    ),
    ("process.env", "js", {}, ["f(process.env.HOME);"], ["process.exit(env);", "f(process => process.env);"]),
    (
        "lib/db.wipe",
        "js",
        {"lib/db/index.ts": "export const wipe = 1, load = 2;"},
        ["import { wipe } from '../lib/db';"],
        ["import { load as wipe } from '../lib/db';"],
    ),
    (
        "net/http.Get",
        "go",
        {},
        [
            'package a\nimport "net/http"\nvar f = http.Get',
            'package a\nimport h "net/http"\nfunc f() { h.Get("") }',
            'package a\nimport . "net/http"\nfunc f() { Get("") }',
        ],
        [
            'package a\nimport "net/http"\nfunc f(c *http.Client) { c.Get("") }',
            'package a\nimport "net/http"\nfunc f() { http := g(); http.Get("") }',
        ],
    ),
    (
        "std::process::exit",
        "rs",
        {},
        [
            "use std::process as p; fn f() { p::exit(1); }",
            "use std::process::*; fn f() { exit(1); }",
            "use std::*; fn f() { process::exit(1); }",
        ],
        ["use std::process::*; fn exit() {} fn f() { exit(); }", "use std::process; fn f() { a.exit(); }"],
    ),
]


@pytest.mark.parametrize(("name", "extension", "others", "bad", "good"), CASES)
def test_a_member_is_found_once_however_it_is_reached(repo, name, extension, others, bad, good):
    bad_files = {f"src/bad{n}.{extension}": text for n, text in enumerate(bad)}
    good_files = {f"src/good{n}.{extension}": text for n, text in enumerate(good)}
    check = {"type": "imports", "forbid": name}
    done = repo.judge({"scope": "src", "check": check}, {**others, **bad_files, **good_files})
    assert [place.partition(":")[0] for place in done.places()] == list(bad_files)
    assert done.result()["verdict"] == ("violated" if bad else "passed")


def test_notebooks_scripts_and_mdx_are_importers(repo):
    cell = {"cell_type": "code", "source": ["%time x = 1\n", "import os\n", "os.system('x')"]}
    files = {
        "src/n.ipynb": json.dumps({"cells": [cell]}, indent=1),
        "src/release": "#!/usr/bin/env python3\nimport pickle",
        "src/serve": "#!/usr/bin/env node\nrequire('lodash')",
        "src/page.mdx": "# Title\n\nimport _ from 'lodash'\n\n```js\nimport _ from 'lodash'\n```",
        "src/NOTES": "import pickle",
    }
    check = {"type": "imports", "forbid": ["os.system", "pickle", "lodash"]}
    done = repo.judge({"scope": "src", "check": check}, files)
    assert done.places() == ["src/n.ipynb:8", "src/page.mdx:3", "src/release:2", "src/serve:2"]


def test_a_damaged_notebook_is_no_evidence(repo):
    files = {"src/n.ipynb": "{", "src/a.py": ""}
    done = repo.judge({"scope": "src", "check": {"type": "imports", "forbid": "pickle"}}, files)
    assert done.result()["verdict"] == "unevaluable"


def test_a_file_that_cannot_be_imported_needs_no_layer_and_hides_no_package(repo):
    files = {
        "app/web.py": "import json",
        "app/core.py": "",
        "app/conf.sample.py": "",
        "app/n.ipynb": '{"cells": []}',
    }
    layers = {"type": "layers", "within": "app", "layers": ["web", "core"], "exhaustive": True}
    repo.write({**files, "pandas.ipynb": '{"cells": []}'}).constraints(
        {"scope": "app", "check": layers},
        {"id": "d", "scope": "app", "check": {"type": "imports", "forbid": "pandas.io"}},
    )
    assert repo.validate()[0] == 0


# A forbidden name, a file's extension, what stands above its uses, and one use.
REPEATED = [
    ("os.system", "py", "import os", "os.system('x')"),
    ("os.system", "py", "from os import system as run", "run('x')"),
    ("lib.db.wipe", "py", "from lib.db import wipe", "wipe()"),
    ("child_process.exec", "ts", "import cp from 'child_process';", "cp.exec('x');"),
    ("child_process.exec", "ts", "import { exec } from 'child_process';", "exec('x');"),
    ("process.env", "js", "", "f(process.env.HOME);"),
    ("log.Fatalf", "go", 'package a\nimport "log"', 'func init() { log.Fatalf("x") }'),
    ("std::process::exit", "rs", "", "fn f() { std::process::exit(1); }"),
    ("std::process::exit", "rs", "use std::process;", "fn f() { m!(process::exit(1)); }"),
    ("std::process::exit", "rs", "use std::process::exit as quit;", "fn f() { quit(1); }"),
    ("std::process::exit", "rs", "use std::process::*;", "fn f() { exit(1); }"),
    ("java.lang.System.exit", "java", "", "class A { void f() { System.exit(1); } }"),
]


@pytest.mark.parametrize(("name", "extension", "head", "use"), REPEATED)
def test_a_second_use_of_a_member_is_a_new_finding(repo, name, extension, head, use):
    path, before = f"src/a.{extension}", f"{head}\n{use}\n"
    repo.write({"lib/db.py": "def wipe(): ...", path: before})
    repo.constraints({"scope": "src", "check": {"type": "imports", "forbid": name}})
    assert len(repo.validate().places()) == 1
    repo.adr("baseline", "c")
    assert repo.validate().exit == 0
    repo.commit()

    edit = {"file_path": str(repo.root / path), "content": before + use}
    event = {"hook_event_name": "PreToolUse", "tool_name": "Write", "tool_input": edit, "cwd": str(repo.root)}
    assert '"deny"' in repo.adr("hook", "claude", stdin=json.dumps(event)).out
    done = repo.write({path: before + use}).validate("--base", "HEAD")
    assert done.exit == 1 and len(done.places()) == 1
    second = done.result()["findings"][-1]
    assert second["line"] == before.count("\n") + 1


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("typing.Any", "from typing import Any\na: Any\nb: Any"),
        ("django.db", "from django import db\ndb.close()\ndb.open()"),
        ("lib.db", "from lib import db\nf(db)\ng(db)"),
    ],
)
def test_an_imported_type_or_module_is_one_finding(repo, name, text):
    files = {"lib/db.py": "", "src/a.py": text}
    assert repo.judge({"scope": "src", "check": {"type": "imports", "forbid": name}}, files).places() == [
        "src/a.py:1"
    ]
