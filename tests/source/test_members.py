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
