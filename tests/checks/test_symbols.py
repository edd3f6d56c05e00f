"""The `symbols` check: its keys, its words, and what it does when the source does not tell."""

import pytest


def judge(repo, files, scope="**", **check):
    return repo.judge({"scope": scope, "check": {"type": "symbols", **check}}, files)


def messages(done):
    return [finding["message"] for finding in done.result()["findings"]]


SHOP = {
    "shop/Model.java": """package shop;
import java.util.List;
import org.slf4j.Logger;
interface Handler<C, R> {}
abstract class Base<R> implements Handler<String, R> {}
class Unit {}
@Fetcher(type = "Query", field = "viewer") class QueryViewerFetcher {}
@Fetcher(type = "Query", field = "user") class QueryOtherFetcher {}
public final class Pay extends Base<Unit> {
    private final List<Unit> units;
    private Logger log;
    private Pay(List<Unit> UNITS) { log.warn("a"); }
    List<Unit> getUnits() { return units; }
    static Unit getNothing(int a, int b) { return null; }
    class Inner {}
}
"""
}


@pytest.mark.parametrize(
    ("condition", "lines"),
    [
        ({"kind": "interface"}, [4]),
        ({"kind": "type", "name": "*Fetcher"}, [7, 8]),
        ({"name": "Pay"}, [9]),
        ({"matches": "^get[A-M]"}, []),
        ({"matches": "^get[N-Z]"}, [13, 14]),
        ({"name": "get_units", "loosely": True}, [13]),
        ({"extends": "Handler<,>"}, [5, 9]),
        ({"extends": "shop.B*"}, [9]),
        ({"extends": {"name": "Handler", "of": "Unit"}}, [9]),
        ({"extends": {"kind": "class", "is": "abstract"}}, [9]),
        ({"annotated": "@Fetcher"}, [7, 8]),
        ({"annotated": {"name": "Fetcher", "with": {"field": "u*"}}}, [8]),
        ({"visibility": "public"}, [9]),
        ({"is": "final"}, [9, 10]),
        ({"kind": "class", "is": "nested"}, [15]),
        ({"type": "Unit"}, [10, 13, 14]),
        ({"raw_type": "Unit"}, [14]),
        ({"type": "java.util.List"}, [10, 13]),
        ({"parameters": 2}, [14]),
        ({"parameters": {"type": "Unit"}}, [12]),
        ({"kind": "field", "owner": "Pay"}, [10, 11]),
        ({"has": {"kind": "constructor", "visibility": "private"}}, [9]),
        ({"uses": "Logger.warn"}, [9, 12]),
        ({"kind": "field", "uses": "org.slf4j"}, [11]),
        ({"kind": "method", "uses": {"kind": "field", "is": "final"}}, [13]),
        ({"kind": "method", "not": {"is": "static"}, "in": "=shop", "path": "shop/*.java"}, [13]),
        ({"any": [{"name": "Unit"}, {"all": [{"kind": "field"}, {"name": "log"}]}]}, [6, 11]),
    ],
)
def test_each_key(repo, condition, lines):
    assert judge(repo, SHOP, forbid=condition).places() == [f"shop/Model.java:{line}" for line in lines]


@pytest.mark.parametrize(
    ("that", "must", "message"),
    [
        (
            {"kind": "class", "extends": "Handler", "not": {"is": "abstract"}},
            {"name": "*Handler", "not": {"visibility": "public"}},
            "class `Pay` extends `Handler` (through `Base`), and has a name that does not end in `Handler`"
            " and is public",
        ),
        (
            {"annotated": "Fetcher"},
            {"name": "{@type}{@Field}Fetcher"},
            "class `QueryOtherFetcher` is annotated with `Fetcher`, and is not named `QueryUserFetcher`",
        ),
        (
            {"kind": "field"},
            {"owner": {"has": {"kind": "method", "name": "get{Name}", "raw_type": "{type}"}}},
            "field `Pay.log` belongs to `Pay`, which lacks a method that is named `getLog`"
            " and has the type `Logger`",
        ),
        (
            {"kind": "method", "matches": "^get(.+)"},
            {"owner": {"has": {"kind": "field", "name": "{$1}", "loosely": True}}},
            "method `Pay.getNothing` belongs to `Pay`, which lacks a field that is named `Nothing`",
        ),
        ({"kind": "constructor"}, {"not": {"uses": "Logger.warn"}}, "constructor of `Pay` uses "
         "`org.slf4j.Logger.warn` (line 12)"),
    ],
)  # fmt: skip
def test_a_finding_says_what_is_wrong(repo, that, must, message):
    assert messages(judge(repo, SHOP, that=that, must=must)) == [message]


def test_a_hard_count(repo):
    assert judge(repo, SHOP, count={"annotated": "Fetcher"}, at_most=2).exit == 0
    assert judge(repo, SHOP, count={"annotated": "Fetcher"}, at_most=1).exit == 1


def test_the_parts_of_a_class_are_one_subject(repo):
    files = {
        "A.cs": "namespace S;\npartial class A : IJob { int x; }\n",
        "B.cs": "namespace S;\ninterface IJob {}\n[Obsolete] public partial class A { void Run() {} }\n",
    }
    must = {"visibility": "public", "annotated": "ObsoleteAttribute", "has": {"name": "Run"}}
    done = judge(repo, files, that={"extends": "IJob"}, must=must)
    assert (done.exit, done.result()["scope"]["subjects"]) == (0, 1)


MODELS = {
    "app/__init__.py": "",
    "app/models.py": "from django.db import models\nclass OrderModel(models.Model): ...\n",
    "app/views.py": "from django.contrib.auth.models import AbstractUser\nclass User(AbstractUser): ...\n",
}
NAMED = {"that": {"extends": "django.db.models.Model"}, "must": {"name": "*Model"}}


def test_an_outside_supertype_that_may_matter_stops_until_the_check_says(repo):
    done = judge(repo, MODELS, **NAMED)
    assert done.result()["verdict"] == "unevaluable"
    assert '`supertypes: {"django.contrib.auth.models.AbstractUser": []}`' in done.result()["reason"]
    assert judge(repo, MODELS, **NAMED, supertypes={"AbstractUser": []}).exit == 0
    given = {"AbstractUser": "django.db.models.Model"}
    assert judge(repo, MODELS, **NAMED, supertypes=given).places() == ["app/views.py:2"]


def test_a_doubt_that_cannot_change_the_answer_stops_nothing(repo):
    assert judge(repo, MODELS, that=NAMED["that"], must={"visibility": "public"}).exit == 0


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.py", "class Job: ...\ndef make(): ...\nclass A(make()): ...\n"),
        ("a.py", "class Job: ...\nBase = [Job][0]\nclass A(Base): ...\n"),
        ("a.py", "from .gone import Base\nclass Job: ...\nclass A(Base): ...\n"),
        ("a.ts", "import {Base} from './gone';\nclass Job {}\nclass A extends Base {}\n"),
        ("a.ts", "class Job {}\nclass A extends (x ? Job : Object) {}\n"),
        ("p/A.java", "package p;\nclass Job {}\nclass A extends Generated {}\n"),
    ],
)
def test_a_supertype_that_cannot_be_followed_is_no_pass(repo, path, text):
    assert judge(repo, {path: text}, forbid={"extends": "Job"}).result()["verdict"] == "unevaluable"


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.py", "class A(KeyError): ...\n"),
        ("A.java", "class A extends IllegalStateException {}\n"),
        ("A.cs", "using System; class A : ArgumentNullException {}\n"),
    ],
)
def test_standard_types_have_their_hierarchy(repo, path, text):
    assert judge(repo, {path: text}, forbid={"extends": "Exception"}).places() == [f"{path}:1"]


@pytest.mark.parametrize(
    ("path", "text", "condition"),
    [
        ("A.java", "class A { void f() {} }", {"is": "async"}),
        ("A.java", "class A {}", {"visibility": "internal"}),
        ("a.py", "class A: ...", {"kind": "struct"}),
        ("a.py", "def f(): ...", {"type": "int"}),
        ("a.go", "package a\ntype A struct {}\n", {"extends": "error"}),
        ("a.go", "package a\ntype A struct {}\n", {"annotated": "B"}),
    ],
)
def test_what_a_language_cannot_say_is_no_pass(repo, path, text, condition):
    assert judge(repo, {path: text}, forbid=condition).result()["verdict"] == "unevaluable"


@pytest.mark.parametrize(
    "condition", [{"extends": "Handlre"}, {"extends": "shop.Gone"}, {"in": "shop.web"}, {"path": "web/**"}]
)
def test_a_mistyped_name_is_no_pass(repo, condition):
    assert judge(repo, SHOP, forbid=condition).result()["verdict"] == "vacuous"


def test_a_mistyped_name_is_no_pass_though_no_file_spells_it(repo):
    assert judge(repo, SHOP, forbid={"uses": "Loggre"}).result()["verdict"] == "vacuous"


@pytest.mark.parametrize(
    ("files", "name"),
    [
        (
            {
                "Use.java": "class Use { void f(Pool pool) { pool.open().close(); } }",
                "other/Pool.java": "import x.Db; class Pool { Db open() { return null; } }",
            },
            "x.Db",
        ),
        ({"Use.java": "import x.*; class Use { Db db; }"}, "x.Db"),
        ({"Use.cs": "class Use { System.String name; }"}, "string"),
        (
            {"Use.cs": "partial class Use { }", "other/Use.cs": "partial class Use { X.Y.Db db; }"},
            "X.Y.Db",
        ),
    ],
)
def test_a_use_is_found_in_a_file_that_does_not_spell_its_name(repo, files, name):
    done = judge(repo, files, scope="Use.*", that={"kind": "class"}, forbid={"uses": name})
    assert done.places() == [f"{next(iter(files))}:1"]


@pytest.mark.parametrize(
    ("check", "says"),
    [
        ({"that": {"kind": "class"}}, "could never fire"),
        ({"must": {}}, "needs a key"),
        ({"must": {"name": []}}, "is empty"),
        ({"must": {"name": "shop.Pay"}}, "simple name"),
        ({"must": {"name": "{nme}"}}, "placeholders"),
        ({"must": {"name": "{$1}"}}, "groups"),
        ({"must": {"matches": "("}}, "RE2"),
        ({"must": {"extends": "List<Unit>"}}, "of: Order"),
        ({"must": {"implements": "A"}}, "extends"),
        ({"must": {"with": {"a": "b"}}}, "annotated"),
        ({"that": {"name": "{owner}"}, "must": {"is": "final"}}, "pick"),
    ],
)
def test_a_mistake_is_named(repo, check, says):
    done = judge(repo, SHOP, **check)
    assert done.exit == 2
    assert says in done.out + done.err


@pytest.mark.parametrize(
    ("condition", "message"),
    [
        ({"kind": "field", "not": {"is": "final"}}, "field `Pay.log` is not final"),
        ({"kind": "method", "visibility": "package", "is": "static"},
         "method `Pay.getNothing` is package-private and is static"),
        ({"has": {"kind": "field", "not": {"is": "final"}}},
         "class `Pay` has the field `log`, which is not final"),
        ({"extends": {"name": "Base", "of": "Unit"}},
         "class `Pay` extends `Base`, which has the type argument `Unit`"),
        ({"name": "log", "not": {"any": [{"is": "final", "visibility": "public"}, {"is": "static"}]}},
         "field `Pay.log` is named `log` and is not static"),
    ],
)  # fmt: skip
def test_a_finding_says_why_something_is_forbidden(repo, condition, message):
    assert messages(judge(repo, SHOP, forbid=condition)) == [message]


ANONYMOUS = [
    ("A.java", "interface Job {}\nclass A { Job f() { return new Job() {}; } }"),
    ("A.kt", "interface Job\nclass A { fun f() = object : Job { } }\n"),
    ("a.ts", "class Job {}\nclass A { f() { return class extends Job {}; } }"),
]


@pytest.mark.parametrize(("path", "text"), ANONYMOUS)
def test_an_anonymous_class_is_a_subject_of_rules_about_its_supertypes(repo, path, text):
    files = {path: text}
    assert messages(judge(repo, files, forbid={"extends": "Job"})) == [
        "anonymous class in `A.f` extends `Job`"
    ]
    assert judge(repo, files, forbid={"is": "anonymous"}).places() == [f"{path}:2"]
    assert judge(repo, files, that={"extends": "Job"}, must={"annotated": "Safe"}).places() == [f"{path}:2"]
    assert judge(repo, files, that={"extends": "Job"}, must={"name": "*Job"}).exit == 0
    assert judge(repo, files, forbid={"extends": "Job", "not": {"is": "anonymous"}}).exit == 0
    assert judge(repo, files, that={"kind": "class"}, forbid={"is": "nested"}).exit == 0


def test_the_body_of_an_enum_constant_is_no_anonymous_class(repo):
    files = {"A.java": "interface Job {}\nenum A implements Job { B { } }"}
    assert judge(repo, files, that={"extends": "Job"}, must={"kind": "enum"}).exit == 0


@pytest.mark.parametrize("body", ["{ fun f() { } }", "{fun f() {}}", "{\n  fun f() { } }"])
def test_a_kotlin_object_that_ends_on_the_line_of_its_last_member(repo, body):
    done = judge(repo, {"A.kt": f"object A {body}\n"}, forbid={"kind": "method"})
    assert messages(done) == ["method `A.f` is a method"]


def test_an_init_accessor_is_final_and_can_be_told_from_none(repo):
    files = {
        "A.cs": "class A {\nint B { get; }\nint C { get; init; }\nint D { get; set; } }\nrecord E(int F);"
    }
    assert judge(repo, files, forbid={"is": "init"}).places() == ["A.cs:3", "A.cs:5"]
    assert judge(repo, files, that={"kind": "property"}, must={"is": "final"}).places() == ["A.cs:4"]


def test_an_outside_supertype_is_not_taken_to_be_in_a_namespace_of_the_project(repo):
    files = {
        "Pay.cs": "using MediatR;\nnamespace Shop.Pay;\nclass Pay : Autofac.Module, IRequest { Guid id; }",
        "Stock.cs": "namespace Shop.Stock;\nclass Stock {}",
    }
    assert judge(repo, files, scope="Pay.cs", forbid={"uses": "Shop.Stock"}).exit == 0
    assert judge(repo, files, scope="Pay.cs", forbid={"uses": {"in": "Shop", "name": "Guid"}}).exit == 0


def test_a_library_that_is_named_after_another_may_extend_it(repo):
    files = {"A.java": "class AView extends android.view.View {}\nclass B extends androidx.card.Card {}"}
    done = judge(repo, files, that={"extends": "android.view.View"}, must={"name": "*View"})
    assert '`supertypes: {"androidx.card.Card": []}`' in done.result()["reason"]
    assert "would be that class `B` has a name that does not end in `View`" in done.result()["reason"]


@pytest.mark.parametrize(("length", "verdict"), [(4, "passed"), (6, "unevaluable")])
def test_a_type_with_too_many_supertypes_stops_the_check(repo, monkeypatch, length, verdict):
    monkeypatch.setattr("adr_ledger.source.table.resolver.MAX_SUPERTYPES", 5)
    chain = "".join(f"class C{n + 1}(C{n}): pass\n" for n in range(length))
    files = {"a.py": "class Banned: pass\nclass C0: pass\n" + chain}
    assert judge(repo, files, forbid={"extends": "Banned"}).result()["verdict"] == verdict


@pytest.mark.parametrize(("length", "verdict"), [(4, "passed"), (6, "unevaluable")])
@pytest.mark.parametrize(
    "check", [{"type": "symbols", "forbid": {"uses": "Banned"}}, {"type": "imports", "forbid": "java.sql"}]
)
def test_the_limit_on_supertypes_holds_for_each_check_that_follows_calls(
    repo, monkeypatch, check, length, verdict
):
    monkeypatch.setattr("adr_ledger.source.table.resolver.MAX_SUPERTYPES", 5)
    chain = "".join(
        f"class C{n + 1} extends C{n} {{ void f{n + 1}() {{ f{n}(); }} }}\n" for n in range(length)
    )
    files = {"A.java": "class Banned {} class C0 { void f0() {} }\n" + chain}
    result = repo.judge({"scope": "**", "check": check}, files).result()
    assert result["verdict"] == verdict
    assert ("`C6` in A.java has over 5 supertypes" in (result["reason"] or "")) == (length == 6)


def test_a_check_does_not_pass_on_names_that_another_left_half_resolved(repo, monkeypatch):
    monkeypatch.setattr("adr_ledger.source.table.resolver.MAX_SUPERTYPES", 2)
    chain = "".join(f"class C{n + 1} extends C{n} {{ int f{n + 1} = f{n}; }}\n" for n in range(4))
    repo.write({"a/A.java": "class Banned {} class C0 {}\n" + chain, "b/B.java": "class B { Banned it; }"})
    check = {"type": "symbols", "forbid": {"uses": "Banned"}}
    scopes = {"c1": "a", "c2": "a", "c3": "b"}
    done = repo.constraints(*({"id": id, "scope": scopes[id], "check": check} for id in scopes)).validate()
    assert [done.result(id)["verdict"] for id in scopes] == ["unevaluable", "unevaluable", "violated"]


def test_a_call_means_only_the_extension_of_its_receiver_or_a_supertype(repo):
    files = {
        "Types.cs": "class Base {} class Sub : Base {} class Other {}",
        "OnBase.cs": "static class OnBase { public static void Go(this Base it) {} }",
        "OnOther.cs": "static class OnOther { public static void Go(this Other it) {} }",
        "A.cs": "class A { void M(Sub it) { it.Go(); } }",
        "B.cs": "class B { void M(Other it) { it.Go(); } }",
    }
    done = judge(repo, files, that={"kind": "class"}, forbid={"uses": "OnBase"})
    assert [finding["path"] for finding in done.result()["findings"]] == ["A.cs"]
