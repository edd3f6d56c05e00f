"""Values for the keys and the files of each type of check, from which edits and trees are generated."""

from typing import NamedTuple

from check_samples import SAMPLES

from adr_ledger.checks.registry import check_type
from adr_ledger.ledger.validation import constraint_from_claim


class Edits(NamedTuple):
    """What the property test of loosenings draws from.

    Each key that has a direction in the type's `tightens` needs values here. A key whose values are given
    as `Some` gets a list of a few of them. Any key or file may also be left out.
    """

    keys: dict[str, list]
    files: dict[str, list[str]]
    scopes: tuple = ("**",)


class Some(list):
    """The items from which a list is drawn."""


def declared(rule):
    """Return the constraint that a witness with this scope and check would declare."""
    claim = {
        "constraint": "c",
        "decision": "ADR-1",
        "kind": "hard",
        "declaration": {"rule": "A rule."} | rule,
    }
    return constraint_from_claim(claim, check_type)


def lines(*texts):
    """Return each of the lines as a file's content, and each pair of them."""
    return ["", *(f"{a}\n" for a in texts), *(f"{a}\n{b}\n" for a in texts for b in texts if a != b)]


GLOBS = [
    "src",
    "src/**",
    "src/*",
    "src/*.py",
    "*.py",
    "**/a.py",
    "src/a.py",
    "src/deep",
    "lib",
    "{src,lib}/*",
]
GLOBS += ["src/**/*.py", "*.md", "**/deep/**", "a.py", "./a.py", "src/?.py", "**/*"]
PATHS = ["a.py", "src/a.py", "src/bb.py", "src/notes.md", "src/deep/a.py", "lib/a.py", "lib/deep/c.py"]
SCOPES = (
    *("**", "src", ["src", "lib"], "*.py", "src/*.py", "src/**"),
    *({"include": include, "exclude": glob} for include in ("**", "src") for glob in GLOBS[3:9]),
    *({key: {"text": text}} for key in ("where", "unless") for text in ("a", "a|b", ["a", "c"])),
)
UNIT_SCOPES = tuple(
    {"include": include, "per": per} | more
    for include in ("**", "*.py", "src")
    for per in ("*", "file")
    for more in ({}, {"exclude": "**/a.py"}, {"where": {"text": "a"}}, {"unless": {"text": "a"}})
)
REGEXES = Some(
    ["TODO", r"\bTODO\b", "TODO|FIXME", r"\b(TODO|FIXME)\b", "(?i)todo", "(?i)TODO", "TODOS?", "a+"]
)
REGEXES += ["a[^b]", "(?i)a[^b]", r"a\sb", r"a\.b", "a[.]b", "a.b", "(a|b)+", "ab?"]
TEXTS = lines("TODO", "TODOS", "todo", "FIXME", "a", "b", "aB", "a.b", "a b")
CALLS = Some(["eval($A)", "eval( $B )", "eval($$$)", "f($A, $A)", "f($A, $B)", {"pattern": "exec($A)"}])
CALLS += ["exec($X)", {"any": [{"pattern": "eval($A)"}, {"pattern": "exec($A)"}]}, "f($_, $_)"]
PACKAGES = Some(["requests", "Requests", "req*", "click", "types-*", "types-requests", "*s"])

MODULES = ["api", "domain", "util", "db", "db.sql", "db.orm"]
IMPORTS = lines(*(f"import shop.{name}" for name in MODULES), "import pickle", "import attrs")[:40]
IMPORTS += [f"def f():\n    import shop.{name}\n" for name in MODULES]
IMPORTS += [f"from typing import TYPE_CHECKING\nif TYPE_CHECKING:\n    import shop.{n}\n" for n in MODULES]
SHOP = {f"src/shop/{name}.py": IMPORTS for name in ("api", "domain", "util", "db/sql", "db/orm")}
SHOP_SCOPES = ("src", "src", "src/shop/d*", {"include": "src", "exclude": "**/util.py"})
NAMES = Some(["shop", "shop.db", "shop.db.sql", "=shop.db", "shop.*", "**.sql", "pickle", "$stdlib", "attrs"])
GRAPH = {
    "ignore": Some(["shop.api -> shop.db", "shop -> shop.db", "shop.* -> shop.api", "shop.db.sql -> shop"]),
    "type_only": ["include", "ignore"],
    "lazy": ["include", "ignore"],
    "roots": Some(["src"]),
    "transitive": [True, False],
}
ORDERS = [["api", "domain"], ["domain", "api"], ["api", "domain", "db"], ["api", "util", "domain"], [["*"]]]
ORDERS += [[["api", "domain"]], [["api", "domain"], "db"], [{"open": ["api", "domain"]}, "db"], ["*", "db"]]
ORDERS += [["api", ["domain", "db"]], ["util", "api", "domain", "db"], ["api", "db"], ["d*", "api", "db"]]

CONDITIONS = [
    *({"kind": kind} for kind in ("class", "type", ["class", "method"], "method")),
    *({"name": name} for name in ("*Job", "*", "Mail*", "MailJob")),
    *({"not": {"name": name}} for name in ("*Job", "MailJob")),
    {"name": "mail_job", "loosely": True},
    {"name": "mail_job"},
    {"kind": "class", "extends": "Job"},
    {"extends": ["Job", "Task"]},
    {"any": [{"name": "*Job"}, {"kind": "method"}]},
    {"all": [{"name": "*Job"}, {"kind": "class"}]},
    {"has": {"name": "run"}},
    {"has": {"name": "r*"}},
]
CLASSES = lines(
    "class MailJob(Job): ...",
    "class Mailer(Task):\n    def run(self): ...",
    "class A:\n    def rest(self): ...",
    "def mail_job(): ...",
    "class OtherJob: ...",
)

EDITS = {
    "symbols": Edits(
        {"that": CONDITIONS, "must": CONDITIONS, "forbid": Some(CONDITIONS)},
        dict.fromkeys(PATHS[:2], CLASSES),
    ),
    "text": Edits(
        {"forbid": REGEXES, "require": REGEXES, "anywhere": [True], "multiline": [True]},
        dict.fromkeys(PATHS[:5], TEXTS),
        SCOPES,
    ),
    "code": Edits(
        {"language": ["python", "py"], "forbid": CALLS, "require": CALLS, "anywhere": [True]},
        dict.fromkeys(PATHS[:3], lines("eval(a)", "eval(a, b)", "exec(a)", "f(a, a)", "f(a, b)")),
        SCOPES[:6],
    ),
    "files": Edits(
        {key: Some(GLOBS) for key in ("forbid", "require", "allow")}
        | {"companion": Some(["{dir}/notes.md", "lib/{name}"]), "under": ["src", "lib"]},
        dict.fromkeys(PATHS, ("a\n", "b\n")),
        SCOPES,
    ),
    "changes": Edits(
        {key: Some(GLOBS) for key in ("forbid", "allow")}
        | {"companion": Some([*GLOBS, "lib/{name}", "lib/{path}"]), "under": ["src", "src/deep"]},
        dict.fromkeys(PATHS, ("a\n", "b\n")),
        SCOPES,
    ),
    "size": Edits({"max_lines": [0, 1, 2], "max_bytes": [0, 3, 8]}, dict.fromkeys(PATHS, TEXTS), SCOPES),
    "data": Edits(
        {
            "query": ["$.a", "$.a", "$['a']", "$.b"],
            "equals": [1, True, "x"],
            "one_of": Some([1, 2, True, "x"]),
            "contains": Some(["x", 1]),
            "matches": Some(["x", "^x$", "x|1"]),
            "not_matches": Some(["x", "^x$", "x|1"]),
            "min": [0, 1.5, 2],
            "max": [1, 1.5, 10],
            "same_as": [{"path": "twin.json", "query": "$.a"}],
            "schema": ["schema.json"],
            "optional": [True],
            "absent": [True],
        },
        {
            **dict.fromkeys(
                ("conf/a.json", "conf/b.json"),
                [f'{{"a": {value}}}' for value in (1, 2, 9, "true", '"x"', '"xy"', '["x", 1]')]
                + ['{"b": 1}'],
            ),
            "twin.json": ['{"a": 1}'],
            "schema.json": ['{"type": "number"}'],
        },
        ("conf", "conf/a.json"),
    ),
    "values": Edits(
        {"each": [{"text": r"\S+"}] * 9, "unique": [True], "loosely": [True]}
        | {
            verb: [{"text": "^a.*", "scope": "lib"}, {"text": r"\S+", "scope": "lib"}, {"text": "^a.*"}]
            for verb in ("in", "not_in", "same_as")
        },
        dict.fromkeys(("src/a.py", "src/bb.py", "lib/a.py"), lines("a-b", "aB", "c")),
        ("src", "src", "src/a.py"),
    ),
    "dependencies": Edits(
        dict.fromkeys(("forbid", "require", "allow"), PACKAGES)
        | {"anywhere": [True], "groups": Some(["runtime", "dev"])},
        dict.fromkeys(
            ("requirements.txt", "requirements-dev.txt", "lib/requirements.txt"),
            lines("requests", "click", "types-requests", "attrs"),
        ),
        ("**", "lib"),
    ),
    "imports": Edits(GRAPH | dict.fromkeys(("forbid", "allow", "except"), NAMES), SHOP, SHOP_SCOPES),
    "layers": Edits(
        GRAPH
        | {
            "layers": ORDERS,
            "within": ["shop", "shop", ["shop", "shop.db"]],
            "optional": Some(["api", "db", "util"]),
            "exhaustive": [True],
            "unlayered": Some(["util", "db"]),
        },
        SHOP,
        SHOP_SCOPES,
    ),
    "cycles": Edits(
        GRAPH
        | {
            "among": Some(["shop", "shop.db", "shop.*", "."]),
            "recursive": [True],
            "files": [True],
            "depth": [0, 1, 2],
            "skip": Some(["shop", "shop.db"]),
        },
        # Some contents come more often, so that there are cycles inside a child and through another folder.
        SHOP
        | {
            "src/shop/db/sql.py": [*IMPORTS, *["import shop.db.orm\n"] * 60],
            "src/shop/db/orm.py": [*IMPORTS, *["import shop.db.sql\n", "import shop.util\n"] * 40],
            "src/shop/util.py": [*IMPORTS, *["import shop.db.sql\n"] * 30],
        },
        SHOP_SCOPES,
    ),
    "command": Edits(
        {
            "run": ["grep -q a a.py", ["grep", "-q", "a", "a.py"], "grep a a.py", "cat a.py"],
            "evidence": ["a", "b", "a|b"],
            "timeout": [30, 60],
            "violated_on": Some([1, 2]),
            "output": ["text", "sarif"],
        },
        {"a.py": ["a\n", "b\n", "a b\n"]},
    ),
}


# Keys and scopes that are the same for every type, tried on one.
SHARED_EDITS = {
    "units": EDITS["text"]._replace(scopes=UNIT_SCOPES),
    "counts": Edits(
        {"count": Some(["a", "a|b", "TODO"]), "at_least": [1, 2, 3], "at_most": [0, 1, 3]},
        EDITS["text"].files,
        SCOPES[:9] + UNIT_SCOPES[:4],
    ),
}


def edits_of(name):
    """Return a type's values. One that has none is tried with its sample, whose keys can only go."""
    if name in EDITS:
        return EDITS[name]
    sample = SAMPLES[name]
    keys = {key: [value] for key, value in sample.constraint["check"].items() if key != "type"}
    files = {path: [text] for path, text in sample.files.items()}
    files.setdefault(sample.path, []).append(sample.breaking)
    return Edits(keys, files, (sample.constraint.get("scope"),))
