"""A pattern finds the thing that it names, however the code spells it, and nothing else of that name."""

import ast
import json

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from adr_ledger.checks.code import search
from adr_ledger.checks.code.patterns import problems_in_dialect
from adr_ledger.source.probes import Source
from adr_ledger.source.syntax import has_syntax_error, parsed

# A dialect, a pattern or rule, and a file in which each line that ends in `HIT` has one match.
CASES = [
    ("python", 'f("a", "b")', """f("a", 'b') #HIT\nf('a', "b") #HIT\nf('a', 'b') #HIT\nf("a", 'c')"""),
    ("tsx", "f('a', {b: 'c'})", """f("a", {b: 'c'}); //HIT\nf('a', {"b": "c"}); //HIT\nf("c", {b: 'a'});"""),
    ("python", "os.$F($$$)", "from os import system as sh, getenv\nsh(a) #HIT\ngetenv(a) #HIT\nsystem(a)"),
    ("python", "os.$F($$$)", "from os import system\ndef f(system):\n  system(a)\nos.popen(a) #HIT"),
    ("python", "os.$F($$$)", "import os\nrun = os.system\nrun(a) #HIT\nfrom sys import exit\nexit()"),
    (
        "python",
        {"pattern": "os.$F($$$)", "constraints": {"F": {"regex": "^exec"}}},
        "from os import getenv\ngetenv(a)\nos.execv(a) #HIT",
    ),
    ("typescript", "fs.$F($$$)", "import { rmSync } from 'node:fs';\nrmSync(a); //HIT\nother(a);"),
    ("rust", "fs::$F($$$)", "use std::fs::read;\nfn f() { read(a); //HIT\nwrite(a); }"),
    ("java", "Math.$F($$$)", "import static java.lang.Math.max;\nclass A { int a = max(1, 2); } //HIT"),
    (
        "kotlin",
        "$T::run",
        "val a = A::run //HIT\nval b = f(A::run) //HIT\nval c = f(a.B::run) //HIT\nf(A::b)",
    ),
    ("kotlin", {"kind": "lambda_literal", "regex": "it }"}, "object A { val a = f { it } } //HIT"),
    (
        "kotlin",
        "object $N { $$$ }",
        "object A { val a = 1 } //HIT\nobject B { //HIT\n  fun f() {}\n}\nclass C {}",
    ),
    ("kotlin", "object $N { val $A = $B }", "object A { val a = 1 } //HIT\nobject B { val b = 2 //HIT\n}"),
    ("kotlin", {"kind": "companion_object"}, "class A { companion object { val a = 1 } } //HIT"),
    ("kotlin", 'f("a }") { $$$ }', 'val a = f("a }") { 1 } //HIT\nval b = f("b }") { 1 }'),
    ("python", "os.system($$$)", "from os import system\nsystem(a) #HIT\nx.system(a)"),
    ("python", "os.system($$$)", "from os import (\n  path,\n  system as sh,\n)\nsh(a) #HIT"),
    ("python", "os.system($$$)", "import os as o\no.system(a) #HIT\no.other(a)"),
    ("python", "os.system($$$)", "from os import *\nsystem(a) #HIT"),
    ("python", "os.system($$$)", "from os import *\ndef system(a): pass\nsystem(a)"),
    ("python", "os.system($$$)", "import os\nfrom platform import system\nsystem()"),
    ("python", "os.system($$$)", "import os\ndef f():\n  sh = os.system\n  sh(a) #HIT\ndef g():\n  sh(a)"),
    ("python", "os.system($$$)", "import os\ndef f(os):\n  os.system(a)\nos.system(a) #HIT"),
    ("python", "os.system($$$)", "from os import system\ndef f():\n  system = g\n  system(a)"),
    ("python", "os.system($$$)", "def f():\n  import os\n  os.system(a) #HIT\ndef g(os=os): pass"),
    ("python", "os.system($A)", "from os import system as sh\nsh( #HIT\n  a  # why\n)"),
    ("python", "gettext.gettext($A)", "from gettext import gettext as _\n_(a) #HIT"),
    ("python", "db.query($$$)", "from app import db\ndef f(db):\n  db.query(a) #HIT"),
    ("python", "os.environ", "from os import environ\nenviron['a'] #HIT\nrequest.environ\nf(environ=1)"),
    ("python", "os.environ", "import os\nenv = os.environ #HIT\nenv['a']"),
    ("python", "datetime.now()", "import datetime\ndatetime.datetime.now() #HIT\nself.datetime.now()"),
    ("python", "datetime.datetime.now()", "from datetime import datetime\ndatetime.now() #HIT"),
    ("python", "compile($$$)", "import re\nfrom re import compile as c\nre.compile(a)\nc(a)"),
    ("python", "eval($$$)", "import builtins\nbuiltins.eval(a) #HIT\nmodel.eval()"),
    ("python", "mark_safe($A)", "from django.utils.safestring import mark_safe as safe\nsafe(a) #HIT"),
    ("python", "run($$$, shell=True, $$$)", "run(a, shell=True) #HIT\nrun(shell=True) #HIT\nrun(a)"),
    ("python", "f(a, $$$, b)", "f(a, b) #HIT\nf(a, c, b) #HIT\nf(a)"),
    ("python", "(a, $$$)", "x = (a)\nx = (a, b) #HIT"),
    ("rust", "dbg!($$$)", "fn f() {\nstd::dbg!(a); //HIT\ndbg![a]; //HIT\ndbg! { a }; //HIT\ndbg(a);\n}"),
    ("rust", "vec![$$$]", "fn f() {\nlet a = vec!(1); //HIT\nassert!(vec![1] == a); //HIT\n}"),
    ("typescript", "console.log($$$)", "console['log'](a) //HIT\nconsole[log](a)\nconsole['warn'](a)"),
    ("javascript", "console.log($$$)", 'console?.["log"](a) //HIT'),
    ("python", "shell=True", "run(a, shell=True) #HIT"),
    ("python", "@cache", "@cache(1) #HIT\ndef f(): pass\n@cache #HIT\ndef g(): pass"),
    ("typescript", "axios.get($$$)", "axios.get<A, B>(a) //HIT\naxios?.get(a) //HIT\naxios!.get?.(a) //HIT"),
    ("typescript", "axios.get($$$)", "import http from 'axios'\nhttp?.get<A>(a) //HIT\nhttp.post(a)"),
    ("typescript", "axios.get<A>($$$)", "axios.get<A>(a) //HIT\naxios.get<B>(a)\naxios.get(a)"),
    ("typescript", "new Map($$$)", "new Map<A, B>() //HIT\nnew window.Map() //HIT"),
    ("typescript", "$A.action($F)", "a.b().action<T>(f) //HIT\na\n.c()"),
    ("typescript", "process.env.$K", "globalThis.process.env.A //HIT\nprocess.env?.A //HIT\nx.process.env.A"),
    ("typescript", "process.env", "import { env } from 'node:process'\nenv.A //HIT"),
    ("typescript", "process.exit($$$)", "function f(process) { process.exit() }\nprocess.exit() //HIT"),
    (
        "typescript",
        "shell: true",
        "f({ shell: true }) //HIT\nf({ 'shell': true }) //HIT\nf({ shell: false })",
    ),
    ("typescript", "{ dot: true }", "f({ dot: true }) //HIT"),
    (
        "typescript",
        "f({ $$$, dot: true, $$$ })",
        "f({ dot: true }) //HIT\nf({ a, dot: true, b }) //HIT\nf({ a })",
    ),
    ("typescript", "@Input", "class A {\n@Input() a //HIT\n@Output() b\n}"),
    ("typescript", "a.get($$$)", "await a.get<A>(b) //HIT\nx = !a.get<A>() //HIT\nvoid a.get<A>() //HIT"),
    ("tsx", "$A.get($$$)", "await a.b().get<A>(b).c() //HIT\nawait a.get(b) //HIT\nx = !a.get<A[]>(b) //HIT"),
    ("typescript", "get($$$)", "x = await get<{ a: B }>(b) //HIT\nx = typeof get<A>(b) //HIT"),
    ("typescript", "await get($$$)", "x = await get<A>(b) //HIT\nx = get<A>(b)"),
    ("typescript", "Bun.$($$$)", "Bun?.$(a) //HIT"),
    ("javascript", "fetch($$$)", "window.fetch(a) //HIT\nglobalThis?.fetch(a) //HIT\napi.fetch(a)"),
    ("javascript", "window.fetch($$$)", "fetch(a) //HIT\nglobalThis.fetch(a) //HIT"),
    ("javascript", "window.open($$$)", "function open() {}\nopen(a)"),
    ("javascript", "child_process.exec($$$)", "const { exec: x } = require('child_process')\nx(a) //HIT"),
    ("javascript", "child_process.exec($$$)", "require('node:child_process').exec(a) //HIT\n/a/.exec(b)"),
    (
        "javascript",
        "fs.rm($$$)",
        "import { rm } from 'fs'\nrm(a) //HIT\nxs.map(rm => rm(a))\n{ let rm; rm(a) }",
    ),
    (
        "go",
        "http.Get($$$)",
        'package a\nimport w "net/http"\nfunc f() { w.Get(a) } //HIT\nfunc g(w T) { w.Get(a) }',
    ),
    ("go", "http.Get($$$)", 'package a\nimport . "net/http"\nfunc f() { Get(a) } //HIT'),
    ("go", "url.Parse($$$)", 'package a\nimport "net/url"\nfunc f() { url, _ := url.Parse(a) } //HIT'),
    (
        "go",
        "lo.Map($$$)",
        "package a\nfunc f() {\nlo.Map[A](a, b) //HIT\nlo.Map[A, B](a, b) //HIT\nlo.Map[A](a) //HIT\n}",
    ),
    ("go", "Insecure: true", "package a\nvar c = Config{Insecure: true} //HIT"),
    ("java", "Instant.now()", "import static java.time.Instant.now;\nclass A { T a = now(); } //HIT"),
    ("java", "Instant.now()", "import static java.time.Instant.*;\nclass A { T a = now(); } //HIT"),
    ("java", "Instant.now()", "import static java.time.Instant.*;\nclass A { T now() { return now(); } }"),
    ("java", "Instant.now()", "class A { T a = java.time.Instant.now(); } //HIT"),
    ("java", "java.time.Instant.now()", "import java.time.*;\nclass A { T a = Instant.now(); } //HIT"),
    ("java", "java.util.Date", "import java.util.Date; //HIT\nclass A { Date a; } //HIT"),
    (
        "java",
        "new java.util.Date()",
        "import java.sql.Date;\nimport java.util.*;\nclass A { T a = new Date(); }",
    ),
    ("java", "java.lang.System.exit($A)", "class A { void f() { System.exit(1); } } //HIT"),
    (
        "java",
        "new Vector($$$)",
        "class A {\nT a = new Vector<>(); //HIT\nT b = new java.util.Vector<T>(1); //HIT\n}",
    ),
    ("java", "List.of($$$)", "class A { T a = List.<T>of(); } //HIT"),
    (
        "java",
        "@Inject",
        "class A {\n@Inject(a = 1) T a; //HIT\n@javax.inject.Inject T b; //HIT\n@Injected T c;\n}",
    ),
    ("java", "@Inject($$$)", "class A { @Inject T a; } //HIT"),
    ("kotlin", "Instant.now()", "import java.time.Instant as I\nval a = I.now() //HIT\n"),
    ("kotlin", "$A.get($$$)", "val a = b?.get(1) //HIT\nval c = d!!.get<T>() //HIT\n"),
    ("kotlin", "@Inject", "@Inject(1) fun f() {} //HIT\n@Inject fun g() {} //HIT\n"),
    ("csharp", "DateTime.Now", "class A {\nT a = System.DateTime.Now; //HIT\nT b = x.DateTime.Now;\n}"),
    ("csharp", "System.IO.File.Delete($A)", "class A { void F() { File.Delete(a); } } //HIT"),
    ("csharp", "Console.WriteLine($$$)", "using static System.Console;\nWriteLine(a); //HIT"),
    ("csharp", "Console.WriteLine($$$)", "using C = System.Console;\nC.WriteLine(a); //HIT"),
    ("csharp", "$A.Get($$$)", "a?.Get(1); //HIT\na!.Get<T>(); //HIT\na?.Get<T>(); //HIT"),
    (
        "csharp",
        "[Obsolete]",
        "[Obsolete(1)] class A {} //HIT\n[B, ObsoleteAttribute, C] class B {} //HIT\n[C] class C {}",
    ),
    (
        "rust",
        "std::process::exit($A)",
        "use std::process::{self as p, exit};\nfn f() {\nexit(1); //HIT\np::exit(1); //HIT\n}",
    ),
    ("rust", "Command::new($A)", "fn f() { std::process::Command::new(a); } //HIT"),
    ("rust", "$A.collect()", "fn f() { a.collect::<Vec<_>>(); } //HIT"),
    ("rust", "Vec::new()", "fn f() { Vec::<u8>::new(); } //HIT"),
    ("rust", "#[allow]", "#[allow(dead_code)] //HIT\nfn f() {}"),
    (
        "rust",
        "$A.unwrap()",
        'fn f() {\nvec![a.unwrap(); 3]; //HIT\nm!("a.unwrap()");\nm!(n!(a.unwrap())); //HIT\n}',
    ),
    ("rust", "$A.unwrap()", 'fn f() {\njson!({"a": b.unwrap()}); //HIT\nm! { let a = b.unwrap(); } //HIT\n}'),
    ("rust", "dbg!($$$)", 'fn f() {\nprintln!("{}", dbg!(a)); //HIT\ndbg!(a); //HIT\ndbg(a);\n}'),
    ("rust", "$F($$$)", "fn f() { m!(a); }"),
    ("swift", "$A.run($$$)", "a?.run(1) //HIT\na!.run() //HIT"),
    ("ruby", "$A.run($$$)", "a&.run(1) #HIT"),
    ("php", "$A->run($$$)", "<?php\n$a?->run(1); //HIT"),
    ("cpp", "std::make_shared($$$)", "void f() { auto a = std::make_shared<T>(1); } //HIT"),
    ("scala", "$A.run($$$)", "a.run[T](1) //HIT"),
    ("dart", "$A.run($$$)", "void f() {\na?.run(1); //HIT\na!.run<T>(); //HIT\n}"),
    ("hcl", "ingress { $$$ }", "a {\ningress { #HIT\nb = 1\n}\ningress {} #HIT\negress {}\n}\n"),
    (
        "hcl",
        'resource "a" $N {\n  $$$\n  b = $V\n}',
        'resource "a" "x" { #HIT\nc = 1\nb = 2\n}\nresource "a" "y" {}\n',
    ),
    (
        "typescript",
        {"pattern": "ui.prompt($$$)", "not": {"inside": {"pattern": "fix($$$)", "stopBy": "end"}}},
        "fix<A>(() => ui.prompt<A>(a))\nui.prompt<A>(a) //HIT",
    ),
    (
        "typescript",
        {"pattern": "$G.scan($$$)", "not": {"has": {"pattern": "dot: true", "stopBy": "end"}}},
        "g.scan({ dot: true })\ng?.scan({}) //HIT",
    ),
    (
        "python",
        {"rule": {"pattern": "os.system($A)"}, "constraints": {"A": {"regex": "^a$"}}},
        "from os import system\nsystem(a) #HIT\nsystem(b)",
    ),
    (
        "python",
        {
            "kind": "assignment",
            "has": {"field": "left", "pattern": "$A"},
            "not": {"has": {"field": "right", "pattern": "$A"}},
        },
        "a = a\na = b #HIT",
    ),
    (
        "rust",
        {"pattern": "$A.unwrap()", "not": {"inside": {"pattern": "assert!($$$)", "stopBy": "end"}}},
        "fn f() {\nassert!(a.unwrap());\nm!(a.unwrap()); //HIT\n}",
    ),
    (
        "rust",
        {"kind": "function_item", "not": {"has": {"pattern": "$A.check()", "stopBy": "end"}}},
        "fn f() { assert!(a.check()); }\nfn g() {} //HIT",
    ),
    ("typescript", {"pattern": {"context": "a.b()", "strictness": "cst"}}, "a?.b()\na.b() //HIT"),
]


@pytest.mark.parametrize(("dialect", "rule", "text"), CASES)
def test_the_marked_lines_match(dialect, rule, text):
    assert problems_in_dialect(rule, dialect) == []
    argument = json.dumps([dialect, rule])
    hits, _ = search.code_engine((argument,))(Source(text.encode())).get(argument, ([], False))
    lines = text.split("\n")
    assert [hit[0] for hit in hits] == [
        number for number, line in enumerate(lines, 1) if line.endswith("HIT")
    ]
    for line, column, width, shown in hits:
        assert lines[line - 1][column - 1 :][:width] == shown.partition("\n")[0]


def is_valid(source, dialect):
    if dialect != "python":
        return not has_syntax_error(parsed(source, dialect))
    try:
        ast.parse(source.text)
    except SyntaxError:
        return False
    return True


@settings(max_examples=300)
@given(
    st.sampled_from(CASES),
    st.integers(0, 200),
    st.sampled_from([" ", "\n", "\\\n", "/*c*/", "#c\n", "x", ""]),
)
def test_the_prefilter_loses_no_spelling(case, position, noise):
    dialect, rule, text = case
    at = position % len(text)
    source = Source((text[:at] + noise + text[at:]).encode())
    # A parser that recovers may take a broken import for a whole one.
    assume(is_valid(source, dialect))
    argument = json.dumps([dialect, rule])
    unfiltered = search.search_source(source, dialect, [search.CodeSearch(argument)])
    filtered = search.code_engine((argument,))(source)
    assert filtered.get(argument, [[]])[0] == unfiltered.get(argument, [[]])[0]


def test_require_and_where_follow_an_alias(repo):
    files = {"a.py": "from os import system as sh\nsh(a)\nsh(b)\n", "b.py": "system(a)\n"}
    check = {"type": "code", "language": "python"}
    done = repo.judge({"scope": "*.py", "check": check | {"require": "os.system($$$)"}}, files)
    assert [finding["path"] for finding in done.result()["findings"]] == ["b.py"]

    scope = {"include": "*.py", "where": {"code": "os.system($$$)", "language": "python"}}
    done = repo.judge({"scope": scope, "check": {"type": "text", "forbid": r"\(a\)"}}, files)
    assert done.places() == ["a.py:2"]
