"""What one file declares, imports and refers to, as it is written. No name here is resolved yet."""

import marshal
import re
from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache, partial
from typing import Any, Literal, NamedTuple, TypeVar

from adr_ledger.formats.digests import hex_digest
from adr_ledger.source.names import ImportPlace, ImportScan

DeclarationKind = Literal[
    "class", "interface", "record", "enum", "struct", "trait",
    "function", "method", "constructor", "field", "property",
    "parameter",
    "alias",  # another name for the type in `type`
    "file",  # the first declaration of every file, which owns those at its top level
    "namespace",  # a block that owns the declarations and imports inside it
]  # fmt: skip
TYPE_KINDS = frozenset(("class", "interface", "record", "enum", "struct", "trait"))
CALLABLE_KINDS = frozenset(("function", "method", "constructor"))
CONTAINER_KINDS = frozenset(("file", "namespace"))

_Named = TypeVar("_Named", bound=tuple[Any, ...])

Visibility = Literal["public", "protected", "internal", "package", "private"]

# A chain is an expression such as `orders.db().name`, as a root and steps. The root is the text of the type
# that the chain starts with a value of, or one of these:
IN_SCOPE = ""  # the first step is a name to look up
THIS = "this"
SUPER = "super"
UNKNOWN = "?"
GLOBAL = "::"  # the first step is a top-level namespace
# A step is a member's name, `name/2` for a call with two arguments, `name/` for a method reference, or:
ELEMENT = "[]"  # indexing, or one turn of a loop
AWAITED = "await "
NEW = "new "  # in place of a name, for a constructor's call
MemberChain = tuple[str, tuple[str, ...]]
UNKNOWN_CHAIN: MemberChain = (UNKNOWN, ())

# A chain, the index of the declaration that holds it, and where it starts. Without steps, it names a type.
Reference = tuple[str, tuple[str, ...], int, ImportPlace]

WHOLE_MODULE = "**"  # the alias of `import module`, which opens packages that the source does not list
MEMBER = "\0"  # in an import's name, between the module as it is written and what is taken from it
EXPORTED = "export "  # before an import's alias, if only other files see that name
ATTACHED = "attached"  # the modifier of a block that adds members to the type in its `type`

COMPUTED = "$computed"  # in place of a supertype that is an expression
GIVEN = "$given"  # the last type argument of a function that makes a supertype; its own are the names passed
RECORD = "$record"  # a type written as its members. Each is an argument: `$` and its name, of its type.
ARRAY = "[]"  # the name of an array type, whose one argument is the type of its elements
COMPOUND = ""  # the name of a tuple, union or function type, whose arguments are its parts
EITHER = "$either"  # a type that is, or may be, each of its arguments
STRUCTURAL = frozenset((ARRAY, COMPOUND, RECORD, EITHER))  # the types that no declaration has


class Declaration(NamedTuple):
    """One named thing. Types are given as their text, which `parse_type` takes apart."""

    kind: DeclarationKind
    name: str  # empty for an anonymous class; dotted for a file's package and a namespace
    place: ImportPlace  # of the name
    owner: int  # the index of the declaration around it
    visibility: Visibility = "public"  # with the language's defaults applied
    # As written, and `abstract`, `static`, `async` and `final` wherever the language implies them. A
    # parameter may be `optional` or `variadic`, and what the compiler supplies is `implicit`.
    modifiers: tuple[str, ...] = ()
    annotations: tuple[tuple[str, str], ...] = ()  # each one's name, and the text inside its brackets
    supertypes: tuple[str, ...] = ()
    type: str = ""  # of a field, property or parameter, or what a function returns
    type_parameters: tuple[tuple[str, str], ...] = ()  # each one's name, and its first bound if it has one
    receiver: str = ""  # the type that an extension extends
    value: MemberChain | None = None  # the expression that gives its type, if none is written
    stands_for: str = ""  # the type that a variable's value names, if it may name one


class Import(NamedTuple):
    """One import, or one `using`."""

    place: ImportPlace
    name: str
    alias: str  # the name that it binds, or "*" if it opens `name`
    owner: int = 0  # the index of the declaration that it holds in
    is_global: bool = False  # whether it holds for every file of its project
    is_conditional: bool = False  # whether it is only in some builds, as under Rust's `cfg`


class FileTable:
    """One file's table, read from the scanner's answer. The large parts are unpacked only on request."""

    def __init__(
        self, imports: Iterable[Sequence[object]], packed: "Packed | None", is_partial: bool = False
    ) -> None:
        self._imports = imports
        self._is_partial = is_partial
        self.namespaces, self.top_level, self._declarations, self._references, self.is_head = packed or _EMPTY

    @cached_property
    def _imported(self) -> str:
        return " ".join([str(name) for _, name, *_ in self._imports])

    def imports(self) -> list[Import]:
        return self._unpacked_imports

    @cached_property
    def _unpacked_imports(self) -> list[Import]:
        return as_named(Import, self._imports)

    def declarations(self) -> list[Declaration]:
        """Return the declarations, each after its owner."""
        return as_named(Declaration, marshal.loads(self._declarations))

    def signature(self) -> str:
        """Return a digest of all that another file can depend on, which is neither code nor places."""
        imports = [each[1:] for each in self._imports]
        declarations = [(kind, name, rest) for kind, name, _, *rest in marshal.loads(self._declarations)]
        # Later versions of marshal write equal values differently, depending on which are shared.
        return hex_digest(marshal.dumps((imports, declarations, self._is_partial), 2))

    def may_declare(self, word: str) -> bool:
        """Return false if no declaration has a word in its name, without unpacking any."""
        return word.encode() in self._declarations

    def may_import(self, word: str) -> bool:
        """Return false if a word is in no import."""
        return word.encode() in self._references if self.is_head else word in self._imported

    def may_spell(self, word: str) -> bool:
        """Return false if a word is in no import, declaration or reference, without unpacking any."""
        return self.may_declare(word) or self.may_import(word) or word.encode() in self._references

    def references(self) -> list[Reference]:
        references: list[Reference] = marshal.loads(self._references)
        return references


def as_named(named_tuple: type[_Named], rows: Iterable[Sequence[object]]) -> list[_Named]:
    """Return plain tuples as named ones, in half the time that `_make` takes."""
    return list(map(partial(tuple.__new__, named_tuple), rows))


# A file's namespaces; the namespace, name, kind and index of what it declares at their top level, extensions
# included; its marshalled declarations and references; and whether only its head was parsed.
Packed = tuple[tuple[str, ...], tuple[tuple[str, str, DeclarationKind, int], ...], bytes, bytes, bool]
_EMPTY: Packed = (
    ("",),
    (),
    marshal.dumps([tuple(Declaration("file", "", (1, 1, 0), -1))]),
    marshal.dumps([]),
    False,
)


def pack(
    imports: Iterable[Import],
    declarations: Sequence[Declaration],
    references: list[Reference],
    *,
    is_partial: bool,
) -> ImportScan:
    """Return a file's table as the plain data that the scanner caches."""
    namespaces = {0: declarations[0].name}
    top_level = []
    for index, each in enumerate(declarations):
        if each.kind == "namespace":
            namespaces[index] = f"{namespaces.get(each.owner, '')}.{each.name}".lstrip(".")
        elif each.owner in namespaces and each.name:
            top_level.append((namespaces[each.owner], each.name, each.kind, index))
        elif each.receiver and (outer := declarations[each.owner].owner) in namespaces:
            top_level.append((namespaces[outer], each.name, each.kind, index))
    packed: Packed = (
        tuple(dict.fromkeys(filter(None, namespaces.values()))) or ("",),
        tuple(top_level),
        marshal.dumps(list(map(tuple, declarations))),
        marshal.dumps(references),
        False,
    )
    return tuple(map(tuple, imports)), packed, is_partial


def as_head(packed: Packed, words: bytes, header: bytes) -> ImportScan:
    """Return the scan of a file of which only the head was parsed, given that head's table.

    In place of declarations and references it has the type's words and the text before its body, which can
    be searched but not unpacked.
    """
    return (), (packed[0], packed[1], words, header, True), False


class WrittenType(NamedTuple):
    """A type as it is written: `Map<String, a.B>` has the name `Map` and two arguments."""

    name: str
    arguments: tuple["WrittenType", ...] = ()


_MAX_TYPE_DEPTH = 40
_NOT_A_TYPE = re.compile(
    r"/\*.*?\*/|//[^\n]*|@[\w.]+\([^()]*\)|(?<![\w.])@[\w.]+(?=\s+[\w@(\[])|[\w$]+\s*:(?!:)|[-=]>"
    r"|\b(?:extends|super|out|in|ref|readonly|scoped|suspend|final|mut|dyn|impl|keyof|typeof)\s",
    re.DOTALL,
)
_TYPE_TOKEN = re.compile(r"\.\.\.|\[[\s,]*\]|(?:\.\s*)?[\w$]+(?:\s*(?:\.|::)\s*[\w$]+)*|[<>()\[\],|&]")


@lru_cache(maxsize=1 << 16)
def parse_type(text: str) -> WrittenType:
    """Take a type's text apart, in any language. Annotations, variance and nullability are dropped."""
    if text.isidentifier():
        return WrittenType(text)
    # For each open bracket: the types read so far, and whether they are the arguments of the one before.
    levels: list[tuple[list[WrittenType], bool]] = [([], False)]
    follows_type = False
    for token in _TYPE_TOKEN.findall(_NOT_A_TYPE.sub(" ", text).replace("`", "").replace("@", "")):
        types = levels[-1][0]
        if token in "<([":
            if len(levels) > _MAX_TYPE_DEPTH:
                break
            levels.append(([], follows_type and token != "("))
        elif token in ">)]":
            if len(levels) > 1:
                _close_bracket(levels)
        elif token[0] == "[" or token == "...":
            if follows_type:
                types[-1] = WrittenType(ARRAY, (types[-1],))
        elif token[0] == "." and follows_type:  # `Outer<T>.Inner`
            types[-1] = WrittenType(types[-1].name + "".join(token.split()))
        elif token not in ",|&" and not (follows_type and len(levels) > 1):  # else a tuple element's name
            types.append(WrittenType("".join(token.split()).lstrip(".")))
        follows_type = token not in "<([,|&" and bool(levels[-1][0])
    return _as_one(levels[0][0])


def _close_bracket(levels: list[tuple[list[WrittenType], bool]]) -> None:
    inner, are_arguments = levels.pop()
    outer = levels[-1][0]
    if are_arguments:
        outer[-1] = WrittenType(outer[-1].name, tuple(inner))
    else:
        outer.append(_as_one(inner))


def _as_one(types: list[WrittenType]) -> WrittenType:
    return types[0] if len(types) == 1 else WrittenType(COMPOUND, tuple(types))
