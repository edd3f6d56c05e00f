"""A bare call, statement and declaration must each be found, in every language."""

import json

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from adr_ledger.checks.code import search as code_search
from adr_ledger.checks.code.grammars import GRAMMARS
from adr_ledger.checks.code.patterns import problems_in_rule
from adr_ledger.source.probes import Source
from adr_ledger.source.syntax import has_syntax_error, parse, span

C = """#include <stdio.h>
struct P { int n; };
int top = 1;
int run(int a) {
  int b = 2;
  free(a);
  b = get(a, 1) + pid();
  if (a) { goto out; }
  FILE *f = 0;
  return b;
}
"""
C_PATTERNS = {
    "free($A)": [6],
    "free($A);": [6],
    "free($$$)": [6],
    "get($A, $B)": [7],
    "pid()": [7],
    "goto $L": [8],
    "goto $L;": [8],
    "if ($A) { $$$ }": [8],
    "return $A": [10],
    "int $A = $B;": [3, 5],
    "int $F($$$) { $$$ }": [4],
    "#include <stdio.h>": [1],
    "FILE": [9],
    "FILE *$F = $V": [9],
    "struct $S { $$$ }": [2],
}
SCRIPT = """import a from "a";
class K extends B {
  go(x) { return eval(x); }
}
function f() { debugger; var v = new Date(); }
try { console.log(1); } catch (e) { throw new Error("x"); }
"""
SCRIPT_PATTERNS = {
    "eval($$$)": [3],
    "console.log($A)": [6],
    "new Date()": [5],
    "debugger": [5],
    "var $A = $B": [5],
    "throw new Error($$$)": [6],
    'import $A from "a"': [1],
    "function $F($$$) { $$$ }": [5],
    "class $A extends B { $$$ }": [2],
    "go($$$) { $$$ }": [3],
    "catch ($E) { $$$ }": [6],
}
TYPED = (
    SCRIPT + "let z: any = y as Date;\n",
    SCRIPT_PATTERNS | {"any": [7], "$A as $B": [7], "Date": [5, 7]},
)

SAMPLES = {
    "bash": (
        "f() {\n  eval x\n}\nif true; then rm -rf a; fi\nv=1\n",
        {"eval $A": [2], "rm -rf $$$": [4], "if true; then $A; fi": [4], "v=$A": [5],
         "f() {\n$$$\n}": [1]},
    ),
    "c": (C, C_PATTERNS),
    "cpp": (
        C + "using namespace std;\nclass K {\n  int m = 1;\n"
        "  void go() { std::exit(1); throw 1; delete p; }\n};\n",
        C_PATTERNS
        | {
            "int $A = $B;": [3, 5, 14],
            "std::exit($A)": [15],
            "throw $A": [15],
            "delete $A": [15],
            "using namespace $N": [12],
            "void $F() { $$$ }": [15],
            "class $C { $$$ }": [13],
        },
    ),
    "csharp": (
        "using System;\nclass K {\n  int m = 1;\n  public int P { get; set; }\n"
        "  void Go() {\n    int v = 2;\n"
        "    Console.WriteLine(DateTime.Now);\n    Run(v);\n    throw new Exception();\n  }\n}\n",
        {
            "Console.WriteLine($$$)": [7],
            "Run($A)": [8],
            "Run($A);": [8],
            "DateTime.Now": [7],
            "new Exception($$$)": [9],
            "throw new Exception($$$);": [9],
            "throw new Exception($$$)": [9],
            "throw $E": [9],
            "int $A = $B;": [3, 6],
            "void $F() { $$$ }": [5],
            "public int $P { get; set; }": [4],
            "using System;": [1],
            "class $C { $$$ }": [2],
        },
    ),
    "css": (
        '@import "a";\na {\n  color: red;\n  top: calc(1px) !important;\n}\nb { color: blue }\n',
        {"color: $A": [3, 6], "color: $A;": [3, 6], "calc($$$)": [4], "@import $A;": [1], "a { $$$ }": [2],
         "!important": [4]},
    ),
    "dart": (
        "import 'a.dart';\nclass K {\n  int go() {\n    var v = 1;\n    print(v);\n    return a.b(v);\n"
        "  }\n}\n"
        "int top() { throw 1; }\n",
        {
            "print($A)": [5],
            "a.b($$$)": [6],
            "return $A;": [6],
            "var $A = $B;": [4],
            "class $C { $$$ }": [2],
            "import 'a.dart';": [1],
            "int $F() { $$$ }": [3, 9],
        },
    ),
    "elixir": (
        "defmodule K do\n  def go(x) do\n    v = IO.puts(x)\n  end\nend\n",
        {"IO.puts($A)": [3], "$A = $B": [3], "def $F($$$) do\n$$$\nend": [2]},
    ),
    "go": (
        'package m\nimport "os"\nvar top = 1\nfunc f(c http.Client) error {\n\tfmt.Println("x")\n'
        "\tv := g(1, 2)\n\tif err != nil { panic(err) }\n\tdefer h()\n"
        "\treturn nil\n}\ntype T struct { a int }\n",
        {
            "fmt.Println($$$)": [5],
            "fmt.Println($A)": [5],
            "panic($A)": [7],
            "g($A, $B)": [6],
            "$A := $B": [6],
            "defer $F()": [8],
            "return nil": [9],
            "if err != nil { $$$ }": [7],
            "func $F($$$) error { $$$ }": [4],
            "var $A = $B": [3],
            'import "os"': [2],
            "type $T struct { $$$ }": [11],
            "http.Client": [4],
        },
    ),
    "haskell": (
        "import Data.List\nf :: Int\nf = unsafePerformIO x\ng = if a then b else c\n",
        {"unsafePerformIO $A": [3], "if $A then $B else $C": [4], "import Data.List": [1], "f = $A": [3],
         "f :: $T": [2]},
    ),
    "hcl": (
        'resource "a" "b" {\n  acl = "public"\n  c = file("x")\n}\n',
        {"file($A)": [3], 'acl = "public"': [2], 'resource "a" $N { acl = $V\nc = $W }': [1]},
    ),
    "html": ('<p>\n<font size="1">a</font>\n</p>\n', {"<font $$$>$$$</font>": [2], "<p>$$$</p>": [1]}),
    "java": (
        "import a.B;\nclass K {\n  int m = 1;\n  @Inject K(Date d) {}\n  void go() {\n    int v = 2;\n"
        "    System.out.println(v);\n    run(v);\n    try { throw new E(); } catch (E e) {}\n  }\n}\n",
        {
            "System.out.println($$$)": [7],
            "run($A)": [8],
            "run($A);": [8],
            "new E()": [9],
            "throw new E($$$)": [9],
            "catch (E $X) {}": [9],
            "int $A = $B;": [3, 6],
            "int $A = $B": [3, 6],
            "void $F() { $$$ }": [5],
            "import a.B;": [1],
            "@Inject": [4],
            "Date": [4],
            "class $C { $$$ }": [2],
        },
    ),
    "javascript": (SCRIPT, SCRIPT_PATTERNS),
    "json": ('{\n"a": 1,\n"b": [true]\n}\n', {'"a": 1': [2], "[true]": [3]}),
    "kotlin": (
        "import a.B\nclass K {\n  fun go(x: Int) {\n    val v = x!!\n    println(v)\n    throw E()\n  }\n}\n",
        {"println($$$)": [5], "$A!!": [4], "throw $E": [6], "val $A = $B": [4], "fun $F($$$) { $$$ }": [3],
         "import a.B": [1]},
    ),
    "lua": (
        "local v = 1\nfunction f(a)\n  os.execute(a)\n  return a + 1\nend\n",
        {"os.execute($A)": [3], "return $A": [4], "local $A = $B": [1], "$A + 1": [4],
         "function $F($$$) $$$ end": [2]},
    ),
    "markdown": ("# One\n\ntext\n\n## Two\n\nmore\n", {"## Two": [5], "# $A": [1]}),
    "nix": (
        "let\n  a = import ./x.nix;\nin with b; c\n",
        {"import $A": [2], "with $A; $B": [3], "a = $B;": [2], "a = $B": [2]},
    ),
    "php": (
        "<?php\nclass K {\n  public function go($x) {\n    $v = eval($x);\n    ECHO $v;\n    $v->run(1);\n"
        "    return $_GET['a'];\n  }\n}\nfunction top() { die(1); }\n",
        {
            "eval($$$)": [4],
            "die($A)": [10],
            "$A->run($$$)": [6],
            "echo $A;": [5],
            "return $A": [7],
            "$v = $B": [4],
            "function $F($$$) { $$$ }": [10],
            "public function $F($$$) { $$$ }": [3],
            "class $C { $$$ }": [2],
        },
    ),
    "python": (
        "import os\n@cache\ndef f(a):\n    try:\n        print(os.system(a))\n    except:\n"
        "        raise Exception(a)\n    assert run(a, shell=True)\nclass K(B): pass\n",
        {
            "os.system($A)": [5],
            "print($$$)": [5],
            "raise Exception($$$)": [7],
            "assert $A": [8],
            "run($$$, shell=True)": [8],
            "import os": [1],
            "@cache": [2],
            "except: $$$": [6],
            "def $F($$$): $$$": [3],
            "class $C(B): $$$": [9],
        },
    ),
    "ruby": (
        "class K\n  def go(x)\n    v = eval(x)\n    puts v\n    return v\n  end\nend\n",
        {"eval($$$)": [3], "puts $A": [4], "return $A": [5], "$A = $B": [3], "def $F($$$)\n$$$\nend": [2]},
    ),
    "rust": (
        'use a::B;\nfn f(r: Rc<u8>) {\n  let v = g(1).unwrap();\n  println!("x");\n  unsafe { h() };\n'
        "  let w = dbg!(v);\n  return v;\n}\nstruct S { a: u8 }\n",
        {
            "g($A)": [3],
            "$A.unwrap()": [3],
            "println!($$$)": [4],
            "dbg!($$$)": [6],
            "unsafe { $$$ }": [5],
            "let $A = $B": [3, 6],
            "return $A": [7],
            "fn $F($$$) { $$$ }": [2],
            "use a::$B;": [1],
            "Rc<$T>": [2],
            "struct $S { $$$ }": [9],
        },
    ),
    "scala": (
        "object K {\n  def go(x: Int) = {\n    var v = 1\n    println(v)\n    throw e\n  }\n}\n",
        {"println($$$)": [4], "throw $E": [5], "var $A = $B": [3], "def $F($$$) = $B": [2]},
    ),
    "solidity": (
        "pragma solidity 0.8.0;\ncontract K {\n  uint m = 1;\n  function go() public {\n    uint v = 2;\n"
        "    selfdestruct(tx.origin);\n    return v;\n  }\n}\n",
        {
            "selfdestruct($A)": [6],
            "tx.origin": [6],
            "return $A;": [7],
            "uint $A = $B;": [3, 5],
            "function $F() public { $$$ }": [4],
            "contract $C { $$$ }": [2],
        },
    ),
    "swift": (
        "import UIKit\nclass K {\n  func go() {\n    let v = try! g()\n    print(v)\n    return v\n  }\n}\n",
        {"print($$$)": [5], "try! $A": [4], "return $A": [6], "let $A = $B": [4], "import UIKit": [1],
         "func $F() { $$$ }": [3]},
    ),
    "tsx": (TYPED[0] + "const e = <b id={1}>x</b>;\n", TYPED[1] | {"<b $$$>$$$</b>": [8]}),
    "typescript": TYPED,
    "yaml": ("a:\n  image: x\n  b: [1]\n", {"image: $A": [2], "[1]": [3]}),
    "zig": (
        'const std = @import("std");\nfn f() void {\n  var v = g(1);\n  std.debug.print(v);\n'
        '  defer h();\n}\n',
        {"g($A)": [3], "std.debug.print($$$)": [4], "defer $A;": [5], "var $A = $B;": [3],
         "const $A = $B;": [1], "fn $F() void { $$$ }": [2]},
    ),
}  # fmt: skip


def filtered(language, patterns, text):
    arguments = tuple(json.dumps([language, pattern]) for pattern in patterns)
    answers = code_search.code_engine(arguments)(Source(text.encode()))
    return [answers.get(argument, ([],))[0] for argument in arguments]


def test_every_language_has_a_sample():
    assert SAMPLES.keys() == GRAMMARS.keys()


@pytest.mark.parametrize("language", SAMPLES)
def test_bare_patterns_find_what_they_look_like(language):
    text, expected = SAMPLES[language]
    assert not has_syntax_error(parse(text, language))
    found = {
        pattern: problems_in_rule(pattern, language) or [hit[0] for hit in hits]
        for pattern, hits in zip(expected, filtered(language, expected, text), strict=True)
    }
    assert {pattern: lines for pattern, lines in found.items() if lines != expected[pattern]} == {}


@pytest.mark.parametrize("language", GRAMMARS)
def test_the_sigil_is_the_one_that_ast_grep_uses(language):
    with pytest.raises(RuntimeError) as refusal:
        parse("", language).find(pattern="$$$")
    assert f"`{GRAMMARS[language].sigil * 3}`" in str(refusal.value)


def rules_over(patterns):
    strictness = st.sampled_from(["cst", "smart", "ast", "relaxed", "signature", "template"])
    texts = st.sampled_from(patterns)
    atom = st.one_of(texts, st.fixed_dictionaries({"context": texts, "strictness": strictness}))
    rules = st.recursive(
        st.fixed_dictionaries({"pattern": atom}),
        lambda rule: st.one_of(
            st.fixed_dictionaries({"any": st.lists(rule, min_size=1, max_size=3)}),
            st.fixed_dictionaries({"all": st.tuples(rule, st.fixed_dictionaries({"not": rule})).map(list)}),
            st.tuples(st.sampled_from(["has", "inside", "follows", "precedes"]), rule).map(
                lambda pair: {pair[0]: pair[1] | {"stopBy": "end"}}
            ),
        ),
        max_leaves=3,
    )
    return st.one_of(rules, rules.map(lambda rule: {"rule": {"matches": "u"}, "utils": {"u": rule}}))


NOISE = [" ", "\n", "\\\n", "#c\n", "/*c*/", "?", "1", "x", "_", "é", "\f", "\u200b", *'()".!\\$,']
EDITS = st.lists(st.tuples(st.integers(0, 400), st.sampled_from([*NOISE, "upper", "cut"])), max_size=6)


def edited(text, edits):
    for position, edit in edits:
        at = position % len(text)
        head, word, tail = text[:at], text[at : at + 6], text[at + 6 :]
        text = head + {"upper": word.upper(), "cut": word[1:]}.get(edit, edit + word) + tail
    return text


def unfiltered(language, pattern, text):
    search = code_search.CodeSearch(json.dumps([language, pattern]))
    answers = code_search.search_source(Source(text.encode()), language, [search])
    found = [hit[3] for hits, _ in answers.values() for hit in hits]
    config = search.for_file(Source(text.encode())).config
    assert {text[slice(*span(node))] for node in parse(text, language).find_all(config)} <= set(found)
    return found


@pytest.mark.parametrize("language", SAMPLES)
@settings(max_examples=6)
@given(data=st.data(), edits=EDITS)
def test_the_prefilter_loses_no_match(language, data, edits):
    text, expected = SAMPLES[language]
    patterns = [*expected, data.draw(rules_over(list(expected)))]
    text = edited(text, edits)
    found = [[hit[3] for hit in hits] for hits in filtered(language, patterns, text)]
    assert found == [unfiltered(language, pattern, text) for pattern in patterns]


@settings(max_examples=400)
@given(st.lists(st.lists(st.sampled_from(NOISE), max_size=2).map("".join), min_size=5, max_size=5))
def test_the_prefilter_loses_no_python_call_whatever_is_between_its_tokens(gaps):
    text = "{}os{}.{}system{}(a){}".format(*gaps)
    (hits,) = filtered("python", ["os.system($A)"], text)
    assert [hit[3] for hit in hits] == unfiltered("python", "os.system($A)", text)


PIECES = ["a", "b", " ", r"\s*", r"\s+", r"\s", r"\.", ".", "|", "?", "^", "$", r"\b", "(?i)", "(a|b)"]


@settings(max_examples=200)
@given(
    st.lists(st.sampled_from(PIECES), min_size=1, max_size=4).map("".join),
    st.text("abA. \n\u2003", max_size=6),
)
def test_the_prefilter_loses_no_match_of_a_regex(regex, content):
    rule, text = {"kind": "string_content", "regex": regex}, f"x = '''{content}'''"
    assume(not problems_in_rule(rule, "python"))  # the ledger refuses a regex that does not compile
    (hits,) = filtered("python", [rule], text)
    assert [hit[3] for hit in hits] == unfiltered("python", rule, text)


@pytest.mark.parametrize("regex", [r"^except\s*:", r"^except (A|B):"])
def test_a_plain_regex_spares_the_parse(regex):
    source = Source(b"try: f()\nexcept E: pass")
    code_search.code_engine((json.dumps(["python", {"kind": "except_clause", "regex": regex}]),))(source)
    assert not source.parsed


@pytest.mark.parametrize("dialect", ["java", "javascript", "csharp", "cpp"])
def test_many_comment_openers_stay_in_strings_and_an_open_comment_stays_an_error(dialect):
    valid = "class A { A() {" + 'route("/api/*");\n' * 200 + "} };"
    assert parse(valid, dialect).text() == valid
    broken = parse("class A { A() {" + "f(); /* note\n" * 200, dialect)
    assert has_syntax_error(broken)
    assert broken.text().count("/*") == 1
