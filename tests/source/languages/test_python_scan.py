import ast
import os
import sysconfig
import warnings

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from adr_ledger.source.languages.python_scan import scan_python
from adr_ledger.source.names import LAZY, TYPE_ONLY
from adr_ledger.source.probes import Source


def scanned(text):
    statements, _, is_partial = scan_python(Source(text.encode()), "python")
    return [(place[0], kinds, module, names) for place, kinds, module, names in statements], is_partial


def is_guard(test):
    return getattr(test, "id", None) == "TYPE_CHECKING" or getattr(test, "attr", None) == "TYPE_CHECKING"


def by_ast(node, kinds=0):
    if isinstance(node, ast.Import):
        return [(node.lineno, kinds, alias.name, ()) for alias in node.names]
    if isinstance(node, ast.ImportFrom):
        return [
            (node.lineno, kinds, "." * node.level + (node.module or ""), tuple(a.name for a in node.names))
        ]
    if isinstance(node, ast.If):
        negated = isinstance(getattr(node.test, "op", None), ast.Not) and is_guard(node.test.operand)
        parts = [(node.body, is_guard(node.test)), (node.orelse, negated)]
        return [
            f for body, typed in parts for child in body for f in by_ast(child, kinds | TYPE_ONLY * typed)
        ]
    kinds |= LAZY * isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)
    return [found for child in ast.iter_child_nodes(node) for found in by_ast(child, kinds)]


def parsed(text):
    with warnings.catch_warnings(action="ignore"):
        try:
            return ast.parse(text)
        except SyntaxError:
            return None


INSIDE = st.lists(
    st.sampled_from(
        ["import s", "\nimport s\n", "#", "'", '"', "\\", "\\\n", "{x}", "{{", "{x:#>{w}}", "(", "é", ";"]
    ),
    max_size=3,
).map("".join)
STRING = st.builds(
    "x = {0}{1}{2}{1}".format,
    st.sampled_from(["", "r", "b", "f", "Rf"]),
    st.sampled_from(["'", '"', "'''", '"""']),
    INSIDE,
).filter(parsed)
SIMPLE = STRING | st.sampled_from(
    [
        "import a",
        "import a.b as c, d",
        "import a . b",
        "import \\\n  é",
        "from . import a",
        "from.import(a)",
        "from ..a.b import c as d, e",
        "from a import *",
        "from ... import (a, # b) import z\n c as d,\n)",
        "from a \\\n import has, aside",
        "import ﬁle",
        "importer = reimport",
        "x = [\n1,\n]",
        "x: int = {1: 2}",
        "raise a from b",
        "x = (yield\nfrom y)",
        "pass",
    ]
)
LINE = st.builds(
    lambda parts, end: "; ".join(parts) + end,
    st.lists(SIMPLE, min_size=1, max_size=2),
    st.sampled_from(["", ";", " # import c'", "\n", "\n# import (", " #\\"]),
).map(lambda line: [line])
HEADS = [
    ["if TYPE_CHECKING"], ["if t.TYPE_CHECKING", "else"], ["if x", "elif (TYPE_CHECKING)", "else"],
    ["if not TYPE_CHECKING", "elif x", "else"], ["if TYPE_CHECKING or x"], ["def f(\na: int,\n) -> x"],
    ["async def f()"], ["class C"], ["try", "except E", "else"], ["for x in y[1:]", "else"],
]  # fmt: skip


@st.composite
def compound(draw, bodies):
    lines, indent = [], draw(st.sampled_from([" ", "    "]))
    for head in draw(st.sampled_from(HEADS)):
        if draw(st.booleans()):
            lines += [f"{head}:", *(indent + line for body in draw(bodies) for line in body)]
        else:
            lines.append(f"{head}: {draw(LINE)[0]}")
    return lines


BLOCK = st.recursive(LINE, lambda inner: compound(st.lists(inner, min_size=1, max_size=2)), max_leaves=6)


@settings(max_examples=250)
@given(st.lists(BLOCK, min_size=1, max_size=3))
def test_agrees_with_ast_on_generated_programs(blocks):
    text = "\n".join(line for block in blocks for line in block) + "\n"
    assume(tree := parsed(text))
    assert scanned(text) == (by_ast(tree), False)


@pytest.mark.parametrize(
    "name", ["typing", "tokenize", "pydoc", "site", "asyncio/__init__", "logging/handlers"]
)
def test_agrees_with_ast_on_real_code(name):
    with open(os.path.join(sysconfig.get_path("stdlib"), name + ".py"), encoding="utf-8") as stream:
        text = stream.read()
    assert scanned(text) == (by_ast(parsed(text)), False)


@pytest.mark.parametrize(
    "code",
    [
        'f"{x["a"]}"',
        'f"{x["; import no #"]}"',
        "f'{'''\nimport no\n'''}'",
        'f"{x # it\'s "\n}"',
        'f"{f"{f"{1}"}"}"',
        't"{"; import no"}"',
        "f'{x:\">{w}} {{'",
        'rf"\\{x["("]}"',
        'f"\\N{EM DASH}{x!r:\'^9}"',
        '1 if"{"else 2',
        "type A[T] = list[T]",
    ],
)
def test_newer_syntax_neither_hides_nor_invents_an_import(code):
    statements, is_partial = scanned(f"{code}; import yes\nimport too\n")
    assert ([module for _, _, module, _ in statements], is_partial) == (["yes", "too"], False)


def test_the_lazy_keyword():
    assert [s[1] for s in scanned("lazy import a\nlazy from b import c\nimport lazy\n")[0]] == [LAZY, LAZY, 0]


@pytest.mark.parametrize("broken", ["x = (", "x = 'open", "x = )", "import", "x = f'{"])
def test_a_syntax_error_is_reported_and_does_not_hide_later_imports(broken):
    statements, is_partial = scanned(f"{broken}\nimport a\n")
    assert ([module for _, _, module, _ in statements], is_partial) == (["a"], True)


@given(
    st.lists(
        st.sampled_from(
            ["import", "from", " ", "\n", "f'", '"""', "{", "}", "(", "\\", ".", ",", "*", ":", "a"]
        )
    )
)
def test_any_text_gives_places_inside_it(pieces):
    text = "".join(pieces)
    for (line, column, width), _, module, _ in scan_python(Source(text.encode()), "python")[0]:
        assert module
        assert text.split("\n")[line - 1][column - 1 :][:width].startswith(("import", "from"))
