"""How Python writes declarations and references."""

import re
from collections.abc import Iterator
from typing import Any

from ast_grep_py import SgNode

from adr_ledger.source.names import ImportScan
from adr_ledger.source.probes import Source
from adr_ledger.source.table.extract import (
    Extractor,
    Handler,
    Link,
    Syntax,
    extract,
    parts,
    plain_name,
    supertype_made_by,
    text_of,
)
from adr_ledger.source.table.model import (
    ATTACHED,
    AWAITED,
    CALLABLE_KINDS,
    COMPUTED,
    EITHER,
    ELEMENT,
    IN_SCOPE,
    MEMBER,
    SUPER,
    THIS,
    UNKNOWN,
    UNKNOWN_CHAIN,
    DeclarationKind,
    FileTable,
    MemberChain,
    pack,
)

# What a decorator implies, by its last name.
_IMPLIES = {
    "staticmethod": "static",
    "classmethod": "static",
    "abstractmethod": "abstract",
    "final": "final",
    "overload": ATTACHED,
}
_PROPERTIES = frozenset(("property", "cached_property", "classproperty", "setter", "getter", "deleter"))
_LITERALS = {"string": "str", "integer": "int", "float": "float", "true": "bool", "false": "bool"}
_DOTTED = re.compile(r"[\w.\s]+")
_TYPE_NAME = re.compile(r"(?:\w+\.)*_?[A-Z]\w*[a-z]\w*(?:\[.*\])?", re.DOTALL)
_LITERAL_TYPE = re.compile(r"(?<=\bLiteral)\[[^\[\]]*\]")
_TYPE_EXPRESSIONS = ("identifier", "attribute", "subscript", "binary_operator")
_TYPE_EXPRESSION = re.compile(r"""[^\W\d][\w.]*+(?:\s*+\|\s*+[\w.]++)*+(?:\[[\w.\s,|\[\]"']*+)?""")
_GLOBAL = re.compile(r"(?m)(?:^|[:;])[ \t]*+global[ \t]([\w, \t]+)")
_ISINSTANCE = re.compile(r"\bisinstance\((\w+), *([\w.]+|\([\w., ]+\))\)")
_ABSTRACT_BASE = re.compile(r"(?:metaclass\s*=\s*)?(?:\w+\.)?(?:ABC|ABCMeta|Protocol)\b")


def scan_python(source: Source, dialect: str) -> ImportScan:
    """Return a file's table, in which a variable that a `global` statement names stands for no type."""
    imports, packed, is_partial = scan = extract(source, dialect, PYTHON)
    statements = _GLOBAL.findall(source.text) if "global" in source.text else []
    if not statements:
        return scan
    reassigned = set(re.findall(r"\w+", " ".join(statements)))
    table = FileTable(imports, packed)
    declarations = [
        each._replace(stands_for="") if each.name in reassigned else each for each in table.declarations()
    ]
    return pack(table.imports(), declarations, table.references(), is_partial=is_partial)


def _import(out: Extractor, node: SgNode) -> None:
    module = plain_name(text_of(node.field("module_name")))
    for each in node.field_children("name"):
        name, alias = plain_name(text_of(each.field("name") or each)), text_of(each.field("alias"))
        if module:
            out.add_import(node, module + MEMBER + name, alias or name)
        else:
            top = name.partition(".")[0]
            out.add_import(node, name if alias else top, alias or top)
    if parts(node)[-1].kind() == "wildcard_import":
        out.add_import(node, module, "*")


def _visibility(out: Extractor, name: str) -> str:
    is_private = name.startswith("_") and not (name.startswith("__") and name.endswith("__"))
    return "private" if is_private or out.around.kind in CALLABLE_KINDS else "public"


def _definition(out: Extractor, whole: SgNode) -> None:
    """Declare a class or a function, which owns its decorators."""
    node = whole.field("definition") or whole
    name = node.field("name")
    if name is None or out.is_taken(name):
        return
    decorators = [each for child in parts(whole) if child.kind() == "decorator" for each in parts(child)]
    annotations = tuple(
        (plain_name(text_of(each.field("function") or each)), text_of(each.field("arguments"))[1:-1])
        for each in decorators
    )
    words = {written.rpartition(".")[2] for written, _ in annotations}
    modifiers = [_IMPLIES[word] for word in sorted(words) if word in _IMPLIES]
    header = {
        "visibility": _visibility(out, name.text()),
        "annotations": annotations,
        "type_parameters": tuple(
            (each.text().partition(":")[0], "") for each in parts(node.field("type_parameters"))
        ),
    }
    out.hide(name.text())
    if node.kind() == "class_definition":
        bases = parts(node.field("superclasses"))
        modifiers += ["abstract"] if any(_ABSTRACT_BASE.match(each.text()) for each in bases) else []
        supertypes = tuple(map(out.supertype, _bases(bases)))
        out.declare("class", name, whole, supertypes=supertypes, modifiers=tuple(modifiers), **header)
    else:
        _function(out, whole, node, name, words, modifiers, header)


def _bases(arguments: list[SgNode]) -> Iterator[str]:
    """Yield each base class's name, or that of the function that makes it."""
    for node in arguments:
        if node.kind() in ("keyword_argument", "dictionary_splat"):
            continue
        named = text_of(node.field("function") or node)
        if not _DOTTED.fullmatch(named.partition("[")[0]):
            yield COMPUTED
        elif named.rpartition(".")[2] == "with_metaclass":  # six's way to write a metaclass before the bases
            yield from _bases(parts(node.field("arguments"))[1:])
        else:
            yield supertype_made_by(named, node.field("arguments"))


def _function(
    out: Extractor,
    whole: SgNode,
    node: SgNode,
    name: SgNode,
    words: set[str],
    modifiers: list[str],
    header: Any,
) -> None:
    is_member = out.around.kind == "class"
    kind: DeclarationKind = "method" if is_member else "function"
    if is_member and name.text() == "__init__":
        kind = "constructor"
    elif is_member and words & _PROPERTIES:
        kind = "property"
        modifiers += ["final"] if "property" in words else []
    if "setter" in words:
        _make_writable(out, name.text())
    if "abstract" in modifiers and is_member:
        out.declarations[out.owner] = out.around._replace(modifiers=(*out.around.modifiers, "abstract"))
    modifiers += ["async"] if node.text().startswith("async") else []
    out.declare(
        kind, name, whole, modifiers=tuple(modifiers), type=_type_text(node.field("return_type")), **header
    )
    for position, parameter in enumerate(parts(node.field("parameters"))):
        variable = parameter if parameter.kind() == "identifier" else parameter.find(kind="identifier")
        if variable is None:
            continue
        written = _type_text(parameter.field("type"))
        if position == 0 and is_member and "staticmethod" not in words:
            out.bind(out.take(variable), (THIS, ()))
        else:
            out.declare("parameter", variable, None, type=written)
            out.bind(variable.text(), _of_type(written))


def _make_writable(out: Extractor, name: str) -> None:
    for index in range(len(out.declarations) - 1, out.owner, -1):
        each = out.declarations[index]
        if each.name == name and each.owner == out.owner and "final" in each.modifiers:
            out.declarations[index] = each._replace(
                modifiers=tuple(word for word in each.modifiers if word != "final")
            )
            return


def _type_text(node: SgNode | None) -> str:
    """Return an annotation's text, with `typing.Self` as `Self` and without the strings of a `Literal`."""
    text = text_of(node)
    if text.endswith(".Self"):
        return "Self"
    return _LITERAL_TYPE.sub("", text) if "Literal" in text else text


def _of_type(written: str) -> MemberChain:
    """Return the chain of a variable that is annotated so."""
    return written or UNKNOWN, ()


def _named_by(value: SgNode | None) -> str:
    """Return the type that an expression names, if it is written as one could be."""
    if value is None:
        return ""
    if value.kind() == "conditional_expression":
        first, _, second = map(_type_text, parts(value))
        are_types = _TYPE_EXPRESSION.fullmatch(first) and _TYPE_EXPRESSION.fullmatch(second)
        return f"{EITHER}[{first}, {second}]" if are_types else ""
    text = _type_text(value) if value.kind() in _TYPE_EXPRESSIONS else ""
    return text if _TYPE_EXPRESSION.fullmatch(text) else ""


def _assignment(out: Extractor, node: SgNode) -> None:
    target, value, written = node.field("left"), node.field("right"), _type_text(node.field("type"))
    if target is None:
        return
    chain = _of_type(written) if written else out.chain(value)
    is_simple = target.kind() in ("identifier", "attribute")
    for each in [target] if is_simple or target.kind() == "subscript" else parts(target):
        attribute = each.field("attribute")
        if attribute and out.chain(each.field("object")) == (THIS, ()):
            owner = out.owner
            while owner and out.declarations[owner].kind != "class":
                owner = out.declarations[owner].owner
            _field(out, attribute, None, owner, written, chain if is_simple else UNKNOWN_CHAIN)
        elif each.kind() == "identifier" and out.around.kind not in ("file", "class"):
            _bind(out, each, chain if is_simple else UNKNOWN_CHAIN)
            out.let_stand_for(each.text(), _named_by(value) if is_simple else "")
        elif each.kind() == "identifier" and is_simple and _is_alias(each.text(), written, text_of(value)):
            out.declare("alias", each, node, type=_type_text(value))
        elif each.kind() == "identifier":
            _field(
                out,
                each,
                node if is_simple else None,
                out.owner,
                written,
                chain if is_simple else UNKNOWN_CHAIN,
            )


def _is_alias(name: str, written: str, value: str) -> bool:
    return written.endswith("TypeAlias") or all(map(_TYPE_NAME.fullmatch, (name, value)))


def _field(
    out: Extractor, name: SgNode, body: SgNode | None, owner: int, written: str, value: MemberChain
) -> None:
    holder = out.declarations[owner]
    is_frozen = any(re.search(r"\bfrozen\b(?!\s*=\s*False)", " ".join(each)) for each in holder.annotations)
    is_frozen |= any(each.endswith("NamedTuple") for each in holder.supertypes)
    modifiers = ["final"] if is_frozen or re.match(r"(?:\w+\.)?Final\b", written) else []
    modifiers += ["static"] if re.match(r"(?:\w+\.)?ClassVar\b", written) else []
    is_private = name.text().startswith("_") and not name.text().endswith("__")
    out.declare(
        "field",
        name,
        body,
        owner=owner,
        visibility="private" if is_private else "public",
        modifiers=tuple(modifiers),
        type=written,
        value=None if value[0] == UNKNOWN else value,
        stands_for=_named_by(body.field("right")) if body and holder.kind == "file" else "",
    )


def _bind(out: Extractor, target: SgNode | None, value: MemberChain = UNKNOWN_CHAIN) -> None:
    """Add the local variables in a target. One that gets a value of unknown type keeps the type it had."""
    if target is None or target.kind() in ("attribute", "subscript"):
        return
    if target.kind() != "identifier":
        inner = parts(target)
        for each in inner:
            _bind(out, each, value if len(inner) == 1 else UNKNOWN_CHAIN)
    elif value[0] != UNKNOWN or out.chain(target) == (IN_SCOPE, (target.text(),)):
        out.bind(out.take(target), value)


def _loop(out: Extractor, node: SgNode) -> None:
    root, steps = out.chain(node.field("right"))
    _bind(out, node.field("left"), (root, (*steps, ELEMENT)))


def _comprehension(out: Extractor, node: SgNode) -> None:
    for clause in parts(node):
        if clause.kind() == "for_in_clause":
            _loop(out, clause)


def _narrow(out: Extractor, node: SgNode) -> None:
    """Give a variable the type that an `isinstance` in a condition tests it for."""
    for name, written in _ISINSTANCE.findall(text_of(next(iter(parts(node)), None))):
        out.narrow(name, written)


def _lambda(out: Extractor, node: SgNode) -> None:
    for parameter in parts(node.field("parameters")):
        _bind(out, parameter.field("name") or parameter)


def _type_alias(out: Extractor, node: SgNode) -> None:
    if name := node.find(kind="identifier"):
        out.declare("alias", name, node, type=_type_text(parts(node)[-1]))


def _annotation(out: Extractor, node: SgNode) -> None:
    """Record the types that an annotation names in quotes."""
    text = node.text()
    if ('"' in text or "'" in text) and "Literal" not in text and "Annotated" not in text:
        for name in re.findall(r"[A-Za-z_][\w.]*", text):
            out.refer((name, ()), node)


def _keyword(out: Extractor, node: SgNode) -> None:
    if name := node.field("name"):
        out.take(name)


def _attribute(out: Extractor, node: SgNode) -> Link:
    name = node.field("attribute")
    return node.field("object") or UNKNOWN, out.take(name) if name else ""


def _call(out: Extractor, node: SgNode) -> Link:
    function = node.field("function")
    called = text_of(function)
    if called in ("cast", "typing.cast", "t.cast") and len(arguments := parts(node.field("arguments"))) == 2:
        out.refer(out.chain(function), node)
        return _type_text(arguments[0]), ""
    return SUPER if called == "super" else function or UNKNOWN, ""


def _entered(out: Extractor, node: SgNode) -> None:
    """Bind the name after `as`, in a `with` or an `except`."""
    root, steps = out.chain(parts(node)[0])
    _bind(out, node.field("alias"), (root, (*steps, AWAITED)))


def _inner(out: Extractor, node: SgNode) -> Link:
    return next(iter(parts(node)), UNKNOWN), ""


_COMPREHENSIONS = (
    "list_comprehension",
    "set_comprehension",
    "dictionary_comprehension",
    "generator_expression",
)
_HANDLERS: dict[str, Handler] = {
    "import_statement": _import,
    "import_from_statement": _import,
    "future_import_statement": Extractor.skip,
    "decorated_definition": _definition,
    "class_definition": _definition,
    "function_definition": _definition,
    "assignment": _assignment,
    "type_alias_statement": _type_alias,
    "for_statement": _loop,
    **dict.fromkeys(_COMPREHENSIONS, _comprehension),
    "lambda": _lambda,
    **dict.fromkeys(("if_statement", "elif_clause", "assert_statement"), _narrow),
    "as_pattern": _entered,
    "named_expression": lambda out, node: _bind(out, node.field("name"), out.chain(node.field("value"))),
    "keyword_argument": _keyword,
    "type": _annotation,
}

PYTHON = Syntax(
    handlers=_HANDLERS,
    links={
        "attribute": _attribute,
        "call": _call,
        "subscript": lambda _, node: (node.field("value") or UNKNOWN, ELEMENT),
        "await": _inner,
        "parenthesized_expression": _inner,
    },
    starts=frozenset(("attribute",)),
    names={"identifier": "value"},
    roots={**_LITERALS, "list": "list", "dictionary": "dict", "set": "set", "tuple": "tuple"},
    blocks=frozenset((*_COMPREHENSIONS, "lambda")),
)
