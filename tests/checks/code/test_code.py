import json
import subprocess
import sys

import pytest

from adr_ledger.checks.code import search
from adr_ledger.ledger.schema.base import Validation, nested
from adr_ledger.ledger.schema.checks import CodeCheck

CALLS = "def f():\n    run(a, shell=True)\n    run(b)\nrun(c, shell=True)\n"
RULE = {
    "rule": {"matches": "call", "inside": {"kind": "function_definition", "stopBy": "END"}},
    "constraints": {"A": {"regex": "^a$"}},
    "utils": {"call": {"pattern": "run($A, $$$)"}},
}


def code(scope="**", language="python", **keys):
    return {"scope": scope, "check": {"type": "code", "language": language, **keys}}


def test_comments_and_strings_never_match_and_columns_count_characters(repo):
    text = "\ufeff# eval(x)\r\ns = 'eval(x)'\r\né = '😀'; eval(\r\n  s)\r\n"
    done = repo.judge(code(forbid="eval($$$)"), {"a.py": text, "b.js": "eval(x)"})
    assert [(f["path"], f["line"], f["column"]) for f in done.result()["findings"]] == [("a.py", 3, 10)]
    assert done.result()["scope"]["files"] == 1


@pytest.mark.parametrize(
    ("rule", "lines"),
    [
        (RULE, [2]),
        ({"pattern": "run($A)", "constraints": {"A": {"regex": "b"}}}, [3]),
        ({"kind": "call", "not": {"has": {"kind": "keyword_argument", "stopBy": "end"}}}, [3]),
        ({"pattern": {"context": "f(shell=True)", "selector": "keyword_argument"}}, [2, 4]),
        ({"pattern": "run($$$)", "inside": {"nthChild": {"position": 1, "reverse": True}}}, [3, 4]),
        (
            {"kind": "call", "range": {"start": {"line": 2, "column": 4}, "end": {"line": 2, "column": 10}}},
            [3],
        ),
        ({"any": ["absent()", "run(b)"]}, [3]),
        ({"has": {"pattern": "b"}}, [3]),
    ],
)
def test_rules(repo, rule, lines):
    assert repo.judge(code(forbid=rule), {"a.py": CALLS}).places() == [f"a.py:{line}" for line in lines]
    declared = nested(CodeCheck).validate(code(forbid=rule)["check"], Validation()).dump()
    assert nested(CodeCheck).validate(json.loads(json.dumps(declared)), Validation()).dump() == declared


@pytest.mark.parametrize(
    ("language", "pattern", "said"),
    [
        ("pyton", "f()", "did you mean `python`"),
        ("cobol", "f()", "expected one of bash"),
        ("py", "eval($$$", "does not parse"),
        ("py", "eval($x)", "in capitals"),
        ("py", "a()\nb()", "does not parse"),
        ("py", "$$$", "Standalone"),
        ("py", "eval(...)", "literal `...`"),
        ("py", "get_$X()", "`$X` is only part of a name"),
        ("c++", "void go() { $$$ }", "its name under `constraints`"),
        ("js", "use$HOOK()", "`$HOOK` is only part of a name"),
        ("py", "x" * 2001, "at most 2,000"),
        ("py", "", "expected a pattern"),
        ("py", {}, "expected either `rule`"),
        ("py", {"kind": "cal"}, "Kind `cal` is invalid"),
        ("py", {"regex": "("}, "unclosed group"),
        ("py", {"kind": "call", "regex": "\bx"}, "backspace"),
        ("py", {"kind": "call", "insde": {"kind": "module"}}, "did you mean `inside`"),
        ("py", {"kind": "call", "has": {"kind": "call", "stopby": "end"}}, "did you mean `stopBy`"),
        ("py", {"kind": "call", "has": {"pattern": "f("}}, "forbid.has: `f(` does not parse"),
        ("py", {"any": []}, "is empty"),
        ("py", {"pattern": "f()", "kind": "string"}, "never a `string`"),
        ("py", {"matches": "nothing"}, "nothing"),
        ("py", {"pattern": "f($A)", "constraints": {"B": {"regex": "x"}}}, "`B`"),
        ("py", {"pattern": {"context": "f()", "selector": "string"}}, "has no whole `string`"),
        ("py", {"rule": {"kind": "call"}, "severity": "error"}, "the constraint says that"),
        ("py", {"matches": "u", "utils": {"u": {"has": {"inside": {"matches": "u"}}}}}, "may never end"),
        ("ts", {"any": [{"kind": "jsx_element"}, "f()"]}, "in typescript only"),
    ],
)
def test_what_could_never_fire_is_a_ledger_error(repo, language, pattern, said):
    done = repo.judge(code(language=language, forbid=pattern), {"a.py": ""})
    assert (done.exit, said in done.err, "backtrace" in done.err) == (2, True, False), done.err


def test_the_extension_picks_the_dialect(repo):
    files = {"a.ts": "f(<T>x)\n", "b.TSX": "<a b={f(1)} />\n", "c.js": "f(1)"}
    done = repo.judge(code(language="TS", forbid=["f($A)", {"kind": "jsx_attribute"}]), files)
    assert done.places() == ["a.ts:1", "b.TSX:1", "b.TSX:1", "c.js:1"]
    assert done.result()["scope"]["partial"] == []


def test_require_and_a_scope_without_the_language(repo):
    repo.write({"a.py": "setup()", "b.py": "# setup()", "c.txt": ""})
    assert repo.judge(code(require="setup()")).places() == ["b.py"]
    assert repo.judge(code(require="setup()", anywhere=True)).exit == 0
    result = repo.judge(code(language="golang", require="setup()", anywhere=True)).result()
    assert (result["verdict"], result["reason"]) == ("vacuous", "its scope holds no go file")


def test_where_unless_and_a_measure(repo):
    repo.write({"a.py": "f(1)\ng()", "b.py": "f(2)\nh()", "c.py": "# f(3)"})
    scope = {
        "where": {"code": "f($A)", "language": "py"},
        "unless": {"code": {"pattern": "h()"}, "language": "py"},
    }
    assert repo.judge({"scope": scope, "check": {"type": "size", "max_lines": 0}}).places() == ["a.py"]
    poles = {
        name: {"means": name, "measure": {"type": "code", "language": "py", "count": f"{name}($$$)"}}
        for name in "fg"
    }
    done = repo.judge({"kind": "tension", "scope": "*.py", "poles": poles})
    assert done.result()["reading"]["counts"] == {"f": 2, "g": 1}


def test_partial_depends_on_neither_the_cache_nor_other_constraints(repo):
    repo.write({"a.py": "def f(:\n  pass\neval(x)\n", "b.py": "exec(x) ?\n", "c.py": "eval(x)\n"})
    alone = repo.judge(code(forbid="eval($$$)")).result()
    assert (alone["scope"]["partial"], len(alone["findings"])) == (["a.py"], 2)
    repo.constraints(code(forbid="eval($$$)"), code(forbid="exec($$$)") | {"id": "d"})
    for done in (repo.validate(), repo.validate(), repo.validate("--fresh")):
        assert (done.result()["scope"], done.result()["claim"]) == (alone["scope"], alone["claim"])
        assert done.result("d")["scope"]["partial"] == ["b.py"]


def test_many_matches_in_one_file(repo):
    assert len(repo.judge(code(forbid=["f()", "g()"]), {"a.py": "f()\ng()\n" * 150}).places()) == 300


def test_a_panic_in_ast_grep_is_unevaluable(repo, monkeypatch):
    def panic(root, searches):
        raise type("PanicException", (BaseException,), {})

    monkeypatch.setattr(search, "_walk", panic)
    assert repo.judge(code(forbid=["f()", "f($A)"]), {"a.py": "f()"}).result()["verdict"] == "unevaluable"


def test_ast_grep_is_not_loaded_for_a_file_that_cannot_match():
    script = (
        "import sys; from adr_ledger.source.probes import Source, answer_probes;"
        "from adr_ledger.checks.code import code_probe;"
        "probes = frozenset([code_probe('python', 'eval($A)')]);"
        """assert not answer_probes(probes, Source(b"my_eval(x); eval"));"""
        "assert 'ast_grep_py' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def test_code_that_two_patterns_match_is_one_finding(repo):
    done = repo.judge(code(forbid=["run($$$, shell=True)", "run($$$, shell=True, $$$)"]), {"a.py": CALLS})
    assert done.places() == ["a.py:2", "a.py:4"]
