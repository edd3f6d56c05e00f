"""Answers whether a condition holds of a thing: yes, no, or a doubt if the source does not tell."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import groupby
from operator import itemgetter
from typing import Any

from adr_ledger.checks.symbols.names import Names
from adr_ledger.checks.symbols.spec import PLACEHOLDER, Condition, SymbolsSpec, conditions_in
from adr_ledger.checks.symbols.things import (
    Doubt,
    Thing,
    Truth,
    all_of,
    any_of,
    arguments_in,
    dotted,
    fits_glob,
    is_anonymous,
    loose,
    negated,
    simple_name,
    string_in,
)
from adr_ledger.formats.regex import compile_regex, matches
from adr_ledger.model import globs
from adr_ledger.source.names import ImportPlace
from adr_ledger.source.table.model import CALLABLE_KINDS, CONTAINER_KINDS, NEW, STRUCTURAL, TYPE_KINDS
from adr_ledger.source.table.symbols import Symbol, Type, Use

_VALUE_KINDS = frozenset(("field", "property", "parameter"))
_TYPED_KINDS = _VALUE_KINDS | {"function", "method"}
SUBJECT_KINDS = TYPE_KINDS | CALLABLE_KINDS | {"field", "property"}
_Reference = tuple[Symbol, ImportPlace, Sequence[Use]]
_CONSTANT = re.compile(r"(?!(?:True|False|None)\Z)(?:\w+\.)*_*[A-Z]\w*")  # or a member of an enum
_MEMBER_OF_TYPE = re.compile(r"(?:^|\.)[A-Z]\w*\.(\w*(?:[a-z][A-Z]|[^\W_]_[^\W_])\w*)\Z")
_ABSENT = "\0"  # fills a placeholder for which the subject has nothing, so that no name fits


class Judge:
    """Judges conditions in one language. Set `subject` first, since placeholders stand for its parts."""

    def __init__(self, names: Names, spec: SymbolsSpec) -> None:
        self.names = names
        self.table = names.table
        self.subject = Thing("", None)
        self.met: set[Symbol] = set()  # the other declarations that a condition was asked of
        self.uses_read: set[str] = set()  # the files whose code was asked about
        self._groups_from: Sequence[str] = (spec["that"] or {}).get("matches", ())
        self._plans: dict[int, list[tuple[Callable[[Thing, Any], Truth], Any]]] = {}
        self._references: dict[str, dict[Symbol, list[_Reference]]] = {}
        self._unresolved: dict[tuple[str, str], dict[Symbol, int]] = {}
        # Without placeholders an answer is the same for every subject, and worth keeping.
        self._answers: dict[tuple[object, ...], Truth] = {}
        self._fixed = {
            id(values)
            for _, condition in conditions_in(spec)
            for values in condition.values()
            if not PLACEHOLDER.search(repr(values))
        }
        # The cheap ones come first.
        self._tests: dict[str, Callable[[Thing, Any], Truth]] = {
            "kind": self._kind,
            "visibility": self._visibility,
            "name": self._name,
            "matches": self._matches,
            "is": self._is,
            "path": self._path,
            "in": lambda thing, modules: any_of(names.is_in(thing, module) for module in modules),
            "with": self._with,
            "annotated": self._refers("annotated"),
            "owner": self._owner,
            "extends": self._extends,
            "of": self._refers("of"),
            "raw_type": self._typed("raw_type"),
            "type": self._typed("type"),
            "parameters": self._parameters,
            "has": self._refers("has"),
            "not": lambda thing, conditions: negated(any_of(self.holds(each, thing) for each in conditions)),
            "any": lambda thing, conditions: any_of(self.holds(each, thing) for each in conditions),
            "all": lambda thing, conditions: all_of(self.holds(each, thing) for each in conditions),
            "uses": self._uses,
        }

    def holds(self, condition: Condition, thing: Thing) -> Truth:
        """Return whether all keys of one of the check's conditions hold."""
        plan = self._plans.get(id(condition))
        if plan is None:
            keys = (key for key in self._tests if key in condition)
            plan = self._plans[id(condition)] = [self._step(condition, key) for key in keys]
        result: Truth = True
        for test, values in plan:
            answer = test(thing, values)
            if answer is False:
                return False
            if result is True:
                result = answer
        return result

    def key_holds(self, condition: Condition, key: str, thing: Thing) -> Truth:
        test, values = self._step(condition, key)
        return test(thing, values)

    def _step(self, condition: Condition, key: str) -> tuple[Callable[[Thing, Any], Truth], Any]:
        test = self._loose_name if key == "name" and condition.get("loosely") else self._tests[key]
        values = condition[key]
        texts = values.values() if key == "with" else values
        if not any(isinstance(text, str) and PLACEHOLDER.search(text) for text in texts):
            return test, values

        def test_filled(thing: Thing, values: Any) -> Truth:
            filled = self.filled(key, values)
            return filled if isinstance(filled, Doubt) else test(thing, filled)

        return test_filled, values

    # Placeholders

    def filled(self, key: str, values: Any) -> Any:
        """Return a key's values with the subject's parts for their placeholders, or else a doubt."""
        doubts: list[Doubt] = []

        def part(placeholder: re.Match[str]) -> str:
            text = self._part(placeholder[1])
            if isinstance(text, Doubt):
                doubts.append(text)
                return ""
            return re.escape(text) if key == "matches" else text

        def fill(value: Any) -> Any:
            return PLACEHOLDER.sub(part, value) if isinstance(value, str) else value

        filled = (
            {name: fill(each) for name, each in values.items()} if key == "with" else [*map(fill, values)]
        )
        return doubts[0] if doubts else filled

    def _part(self, name: str) -> str | Doubt:
        subject = self.subject
        if name in ("name", "Name"):
            return subject.name if name == "name" else _capitalized(subject.name)
        if name == "owner":
            return next((each.name for each in self.related("owner", subject)), _ABSENT)
        if name == "type":
            return next((each.name for each in self.related("raw_type", subject)), _no_type(subject))
        if name[0] == "$":
            for pattern in self._groups_from:
                if found := compile_regex(pattern, groups=True).search(subject.name.encode()):
                    return b"".join(filter(None, found.groups()[int(name[1]) - 1 :][:1])).decode()
            return _ABSENT
        return self._argument(name[1:])

    def _argument(self, name: str) -> str | Doubt:
        """Return the text of an argument of the subject's annotations, with a capital if `name` has one."""
        for annotation in self.related("annotated", self.subject):
            for key, written in self._arguments_of(annotation).items():
                if name in (key, _capitalized(key)):
                    text = string_in(written)
                    if text is None:
                        return Doubt(f"the argument `{key}` of `{annotation.name}` is not a plain string")
                    return text if name == key else _capitalized(text)
        return _ABSENT

    # The keys that look at the thing alone

    def _kind(self, thing: Thing, kinds: Sequence[str]) -> Truth:
        if thing.symbol:
            kind = thing.symbol.kind
            return kind in kinds or (kind in TYPE_KINDS and "type" in kinds)
        if thing.member:  # the source does not tell an outside type's methods from its fields
            return not {"method", "field", "property"}.isdisjoint(kinds)
        return "type" in kinds

    def _visibility(self, thing: Thing, values: Sequence[str]) -> Truth:
        return thing.symbol is not None and self.visibility(thing.symbol) in values

    def visibility(self, symbol: Symbol) -> str:
        """Return a symbol's visibility. One part of a partial type may state it for all."""
        if "partial" not in symbol.declared.modifiers:
            return symbol.declared.visibility
        stated = {part.declared.visibility for part in self.table.parts(symbol)}
        return next(
            each for each in ("public", "protected", "internal", "package", "private") if each in stated
        )

    def _name(self, thing: Thing, names: Sequence[str]) -> Truth:
        return bool(thing.name) and any(fits_glob(thing.name, name) for name in names)

    def _loose_name(self, thing: Thing, names: Sequence[str]) -> Truth:
        return self._name(thing._replace(name=loose(thing.name)), [*map(loose, names)])

    def _matches(self, thing: Thing, patterns: Sequence[str]) -> Truth:
        return bool(thing.name) and any(matches(pattern, thing.name) for pattern in patterns)

    def _is(self, thing: Thing, qualities: Sequence[str]) -> Truth:
        symbol = thing.symbol
        if symbol is None:
            return False
        if "nested" in qualities and symbol.owner and symbol.owner.kind not in CONTAINER_KINDS:
            return True
        if "anonymous" in qualities and is_anonymous(symbol):
            return True
        if any(each in part.declared.modifiers for part in self.table.parts(symbol) for each in qualities):
            return True
        language = self.names.language_of(symbol)
        if language.words.isdisjoint(qualities):
            return Doubt(f"`is: {qualities[0]}` means nothing in {language.name}")
        return False

    def _path(self, thing: Thing, paths: Sequence[str]) -> Truth:
        fits = globs.matcher(tuple(paths))
        return thing.symbol is not None and any(fits(part.path) for part in self.table.parts(thing.symbol))

    def _with(self, thing: Thing, wanted: dict[str, str]) -> Truth:
        arguments = self._arguments_of(thing)
        return all_of(
            key in arguments and _argument_fits(arguments[key], glob) for key, glob in wanted.items()
        )

    def _arguments_of(self, annotation: Thing) -> dict[str, str]:
        return arguments_in(annotation.arguments or "", self.names.language_of(self.subject.symbol).comment)

    # The keys that look at other things

    def fits(self, key: str, other: Thing, value: str | Condition) -> Truth:
        """Return whether something that a key leads to has the name, or meets the condition."""
        if isinstance(value, str):
            return self.names.is_named(other, value, covers=key == "uses")
        if other.symbol:
            self.met.add(other.symbol)
        return self.holds(value, other)

    def _refers(self, key: str) -> Callable[[Thing, Any], Truth]:
        return lambda thing, values: self._any_related(key, thing, values)

    def _any_related(self, key: str, thing: Thing, values: Sequence[str | Condition]) -> Truth:
        if (
            key in ("extends", "annotated")
            and key in (language := self.names.language_of(thing.symbol)).lacks
        ):
            return Doubt(f"`{key}` means nothing in {language.name}")
        return any_of(self.fits(key, other, value) for other in self.related(key, thing) for value in values)

    def _owner(self, thing: Thing, values: Sequence[str | Condition]) -> Truth:
        if thing.member or thing.symbol is None or id(values) not in self._fixed:
            return self._any_related("owner", thing, values)
        key = id(values), thing.symbol.owner
        if key not in self._answers:
            self._answers[key] = self._any_related("owner", thing, values)
        return self._answers[key]

    def _uses(self, thing: Thing, values: Sequence[str | Condition]) -> Truth:
        if thing.symbol is None:
            return False
        self.uses_read.add(thing.symbol.path)
        return self._is_seen_to_use(thing, values) or self._may_use_unseen(thing.symbol, values)

    def _may_use_unseen(self, symbol: Symbol, values: Sequence[str | Condition]) -> Truth:
        """Return a doubt if a declaration takes a named member from a value of unknown type."""
        for name in values:
            member = _telling_member(name) if isinstance(name, str) else ""
            for part in self.table.parts(symbol) if member else ():
                if line := self._unresolved_in(part.path, member).get(part):
                    reason = f"line {line} uses `{member}` of a value whose type is not written"
                    return Doubt(reason, "give that value a type, or use a `code` pattern for any value")
        return False

    def _unresolved_in(self, path: str, member: str) -> dict[Symbol, int]:
        """Return the first line on which each declaration takes a member from a value of unknown type."""
        if (path, member) not in self._unresolved:
            lines = self._unresolved[path, member] = {}
            for inner, line in self.table.unresolved(path, member):
                for symbol in inner.scopes or [self.table.symbols(path)[0]]:
                    lines.setdefault(symbol, line)
        return self._unresolved[path, member]

    def _is_seen_to_use(self, thing: Thing, values: Sequence[str | Condition]) -> Truth:
        if thing.symbol is None or id(values) not in self._fixed:
            return self._any_related("uses", thing, values)
        names = [value for value in values if isinstance(value, str)]
        if len(names) == len(values) and not self.names.may_use(thing.symbol, names):
            return False
        result: Truth = False
        for use, _ in self.uses(thing.symbol):
            key = id(values), use.type.name, use.type.opened, use.member, use.symbol
            answer = self._answers.get(key)
            if answer is None:
                used = used_thing(use)
                answer = self._answers[key] = any_of(self.fits("uses", used, value) for value in values)
            if answer is True:
                return True
            result = result or answer
        return result

    def _extends(self, thing: Thing, values: Sequence[str | Condition]) -> Truth:
        answer = self._any_related("extends", thing, values)
        if answer is not False:
            return answer
        # A supertype that has the name and fails the rest of the condition settles the question.
        names = [
            name for each in values for name in ([each] if isinstance(each, str) else each.get("name", ()))
        ]
        if names and self._any_related("extends", thing, names) is True:
            return False
        return self.names.doubt_about(thing, names)

    def _typed(self, key: str) -> Callable[[Thing, Any], Truth]:
        def test(thing: Thing, values: Sequence[str | Condition]) -> Truth:
            symbol = thing.symbol
            if symbol and symbol.kind in _TYPED_KINDS and self.table.type_of(symbol) is None:
                return False if list(values) == ["*"] else _no_type(thing)
            return self._any_related(key, thing, values)

        return test

    def _parameters(self, thing: Thing, values: Sequence[int | Condition]) -> Truth:
        if thing.symbol is None or thing.symbol.kind not in CALLABLE_KINDS:
            return False
        if len(thing.symbol.parameters) in values:
            return True
        return self._any_related("parameters", thing, [each for each in values if isinstance(each, dict)])

    def related(self, key: str, thing: Thing) -> Iterable[Thing]:
        """Return the things that a key leads to from this one."""
        table, symbol = self.table, thing.symbol
        if key == "extends":
            return [Thing.of_type(each) for each, _ in self.names.ancestors(thing)]
        if key == "of":
            return [each for part in (thing.type.arguments if thing.type else ()) for each in _types_in(part)]
        if key == "owner" and thing.member and thing.type:
            return [Thing.of_type(thing.type)]
        if symbol is None:
            return ()
        if key == "owner":
            around = (each for each in symbol.outwards() if each is not symbol and each.kind in TYPE_KINDS)
            owner = next(around, None)
            return [Thing.declared(table.parts(owner)[0])] if owner else ()
        if key == "annotated":
            return [Thing.of_type(*each) for each in table.annotations(symbol)]
        if key == "parameters":
            return map(Thing.declared, symbol.parameters)
        if key == "has":
            return [Thing.declared(each) for each in self._members(symbol) if each.kind in SUBJECT_KINDS]
        if key == "uses":
            return (used_thing(use) for use, _ in self.uses(symbol))
        found = table.type_of(symbol) if symbol.kind in _TYPED_KINDS else None
        if found is None:
            return ()
        return _types_in(found) if key == "type" else map(Thing.of_type, found.readings)

    def _members(self, symbol: Symbol) -> Iterator[Symbol]:
        return (member for named in self.table.members(symbol).values() for member in named)

    def uses(self, symbol: Symbol) -> Iterator[tuple[Use, int]]:
        """Yield what a declaration and all inside it refer to, each with its line."""
        for part in self.table.parts(symbol):
            for _, (line, _, _), uses in self._references_in(part.path).get(part, ()):
                for use in uses:
                    yield use, line

    def line_of_use(self, symbol: Symbol, values: Sequence[str | Condition]) -> int:
        """Return the line on which a declaration first uses one of these."""
        filled = self.filled("uses", values)
        for use, line in self.uses(symbol):
            if any(self.fits("uses", used_thing(use), value) is True for value in filled):
                return line
        return symbol.declared.place[0]

    def _references_in(self, path: str) -> dict[Symbol, list[_Reference]]:
        """Return a file's references by each declaration around them."""
        if path not in self._references:
            by_symbol = self._references[path] = {}
            for inner, group in groupby(self.table.uses(path), itemgetter(0)):
                references = list(group)
                # A file has only the code that is in no declaration.
                around = inner.scopes or [self.table.symbols(path)[0]]
                for symbol in around:
                    by_symbol.setdefault(symbol, []).extend(references)
        return self._references[path]


def used_thing(use: Use) -> Thing:
    if not use.member:
        return Thing.of_type(use.type)
    return Thing("" if use.member == NEW else simple_name(use.member), use.symbol, use.type, use.member)


def _types_in(found: Type) -> list[Thing]:
    """Return a type and its type arguments, at any depth. A type parameter stands for its bound."""
    is_named = found.name not in STRUCTURAL and not (found.is_parameter and found.arguments)
    if found.name.startswith("$") and found.arguments:  # a member of a `RECORD`, or `GIVEN`
        is_named = False
    inner = [each for argument in found.arguments for each in _types_in(argument)]
    inner += [each for other in found.others for each in _types_in(other)]
    return [Thing.of_type(found), *inner] if is_named else inner


@lru_cache(maxsize=1024)
def _telling_member(name: str) -> str:
    """Return the member in `Type.member` if it has several words. One word alone is on too many types."""
    found = _MEMBER_OF_TYPE.search(dotted(name))
    return found[1] if found else ""


def _argument_fits(written: str, glob: str) -> Truth:
    """Return whether an annotation's argument fits a glob, or a doubt if it is a constant that may."""
    text = string_in(written)
    if fits_glob(written if text is None else text, glob):
        return True
    if _CONSTANT.fullmatch(written) and not _CONSTANT.fullmatch(glob.replace("*", "X")):
        return Doubt(f"the value of the argument `{written}` is not known", "write the value itself")
    return False


def _no_type(thing: Thing) -> Doubt:
    remedy = 'write its type, or leave such declarations out with `type: "*"` in `that`'
    return Doubt(f"the source does not tell the type of `{thing.name}`", remedy)


def _capitalized(text: str) -> str:
    return text[:1].upper() + text[1:]
