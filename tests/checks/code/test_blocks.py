"""Emptying the blocks and comments that cannot match finds what searching the whole file does."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from adr_ledger.checks.code import blocks, search
from adr_ledger.checks.code.prefilter import MIN_LENGTH
from adr_ledger.source.probes import Source
from adr_ledger.source.syntax import has_syntax_error, parsed

PADDING = "// " + "x" * MIN_LENGTH + "\n"
COMMON = [
    "a.Exit(1);",
    "other(1);",
    "// a.Exit(1);",
    "// nothing {",
    "/*\nif (x) {\n  a.Exit(1);\n  */",
    "a.Exit(\n// why\n1);",
    'x.equals("");',
    'x.equals("a");',
    "x.equals(y);",
    "x.equals();",
    'other("}");',
]
# By dialect: the patterns, a file's start and end, more statements, and what stands around a block.
LANGUAGES = {
    "go": (
        ["os.Exit($A)"],
        ['package p\nimport (\n"os"\na "os"\n)\nfunc f() {', "}"],
        [
            "os.Exit(1)",
            "os := g()",
            "a := g()",
            "os.Getenv(x)",
            "s := `\nif x {\n  b\n}\n// `",
            "s := `\nif x {\n  `",
        ],
        [("if x {", "}"), ("os.Exit(func() {", "})"), ("g(func(os T) {", "})"), ("switch {\ncase x:", "}")],
    ),
    "java": (
        ["System.exit($A)", "new Date()"],
        ["import static java.lang.System.*;\nclass C {\nvoid f() {", "}}"],
        [
            "exit(1);",
            "java.lang.System.exit(1);",
            "new java.util.Date();",
            "new Date(1);",
            'g("""\n// """, exit(1));',
        ],
        [("if (x) {", "}"), ("System.exit(() -> {", "});"), ("class D {\nvoid exit() {", "}}")],
    ),
    "kotlin": (
        ["System.exit($A)", "println($$$)"],
        ["import java.lang.System.exit as quit\nfun f() {", "}"],
        ["quit(1)", "println(1)", 'val s = """\n// ${println(1)}\n"""'],
        [("if (x) {", "}"), ("println(run {", "})"), ("g { quit ->", "}")],
    ),
    "csharp": (
        ["Environment.Exit($A)"],
        ["using a = System.Environment;\nclass C {\nvoid F() {", "}}"],
        ["System.Environment.Exit(1);", 'G($@"\n// {a.Exit(1)}\n");', "\n#if X\nG();\n#endif"],
        [("if (x)\n{", "}"), ("a.Exit(() => {", "});")],
    ),
    "rust": (
        ["process::exit($A)", "dbg!($$$)", "dbg!($A, 2)", "h(dbg!($$$))"],
        ["use std::{\n  process as p,\n};\nfn f() {", "}"],
        [
            "p::exit(1);",
            "use std::process::exit as quit;",
            "quit(1);",
            "g!(dbg!(1));",
            "g![quit(1)];",
            "g!(1, p::exit(g!(2)));",
            "h(dbg![1, 2]);",
            'g("\n// ", dbg!(1));',
        ],
        [("if x {", "}"), ("process::exit(|| {", "});"), ("m! {", "}")],
    ),
    "tsx": (
        ["cp.exec($$$)", "eval($$$)", "window.eval($$$)"],
        ["import * as a from 'cp';\nfunction f() {", "}"],
        [
            "const {\n  exec: run,\n} = require('cp');",
            "run(1);",
            "var b = a;",
            "b.exec(1);",
            "var a = 1;",
            "a.exec(1);",
            "window.eval(1);",
            "globalThis.eval(1);",
            "require('cp').exec(1);",
            "other.exec(1);",
            "s = `\n// ${eval(1)}\n`;",
            "s = <p>\n// {eval(1)}\n</p>;",
        ],
        [("if (x) {", "}"), ("eval(() => {", "});"), ("g((a) => {", "});"), ("s = `${g(() => {", "})}`;")],
    ),
}


def lines_of(dialect):
    _, _, statements, wrappers = LANGUAGES[dialect]

    def wrapped(wrapper, inner):
        return [wrapper[0], *("  " + line for lines in inner for line in lines), wrapper[1]]

    return st.recursive(
        st.sampled_from(COMMON + statements * 3).map(lambda text: text.split("\n")),
        lambda inner: st.builds(wrapped, st.sampled_from(wrappers), st.lists(inner, min_size=1, max_size=3)),
        max_leaves=5,
    )


@pytest.mark.parametrize("dialect", LANGUAGES)
@settings(max_examples=100)
@given(data=st.data(), line_end=st.sampled_from(["\n", "\r\n"]))
def test_the_rest_gives_the_whole_files_matches(dialect, data, line_end):
    patterns, (start, end), _, _ = LANGUAGES[dialect]
    body = data.draw(st.lists(lines_of(dialect), min_size=1, max_size=5))
    text = "\n".join([PADDING + start, *("  " + line for lines in body for line in lines), end, ""])
    source = Source(text.replace("\n", line_end).encode())
    arguments = [json.dumps([dialect, each]) for each in (*patterns, '$X.equals("")', "$X.equals()")]
    together = search.code_engine(tuple(arguments))(source)
    for argument in arguments:
        assert search.code_engine((argument,))(source).get(argument) == together.get(argument)
        if not has_syntax_error(parsed(source, dialect)):
            whole = search.search_source(source, dialect, [search.CodeSearch(argument)])
            assert together.get(argument) == whole.get(argument)


def test_only_the_blocks_that_bear_on_a_name_keep_their_lines():
    text = "\nfunc f() {\n\tos.Getenv(x.Exit())\n}\nfunc g() {\n\tif a {\n\t\tb()\n\t}\n\tos.Exit(1)\n}\n"
    kept = "\nfunc f() {\n\n}\nfunc g() {\n\tif a {\n\n\t}\n\tos.Exit(1)\n}\n"
    assert blocks.without_blocks(text, [("os", "Exit")]) == kept


@pytest.mark.parametrize(
    "pattern", ["f($A, $A)", "f(() => {})", "$F($A)", "import os", "@Test($$$)", "a = f(b)"]
)
def test_other_patterns_search_the_whole_file(pattern):
    assert not blocks.ignores_blocks(pattern)
