"""The names that one file has for what it imports, in one form for every language."""

import pkgutil
import re
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from adr_ledger.source.languages.members_scan import Bindings, is_reference
from adr_ledger.source.probes import Source
from adr_ledger.source.syntax import parsed, span

FullName = tuple[str, ...]

_TABLES = {"csharp": "csharp:CSHARP", "java": "java:JAVA", "kotlin": "kotlin:KOTLIN"}
_ASSIGNED = re.compile(r"=[\s(]*+(?:await\s+)?([\w$]++)[\w$.?!]*+(?!\()")
_HEADER_KIND = re.compile("^import_|^using_directive|^package_|namespace_declaration")


class Alias(NamedTuple):
    """A name in a file, or an expression such as `require("fs")`, and what it stands for."""

    text: str
    full_name: FullName
    is_assigned: bool = False  # by a plain `name = value`


class Aliases:
    """One file's aliases, and the namespaces that it opens."""

    def __init__(self, source: Source, dialect: str) -> None:
        self._source, self._dialect = source, dialect
        self.names: list[Alias] = []
        self.opened: list[FullName] = []
        read = (
            self._from_table if dialect in _TABLES else self._from_rust if dialect == "rust" else self._bound
        )
        for alias in dict.fromkeys(read()):
            if alias.text == "*":
                self.opened.append(alias.full_name)
            elif alias.text != "_" or dialect not in ("go", "rust"):  # where `_` names nothing
                self.names.append(alias)

    def is_module(self, name: str) -> bool:
        """Return whether the file imports a top-level module under its own name."""
        return Alias(name, (name,)) in self.names

    def has_own(self, name: str) -> bool:
        """Return whether the file declares or imports a name, which then comes from no open namespace."""
        if any(alias.text == name for alias in self.names):
            return True
        if self._dialect in _TABLES:
            return name in self._declared
        return self._bindings.defines(name)

    def hidden(self, name: str) -> list[int]:
        """Return where an alias's name starts and is something else, such as a parameter."""
        if self._dialect in _TABLES:
            return []
        bindings = self._bindings
        nodes = [node for node, _, alias in bindings.found if alias == name]
        if self._dialect == "rust":
            nodes = [parsed(self._source, self._dialect)]
        if not nodes:
            return []
        reached = {span(each)[0] for node in nodes for each in bindings.reached(name, node)}
        return [start for each in bindings.occurrences(name) if (start := span(each)[0]) not in reached]

    def labels(self, name: str) -> list[int]:
        """Return where a name starts and is not looked up, as in an import or after a dot."""
        if self._dialect in _TABLES:
            return []
        return [span(each)[0] for each in self._bindings.occurrences(name) if not is_reference(each)]

    @cached_property
    def _bindings(self) -> Bindings:
        assigned = set(_ASSIGNED.findall(self._source.text))  # no other use makes an alias
        return Bindings(parsed(self._source, self._dialect), self._dialect, assigned)

    def _bound(self) -> Iterator[Alias]:
        for node, member, alias in self._bindings.found:
            module = _module_name(member.module, self._dialect)
            parent = node.parent()
            if alias:
                is_assigned = bool(parent and parent.kind() in ("assignment", "variable_declarator"))
                yield Alias(alias, (*module, *member.names), is_assigned)
            elif loaded := re.match(r"""require\((["'])[^"']+\1\)""", node.text()):
                yield Alias(loaded[0], module)

    def _from_rust(self) -> Iterator[Alias]:
        from adr_ledger.source.languages.rust_scan import imported_names

        for path, alias in imported_names(self._source):
            yield Alias(alias, tuple(filter(None, path)))

    def _from_table(self) -> Iterator[Alias]:
        from dataclasses import replace

        from adr_ledger.source.table.extract import Extractor, Syntax

        # Only the file's header is wanted, and the rest of a table takes longer than the parse.
        syntax: Syntax = pkgutil.resolve_name(f"adr_ledger.source.table.{_TABLES[self._dialect]}")
        handlers = {kind: each for kind, each in syntax.handlers.items() if _HEADER_KIND.search(kind)}
        header = Extractor(
            replace(syntax, handlers=handlers, starts=(), names={}, blocks=()), self._source.text
        )
        header.run(parsed(self._source, self._dialect))
        for each in header.imports:
            yield Alias(each.alias, tuple(each.name.removeprefix("global::").split(".")))
        for namespace in header.declarations:
            if namespace.name:
                yield Alias("*", tuple(namespace.name.split(".")))

    @cached_property
    def _declared(self) -> set[str]:
        """The names of a file's functions, fields and properties. Its types are part of its namespace."""
        from adr_ledger.source.table.model import FileTable
        from adr_ledger.source.table.scan import scan_table

        imports, packed, _ = scan_table(self._source, self._dialect)
        declarations = FileTable(imports, packed).declarations()
        return {
            each.name for each in declarations if each.kind in ("function", "method", "field", "property")
        }


def aliases_of(source: Source, dialect: str) -> Aliases:
    """Return a file's aliases, which are read only once."""
    key = f"aliases in {dialect}"
    if key not in source.parsed:
        source.parsed[key] = Aliases(source, dialect)
    aliases: Aliases = source.parsed[key]
    return aliases


def _module_name(written: str, dialect: str) -> FullName:
    """Return the parts of a module's name, without a version, a file's extension or `node:`."""
    if dialect == "python":
        return tuple(written.split("."))
    if dialect == "go":
        *folders, last = re.sub(r"[./]v\d+\Z", "", written).split("/")
        return (*folders, last.removeprefix("go-").removesuffix("-go"))
    return tuple(re.sub(r"\Anode:|(?:/index)?\.[cm]?[jt]sx?\Z", "", written).split("/"))
