"""`imports` on Java, Kotlin and C#. A line that ends in `// !` must have a finding, and no other may."""

import pytest

DB = {
    "lib/Db.java": "package shop.infra; public class Db { public void wipe() {} public void read() {} "
    "public static class Row {} }",
    "lib/Orders.java": "package shop.app; import shop.infra.Db; public class Orders { Db store; "
    "public Db getDb() { return null; } public java.util.List<Db> all() { return null; } }",
    "lib/Box.java": "package shop.app; public class Box<T> { public T open() { return null; } }",
    "lib/DbBox.java": "package shop.app; public class DbBox extends Box<shop.infra.Db> {}",
}
DB_CS = {
    "P.csproj": '<Project Sdk="Microsoft.NET.Sdk" />',
    "lib/Db.cs": "namespace Shop.Infra; public class Db { public void Wipe() {} int Size { get; } }",
    "lib/Orders.cs": "using Shop.Infra; namespace Shop.App; public partial class Orders { "
    "public Task<Db> Open() => null; public List<Db> All { get; } }",
    "lib/More.cs": "namespace Shop.App; partial class Orders { public Infra.Db Db { get; } }",
}

CASES = {
    "a java member on every kind of receiver": (
        "shop.infra.Db.wipe",
        DB,
        "A.java",
        """package shop.web;
        import shop.app.*;
        import shop.infra.Db;
        class A extends Orders {
          Db field; Db[] array; Other other;
          <T extends Db> void f(Db parameter, T bounded, Orders orders, Object any, DbBox box) {
            field.wipe(); // !
            this.field.wipe(); // !
            parameter.wipe(); // !
            bounded.wipe(); // !
            array[0].wipe(); // !
            new Db().wipe(); // !
            ((Db) any).wipe(); // !
            getDb().wipe(); // !
            orders.getStore().wipe(); // !
            box.open().wipe(); // !
            orders.all().get(0).wipe(); // !
            for (var each : orders.all()) each.wipe(); // !
            if (any instanceof Db found) found.wipe(); // !
            run(Db::wipe); // !
            run(field::wipe); // !
            field.read();
            other.wipe();
            { Other field = other; field.wipe(); }
            run(field -> field.wipe());
            field.wipe(); // !
            new Object() { Other field; void g() { field.wipe(); } };
            // field.wipe();
          }
        }""",
    ),
    "an outside java member": (
        ["org.slf4j.Logger.warn", "java.lang.System.out", "java.lang.Thread.sleep", "org.junit.Assert.fail"],
        {},
        "A.java",
        """import org.slf4j.*;
        import static org.junit.Assert.*;
        class A extends Thread {
          Logger log; Alarm alarm;
          void f() {
            log.warn("x"); // !
            log.info("x");
            alarm.warn("x");
            System.out.println(); // !
            java.lang.System.out.println(); // !
            System.err.println();
            sleep(1); // !
            fail(); // !
          }
        }""",
    ),
    "a member that a type of the project inherits": (
        ["shop.infra.Db.wipe", "java.util.ArrayList.clear"],
        DB | {"lib/Sub.java": "package shop; public class Sub extends shop.infra.Db {}"},
        "A.java",
        """package shop;
        class Own extends java.util.ArrayList<String> {}
        class A { void f(Sub sub, Own own) {
          sub.wipe(); // !
          own.clear(); // !
          own.size();
        } }""",
    ),
    "a nested type": (
        ["shop.infra.Db.Row", "java.util.Map.Entry"],
        DB,
        "A.java",
        """import java.util.Map;
        class A extends shop.infra.Db {
          Row row; // !
          Map.Entry<A, A> entry; // !
          Map<A, A> map;
        }""",
    ),
    "an imported package is reported once": (
        "java.time",
        {},
        "A.java",
        """import java.time.Instant; // !
        class A { Instant time = Instant.now(); }""",
    ),
    "a package alone": (
        ["=shop.infra", "=org.vendor"],
        DB,
        "A.java",
        """import shop.infra.Db; // !
        import org.vendor.*; // !
        import static org.vendor.Status.OK; // !
        import org.vendor.jobs.*;
        import org.vendor.jobs.Job;""",
    ),
    "a type parameter and a local class are not the project's type": (
        "shop.infra.Db",
        DB,
        "A.java",
        """package shop.infra;
        class A<Db> { Db db; }
        class B { void f() { class Db {} Db db; } }
        class C { Db db; } // !""",
    ),
    "a wildcard fits no field and no unknown word": (
        ["shop.**.store", "shop.app.*Thing", "org.vendor.*", "shop.infra.Db.w*"],
        DB,
        "A.java",
        """import shop.app.*;
        import org.vendor.*; // !
        class A extends SomeThing { void f(Orders orders) {
          orders.store.read(); store.read();
          orders.store.wipe(); // !
        } }""",
    ),
    "a service of a java module": ("a.b", {}, "module-info.java", "module m {\n uses a.b.C; // !\n}"),
    "a java module import": ("java.sql", {}, "A.java", "import module java.sql; // !\nclass A {}"),
    "kotlin members": (
        "shop.infra.Db.wipe",
        DB
        | {"lib/alias.kt": "package shop.app\ntypealias Store = shop.infra.Db\nfun open() = Orders().db\n"},
        "A.kt",
        """package shop.web
        import shop.app.*
        import shop.infra.Db as Base
        class A(private val db: Base?, other: Other) {
          val inferred = Base()
          fun f(store: Store, orders: Orders) {
            db?.wipe() // !
            db!!.wipe() // !
            inferred.wipe() // !
            store.wipe() // !
            orders.db.wipe() // !
            open().wipe() // !
            val local = Base()
            println("${local.wipe()}") // !
            run(local::wipe) // !
            run(Base::wipe) // !
            for (each in orders.all()) each.wipe() // !
            list.forEach { db -> db.wipe() }
            other.wipe()
            db?.read()
          }
        }
        fun Base.extension() {
          wipe() // !
          this.wipe() // !
        }
        """,
    ),
    "kotlin top-level declarations": (
        [
            "shop.save",
            "shop.LIMIT",
            "shop.Keys",
            "shop.onto",
            "kotlinx.coroutines.runBlocking",
            "kotlin.io.println",
        ],
        {
            "lib/util.kt": "package shop\nfun String.save() {}\nconst val LIMIT = 1\nobject Keys\n"
            "infix fun Int.onto(other: Int) = 1\n"
        },
        "A.kts",
        """package shop
        import kotlinx.coroutines.*
        fun f(text: String) {
          text.save() // !
          g(LIMIT = 2)
          g(LIMIT) // !
          g(Keys) // !
          1 onto 2 // !
          println(1) // !
          runBlocking { } // !
        }
        """,
    ),
    "an outside member in kotlin": (
        ["java.time.Instant.now", "org.slf4j.Logger.warn"],
        {},
        "A.kt",
        """import java.time.Instant as Moment
        import org.slf4j.Logger
        class A(val log: Logger) {
          val a = Moment.now() // !
          val b = java.time.Instant.now() // !
          val c = Moment.EPOCH
          fun f() = log.warn("x") // !
        }
        """,
    ),
    "csharp members": (
        ["Shop.Infra.Db.Wipe", "Shop.Infra.Db.Size"],
        DB_CS,
        "A.cs",
        """using Shop.App;
        using Store = Shop.Infra.Db;
        namespace Shop.Web;
        class A(Store primary) {
          Infra.Db field;
          async Task F(Orders orders, Other other, object any) {
            primary.Wipe(); // !
            field?.Wipe(); // !
            orders.Db.Wipe(); // !
            orders?.Db.Wipe(); // !
            var opened = await orders.Open();
            opened.Wipe(); // !
            orders.All[0].Wipe(); // !
            orders.All.Where(x => true).First().Wipe(); // !
            foreach (var each in orders.All) each.Wipe(); // !
            (any as Store).Wipe(); // !
            if (any is Store found) found.Wipe(); // !
            var made = new Store { Size = 1 }; // !
            Run(field.Wipe); // !
            other.Wipe();
            Run(field => field.Wipe());
          }
        }""",
    ),
    "csharp words that are no type": (
        "Shop.Infra.Db",
        DB_CS,
        "A.cs",
        """namespace Shop.Infra;
        enum Kind { Db }
        record R(int Db);
        class A { void F(Other other) {
          var a = new Other { Db = 1 };
          var b = new { Db = 1 };
          var c = other with { Db = 1 };
          G(Db: 1, other.Db, Kind.Db, other is { Db: 1 });
        } }
        class B { Db Db { get; } } // !""",
    ),
    "outside csharp members": (
        [
            "System.DateTime.Now",
            "Serilog.ILogger.Warning",
            "System.Console.WriteLine",
            "System.String.Format",
        ],
        {},
        "A.cs",
        """using Serilog;
        using static System.Console;
        class A { ILogger log; void F() {
          var a = DateTime.Now; // !
          var b = global::System.DateTime.Now; // !
          var c = DateTime.UtcNow;
          log.Warning("x"); // !
          WriteLine(); // !
          string.Format("x"); // !
        } }""",
    ),
    "what implicit usings open": (
        ["System.IO", "System.Linq", "System.Net", "Microsoft.AspNetCore"],
        {"P.csproj": '<Project Sdk="Microsoft.NET.Sdk" />', "lib/Path.cs": "class Path { void Select() {} }"},
        "A.cs",
        """class A : Controller { void F(Path path, Endpoint endpoint) {
          File("x"); path.Select(); items.Contains(1);
          File.Delete("x"); // !
          items.Where(x => true); // !
        } }""",
    ),
    "an extension method": (
        "Shop.Infra",
        DB_CS
        | {
            "lib/Usings.cs": "global using Shop.Infra;",
            "lib/Saving.cs": "namespace Shop.Infra; class Saving { static void Save(this string s) {} }",
        },
        "A.cs",
        """class Own { void Save() {} }
        class A { void F(Own own, string text, List<int> list) {
          own.Save(); text.Save(1); list.Save();
          text.Trim().Save(); // !
        } }""",
    ),
    "members from a global using static": (
        "Shop.Infra",
        DB_CS | {"lib/Usings.cs": "global using static Shop.Infra.Db;"},
        "A.cs",
        "class A { void F() {\n Other();\n Wipe(); // !\n} }",
    ),
    "razor": (
        ["Shop.Infra", "System.DateTime.Now", "Dapper", "Shop.App.Orders"],
        DB_CS | {"_Imports.razor": "@using Shop.Infra\n@using Shop.App"},
        "A.razor",
        """@using Dapper // !
        @* @inject Db db *@
        <p>Db, mail@Db.org</p>
        @if (true) {
          <p>Orders and Db</p>
        }
        @inject Db db // !
        <p>@DateTime.Now</p> // !
        @code {
          string text = "Orders";
          Orders orders; // !
        }""",
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_finds_the_marked_lines(repo, case):
    forbid, others, name, text = CASES[case]
    check = {"type": "imports", "forbid": forbid}
    done = repo.judge({"scope": "src", "check": check}, others | {f"src/{name}": text})
    marked = [number for number, line in enumerate(text.split("\n"), 1) if line.endswith("// !")]
    assert done.places() == [f"src/{name}:{number}" for number in marked]
    assert done.result()["verdict"] == "violated"


def test_a_chain_goes_from_java_through_kotlin_functions(repo):
    files = {
        "src/A.java": "package shop; class A { void f() { UtilKt.save(); } }",
        "lib/util.kt": "package shop\nfun save() = write()\n",
        "lib/disk.kt": "package shop\nimport java.io.File\nfun write() {}\n",
    }
    check = {"type": "imports", "forbid": "java.io", "transitive": True}
    assert repo.judge({"scope": "src", "check": check}, files).places() == ["src/A.java:1"]


@pytest.mark.parametrize(
    ("name", "verdict"),
    [("shop.infra.Db.wipe", "passed"), ("shop.infra.Db.wpie", "vacuous"), ("=shop.infra", "passed")],
)
def test_a_member_of_the_project_must_exist(repo, name, verdict):
    files = DB | {"src/A.java": "package shop; class A {}"}
    done = repo.judge({"scope": "src", "check": {"type": "imports", "forbid": name}}, files)
    assert done.result()["verdict"] == verdict


def test_an_edit_to_a_return_type_outside_the_scope_is_seen(repo):
    files = DB | {
        "src/A.java": "package shop.app; class A { Object f(Maker maker) { return maker.make(); } }"
    }
    constraint = {"scope": "src", "check": {"type": "imports", "forbid": "shop.infra"}}
    maker = "package shop.app; class Maker {{ {} make() {{ return null; }} }}"
    assert repo.judge(constraint, files | {"lib/Maker.java": maker.format("Object")}).exit == 0
    assert repo.judge(constraint, {"lib/Maker.java": maker.format("shop.infra.Db")}).exit == 1


def test_razor_files_are_in_their_folders_namespace(repo):
    files = {
        "Web/Web.csproj": "<Project><PropertyGroup><RootNamespace>Shop</RootNamespace></PropertyGroup>"
        "</Project>",
        "Web/Pages/Home.razor": "@using Shop.Parts\n<Card />",
        "Web/Parts/Card.razor": "<p>card</p>\n<Pages.Home />",
    }
    check = {"type": "layers", "within": "Shop", "layers": ["Pages", "Parts"]}
    assert repo.judge({"scope": "Web/**/*.razor", "check": check}, files).places() == [
        "Web/Parts/Card.razor:2"
    ]


def test_a_whole_module_may_hide_a_forbidden_package(repo):
    files = {"src/A.java": "import module java.base;\nclass A { File file; }"}
    result = repo.judge({"scope": "src", "check": {"type": "imports", "forbid": "java.io"}}, files).result()
    assert result["verdict"] == "unevaluable"
    assert "java.base" in result["reason"]


def test_scripts_do_not_see_each_other(repo):
    files = {"src/a.kts": "println(version)\n", "lib/b.kts": "import java.io.File\nval version = 1\n"}
    check = {"type": "imports", "forbid": "java.io", "transitive": True}
    assert repo.judge({"scope": "src", "check": check}, files).exit == 0


def test_a_gradle_script_is_no_importer(repo):
    files = {"app/build.gradle.kts": "import java.io.File\n", "app/A.kt": "import java.io.File\n"}
    done = repo.judge({"scope": "app", "check": {"type": "imports", "forbid": "java.io"}}, files)
    assert done.places() == ["app/A.kt:1"]
