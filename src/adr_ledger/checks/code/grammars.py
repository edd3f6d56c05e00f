"""The languages of `code`: their names, their files, and where a pattern may stand in each."""

from functools import cache
from typing import NamedTuple

HOLE = "…"  # where the pattern goes in a context
BY_WORDS = "words"  # in place of a grammar: the file is only searched for a pattern's words


class Grammar(NamedTuple):
    """What the `code` check knows about one of ast-grep's grammars."""

    extensions: str  # separated by spaces, as the aliases are
    aliases: str = ""
    sigil: str = "µ"  # what ast-grep puts for a metavariable's `$`, so that it parses as a name
    # Tried in order until the pattern parses. A bare call in Go or C parses, but not as a call.
    contexts: tuple[str, ...] = (HOLE,)
    as_member: tuple[str, ...] = ()  # a declaration is also read here, where its nodes are of other kinds
    as_type: str = ""  # and so is a name
    whole_words: bool = False  # names and keywords are matched by case, and end where a word ends


_CLASS = "class C {\n…\n}"
_CLASS_WITH_END = "class C {\n…;\n}"
_SWITCH = "switch (0) {\n…\n}"
_CATCH = "try {} …"
_MEMBER = (_CLASS_WITH_END,)
_SCRIPT = (HOLE, _CATCH, _CLASS, "({…})", _SWITCH, "…\nclass C {}", "<a … />")
_C = ("return …;", HOLE, "…;", "…\n", "void f() {\n…\n}", _SWITCH)
_PYTHON = (HOLE, "…\ndef f(): pass", "try: pass\n…", "if 0: pass\n…", "f(…)", "{…}")
_GO = ("return …\n", "…\n", "type T struct {\n…\n}", "switch {\n…\n}")
_JAVA = ("return …;", HOLE, "…;", _CATCH, _CLASS, "… class C {}", _SWITCH)
_CSHARP = ("return …;", HOLE, "…;", _CATCH, _CLASS, _CLASS_WITH_END, "… class C {}", _SWITCH)
_RUST = ("return …;", HOLE, "…;", "struct S {\n…\n}", "match 0 {\n…\n}", "type T = …;")
_RULE_SET = "a {\n…\n}"
_BODY = ("void f() {\n…;\n}", "void f() {\n…\n}")
_SOLIDITY = ("function f() {\n…;\n}", "function f() {\n…\n}", "contract C {\n…\n}", "contract C {\n…;\n}")

GRAMMARS = {
    "bash": Grammar("sh bash bats ksh zsh command", "sh shell zsh", "$"),
    "c": Grammar("c h", "", "\U00010000", _C, as_type="… x;", whole_words=True),
    "cpp": Grammar(
        "cpp cc cxx c++ hpp hh hxx h++ h cu cuh ino ipp inl tpp cppm ixx",
        "c++ cc cxx",
        "\U00010000",
        (*_C, _CATCH, "class C {\n…\n};"),
        ("class C {\n…;\n};",),
        "… x;",
        whole_words=True,
    ),
    "csharp": Grammar("cs csx", "c# cs", "µ", _CSHARP, _MEMBER, "… x;", whole_words=True),
    "css": Grammar("css scss", "", "_", (_RULE_SET, HOLE, "…;", "a { b: …; }", "… {}"), (_RULE_SET,)),
    "dart": Grammar("dart", "", "$", (*_BODY, HOLE, "…;", _CLASS), ("…;", *_MEMBER)),
    "elixir": Grammar("ex exs", "ex"),
    "go": Grammar("go", "golang", "µ", _GO, as_type="var _ …\n", whole_words=True),
    "haskell": Grammar("hs", "hs", "µ", (HOLE, "_ = …")),
    "hcl": Grammar("hcl tf tfvars nomad", "terraform tf", "µ", (HOLE, "a = …")),
    "html": Grammar("html htm xhtml", "", "z"),
    "java": Grammar("java", "", "$", _JAVA, _MEMBER, "… x;", whole_words=True),
    "javascript": Grammar("js jsx mjs cjs", "js jsx node", "$", _SCRIPT, whole_words=True),
    "json": Grammar("json jsonc", "", "$", (HOLE, "{…}")),
    "kotlin": Grammar("kt kts ktm", "kt", "µ", ("…\n", "class C {\n…\n}\n", "try {} …\n", "… fun f() {}\n")),
    "lua": Grammar("lua", "", "$", (HOLE, "return …")),
    "markdown": Grammar("md markdown mdx", "md", "$", ("…\n",)),
    "nix": Grammar("nix", "", "_", (HOLE, "{ … }", "{ …; }")),
    "php": Grammar("php phtml", "", "µ", ("…;", HOLE, _CATCH, _CLASS, _CLASS_WITH_END), _MEMBER),
    "python": Grammar("py pyi pyw py3 bzl", "py python3", "µ", _PYTHON, whole_words=True),
    "ruby": Grammar("rb rbw rake gemspec ru", "rb", "µ", (HOLE, "begin\n…\nend", "{…}")),
    "rust": Grammar("rs", "rs", "µ", _RUST, as_type="let _: …;", whole_words=True),
    "scala": Grammar("scala sc sbt", "", "$"),
    "solidity": Grammar("sol", "sol", "$", (*_SOLIDITY, HOLE, "…;"), ("contract C {\n…;\n}",)),
    "swift": Grammar("swift", "", "µ", (HOLE, "func f() {\n…\n}", _CLASS)),
    "tsx": Grammar("tsx", "", "$", _SCRIPT, as_type="let {}: …;", whole_words=True),
    "typescript": Grammar("ts mts cts", "ts", "$", _SCRIPT[:-1], as_type="let {}: …;", whole_words=True),
    "yaml": Grammar("yaml yml", "yml", "$"),
    "zig": Grammar("zig", "", "_", ("test {\n…;\n}", "test {\n…\n}", HOLE, "…;")),
}

# Where a bare `key: value` or `key = value` also stands: among an object's pairs, or a call's arguments.
PAIR_CONTEXTS = {
    **dict.fromkeys(("javascript", "typescript", "tsx"), ("({…})",)),
    **dict.fromkeys(("python", "ruby", "swift"), ("f(…)",)),
    "csharp": ("f(…);",),
    "dart": ("void f() {\nf(…);\n}",),
    "go": ("var _ = T{…}\n",),
    "java": ("@A(…) class C {}",),
    "kotlin": ("f(…)\n",),
    "lua": ("return {…}",),
    "php": ("f(…);",),
    "rust": ("return S {…};",),
}

LANGUAGES = {
    spelling: name for name, grammar in GRAMMARS.items() for spelling in (name, *grammar.aliases.split())
}


def dialects_of(language: str) -> tuple[str, ...]:
    """Return the grammars of a language. A rule must fit one of them."""
    name = LANGUAGES[language]
    return (name, "tsx") if name == "typescript" else (name,)


@cache
def readers_of(language: str) -> dict[str, str]:
    """Return what reads each extension that a language's rules cover: a grammar, or a host of its code."""
    name = LANGUAGES[language]
    readers = dict.fromkeys(_extensions(name), name)
    if name in ("javascript", "typescript", "tsx"):
        # TSX takes in JavaScript, and has the kinds of node that a rule for TypeScript names.
        readers |= dict.fromkeys(_extensions("javascript"), name if name == "javascript" else "tsx")
        readers |= dict.fromkeys(_extensions("typescript"), "typescript") | {".tsx": "tsx"}
        readers |= dict.fromkeys((".vue", ".svelte", ".astro"), "component")
    elif name == "python":
        readers[".ipynb"] = "notebook"
    elif name == "csharp":
        readers |= dict.fromkeys((".razor", ".cshtml"), BY_WORDS)
    return readers


def _extensions(name: str) -> list[str]:
    return [f".{end}" for end in GRAMMARS[name].extensions.split()]
