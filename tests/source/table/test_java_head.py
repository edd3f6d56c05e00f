"""A Java file outside the scope is known by its head, and that changes no result."""

import random
from itertools import product

import pytest

from adr_ledger.source.probes import Source
from adr_ledger.source.table.java import scan_java
from adr_ledger.source.table.java_head import scan_head
from adr_ledger.source.table.model import FileTable

HEADERS = [
    "",
    "package a.b;\n",
    "/* } class Old { */ package a.b; // {\nimport x.Y;\nimport static x.Y.*;\n",
    "package a . b;\nimport\n  x.Y;\n",
    "package café;\n",
]
TYPES = [
    "class A",
    '@Tag({"{", "class B"}) @Of(a = @In(b = {1}), c = \'(\') public final class A<T> extends B implements C',
    "@One(@Two(@Three({1}))) interface A",
    "record A(@Tag(1) int n, String... all)",
    "@interface A",
    "sealed interface A permits B",
    "enum A",
]
BODIES = [
    "{}",
    '{ ; String s = "}\\"}", t = """\n } " \\""" }\n"""; char c = \'}\', d = \'\\\'\', e = \'"\'; }',
    "{ ; /* } */ // }\n class Inner { void hidden() { if (a / b) { } } } } // the end }",
    "{ } class Second { }",
    "{ };",
]
BASE = "package b; public class Base { public x.Db open() { return null; } %s }"
USE = {"src/Use.java": "package a; class Use extends b.Base { void f() { open().wipe(); } }"}
NO_DB = {"scope": "src", "check": {"type": "imports", "forbid": "x.Db"}}


def table(scan, text):
    imports, packed, _ = scan(Source(text.encode()), "java")
    return FileTable(imports, packed)


def test_a_head_has_the_names_and_the_words_of_the_whole_file():
    heads = 0
    for parts in product(HEADERS, TYPES, BODIES):
        head, whole = table(scan_head, "".join(parts)), table(scan_java, "".join(parts))
        assert (head.namespaces, head.top_level) == (whole.namespaces, whole.top_level), parts
        assert all(head.may_declare(each.name) for each in whole.declarations()[1:]), parts
        assert all(head.may_spell(each.name.rpartition(".")[2]) for each in whole.imports()), parts
        heads += head.is_head
    assert heads == len(HEADERS) * (len(TYPES) - 1) * (len(BODIES) - 2)


@pytest.mark.parametrize("text", ["", "module a { }", "void main() { }", "class A { ", "class { }", "/* {}"])
def test_a_file_that_is_not_plainly_one_type_gets_an_outline(text):
    assert not table(scan_head, text).is_head


def test_a_name_that_leads_outside_the_scope_reads_that_file(repo):
    assert repo.judge(NO_DB, USE | {"lib/Base.java": BASE % ""}).places() == ["src/Use.java:1"]


SYMBOLS = [
    {"forbid": {"uses": "x.Db.wipe"}},
    {"forbid": {"uses": {"kind": "method", "name": "wipe"}}},
    {"that": {"kind": "class"}, "must": {"extends": "Base"}},
    {"that": {"kind": "field"}, "must": {"type": {"has": {"name": "open"}}}},
]
RULES = [NO_DB, *({"scope": "src", "check": {"type": "symbols"} | each} for each in SYMBOLS)]
THROUGH_MIDDLE = {
    "src/Use.java": "package a; class Use extends b.Middle { b.Base base; void f() { open().wipe(); } }",
    "lib/Middle.java": "package b; public class Middle extends Base { }",
}


@pytest.mark.parametrize("rule", RULES)
def test_an_error_in_a_body_outside_the_scope_is_listed_if_the_rule_depends_on_that_file(repo, rule):
    files = THROUGH_MIDDLE | {
        "lib/Base.java": BASE % "int = ;",
        "lib/Unused.java": "package b; class Unused { int = ; }",
        "lib/Head.java": "package b; class Head extends { }",
    }
    assert repo.judge(rule, files).result()["scope"]["partial"] == ["lib/Base.java", "lib/Head.java"]


def test_a_claim_is_the_same_whichever_files_other_rules_have_parsed(repo):
    rules = [rule | {"id": f"r{number}"} for number, rule in enumerate(RULES)]
    other = {"id": "other", "scope": "lib", "check": {"type": "imports", "forbid": "y.Z"}}
    chance, text = random.Random(1), BASE % "class In { } static int f(int a) { return a; }"
    for _ in range(25):
        start, rule = chance.randrange(len(text)), chance.choice(rules)
        repo.write(THROUGH_MIDDLE | {"lib/Base.java": text[:start] + text[start + chance.randint(1, 6) :]})
        alone = repo.constraints(rule).validate("--fresh").json["results"][0]
        assert alone in repo.constraints(other, *rules).validate("--fresh").json["results"], start
