"""Which projects are timed, and where each comes from."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from fetching import unpack_debian_source, unpack_npm, unpack_wheel

DJANGO, NEXT_DJANGO = "django==5.2.7", "django==6.0"


class Setup(NamedTuple):
    rules: str  # a file in `rules/`
    fill: Callable  # writes the project's files into a folder
    parent: str  # the module that holds the layers
    layers: str  # highest first
    edited: str  # a file in the lowest layer


def _ten_files(root):
    names = ["__init__", "api/__init__", "domain/__init__", "api/m0", "api/m1", "api/m2"]
    body = "".join(
        f"\n\ndef total_{n}(cart):\n    return sum(line.price for line in cart) + {n}\n" for n in range(25)
    )
    for name in names + [f"domain/m{n}" for n in range(4)]:
        (path := root / f"shop/{name}.py").parent.mkdir(parents=True, exist_ok=True)
        path.write_text("import os\n" + body + "print(os.getenv('X'))\n" * name.endswith("m1"))


def _go_tools(root):
    unpack_debian_source("golang-1.19", "1.19", r"src/cmd/vendor/golang.org/x/tools/(.*\.go)", root)
    (root / "go.mod").write_text("module golang.org/x/tools\n")  # vendoring leaves it out


def _wheel(wanted):
    return partial(unpack_wheel, wanted)


def _npm(wanted, kept):
    return partial(unpack_npm, wanted, kept)


def _debian(name, version, kept):
    return partial(unpack_debian_source, name, version, kept)


_JDK_TOOLS = r"jdk\.(?:compiler|hotspot\.agent|internal\.vm\.ci|javadoc|jdeps|jdi|jfr)"

SMALL = {
    "ten-files": Setup("python", _ten_files, "shop", "api domain", "shop/domain/m0.py"),
    "sqlalchemy": Setup(
        "python-often", _wheel("sqlalchemy==2.0.43"), "sqlalchemy", "orm sql util", "sqlalchemy/util/queue.py"
    ),
    "jdk-http": Setup(
        "java",
        _debian("openjdk-17", "17", r"src/java\.net\.http/share/classes/(.*\.java)"),
        "jdk.internal.net.http",
        "websocket frame common",
        "jdk/internal/net/http/common/Demand.java",
    ),
    "expo-modules": Setup(
        "kotlin",
        _npm("expo-modules-core@3.0.21", r"android/(.*\.kt)"),
        "expo.modules.kotlin",
        "views functions exception",
        "src/main/java/expo/modules/kotlin/exception/CodedException.kt",
    ),
    "json-net": Setup(
        "csharp",
        _debian("mono", "6.8", r"external/Newtonsoft\.Json/Src/(Newtonsoft\.Json/.*\.cs)"),
        "Newtonsoft.Json",
        "Schema Linq Utilities",
        "Newtonsoft.Json/Utilities/StringUtils.cs",
    ),
    "go-tools": Setup(
        "go", _go_tools, "golang.org/x/tools", "cover go internal", "internal/analysisinternal/analysis.go"
    ),
    "rustfmt": Setup(
        "rust",
        _debian("rustc", "1.63", r"src/tools/rustfmt/(Cargo\.toml|src/.*\.rs)"),
        "rustfmt_nightly",
        "formatting visitor utils",
        "src/utils.rs",
    ),
    "rxjs": Setup(
        "typescript",
        _npm("rxjs@7.8.2", r"(src/.*\.ts)"),
        "src/internal",
        "operators observable util",
        "src/internal/util/pipe.ts",
    ),
}
LARGE = {
    "django": Setup("python", _wheel(DJANGO), "django", "contrib db utils", "django/utils/text.py"),
    "homeassistant": Setup(
        "python",
        _wheel("homeassistant==2025.10.1"),
        "homeassistant",
        "components helpers util",
        "homeassistant/util/dt.py",
    ),
    "jdk-tools": Setup(
        "java",
        _debian("openjdk-17", "17", rf"src/({_JDK_TOOLS}/share/classes/.*\.java)"),
        "com.sun.tools.javac",
        "main comp util",
        "jdk.compiler/share/classes/com/sun/tools/javac/util/Convert.java",
    ),
    "kotlinc": Setup(
        "kotlin",
        _debian("kotlin", "1.3.31", r"(?!.*/testData/)((?:compiler|core|js)/.*\.kt)"),
        "org.jetbrains.kotlin",
        "codegen resolve utils",
        "core/util.runtime/src/org/jetbrains/kotlin/utils/collections.kt",
    ),
    "aspnet": Setup(
        "csharp",
        _debian("mono", "6.8", r"external/aspnetwebstack/((?:src|test)/.*\.cs(?:proj)?)"),
        "System.Web",
        "Mvc WebPages Razor",
        "src/System.Web.Razor/Text/SourceLocation.cs",
    ),
    "go": Setup(
        "go",
        _debian("golang-1.19", "1.19", r"(?!.*/(?:testdata|vendor)/)src/(.*\.go|(?:cmd/)?go\.mod)"),
        "cmd",
        "compile link internal",
        "cmd/internal/objabi/util.go",
    ),
    "rustc": Setup(
        "rust",
        _debian("rustc", "1.63", r"((?:compiler|library)/.*(?:\.rs|/Cargo\.toml))"),
        "rustc_middle",
        "mir ty util",
        "compiler/rustc_middle/src/util/common.rs",
    ),
    "sanity": Setup(
        "typescript",
        _npm("sanity@3.60.0", r"(package\.json|src/.*\.(?:tsx?|json))"),
        "src/core",
        "studio form util",
        "src/core/util/isRecord.ts",
    ),
}
SETUPS = SMALL | LARGE
