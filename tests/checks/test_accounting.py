"""Every file in a scope is examined, irrelevant, or named as unread."""

import json
import os
import random
import re

import pytest

POINTER = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'a' * 64}\nsize 5000\n"
PICTURE = b"\x89PNG\r\n\x1a\n\0\0"


def code(language, pattern="eval($$$)", scope="src"):
    return {"scope": scope, "check": {"type": "code", "language": language, "forbid": pattern}}


def imports(name, scope="src", **keys):
    return {"scope": scope, "check": {"type": "imports", "forbid": name, **keys}}


def text(scope="src"):
    return {"scope": scope, "check": {"type": "text", "forbid": "eval"}}


def notebook(*cells, indent=1):
    cells = [{"cell_type": "code", "source": cell.splitlines(keepends=True)} for cell in cells]
    return json.dumps({"cells": [{"cell_type": "markdown", "source": ["eval(0)"]}, *cells]}, indent=indent)


def link(repo, path, target):
    (repo.root / path).parent.mkdir(parents=True, exist_ok=True)
    os.symlink(target, repo.root / path)


@pytest.mark.parametrize(
    ("language", "path", "content", "line"),
    [
        ("javascript", "src/b.ts", "let a: number\neval(a)\n", 2),
        ("typescript", "src/b.jsx", "<a b={eval(1)} />\n", 1),
        ("typescript", "src/b.vue", "<!-- <script>eval(0)</script> -->\n<script>\neval(1)\n</script>\n", 3),
        ("javascript", "src/b.svelte", '<script lang="ts">eval(a as string)</script>\n', 1),
        ("javascript", "src/b.astro", "---\neval(1)\n---\n<p>eval(0)</p>\n", 2),
        ("javascript", "src/b.vue", '<template>\n<p>eval(0)</p>\n<a @click.stop="eval(1)" /></template>', 3),
        ("javascript", "src/b.vue", '<template>\n<a :b="{c: 1, d: 2}">\n{{ eval(1) }}</a></template>', 3),
        ("typescript", "src/b.svelte", "<style>a { b: eval(0) }</style>\n{#if eval(1)}eval(0){/if}", 2),
        ("typescript", "src/b.astro", "<ul>{a.map((b) => {\nreturn <li>{eval(b)}</li> })}</ul>", 2),
        ("javascript", "src/run", "#!/usr/bin/env -S node --x\neval(1)\n", 2),
        ("python", "src/run", "#!/usr/bin/python3.12\neval(1)\n", 2),
        ("python", "src/b.ipynb", notebook("%%bash\neval(0)", "!ls\nif a:\n  %time eval(1)\n"), 21),
        ("python", "src/b.ipynb", notebook("a = !ls\neval(1)", indent=None), 1),
    ],
)
def test_code_is_read_wherever_it_is_written(repo, language, path, content, line):
    done = repo.judge(code(language), {path: content})
    assert (done.places(), done.result()["scope"]["partial"]) == ([f"{path}:{line}"], [])
    assert "eval(" in content.split("\n")[line - 1]


@pytest.mark.parametrize(
    ("rule", "path", "content"),
    [
        (code("java"), "src/B.kt", "class B\n"),
        (code("python"), "src/b.ipynb", "{"),
        (code("python"), "src/b.py", "a = '\0'\n"),
        (code("python"), "src/b.py", POINTER),
        (code("python", scope=["src/*.py", "src/*.md"]), "src/b.md", ""),
        (code("python", scope=["src/a.py", "src/Makefile"]), "src/Makefile", ""),
        (
            code("yaml", "a: true"),
            "src/b.yaml",
            "{{- if .x }}\nb:\n  {{- include 1 }}\na: true\n{{- end }}\n",
        ),
        (code("javascript", {"kind": "field_definition"}), "src/b.ts", "class A { a = 1 }\n"),
        (code("python", scope=["src/a.py", "**/Snakefile"]), "src/Snakefile", ""),
        (code("yaml", "a: true", scope=["src/*.yaml", "src/*.j2"]), "src/b.yaml.j2", ""),
        (imports("org.old"), "src/B.scala", "import org.old.C\n"),
        (text(), "src/b.py", "eval(a)\n".encode("utf-16-le")),
        (text(), "src/{b,c}.js", "'\0'"),
        (text(["src/*.py", "src/*.csv"]), "src/b.csv", POINTER),
    ],
)
def test_a_relevant_file_stops_the_verdict_and_the_exclude_that_it_gives_works(repo, rule, path, content):
    files = {"src/a.py": "", "src/A.java": "class A {}\n", "src/a.yaml": "", "src/a.js": "", path: content}
    result = repo.judge(rule, files).result()
    assert (result["verdict"], result["reason"].split()[0]) == ("unevaluable", path)
    exclude = json.loads(re.search(r"`exclude: (.*)`", result["reason"])[1])
    accepted = rule | {"scope": {"include": rule["scope"], "exclude": exclude}}
    assert repo.judge(accepted).result()["verdict"] == "passed"


@pytest.mark.parametrize("rule", [code("python"), imports("pickle"), text()], ids=["code", "imports", "text"])
def test_files_that_have_nothing_to_do_with_a_rule_stop_nothing(repo, rule):
    link(repo, "src/same.py", "a.py")
    link(repo, "src/LICENSE", "../LICENSE")
    link(repo, "src/gone", "/nowhere")
    link(repo, "src/pictures", "../art")
    files = {"src/a.py": "", "src/a.png": PICTURE, "src/b.png": POINTER, "src/run": "#!/bin/sh\n"}
    files |= {"src/build.gradle": "", "src/Job.groovy": "", "LICENSE": "", "art/a.png": PICTURE}
    assert repo.judge(rule, files).result()["verdict"] == "passed"


@pytest.mark.parametrize(
    ("page", "verdict"), [("<p>Now</p>", "passed"), ("<p>@DateTime.Now</p>", "unevaluable")]
)
def test_a_razor_page_stops_only_a_pattern_whose_words_it_holds(repo, page, verdict):
    files = {"src/A.cs": "class A {}\n", "src/B.razor": page}
    assert repo.judge(code("csharp", "DateTime.Now"), files).result()["verdict"] == verdict


def test_a_syntax_error_stops_only_a_pattern_whose_words_it_holds(repo):
    files = {"src/a.ts": "export type * from './b' // eval\nconst doc = 'eval'\n"}
    assert repo.judge(code("typescript"), files).result()["verdict"] == "passed"


@pytest.mark.parametrize("options", [(), ("--rev", "HEAD")], ids=["on disk", "in git"])
def test_a_linked_folder_of_source_stops_the_verdict(repo, options):
    link(repo, "src/core", "../shared")
    repo.write({"src/a.py": "", "shared/b.py": "eval(a)\n"}).constraints(code("python")).commit()
    assert repo.validate(*options).result()["reason"].startswith("src/core could not be read")
    repo.constraints(code("python", scope=["src", "shared"])).commit()
    assert repo.validate(*options).places() == ["shared/b.py:1"]


@pytest.mark.parametrize("make_rule", [text, lambda scope: code("python", scope=scope)], ids=["text", "code"])
def test_a_submodule_stops_the_verdict_only_if_the_scope_names_it(repo, make_rule):
    repo.write({"src/a.py": ""})
    (repo.root / "src/three.js").mkdir()
    repo.git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},src/three.js")
    assert repo.judge(make_rule("src")).result()["verdict"] == "passed"
    assert repo.judge(make_rule(["src", "src/three.js"])).result()["verdict"] == "unevaluable"


def test_a_chain_into_a_language_that_is_not_read_is_no_evidence(repo):
    files = {
        "src/shop/A.java": "package shop;\nimport lib.util.Text;\nclass A {}\n",
        "lib/util/Text.scala": "package lib.util\nimport org.old.C\n",
    }
    assert repo.judge(imports("org.old"), files).result()["verdict"] == "passed"
    result = repo.judge(imports("org.old", transitive=True)).result()
    assert result["scope"]["unread"] == [
        {"path": "lib/util/Text.scala", "cause": "another language, on a chain"}
    ]


def test_a_tension_between_two_languages_reads_both(repo):
    poles = {
        language: {"means": language, "measure": {"type": "code", "language": language, "count": "f()"}}
        for language in ("java", "kotlin")
    }
    tension = {"kind": "tension", "scope": "src", "poles": poles, "reference": {"java": 1, "kotlin": 1}}
    files = {"src/A.java": "class A { int a = f(); }\n", "src/B.kt": "val b = f()\n"}
    assert repo.judge(tension, files).result()["verdict"] == "steady"


def test_an_lfs_pointer_has_the_size_of_its_file(repo):
    rule = {"scope": "src", "check": {"type": "size", "max_bytes": 1000}}
    (finding,) = repo.judge(rule, {"src/a.bin": POINTER}).result()["findings"]
    assert finding["message"] == "has 5,000 bytes; the limit is 1,000"


# A rule, a text that breaks it, and the extensions of the text's family.
BREACHES = [
    (code("python"), "eval(a)\n", "py pyi pyw PY ipynb"),
    (code("javascript"), "eval(a)\n", "js mjs cjs jsx ts tsx mts JS vue svelte astro"),
    (code("java"), "class B { int b = eval(a); }\n", "java kt scala groovy"),
    (code("csharp"), "class B { int b = eval(a); }\n", "cs razor cshtml fs vb"),
    (imports("pickle"), "import pickle\n", "py pyi pyw PY ipynb"),
    (imports("lodash"), "import 'lodash'\n", "js mjs jsx ts tsx cts TS vue svelte astro"),
    (imports("org.old"), "import org.old.C;\nclass B {}\n", "java kt scala groovy"),
    (imports("Old.Lib"), "using Old.Lib;\nclass B {}\n", "cs fs vb"),
    (text(), "eval(a)\n", "py txt md png"),
]
ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-be", "latin-1"]


@pytest.mark.parametrize("seed", range(90))
def test_renaming_reencoding_or_linking_a_breach_never_gives_a_pass_that_does_not_name_it(repo, seed):
    choose = random.Random(seed).choice
    rule, content, extensions = BREACHES[seed % len(BREACHES)]
    extension = choose(extensions.split())
    name = f"{choose(['b', 'b.test', '.b', 'b c', 'é', 'deep/b'])}.{extension}"
    if extension == "ipynb":
        content = notebook(content)
    elif extension in ("vue", "svelte", "astro"):
        content = f"<script>\n{content}</script>\n"
    content = choose([content, content, content + "\0"]).replace("\n", choose(["\n", "\r\n"]))
    data = content.encode(choose(["utf-8", choose(ENCODINGS)]))

    way = choose(["in place", "in place", "linked file", "linked folder", "in LFS"])
    named = f"src/{name}"
    if way == "linked file":
        repo.write({"elsewhere/b.dat": data})
        link(repo, named, "../" * named.count("/") + "elsewhere/b.dat")
    elif way == "linked folder":
        named = choose(["src/more", "src/Shop.More"])
        link(repo.write({f"elsewhere/{name}": data}), named, "../elsewhere")
    else:
        repo.write({named: POINTER if way == "in LFS" else data})

    result = repo.judge(rule, {f"src/a.{extensions.split()[0]}": ""}).result()
    assert named in [each["path"] for each in (*result["findings"], *result["scope"]["unread"])]
    if rule["check"]["type"] != "text":  # which only lists pictures and stray links
        assert result["verdict"] in ("violated", "unevaluable")
