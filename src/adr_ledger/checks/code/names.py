"""The names in a rule's patterns, and the other names by which one file reaches the same things.

A name stands for whatever has a full name that ends in it: `Instant.now` for `java.time.Instant.now`.
"""

import builtins
import keyword
import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

from adr_ledger.checks.code.spellings import SCRIPTS, Choice, combinations, without_strings
from adr_ledger.formats.regex import compile_regex
from adr_ledger.source.languages.stdlib import CSHARP_IMPLICIT
from adr_ledger.source.probes import Source

if TYPE_CHECKING:
    from adr_ledger.source.aliases import Aliases

IMPORTS_BUILTINS = r"(?:from|import|,)[\s\\]*builtins(?:\W|$)"  # for RE2
_GLOBAL_OBJECTS = ("window", "globalThis", "global")
# The languages whose imports are followed, each with the namespaces that need none.
_ALWAYS_OPEN: dict[str, Sequence[str]] = {
    **dict.fromkeys(SCRIPTS, _GLOBAL_OBJECTS),
    "csharp": tuple(CSHARP_IMPLICIT),
    "go": (),
    "java": ("java.lang",),
    "kotlin": ("java.lang", "kotlin", "kotlin.collections", "kotlin.io", "kotlin.text"),
    "python": ("builtins",),
    "rust": (),
}
# What may stand before a type's name to make it a full name.
_JVM_PACKAGE = r"(?!this\.|super\.|it\.)(?:[a-z][a-z0-9_]*\.){2,}"
_QUALIFIERS = {"java": _JVM_PACKAGE, "kotlin": _JVM_PACKAGE, "rust": r"(?:::)?(?:[a-z_][a-z0-9_]*::)+"}
_IMPORT = re.compile(r"\s*(?:import|from|(?:pub )?use|using(?! *\(| var)|package|export .* from)\b")
# What stands between Python's `import` and one of its names.
_IMPORTED_BEFORE = r"(?:[\s\\]*\((?:#[^\n]*|[^)])*|(?:\\\r?\n|[^\n])*)"
_ANY_MEMBER = re.compile(r"(?:\.|::)\$[A-Z_][A-Z_0-9]*(?=\()")
_KEYWORDS = frozenset(
    (
        *keyword.kwlist,
        "new",
        "throw",
        "this",
        "self",
        "super",
        "const",
        "let",
        "var",
        "function",
        "true",
        "false",
    )
)


class _Name(NamedTuple):
    """A name in a pattern, such as `os.system`."""

    parts: tuple[str, ...]
    start: int
    end: int
    goes_on: bool  # whether it is called, or a member is taken from it
    is_whole_pattern: bool
    is_macro: bool
    any_member: str  # what follows it in `os.$F()`, which is `.$F`; otherwise ""


def is_python_builtin(name: str) -> bool:
    return hasattr(builtins, name)


def _separator(dialect: str) -> str:
    return "::" if dialect == "rust" else "."


def _names_in(text: str, dialect: str) -> list[_Name]:
    """Return the names that a pattern looks up. A member of another expression, or a label, is none."""
    if dialect not in _ALWAYS_OPEN or _IMPORT.match(text):
        return []
    separator = _separator(dialect)
    word = r"[A-Za-z_]\w*+"
    chain = rf"(?<![\w$.])(?<!::){word}(?:{re.escape(separator)}{word})*+(?!\$)"
    names = []
    for found in re.finditer(chain, without_strings(text), re.ASCII):
        parts, after = tuple(found[0].split(separator)), text[found.end() :].lstrip()
        if parts[0] not in _KEYWORDS and (len(parts) > 1 or not re.match(r"[:=](?![:=])", after)):
            goes_on = after.startswith(("(", ".", "<", "[", "::"))
            is_macro = dialect == "rust" and bool(re.match(r"!\s*[(\[{]", after))
            member = _ANY_MEMBER.match(text, found.end())
            is_whole = found[0] == text.strip()
            names.append(
                _Name(parts, *found.span(), goes_on, is_whole, is_macro, member[0] if member else "")
            )
    return names


def _open_prefixes(parts: tuple[str, ...], dialect: str) -> Iterator[int]:
    """Yield the length of each namespace that is always open and that a name starts with."""
    for namespace in _ALWAYS_OPEN[dialect]:
        prefix = tuple(namespace.split("."))
        if parts[: len(prefix)] == prefix and len(parts) > len(prefix):
            yield len(prefix)


def _without_open_prefix(parts: tuple[str, ...], dialect: str) -> tuple[str, ...]:
    return parts[max(_open_prefixes(parts, dialect), default=0) :]


def unwritten_words(text: str, dialect: str) -> set[str]:
    """Return the words of a pattern that a file with a match may lack, such as `window` in `window.fetch`."""
    names = _names_in(text, dialect)
    return {
        word for name in names for count in _open_prefixes(name.parts, dialect) for word in name.parts[:count]
    }


class RuleNames:
    """The names in the patterns of one rule."""

    def __init__(self, texts: Sequence[str], dialect: str, rule: str) -> None:
        """`texts` are the patterns, and `rule` is the JSON of the rule that has them."""
        self._dialect = dialect
        self._by_text = {text: _names_in(text, dialect) for text in texts}
        self._names = [name for names in self._by_text.values() for name in names]
        # An imported member can stand for `os.$F` only if nothing else in the rule asks what `F` is.
        self._owners = [name for name in self._names if name.any_member and _is_free(name.any_member, rule)]

    def may_differ(self, source: Source) -> bool:
        """Return whether a file may write a name in another way, or have a variable that hides it."""
        return any(all(_file_holds(source, each) for each in sign) for sign in self._signs)

    def may_be_renamed(self, source: Source) -> bool:
        """Return whether a Python file may have a name of its own for one of the rule's."""
        if any(_file_holds(source, _imports_members(name, "python")) for name in self._owners):
            return True
        return any(_file_holds(source, _python_renaming(name.parts)) for name in self._names)

    def are_mentioned(self, text: str) -> bool:
        """Return whether a part of a Python file may use, import or hide one of the names."""
        return any(_holds(text.encode(), _python_mention(name.parts)) for name in self._names)

    @cached_property
    def _signs(self) -> set[tuple[str, ...]]:
        signs = {sign for name in self._names for sign in _signs(name.parts, self._dialect)}
        return signs | {(_imports_members(name, self._dialect),) for name in self._owners}

    @cached_property
    def needed_words(self) -> set[tuple[str, ...]]:
        """The words of each name, without a namespace that is always open."""
        return {_without_open_prefix(name.parts, self._dialect) for name in self._names}

    def respelled(self, source: Source) -> set[tuple[str, ...]]:
        """Return the words of each other spelling that a file has for one of the names."""
        from adr_ledger.source.aliases import aliases_of

        aliases = aliases_of(source, self._dialect)
        others = {
            other for name in self._names for other in _spellings(name, aliases, source.text, self._dialect)
        }
        others.update(*(_imported_members(name, aliases) for name in self._owners))
        return {tuple(re.findall(r"\w+", other)) or ("",) for other in others}

    def in_file(self, source: Source) -> tuple[dict[str, list[str]], tuple[int, ...]]:
        """Return a file's spellings of each pattern, and where one of their names is another thing."""
        if not self.may_differ(source):
            return {}, ()
        from adr_ledger.source.aliases import aliases_of

        aliases = aliases_of(source, self._dialect)
        written = {name.parts[0] for name in self._names}
        hidden: set[int] = set()
        renamed = {}
        for text, names in self._by_text.items():
            choices: list[Choice] = []
            for name in names:
                others = sorted(set(_spellings(name, aliases, source.text, self._dialect)))
                choices.append((name.start, name.end, others))
                # `db.query()` may be meant for a parameter `db`, but not where `db` is a whole module.
                if aliases.is_module(name.parts[0]):
                    hidden.update(aliases.hidden(name.parts[0]))
                for other in others:
                    first = other.partition(_separator(self._dialect))[0]
                    if first not in written:
                        hidden.update(aliases.hidden(first))
                    if first == other and name.is_whole_pattern:
                        hidden.update(aliases.labels(first))
            renamed[text] = combinations(text, choices)
            for name in set(names).intersection(self._owners):
                for member in _imported_members(name, aliases):
                    renamed[text].append(
                        text[: name.start] + member + text[name.end + len(name.any_member) :]
                    )
                    hidden.update(aliases.hidden(member))
        return renamed, tuple(sorted(hidden))


def _is_free(member: str, rule: str) -> bool:
    """Return whether a rule names the metavariable in `.$F` only once."""
    variable = member.partition("$")[2]
    return variable.startswith("_") or len(re.findall(rf"\b{variable}\b", rule)) == 1


def _imports_members(owner: _Name, dialect: str) -> str:
    """Return an RE2 expression that a file holds if it has names of its own for a module's members."""
    last = owner.parts[-1]
    if dialect == "python":
        return rf"\b{last}[\s\\]+import\b|=[ \t(]*(?:\w+\.)*{last}\.\w+[ \t)]*(?:[\r\n#;]|$)"
    return last


def _imported_members(owner: _Name, aliases: "Aliases") -> list[str]:
    """Return the names that a file has for the members of a module or class."""
    return [each.text for each in aliases.names if each.full_name[:-1][-len(owner.parts) :] == owner.parts]


def _holds(text: bytes, expression: str) -> bool:
    return compile_regex(expression).search(text) is not None


def _file_holds(source: Source, expression: str) -> bool:
    """Return whether a file holds an expression, which is looked for only once."""
    known: dict[str, bool] = source.parsed.setdefault("signs of names", {})
    if expression not in known:
        known[expression] = _holds(source.utf8, expression)
    return known[expression]


def _signs(parts: tuple[str, ...], dialect: str) -> list[tuple[str, ...]]:
    """Return groups of RE2 expressions. A file that respells or hides a name holds all of some group."""
    first, last = parts[0], parts[-1]
    if any(_open_prefixes(parts, dialect)):
        return [(last,)]
    if dialect != "python":
        if len(parts) > 1 or dialect in SCRIPTS:
            return [(last,)]
        return [(rf'[.:/"]\s*{last}|{last}\s+as\b',)]
    signs: list[tuple[str, ...]] = [(_python_renaming(parts),)]
    if len(parts) == 1:
        return signs
    ways = [rf"\.{first}\.{parts[1]}\b"]
    for module, member in pairwise(parts):
        ways.append(rf"\b{module}[\s\\]+import\b{_IMPORTED_BEFORE}(?:\b{member}\b|\*)")
    return [
        *signs,
        ("|".join(ways),),
        (rf"(?:^|[\n;:])[ \t]*import\b[^\n]*\b{first}\b", _python_variable(first)),
    ]


def _python_renaming(parts: Sequence[str]) -> str:
    """Return an RE2 expression for an import or an assignment that renames a part of a name."""
    if is_python_builtin(".".join(parts)):
        return IMPORTS_BUILTINS
    part = f"(?:{'|'.join(parts)})"
    in_import = rf"(?:\bimport|[,(\n])[\s\\]*(?:\w+\.)*{part}[\s\\]+as\b"
    return rf"{in_import}|=[ \t(]*(?:\w+\.)+{part}[ \t)]*(?:[\r\n#;]|$)"


def _python_variable(name: str) -> str:
    """Return an RE2 expression for the places where a parameter or a local variable may get a name."""
    after_a_mark = rf"(?:[(,*=]|\b(?:for|as|lambda|def|class))\s*{name}\s*(?:[,:=()\r\n]|in\b)"
    return rf"{after_a_mark}|[\n;][ \t]+{name}\s*[=:,]"


def _python_mention(parts: tuple[str, ...]) -> str:
    part = f"(?:{'|'.join(parts)})"
    imported = rf"\b(?:from|import)\b{_IMPORTED_BEFORE}\b{part}\b"
    return rf"\b{parts[-1]}\b|{imported}|{_python_variable(part)}"


def _spellings(name: _Name, aliases: "Aliases", text: str, dialect: str) -> Iterator[str]:
    """Yield the other ways in which a file writes a name."""
    separator, parts = _separator(dialect), name.parts
    for alias, full_name, is_assigned in aliases.names:
        for count in range(1, min(len(parts), len(full_name)) + 1):
            if full_name[-count:] != parts[:count]:
                continue
            if count == len(parts) and is_assigned and not name.goes_on:
                continue  # the assignment is the match, and its variable is only a value
            is_builtin = dialect == "python" and is_python_builtin(".".join(parts))
            if not is_builtin or full_name[:-1] in ((), ("builtins",)):
                yield separator.join((alias, *parts[count:]))

    counts = list(_open_prefixes(parts, dialect))
    for opened in aliases.opened:
        counts += [count for count in range(1, len(parts)) if opened[-count:] == parts[:count]]
    shorter = [parts[count:] for count in counts if not aliases.has_own(parts[count])]
    yield from map(separator.join, shorter)

    if dialect in SCRIPTS or dialect == "python":
        rest = _without_open_prefix(parts, dialect)
        for holder in _ALWAYS_OPEN[dialect]:
            if re.search(rf"{holder}\s*[?!]*\.\s*{rest[0]}\b", text):
                yield ".".join((holder, *rest))
    if qualifier := _qualifier(name, aliases, dialect):
        ending = re.escape(separator + separator.join(parts))
        # Looking for the end first is quick, since it is literal.
        for found in re.finditer(ending.removesuffix("Attribute") + r"(?:Attribute)?\b", text):
            before = text[max(0, found.start() - 200) : found.start() + len(separator)]
            if prefix := re.search(rf"(?<![\w.:])(?:{qualifier})\Z", before):
                yield prefix[0] + separator.join(parts)


def _qualifier(name: _Name, aliases: "Aliases", dialect: str) -> str:
    """Return an expression for the namespaces that may be written before a name; "" if none may."""
    is_type = name.parts[0][0].isupper()
    if len(name.parts) == 1 and (name.is_whole_pattern or not (is_type or name.is_macro)):
        return ""  # `compile()` does not mean `re.compile()`, and a bare name is found in a full one anyway
    if dialect == "python":
        modules = [alias for alias, full_name, _ in aliases.names if aliases.is_module(full_name[0])]
        return rf"(?:{'|'.join(modules)})\.(?:\w+\.)*" if modules and len(name.parts) > 1 else ""
    if dialect == "csharp":
        roots = {"System", "Microsoft", *(opened[0] for opened in aliases.opened if opened)}
        return rf"(?:global::)?(?:{'|'.join(sorted(roots))})\.(?:\w+\.)*"
    return _QUALIFIERS.get(dialect, "") if is_type or dialect == "rust" else ""
