"""Parsing only the definitions that could match finds what parsing the whole file does."""

import ast
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from adr_ledger.checks.code import search
from adr_ledger.checks.code.prefilter import MIN_LENGTH, Pieces
from adr_ledger.source.probes import Source

PADDING = "# " + "x" * MIN_LENGTH + "\n"
PATTERNS = ["eval($$$)", "os.system($A)", "import os", "$A = compile($B)", "class $C: $$$", "pass"]
ARGUMENTS = tuple(json.dumps(["python", pattern]) for pattern in PATTERNS)
STATEMENTS = [
    "eval(x)",
    "os.system(  # why\na)",
    "import os",
    "from os import system",
    "from os import (path,\nsystem as sh)",
    "from os import *",
    "import os as o",
    "sh = os.system",
    "os = 1",
    "system(a); sh(a); o.system(a)",
    "import builtins; builtins.eval(x)",
    "from builtins import eval as sh",
    "a = compile(b)",
    "pass",
    "x = 1",
    "x = (a\n@ b)",
    "x = [\n1,\n]",
    "x = \\\n1",
    "'''\ndef f():\n    eval(x)\nclass C:\n'''",
    "x = \"'''\"",
    "x = f'''{eval(\na)}\ndef g():'''",
    "x = 1\n# def f(): '''",
    "x = 'é'; eval(x)",
    "x = 1\n\f",
]
HEADS = [
    ["def f():"],
    ["async def f(\n):"],
    ["def f(a=eval(b)):"],
    ["def f(os, sh):"],
    ["class C:"],
    ["@d", "def f():"],
    ["@eval(x)", "class C:"],
]
CLAUSES = [["if a:", "elif b:", "else:"], ["try:", "except E:"], ["with a:"]]


def _indented(blocks):
    return [(depth + 1, line) for block in blocks for depth, line in block]


def _compound(inner):
    body = st.lists(inner, min_size=1, max_size=3).map(_indented)
    definition = st.builds(lambda head, lines: [(0, h) for h in head] + lines, st.sampled_from(HEADS), body)
    clauses = st.builds(
        lambda heads, lines: [each for head in heads for each in [(0, head), *lines]],
        st.sampled_from(CLAUSES),
        body,
    )
    return definition | definition.map(list) | clauses  # twice as many definitions


_BLOCK = st.recursive(st.sampled_from(STATEMENTS).map(lambda text: [(0, text)]), _compound, max_leaves=6)
MODULES = st.builds(
    lambda blocks, unit, end: PADDING + "\n".join(unit * d + line for b in blocks for d, line in b) + end,
    st.lists(_BLOCK, min_size=1, max_size=5),
    st.sampled_from(["    ", " ", "\t"]),
    st.sampled_from(["", "\n"]),
)


def answers(arguments, text):
    return search.code_engine(arguments)(Source(text.encode()))


@settings(max_examples=150)
@given(MODULES)
def test_the_pieces_are_python_and_give_the_whole_files_matches(text):
    kept = Pieces(text).only(lambda piece: "eval" in piece) or text
    ast.parse(kept)
    assert kept.count("\n") == text.count("\n")
    for argument in ARGUMENTS:
        whole = search.search_source(Source(text.encode()), "python", [search.CodeSearch(argument)])
        assert answers((argument,), text).get(argument, [[]])[0] == whole.get(argument, [[]])[0]


@settings(max_examples=150)
@given(MODULES, st.integers(0, 500), st.sampled_from(["(", ")", "'''", '"', " def ", "\n", "$", ""]))
def test_an_answer_does_not_depend_on_its_company_even_in_broken_code(text, offset, damage):
    at = len(PADDING) + offset % (len(text) - len(PADDING))
    text = text[:at] + damage + text[at:]
    alone = {name: answer for each in ARGUMENTS for name, answer in answers((each,), text).items()}
    assert answers(ARGUMENTS, text) == alone
    assert answers(ARGUMENTS[:4], text) == {name: alone[name] for name in ARGUMENTS[:4] if name in alone}


def test_what_cannot_match_is_left_out():
    text = PADDING + "class C:\n  def f(): a\n  def g(): eval(x)\n  def h(): b\ndef i(): c\n"
    kept = Pieces(text).only(lambda piece: "eval" in piece) or text
    assert kept.startswith("\nclass C:\n\n  def g(): eval(x)\n")
    assert kept.count("def ") == 1


@pytest.mark.parametrize(
    ("code", "is_partial"),
    [
        ("def f():\n  eval(x)\n  y = = 1\ndef g(): pass\n", True),
        ("def f():\n  eval(x)\ndef g():\n  '''open\n", True),
        ("def f():\n  eval(x)\ndef g():\n  y = = 1\n", False),
    ],
)
def test_an_error_beside_the_names_makes_a_long_file_partial(repo, code, is_partial):
    check = {"type": "code", "language": "python", "forbid": "eval($$$)"}
    done = repo.judge({"scope": "*.py", "check": check}, {"a.py": PADDING + code})
    assert (done.places(), done.result()["scope"]["partial"]) == (["a.py:3"], ["a.py"] * is_partial)
