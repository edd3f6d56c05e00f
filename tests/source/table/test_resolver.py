"""What the table says of declarations, and that no text can break it."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from adr_ledger.repo.cache import Cache
from adr_ledger.repo.tree import OverlayTree
from adr_ledger.repo.work_tree import WorkTree
from adr_ledger.source.languages.base import TrackedFiles
from adr_ledger.source.languages.registry import import_requests
from adr_ledger.source.scanner import FactStore, Scanner
from adr_ledger.source.table.model import ARRAY, COMPOUND, WrittenType, parse_type
from adr_ledger.source.table.modules import CSharpModules, JvmModules

SAMPLES = {
    "A.java": """package p; import static q.B.*; import q.C;
        @Tag(a = 1) public abstract class A<T extends C> extends Base<T> implements q.I {
          private static final int x = 1, y[]; A(String... all) { super(1); }
          protected abstract java.util.List<T> list();
          interface I { int K = 1; void f(); } record R(int n) {} enum E { ONE { } }
          void g(Object o) { var v = new A<>() { }; for (var t : list()) t.h(A::new, z -> z);
            try (R r = f()) { } catch (X | Y e) { } switch (o) { case R(int n) -> (n); case C c -> c.d; } }
        }""",
    "A.kt": """package p
        import q.C as D
        typealias L<T> = List<T>
        @Tag(1) internal open class A<T : D>(val x: Int, y: Int = 1) : Base<T>(y), q.I {
          private var p: L<D>? = null
          constructor(vararg all: Int) : this(1)
          suspend fun f(): T { for (a in p!!) a.b[0].c = (a as D)::e; g { it }; x to ::f }
          companion object {
            const val K = 1
          }
        }
        fun D.e() = object : q.I { }
        """,
    "A.cs": """using D = Q.C<int>; namespace P;
        [Tag(1)] sealed class A<T> : Base<T>, Q.I where T : D {
          const int K = 1; protected internal T P { get; init; } public int M { get; set; }
          A(params int[] all) { } async Task<T> F(int a = 1) { var v = await a?.B[0].C<T>(x => x);
            foreach (var t in (v as D)!) global::Q.R(new D { E = 1 }, out var z); }
          public record R(int N);
        }""",
    "A.razor": "@using P\n@inject A a\n<B C='@a.M' />\n@code { int x = F(1); }",
}


@pytest.fixture(scope="module")
def load(tmp_path_factory):
    empty = WorkTree(str(tmp_path_factory.mktemp("empty")))

    def modules_of(files, *, whole=False):
        tree = OverlayTree(empty, {path: text.encode() for path, text in files.items()})
        tracked = TrackedFiles(Scanner(tree, FactStore(Cache(None))), import_requests)
        tracked.load(files if whole else ())
        is_jvm = next(iter(files)).endswith((".java", ".kt"))
        return (JvmModules if is_jvm else CSharpModules)(tracked, sorted(files), frozenset())

    return modules_of


def described(table, path):
    return [
        " ".join([each.declared.visibility, *sorted(each.declared.modifiers), each.kind, each.full_name])
        for each in table.symbols(path)
        if each.kind not in ("file", "namespace", "parameter") and not each.is_local
    ]


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        (
            "A.java",
            """public abstract class p.A; private final static field p.A.x; private final static field p.A.y;
            package constructor p.A.A; protected abstract method p.A.list;
            package abstract static interface p.A.I; public final static field p.A.I.K;
            public abstract method p.A.I.f; package final static record p.A.R; private final field p.A.R.n;
            public implicit method p.A.R.n; package static enum p.A.E; public final static field p.A.E.ONE;
            package method p.A.g""",
        ),
        (
            "A.kt",
            """public alias p.L; internal open class p.A; public constructor p.A.A;
            public final property p.A.x; private property p.A.p; public constructor p.A.A;
            public async final suspend method p.A.f; public companion final object class p.A.Companion;
            public const final static property p.A.Companion.K; public final function p.e""",
        ),
        (
            "A.cs",
            """internal final sealed class P.A; private const final static field P.A.K;
            protected final init property P.A.P; public property P.A.M; private constructor P.A.A;
            private async method P.A.F; public record P.A.R; public constructor P.A.R.R;
            public final init property P.A.R.N""",
        ),
    ],
)
def test_declarations_have_the_languages_defaults(load, path, expected):
    table = load({path: SAMPLES[path]}).table
    assert described(table, path) == [each.strip() for each in expected.split(";")]
    main = next(each for each in table.symbols(path) if each.kind == "class")
    assert [each.name.lower() for each in table.supertypes(main)] == ["base", "q.i"]
    assert [each.name for each, _ in table.annotations(main)] == ["Tag"]


def test_kotlin_that_the_grammar_misreads(load):
    text = """package p
        @Composable
        fun Button(content: @Composable () -> Unit, icon: @Composable (() -> Unit)? = null) {
            Row { content() }
        }

        /** Sizes. */
        object Defaults {
            const val ALPHA = 0.5f
        }

        internal sealed interface State {
            val name: String

            data object Idle
        }
        """
    modules = load({"A.kt": text})
    symbols = [each for each in modules.table.symbols("A.kt")[1:] if each.kind != "parameter"]
    assert [(each.full_name, each.declared.place[0]) for each in symbols] == [
        ("p.Button", 3), ("p.Defaults", 8), ("p.Defaults.ALPHA", 9),
        ("p.State", 12), ("p.State.name", 13), ("p.State.Idle", 15),
    ]  # fmt: skip
    assert not any(each.declared.supertypes for each in symbols)
    assert not modules.files.partial


def test_type_arguments_pass_up_a_hierarchy(load):
    text = "class A extends B<String> {} class B<T> extends C<java.util.List<T>> {} class C<U> {}"
    table = load({"A.java": text}).table
    (_, first), (top, second) = table.ancestors(table.symbols("A.java")[1])
    assert (first.name, second.name, top.name) == ("A", "B", "C")
    assert top.arguments[0].arguments[0].name == "String"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a . B", ("a.B", ())),
        ("Map<? extends A, @Null B>", ("Map", (("A", ()), ("B", ())))),
        ("Outer<T>.Inner", ("Outer.Inner", ())),
        ("A?[,]", (ARRAY, (("A", ()),))),
        ("(A first, B second)", (COMPOUND, (("A", ()), ("B", ())))),
        ("suspend (name: A) -> B?", (COMPOUND, (("A", ()), ("B", ())))),
        ("List<out A /* B */>", ("List", (("A", ()),))),
    ],
)
def test_takes_a_type_apart(text, expected):
    assert parse_type(text) == WrittenType(*expected)


def use_everything(modules):
    for path in modules.sources:
        for symbol in modules.table.symbols(path):
            modules.table.ancestors(symbol)
            modules.table.type_of(symbol)
    return [edge for path in modules.sources for edge in modules.edges(path)]


@settings(max_examples=200, derandomize=True, deadline=None)
@given(
    st.sampled_from(sorted(SAMPLES)), st.lists(st.tuples(st.integers(0, 600), st.integers(1, 12)), max_size=3)
)
def test_a_damaged_file_gives_edges_within_its_text(load, path, cuts):
    text = SAMPLES[path]
    for start, length in cuts:
        text = text[:start] + text[start + length :]
    for edge in use_everything(load({path: text})):
        line, column, _ = edge.place
        assert column <= len(text.split("\n")[line - 1])


@settings(max_examples=300, derandomize=True, deadline=None)
@given(
    st.sampled_from(["A.java", "A.cs"]),
    st.lists(st.tuples(st.integers(0, 600), st.integers(1, 12)), max_size=2),
)
def test_an_outline_lacks_only_the_references(load, path, cuts):
    text = SAMPLES[path]
    for start, length in cuts:
        text = text[:start] + text[start + length :]
    outlined, whole = load({path: text}), load({path: text}, whole=True)
    outline, table = outlined.table.table(path), whole.table.table(path)
    assert not outline.references()
    assert (outline.imports(), outline.declarations()) == (table.imports(), table.declarations())
    assert outlined.files.partial == whole.files.partial
    assert outlined.edges(path) == whole.edges(path)


@pytest.mark.parametrize(
    ("path", "text"),
    [
        (
            "A.java",
            "class A extends B.C { } class B extends A.C { } class D<T extends U.V, U extends T.V> { T t; }",
        ),
        ("A.java", "class A<T> extends A<A<T>> { A<A<T>> f() { return f().f().g(); } }"),
        ("A.java", "".join(f"class C{n} extends C{n + 1}.D {{ }}" for n in range(500))),
        (
            "A.java",
            "class A { void f() { a" + ".b()" * 3000 + "; } " + "L<" * 2000 + "A" + ">" * 2000 + " x; }",
        ),
        ("A.kt", "typealias A = B\ntypealias B = List<A>\nval a: A = b\nval b = c\nval c = b\n"),
        ("A.kt", "".join(f"val a{n} = a{n + 1}\n" for n in range(500))),
        ("A.cs", "namespace A {" * 300 + "partial class B : B.C { partial class C : B { } }" + "}" * 300),
    ],
    ids=range(7),
)
def test_circles_and_long_chains_end(load, path, text):
    assert not [edge for edge in use_everything(load({path: text})) if edge.files]


@pytest.mark.parametrize(("package", "more"), [("java.lang.invoke", []), ("q", ["java.lang.Object"])])
def test_a_signature_polymorphic_method_has_no_types_of_its_own(load, package, more):
    files = {
        "A.java": f"class A {{ void f({package}.Handle handle) {{ handle.get(1); }} }}",
        "Handle.java": f"package {package}; class Handle {{ native Object get(Object... all); }}",
        "Object.java": "package java.lang; public class Object { }",
    }
    assert [edge.imported for edge in load(files).edges("A.java")] == [f"{package}.Handle", *more]
