"""Decides what the names in a check stand for in one language, and what a type extends.

The project's own hierarchy is followed to its ends. There stand outside types, whose supertypes the source
does not tell. Those come from the check's `supertypes` or from a list of standard types. If neither has them
and the type could well extend the one asked about, the answer is a doubt.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, cached_property, lru_cache

from adr_ledger.checks.symbols.languages import JAVA, KOTLIN, Vocabulary, standard_supertypes, vocabulary_of
from adr_ledger.checks.symbols.things import Doubt, Thing, Truth, dotted, has_name, simple_name
from adr_ledger.source.graph import ImportGraph
from adr_ledger.source.names import join_dotted
from adr_ledger.source.table.by_module import ModuleTable
from adr_ledger.source.table.model import GIVEN, TYPE_KINDS
from adr_ledger.source.table.namespaces import NamespaceTable
from adr_ledger.source.table.resolver import NameTable
from adr_ledger.source.table.symbols import Symbol, Type

_DOMAINS = frozenset(("com", "org", "net", "io", "dev"))
_LAST_WORD = re.compile(r"(?:[A-Z][a-z]+|[A-Z]+|[a-z]+)(?=(?:Base|Impl|Mixin)?\d*\Z)")
_THROWN = frozenset(("Error", "Exception", "Throwable", "Warning"))


class Names:
    """The names and the hierarchy of one language, as one check sees them."""

    def __init__(
        self, graph: ImportGraph, table: NameTable, language: Vocabulary, supertypes: Mapping[str, list[str]]
    ) -> None:
        """`language` is that of the scripts in the scope, and `supertypes` is the check's key."""
        self.graph = graph
        self.table = table
        self.matched: set[str] = set()  # the names in the check that something had
        self.not_followed: set[str] = set()  # outside types that were taken not to extend an outside one
        self._language = language
        self._given = supertypes
        self._standard = standard_supertypes(language)
        self._by_namespace = table if isinstance(table, NamespaceTable) else None
        self._lost = table.lost if isinstance(table, ModuleTable) else set()
        self._suffixes = self._by_namespace.type_suffixes if self._by_namespace else ()
        self._primitives = self._by_namespace.primitives if self._by_namespace else {}
        self._spellings: dict[str, list[str]] = {}
        self._words_of: dict[str, frozenset[str]] = {}
        self._file_may_use = cache(self._has_segment)
        self._fits: dict[tuple[object, ...], Truth] = {}
        self._passed_over: list[Symbol] = []  # those whose uses were not compared with the names
        self._ancestors: dict[Symbol, list[tuple[Type, Symbol | None]]] = {}
        self._libraries: dict[str, set[str] | None] = {}

    def language_of(self, symbol: Symbol | None) -> Vocabulary:
        return (symbol and vocabulary_of(symbol.path)) or self._language

    @cached_property
    def seen(self) -> set[str]:
        """The simple names of all that the check's names were compared with, or were ruled out for."""
        names = {str(key[1]) for key in self._fits}
        passed_over = set(self._passed_over)
        for path in {symbol.path for symbol in passed_over}:
            for inner, _, uses in self.table.uses(path):
                if not passed_over.isdisjoint(inner.outwards()):
                    names.update(use.type.name for use in uses)
        return set(map(simple_name, names))

    def may_use(self, symbol: Symbol, names: Sequence[str]) -> bool:
        """Return false if a declaration is in a file that uses nothing with one of these names."""
        parts = self.table.parts(symbol)
        if any(self._file_may_use(part.path, tuple(names)) for part in parts):
            return True
        self._passed_over += parts
        return False

    def _has_segment(self, path: str, names: tuple[str, ...]) -> bool:
        """Return false if nothing that a file uses has a segment that fits the last one of a name."""
        used = self.graph.modules.used_names(path)
        if used is None:
            return True
        for name in names:
            for word in self._words(name):
                if word in used and ("*" in simple_name(name) or _is_segment(word, used, self._suffixes)):
                    return True
        return False

    def is_named(self, thing: Thing, name: str, *, covers: bool = False) -> Truth:
        """Return whether a thing has a name. With `covers`, it may also be inside what has that name."""
        found = thing.type or Type(thing.symbol.full_name if thing.symbol else thing.name, thing.symbol)
        key = name, found.name, found.opened, thing.member, covers, thing.arguments is None
        answer = self._fits.get(key)
        if answer is None:
            answer = self._fits[key] = self._compare(thing, found, name, covers=covers)
            if answer is True:
                self.matched.add(name)
        return answer

    def _compare(self, thing: Thing, found: Type, name: str, *, covers: bool) -> Truth:
        written = self._primitives.get(name)  # such as C#'s `int`
        if written and found.name in written.full_names:
            return True
        words, namespaces = self._words(name), found.opened
        if not any(word in found.name or word in thing.member for word in words):
            namespaces = _with_a_word(namespaces, words)
            if not namespaces:
                return False
        own_names = [found.name]
        if thing.arguments is not None or covers:  # C# may leave `Attribute` off, and so may the ledger
            own_names += [found.name + suffix for suffix in self._suffixes if suffix]
            own_names += [found.name.removesuffix(suffix) for suffix in self._suffixes if suffix]
        answer: Truth = False
        # A decorator is often a member of a variable, as `app.route` is.
        for spelling in (
            self.spellings(name) if thing.arguments is None else ["**." + name, *self.spellings(name)]
        ):
            for own in own_names:
                if has_name(join_dotted(own, thing.member), spelling, covers=covers):
                    return True
                if covers and not thing.member and has_name(own, spelling):  # a function, by its simple name
                    return True
                for namespace in namespaces:
                    if not has_name(join_dotted(f"{namespace}.{own}", thing.member), spelling, covers=covers):
                        continue
                    if not has_name(f"{namespace}.?", spelling, covers=covers):
                        return True
                    if not self._is_own(namespace, found) and found.name not in self._standard:
                        reason = f"`{found.name}` may or may not come from `{namespace}`"
                        answer = Doubt(reason, "name the types, or use an `imports` check")
        return answer

    def _is_own(self, namespace: str, outside: Type) -> bool:
        """Return whether a namespace that is open around an outside type is the project's, and so lacks it.

        An outside supertype counts as open too, under each namespace that it may come from itself.
        """
        guesses = [namespace.removesuffix(f".{supertype}") for supertype in outside.opened]
        return any(map(self.graph.modules.contains, {namespace, *guesses}))

    def _words(self, name: str) -> frozenset[str]:
        """Return some texts of which each full name that fits holds one, to rule the others out quickly."""
        if name not in self._words_of:
            words = {max(simple_name(each).split("*"), key=len) for each in self.spellings(name)}
            words |= {word.removesuffix(end) for word in words for end in self._suffixes}
            if name in self._primitives:
                words.add(self._primitives[name].name)
            self._words_of[name] = frozenset(words)
        return self._words_of[name]

    def spellings(self, name: str) -> list[str]:
        """Return the full names that a name in the ledger stands for, through aliases and re-exports."""
        if name not in self._spellings:
            expansions = [name]
            if dotted(name) != simple_name(name) or not name[0].isupper():
                expansions += self.graph.pattern(name).expansions
            declared = filter(None, map(self._lookup, expansions))
            self._spellings[name] = list(dict.fromkeys([*expansions, *(each.full_name for each in declared)]))
        return self._spellings[name]

    def _lookup(self, name: str) -> Symbol | None:
        """Return the project's declaration of a full name."""
        if isinstance(self.table, ModuleTable):
            return self.table.lookup(name)
        return next(iter(self._by_namespace.declared(name, "")), None) if self._by_namespace else None

    def is_in(self, thing: Thing, module: str) -> Truth:
        """Return whether a thing is declared in a module, named as for `imports`."""
        if thing.symbol is None:
            return self.is_named(thing, module.removeprefix("="), covers=True)
        pattern = self.graph.pattern(module)
        namespace, outermost = thing.symbol.namespace, thing.symbol.outermost.full_name
        own_module = self.graph.modules.names.get(thing.symbol.path, "") if not self._by_namespace else ""
        return any(map(pattern.covers, filter(None, (namespace, outermost, own_module))))

    def ancestors(self, thing: Thing) -> list[tuple[Type, Symbol | None]]:
        """Return a thing's supertypes, nearest first, each with the project's type that leads to it."""
        symbol = thing.symbol
        if symbol is None:
            return self._with_outside([(thing.type, None)])[1:] if thing.type and not thing.member else []
        if symbol.kind not in TYPE_KINDS:
            return []
        if symbol not in self._ancestors:
            found: list[tuple[Type, Symbol | None]] = [*self.table.ancestors(symbol)]
            if self.language_of(symbol) is JAVA and symbol.kind in ("enum", "record"):
                found.append((Type(f"java.lang.{symbol.kind.title()}"), symbol))
            self._ancestors[symbol] = self._with_outside(found)
        return self._ancestors[symbol]

    def ancestors_met(self) -> Iterator[Type]:
        """Yield the supertypes of each declaration that has been asked about."""
        return (each for found in self._ancestors.values() for each, _ in found)

    def _with_outside(self, found: list[tuple[Type, Symbol | None]]) -> list[tuple[Type, Symbol | None]]:
        seen = {each.name for each, _ in found}
        for ancestor, through in found:  # the list grows as it is read
            for parent in () if _is_followed(ancestor) else self._outside_supertypes(ancestor) or ():
                if parent.name not in seen:
                    seen.add(parent.name)
                    own = parent.symbol
                    found += [(parent, through), *(self.table.ancestors(own) if own else ())]
        return found

    def _outside_supertypes(self, outside: Type) -> list[Type] | None:
        """Return what an outside type extends directly, or None if that is not known."""
        keys = [key for key in self._given if any(has_name(full, key) for full in outside.full_names)]
        if keys:
            names = (name for key in keys for name in self._given[key])
            return [Type(own.full_name, own) if (own := self._lookup(name)) else Type(name) for name in names]
        name = simple_name(outside.name)
        if name in self._standard and self._may_be_standard(outside):
            return [Type(parent, opened=self._language.standard_modules) for parent in self._standard[name]]
        return None

    def _may_be_standard(self, outside: Type) -> bool:
        if outside.name in self._lost:
            return False
        first, dot, _ = dotted(outside.name).partition(".")
        return not dot or first in self._language.standard_roots

    def doubt_about(self, thing: Thing, names: Sequence[str]) -> Truth:
        """Return a doubt if a supertype that cannot be followed may extend one of these, and else False.

        With no names, any type is asked about.
        """
        ends = [each for each, _ in self.ancestors(thing)]
        if thing.type and not thing.symbol and not thing.member:
            ends.append(thing.type)
        for end in ends:
            if _is_followed(end) or end.is_parameter or self._outside_supertypes(end) is not None:
                continue
            if end.symbol and end.symbol.is_alias:  # what it stands for is among them too
                continue
            if end.name.startswith("$") and end.name in self._lost:
                reason = f"its base `{end.name}` is known only when the code runs"
            elif end.symbol or self._is_lost(end):
                reason = f"the source of `{end.name}` was not found, so what it extends is not known"
            elif given := next((each for each in _given_to(end) if self._is_or_extends(each, names)), None):
                reason = f"`{end.name}` makes its base from `{given.name}`, and may extend that"
            elif like := next((name for name in names if self._may_extend(end, name)), None):
                reason = f"`{end.name}` is from outside the project, and may extend `{like}`"
            else:
                continue
            return Doubt(reason, supertype=end.name)
        return False

    def _is_or_extends(self, found: Type, names: Sequence[str]) -> bool:
        """Return whether a type is or extends one of these. With no names, any of the project's will do."""
        if not names:
            return _is_followed(found)
        types = [found, *(each for each, _ in self.ancestors(Thing.of_type(found)))]
        return any(self.is_named(Thing.of_type(each), name) for each in types for name in names)

    def _is_lost(self, end: Type) -> bool:
        """Return whether a type without a declaration is the project's own, as a generated one is."""
        if end.name in self._lost:
            return True
        if self._language not in (JAVA, KOTLIN) or not self._by_namespace:
            return False
        namespaces = self._by_namespace.namespaces
        if not end.opened:
            package = ".".join(part for part in end.name.split(".") if part[:1].islower())
            return "." in end.name and package in namespaces and self.graph.modules.contains(package)
        is_closed = all(
            each in namespaces or each == "java.lang" or each.partition(".")[0] == "kotlin"
            for each in end.opened
        )
        return is_closed and _last_word(end.name) != "Error" and end.name not in self._primitives

    def _may_extend(self, outside: Type, name: str) -> bool:
        """Return whether an outside type is in the library of the named one, or is named like it."""
        if name not in self._libraries:
            self._libraries[name] = self._libraries_of_name(name)
        libraries = self._libraries[name]
        if libraries is None or (not outside.name[:1].isalpha() and outside.name[:1] != "@"):
            return False
        if outside.name in self._primitives:
            return False
        is_standard = dotted(outside.name).partition(".")[0] in self._language.standard_roots
        if is_standard and libraries:
            return False
        if _last_word(outside.name) == _last_word(name):
            return True
        # A library that builds on another is often named after it, as `androidx` and `flask_admin` are.
        if any(own.startswith(tuple(libraries)) for own in self._libraries_of(outside)):
            return True
        self.not_followed.add(outside.name)
        return False

    def _libraries_of_name(self, name: str) -> set[str] | None:
        """Return the libraries that a named type may be from, or None if it is the project's own."""
        named = [each for each in self._scope_ancestors if self.is_named(Thing.of_type(each), name) is True]
        outside = [each for each in named if not each.symbol and each.name not in self._lost]
        if not outside and (named or self.is_declared(name)):
            return None
        if dotted(name) != simple_name(name):
            return self._libraries_of(Type(name))
        certain = [self._libraries_of(each) for each in outside if not each.opened]
        guessed = [self._libraries_of(each) for each in outside if each.opened]
        return set().union(*certain, set.intersection(*guessed) if guessed else ())

    def _libraries_of(self, outside: Type) -> set[str]:
        found = set()
        for module in outside.opened or (dotted(outside.name).rpartition(".")[0],):
            parts = module.split(".")
            is_own = outside.opened and self.graph.modules.contains(module)
            if module and parts[0] not in self._language.standard_roots and not is_own:
                found.add(".".join(parts[: 3 if parts[0] in _DOMAINS else 1]))
        return found

    def is_declared(self, name: str) -> bool:
        """Return whether the project is known to declare something of this name."""
        if any(map(self._lookup, self.spellings(name))):
            return True
        top_level = self._by_namespace.top_level if self._by_namespace else ()
        word = max(simple_name(name).split("*"), key=len)
        return any(word in full and has_name(full, name) for full in top_level)

    @cached_property
    def _scope_ancestors(self) -> list[Type]:
        """The types in the scope and all that they extend."""
        return list({(each.name, each.opened): each for each in self._types_in_scope()}.values())

    def _types_in_scope(self) -> Iterator[Type]:
        symbols = (each for path in self.graph.scope for each in self.table.symbols(path))
        pending = [each for each in symbols if each.kind in TYPE_KINDS]
        seen = set(pending)
        for symbol in pending:  # the list grows as it is read
            yield Type(symbol.full_name, symbol)
            for parent in self.table.supertypes(symbol):
                yield parent
                if parent.symbol and parent.symbol not in seen:
                    seen.add(parent.symbol)
                    pending.append(parent.symbol)


def _is_segment(word: str, names: str, suffixes: Sequence[str]) -> bool:
    """Return whether a word, with one of the suffixes, is a whole segment of one of some spaced names."""
    segments = f" {names} ".replace(".", " ")
    return any(f" {word}{suffix} " in segments for suffix in suffixes)


@lru_cache(maxsize=256)
def _with_a_word(namespaces: tuple[str, ...], words: frozenset[str]) -> tuple[str, ...]:
    return tuple(each for each in namespaces if any(word in each for word in words))


def _given_to(maker: Type) -> list[Type]:
    """Return what is passed to the function that makes a supertype, as `Base` is in `mixin(Base)`."""
    given = (each for argument in maker.arguments if argument.name == GIVEN for each in argument.arguments)
    return [reading for each in given for reading in each.readings]


def _is_followed(supertype: Type) -> bool:
    """Return whether a supertype is one of the project's types, and not a variable or a function's result."""
    return supertype.symbol is not None and supertype.symbol.kind in TYPE_KINDS


def _last_word(name: str) -> str:
    """Return the noun that a type's name ends in. Those of all that is thrown count as one."""
    found = _LAST_WORD.search(simple_name(name))
    word = found[0] if found else name
    return "Error" if word in _THROWN else word
