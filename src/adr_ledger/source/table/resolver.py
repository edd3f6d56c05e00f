"""Turns the names in files' tables into the project's symbols, or into the full names of outside things.

`NameTable` does what all languages share: types, hierarchies, members and chains. A subclass says how its
language finds a name that no enclosing declaration has.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from adr_ledger.model.errors import PastLimit
from adr_ledger.source.languages.base import TrackedFiles
from adr_ledger.source.names import ImportPlace, join_dotted
from adr_ledger.source.table.model import (
    AWAITED,
    CALLABLE_KINDS,
    COMPOUND,
    CONTAINER_KINDS,
    ELEMENT,
    GLOBAL,
    IN_SCOPE,
    NEW,
    RECORD,
    STRUCTURAL,
    SUPER,
    THIS,
    TYPE_KINDS,
    UNKNOWN,
    Declaration,
    FileTable,
    MemberChain,
    Reference,
    WrittenType,
    parse_type,
)
from adr_ledger.source.table.symbols import (
    Symbol,
    Type,
    Use,
    as_readings,
    named_type,
    one_of,
    substitute,
    type_arguments,
)

MAX_SUPERTYPES = 1_000  # of one type, since a chain of subclasses costs the square of its length

_MAX_DEPTH = 60  # of supertypes, aliases and inferred types that depend on one another
_ANY_TYPES = ("any", "Any", "dynamic")
_COLLECTION = "(collection)"  # the name of an outside type of which only the elements are known


class Found(NamedTuple):
    """What the first steps of a chain turn out to name."""

    steps: int  # how many of them it takes
    type: Type | None = None  # a type, or the type in which to look for the next step
    members: Sequence[Symbol] = ()  # or else the overloads of a function, or a variable
    others: Sequence["Found"] = ()  # what else they may name, if a name is bound more than once


class NameTable(ABC):
    """The names of one language in one tree, shared by all checks. Files are unpacked when first needed.

    Results are kept, so a subclass must make sure that each check records the files behind them.
    """

    # The members of outside generic types that give a value of the last type argument.
    element_members: frozenset[str] = frozenset()
    # And those that give another collection of the same elements.
    collection_members: frozenset[str] = frozenset()

    def __init__(self, files: TrackedFiles) -> None:
        self.files = files
        self._symbols: dict[str, list[Symbol]] = {}
        self._uses: dict[str, list[tuple[Symbol, ImportPlace, Sequence[Use]]]] = {}
        self._types: dict[tuple[str, Symbol], Type] = {}
        self._supertypes: dict[Symbol, list[Type]] = {}
        self._ancestors: dict[Symbol, list[tuple[Type, Symbol]]] = {}
        self._members: dict[Symbol, dict[str, list[Symbol]]] = {}
        self._inherited: dict[tuple[Symbol, str], list[tuple[Type, Symbol]]] = {}
        self._member_uses: dict[tuple[Symbol, tuple[Type, ...], str], tuple[Type | None, list[Use]]] = {}
        self._own_types: dict[Symbol, dict[str, Symbol]] = {}
        self._type_holders: dict[Symbol, list[Symbol]] = {}  # a symbol and its ancestors, if they nest types
        self._inferred: dict[Symbol, Type | None] = {}
        self._depth = 0

    @abstractmethod
    def find_outer(self, steps: Sequence[str], at: Symbol, *, is_type: bool, arity: int = 0) -> Found:
        """Return what a chain's first steps name, when no declaration around `at` has the first.

        With `is_type` they are a type's dotted name, which is written with `arity` type arguments.
        """

    def find_global(self, steps: Sequence[str], at: Symbol) -> Found:
        """Return what a chain's first steps name, when the first is a top-level namespace."""
        return self.find_outer(steps, at, is_type=False)

    def find_extensions(self, step: str, receiver: Type | None, at: Symbol) -> list[Use]:
        """Return the extensions that a step may mean on a value whose type has no such member."""
        return []

    def other_spelling(self, step: str) -> str:
        """Return the step to try on a type that has no such member, as a getter stands for its field."""
        return step

    def also_of_type(self, found: Type) -> Sequence[Type]:
        """Return the types whose members a value of this type may have too, as those of a union."""
        return ()

    def parts(self, symbol: Symbol) -> Sequence[Symbol]:
        """Return all the declarations of a partial type, in order. Any other symbol is its only part."""
        return (symbol,)

    @abstractmethod
    def load(self, paths: Sequence[str]) -> None:
        """Read the declarations of these files together, which is quicker than one by one."""

    def table(self, path: str) -> FileTable:
        return FileTable(self.files.statements(path), self.files.declarations(path))

    def whole_table(self, path: str) -> FileTable:
        """Return a file's table with its references."""
        return self.table(path)

    def references(self, path: str) -> list[Reference]:
        return self.whole_table(path).references()

    def module_of(self, path: str, declared: Declaration) -> str:
        """Return the full name of a file's own symbol, which starts the names of all in it."""
        return declared.name

    def symbols(self, path: str) -> list[Symbol]:
        """Return a file's symbols: the file itself first, and every other after its owner."""
        if path not in self._symbols:
            first, *others = self.table(path).declarations()
            symbols = self._symbols[path] = [Symbol(path, first, None, self.module_of(path, first))]
            for declared in others:
                owner = symbols[declared.owner]
                symbol = Symbol(path, declared, owner, join_dotted(owner.full_name, declared.name))
                (owner.parameters if declared.kind == "parameter" else owner.members).append(symbol)
                symbols.append(symbol)
        return self._symbols[path]

    def resolve_type(self, text: str, at: Symbol) -> Type:
        """Return the type that some text means inside a declaration."""
        at = _scope_of(at)
        found = self._types.get((text, at))
        if found is None:
            found = self._types[text, at] = self._resolve_written(parse_type(text), at)
        return found

    def type_of(self, symbol: Symbol) -> Type | None:
        """Return the type of a variable or of what a function returns, if the source tells."""
        declared = symbol.declared
        if declared.type:
            return self.resolve_type(declared.type, symbol)
        if declared.value and symbol not in self._inferred and self._depth < _MAX_DEPTH:
            self._inferred[symbol] = None  # it may depend on itself
            self._depth += 1
            self._inferred[symbol] = self.follow(declared.value, symbol)[0]
            self._depth -= 1
        return self._inferred.get(symbol)

    def annotations(self, symbol: Symbol) -> list[tuple[Type, str]]:
        """Return the type and the arguments of each annotation on any part of a symbol."""
        return [
            (found, arguments)
            for part in self.parts(symbol)
            for name, arguments in part.declared.annotations
            for found in self.resolve_type(name, part.owner or part).readings
        ]

    def supertypes(self, symbol: Symbol) -> list[Type]:
        """Return the types that a type extends or implements directly."""
        symbol = self.parts(symbol)[0]
        if symbol not in self._supertypes:
            if self._depth >= _MAX_DEPTH:
                return []
            self._supertypes[symbol] = []  # a type's header cannot see what it inherits
            self._depth += 1
            self._supertypes[symbol] = [
                found
                for part in self.parts(symbol)
                for text in part.declared.supertypes
                for found in one_of(self._resolve_written(parse_type(text), part, in_header=True))
            ]
            self._depth -= 1
        return self._supertypes[symbol]

    def ancestors(self, symbol: Symbol) -> list[tuple[Type, Symbol]]:
        """Return the supertypes at any distance, nearest first, each with the subtype that names it."""
        if symbol in self._ancestors:
            return self._ancestors[symbol]
        found = [(each, symbol) for each in self.supertypes(symbol)]
        seen = {symbol}
        for ancestor, _ in found:  # the list grows as it is read
            if ancestor.symbol and ancestor.symbol not in seen:
                seen.add(ancestor.symbol)
                bound = type_arguments(ancestor)
                found += [
                    (substitute(each, bound), ancestor.symbol) for each in self.supertypes(ancestor.symbol)
                ]
        if len(found) > MAX_SUPERTYPES:
            raise PastLimit(f"`{symbol.name}` in {symbol.path} has over {MAX_SUPERTYPES:,} supertypes")
        if not self._depth:  # else one of the supertypes may be in the middle of being resolved
            self._ancestors[symbol] = found
        return found

    def members(self, symbol: Symbol) -> Mapping[str, list[Symbol]]:
        """Return what all parts of a symbol declare directly, by name."""
        symbol = self.parts(symbol)[0]
        if symbol not in self._members:
            members = self._members[symbol] = {}
            for part in self.parts(symbol):
                for member in part.members:
                    members.setdefault(NEW if member.kind == "constructor" else member.name, []).append(
                        member
                    )
                    if "companion" in member.declared.modifiers:
                        for inner in member.members:
                            members.setdefault(inner.name, []).append(inner)
        return self._members[symbol]

    def uses(self, path: str) -> list[tuple[Symbol, ImportPlace, Sequence[Use]]]:
        """Return each reference in a file: the innermost symbol around it, its place, and what it uses."""
        if path not in self._uses:
            symbols = self.symbols(path)
            scopes = list(map(_scope_of, symbols))
            followed: dict[tuple[str, tuple[str, ...], Symbol], Sequence[Use]] = {}
            found = self._uses[path] = []
            for root, steps, owner, place in self.references(path):
                key = root, steps, scopes[owner]
                uses = followed.get(key)
                if uses is None:
                    uses = followed[key] = self.follow((root, steps), scopes[owner])[1]
                if uses:
                    found.append((symbols[owner], place, uses))
        return self._uses[path]

    def unresolved(self, path: str, member: str) -> list[tuple[Symbol, int]]:
        """Return where a file takes a member of this name from a value whose type it does not tell.

        Each place is the innermost symbol around it, and its line.
        """
        if not self.whole_table(path).may_spell(member):
            return []
        symbols, found = self.symbols(path), []
        for root, steps, owner, (line, _, _) in self.references(path):
            names = [step.partition("/")[0] for step in steps]
            if member in names:
                uses = self.follow((root, steps), _scope_of(symbols[owner]))[1]
                typed = (use for use in uses if self._tells_members(use.type))
                if not any(_accounts_for(use, member, names.index(member)) for use in typed):
                    found.append((symbols[owner], line))
        return found

    def _tells_members(self, found: Type) -> bool:
        """Return whether a type says what has its members, as `any` and a wrapper do not."""
        is_any = not found.symbol and found.name.rpartition(".")[2] in _ANY_TYPES
        return not is_any and not self.also_of_type(found)

    def follow(self, chain: MemberChain, at: Symbol) -> tuple[Type | None, list[Use]]:
        """Return the type of a chain's value if that can be told, and all that the chain uses on its way."""
        root, steps = chain
        uses: list[Use] = []
        if root in (THIS, SUPER):
            return self._take_steps(self._this(at, is_super=root == SUPER), steps, at, uses), uses
        if root == UNKNOWN:
            return self._take_steps(None, steps, at, uses), uses
        if root == GLOBAL:
            found = self.find_global(steps, at)
        elif root == IN_SCOPE:
            found = self._find_value(steps[0], at) or self.find_outer(steps, at, is_type=False)
        else:
            start = self.resolve_type(root, at)
            if steps:
                return self._take_steps(start, steps, at, uses), uses
            return start, [Use(each, is_written=True) for each in start.readings if not each.is_parameter]
        results = []
        for each in (found, *found.others):
            current, taken = self._start(each, steps, uses)
            if result := self._take_steps(current, steps[taken:], at, uses):
                results.append(result)
        return as_readings(results) if results else None, uses

    def _take_steps(
        self, start: Type | None, steps: Sequence[str], at: Symbol, uses: list[Use]
    ) -> Type | None:
        """Follow steps from a value, under each reading of the types on the way, and return the last type."""
        results = []
        pending = [(start, 0)]
        for current, position in pending:  # the list grows as it is read
            while position < len(steps):
                if current and (current.others or current.arguments):
                    others = (*current.others, *self.also_of_type(current))
                    pending += [(each, position) for each in others if (each, position) not in pending]
                if current and current.is_parameter:
                    current = current.arguments[0] if current.arguments else None
                current, taken = self._step(current, steps[position:], at, uses)
                position += taken
            if current:
                results.append(current)
        return as_readings(results) if results else None

    def _start(self, found: Found, steps: Sequence[str], uses: list[Use]) -> tuple[Type | None, int]:
        """Record what the start of a chain names as used. Return its type, and how many steps it took."""
        if found.members:
            member = found.members[0]
            owner = member.owner if member.owner and member.owner.kind in TYPE_KINDS else None
            if owner:
                uses.append(Use(Type(owner.full_name, owner), member.name, member))
            else:
                uses.append(Use(Type(member.full_name, member), is_written=True))
            return self._result(found.members, {}, uses), found.steps
        if found.type and found.steps and not found.type.is_parameter:
            uses.append(Use(found.type, is_written=True, is_call="/" in steps[found.steps - 1]))
        return found.type, found.steps or int(found.type is None)

    def _find_value(self, step: str, at: Symbol) -> Found | None:
        """Return the member or nested type that a name means in the declarations around `at`."""
        name, is_call, _ = step.partition("/")
        for scope in at.scopes:
            holders = [Type(scope.full_name, scope)]
            if scope.declared.receiver:
                holders.append(self.resolve_type(scope.declared.receiver, scope))
            for holder in holders:
                if not holder.symbol:
                    continue
                if matching := self.matching(holder.symbol, step):
                    if holder.symbol.kind in TYPE_KINDS:
                        return Found(0, holder)
                    return Found(1, None, [member for _, member in matching])
                if nested := self.nested_type(holder.symbol, name):
                    return Found(1, nested)
            if not is_call and any(name == each for each, _ in scope.declared.type_parameters):
                return Found(1)
        return None

    def _this(self, at: Symbol, *, is_super: bool) -> Type | None:
        for scope in at.outwards():
            if scope.declared.receiver and scope.kind != "method":
                return self.resolve_type(scope.declared.receiver, scope)
            if scope.kind in TYPE_KINDS:
                return next(iter(self.supertypes(scope)), None) if is_super else Type(scope.full_name, scope)
        return None

    def _step(
        self, current: Type | None, steps: Sequence[str], at: Symbol, uses: list[Use]
    ) -> tuple[Type | None, int]:
        """Take the next step of a chain from a value. Return the next value's type, and the steps taken."""
        step = steps[0]
        if step in (ELEMENT, AWAITED):
            return self._element(current, is_awaited=step == AWAITED), 1
        if current and current.symbol:
            key = current.symbol, current.arguments, step
            known = self._member_uses.get(key)
            if known is None:
                known = self._member_uses[key] = self._use_member(current, current.symbol, step)
            result, found = known
            if found:
                uses += found
                return result, 1
        name = step.partition("/")[0]
        if current and current.symbol and (nested := self.nested_type(current.symbol, name)):
            uses.append(Use(nested, is_written=True))
            return nested, 1
        if name == NEW:
            return current, 1
        if extensions := self.find_extensions(step, current, at):
            uses += extensions
            if own := [use.symbol for use in extensions if use.symbol]:
                return self._result(own, {}, uses), 1
        if current is None or current.name in STRUCTURAL:
            return None, 1
        if current.symbol:  # the member is generated, or inherited from an outside type
            uses.append(Use(current, name))
            for ancestor, _ in self.ancestors(current.symbol):
                if not ancestor.symbol:
                    uses.append(Use(ancestor, name, is_inherited=True))
            return None, 1
        return self._step_outside(current, steps, at, uses)

    def _use_member(self, current: Type, symbol: Symbol, step: str) -> tuple[Type | None, list[Use]]:
        """Return the type that a member of one of the project's types gives, and all that its use needs."""
        matching = self.matching(symbol, step) or self.matching(symbol, self.other_spelling(step))
        if not matching:
            return None, []
        name = step.partition("/")[0]
        holder, member = matching[0]
        uses = [Use(current, name, member)]
        if holder.symbol is not symbol:
            uses.append(Use(holder, name, member, is_inherited=True))
        bound = type_arguments(substitute(holder, type_arguments(current)) if holder.arguments else current)
        result = self._result([member for _, member in matching], bound, uses)
        return current if name == NEW else result, uses

    def _step_outside(
        self, current: Type, steps: Sequence[str], at: Symbol, uses: list[Use]
    ) -> tuple[Type | None, int]:
        """Take the steps through an outside type up to its first call, as `_step` does."""
        name, is_call, _ = steps[0].partition("/")
        if current.arguments and name in self.element_members:
            uses.append(Use(current, name))
            return current.arguments[-1], 1
        if current.arguments and name in self.collection_members:
            uses.append(Use(current, name))
            return Type(_COLLECTION, None, current.arguments[-1:]), 1
        names = [name]
        while not is_call and len(names) < len(steps) and steps[len(names)] not in (ELEMENT, AWAITED):
            name, is_call, _ = steps[len(names)].partition("/")
            if is_call and self.find_extensions(steps[len(names)], None, at):
                break
            names.append(name)
        uses.append(Use(current, ".".join(names)))
        return None, len(names)

    def _element(self, current: Type | None, *, is_awaited: bool) -> Type | None:
        if current and current.symbol and not is_awaited:
            bound = type_arguments(current)
            outside = (
                each for each, _ in self.ancestors(current.symbol) if each.arguments and not each.symbol
            )
            current = next((substitute(each, bound) for each in outside), None)
        if current and len(current.arguments) == 1 and current.name not in (COMPOUND, RECORD):
            return current.arguments[0]
        return None

    def _result(self, overloads: Sequence[Symbol], bound: Mapping[str, Type], uses: list[Use]) -> Type | None:
        """Return the type that all these members give, if they agree.

        That type counts as used, and so does each that they all take, since an argument becomes one.
        """
        taken, first = self._parameter_types(overloads[0]), self.type_of(overloads[0])
        for overload in overloads[1:]:
            also_taken, other = self._parameter_types(overload), self.type_of(overload)
            taken = {name: each for name, each in taken.items() if name in also_taken}
            if first and (other is None or other.name != first.name):
                first = None
        uses += map(Use, taken.values())
        if first is None:
            return None
        if shadowed := overloads[0].declared.type_parameters:
            bound = {name: each for name, each in bound.items() if name not in dict(shadowed)}
        result = substitute(first, bound)
        if named := named_type(result):
            uses += map(Use, named.readings)
        return result

    def _parameter_types(self, function: Symbol) -> dict[str, Type]:
        """Return the types of the parameters that every call must fill, by name."""
        types = {}
        for each in function.parameters:
            if "optional" not in each.declared.modifiers and (named := named_type(self.type_of(each))):
                types[named.name] = named
        return types

    def matching(self, symbol: Symbol, step: str) -> list[tuple[Type, Symbol]]:
        """Return the members, own or inherited, that a step may mean, each with the type that declares it."""
        if (known := self._inherited.get((symbol, step))) is not None:
            return known
        name, is_call, count = step.partition("/")
        holders = [(Type(symbol.full_name, symbol), symbol)]
        if name != NEW and symbol.kind in TYPE_KINDS:
            holders += self.ancestors(symbol)
        found: list[tuple[Type, Symbol]] = []
        for holder, _ in holders:
            namesakes = holder.symbol and self.members(holder.symbol).get(name)
            if not namesakes:
                continue
            nearer = found.copy()
            for member in namesakes:
                if member.kind in TYPE_KINDS or (holder.symbol is not symbol and not _is_inherited(member)):
                    continue
                if (member.kind in CALLABLE_KINDS) != bool(is_call) or (
                    count and not member.accepts(int(count))
                ):
                    continue
                if not nearer or not any(self._overrides(each, member) for _, each in nearer):
                    found.append((holder, member))
        self._inherited[symbol, step] = found
        return found

    def _overrides(self, member: Symbol, inherited: Symbol) -> bool:
        """Return whether a member replaces an inherited one of its name, and is no overload of it."""
        if len(member.parameters) != len(inherited.parameters):
            return False
        for own, other in zip(member.parameters, inherited.parameters, strict=True):
            first, second = named_type(self.type_of(own)), named_type(self.type_of(other))
            if second and (first is None or first.name != second.name):
                return False
        return True

    def nested_type(self, symbol: Symbol, name: str) -> Type | None:
        """Return the type of this name that a symbol declares or inherits."""
        for holder in self._holders_of_types(symbol):
            if member := self._own_types[holder].get(name):
                if holder is not symbol and not _is_inherited(member):
                    return None  # it still hides those further up
                first = self.parts(member)[0]
                return Type(first.full_name, first)
        return None

    def _holders_of_types(self, symbol: Symbol) -> list[Symbol]:
        """Return those of a symbol and its ancestors that declare types."""
        holders = self._type_holders.get(symbol)
        if holders is None:
            ancestors = self.ancestors(symbol) if symbol.kind in TYPE_KINDS else []
            holders = [symbol, *(each.symbol for each, _ in ancestors if each.symbol)]
            holders = list(filter(self._types_in, holders))
            if not self._depth:  # else one of the supertypes may be in the middle of being resolved
                self._type_holders[symbol] = holders
        return holders

    def _types_in(self, holder: Symbol) -> dict[str, Symbol]:
        """Return the types that all parts of a symbol declare directly, by name."""
        if holder not in self._own_types:
            parts = self.parts(holder)
            if parts[0] not in self._own_types:
                members = (each for part in parts for each in part.members)
                self._own_types[parts[0]] = {each.name: each for each in members if each.kind in TYPE_KINDS}
            self._own_types[holder] = self._own_types[parts[0]]
        return self._own_types[holder]

    def _resolve_written(self, written: WrittenType, at: Symbol, *, in_header: bool = False) -> Type:
        arguments: tuple[Type, ...] = ()
        if written.arguments:
            arguments = tuple([self._resolve_written(each, at) for each in written.arguments])
        if written.name in STRUCTURAL:
            return Type(written.name, None, arguments)
        names = written.name.split(".")
        found = self._find_type(names[0], at, in_header=in_header)
        found = found or self.find_outer(names, at, is_type=True, arity=len(arguments))
        if found.others:
            return as_readings([self._type_named(each, names, arguments) for each in (found, *found.others)])
        return self._type_named(found, names, arguments)

    def _type_named(self, found: Found, names: Sequence[str], arguments: tuple[Type, ...]) -> Type:
        """Return the type of a dotted name, given what its first segments name."""
        current = found.type or Type(".".join(names))
        for name in names[found.steps :]:
            nested = current.symbol and self.nested_type(current.symbol, name)
            current = nested or Type(f"{current.name}.{name}", opened=current.opened)
        if current.symbol and current.symbol.is_alias:
            return self._aliased(current.symbol, arguments)
        return current.of(arguments) if arguments else current

    def _aliased(self, alias: Symbol, arguments: tuple[Type, ...]) -> Type:
        if self._depth >= _MAX_DEPTH:
            return Type(alias.full_name)
        self._depth += 1
        target = self.resolve_type(alias.declared.stands_for or alias.declared.type, alias)
        self._depth -= 1
        return substitute(target, type_arguments(Type(alias.full_name, alias, arguments)))

    def _find_type(self, name: str, at: Symbol, *, in_header: bool) -> Found | None:
        """Return the type parameter or nested type that a name means in the declarations around `at`."""
        for scope in at.scopes:
            for parameter, bound in scope.declared.type_parameters:
                if parameter == name:
                    return Found(1, Type(name, None, self._bound(bound, scope), is_parameter=True))
            if not (in_header and scope is at) and (nested := self.nested_type(scope, name)):
                return Found(1, nested)
        return None

    def _bound(self, text: str, scope: Symbol) -> tuple[Type, ...]:
        """Return a type parameter's bound without its arguments, which may name the parameter again."""
        name = parse_type(text).name
        if not name or name.partition(".")[0] in dict(scope.declared.type_parameters):
            return ()
        return (self._resolve_written(WrittenType(name), scope),)


def _scope_of(symbol: Symbol) -> Symbol:
    """Return the innermost symbol, from this one outwards, in which a name can have a meaning of its own."""
    while symbol.owner and symbol.kind not in TYPE_KINDS and symbol.kind not in CONTAINER_KINDS:
        if (
            symbol.members
            or symbol.has_imports
            or symbol.declared.type_parameters
            or symbol.declared.receiver
        ):
            break
        symbol = symbol.owner
    return symbol


def _accounts_for(use: Use, member: str, position: int) -> bool:
    """Return whether a use tells what has the member that stands at this position in a chain."""
    if use.member:
        return use.member.partition(".")[0] == member or bool(use.symbol and use.symbol.name == member)
    if use.type.name.rpartition(".")[2] != member:
        return False
    # It is a declaration or a module's own member, and neither a guess nor part of a function's result.
    return bool(use.type.symbol) or (position < 2 and not use.type.opened)


def _is_inherited(member: Symbol) -> bool:
    return member.declared.visibility != "private"
