"""The scanner of the members that a file takes from what it imports, such as `system` after `import os`."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ast_grep_py import SgNode

from adr_ledger.source.names import ImportPlace, MemberUse, PlaceFinder
from adr_ledger.source.probes import Source
from adr_ledger.source.syntax import nodes, parsed, span

_EVERY_NAME = "*"  # stands for the name of an import that brings in all of a module's members
_IMPORTS = frozenset(("import_statement", "import_from_statement", "import_spec", "use_declaration"))
# The nodes that take a member, each with the fields of the owner and of the member.
_ACCESSES = {
    "attribute": ("object", "attribute"),
    "member_expression": ("object", "property"),
    "subscript_expression": ("object", "index"),
    "nested_type_identifier": ("module", "name"),
    "selector_expression": ("operand", "field"),
    "qualified_type": ("package", "name"),
    "scoped_identifier": ("path", "name"),
    "scoped_type_identifier": ("path", "name"),
}
_TRANSPARENT = frozenset(
    ("parenthesized_expression", "await_expression", "as_expression", "non_null_expression")
)
_ASSIGNMENTS = {"assignment": ("left", "right"), "variable_declarator": ("name", "value")}
# The fields in which a name is declared, or is a label, and so refers to nothing.
_NAMING_FIELDS = ("name", "attribute", "key")
_LOCAL_DECLARATIONS = frozenset(("short_var_declaration", "var_declaration", "lexical_declaration"))


class _Member(NamedTuple):
    """A module as its import writes it, and the names that lead on from there."""

    module: str
    names: tuple[str, ...] = ()

    def then(self, *names: str) -> "_Member":
        return _Member(self.module, (*self.names, *names))


# An expression or an import, the member that it stands for, and the name that it gives that, if any.
_Binding = tuple[SgNode, _Member, str]


def scan_members(source: Source, dialect: str) -> list[MemberUse]:
    """Return each use of a member of an imported module, under whatever name the file has for it."""
    root = parsed(source, dialect)
    read_imports = {"python": _python, "go": _go, "rust": _rust}.get(dialect, _javascript)
    pending = list(read_imports(root))
    occurrences: dict[str, list[SgNode]] = {}
    for name in nodes(root, _name_kinds(dialect)):
        occurrences.setdefault(name.text(), []).append(name)
    imported = {alias for _, _, alias in pending}

    uses: list[tuple[tuple[int, int], _Member]] = []
    followed: set[tuple[str, str]] = set()
    for node, member, alias in pending:
        if not alias:
            node, member = _with_accesses(node, member)
            pending += _assigned(node, member)
        elif alias == _EVERY_NAME:
            for text, names in occurrences.items():
                if text not in imported and not any(map(_is_definition, names)):
                    pending += [(name, member.then(text), "") for name in names if _is_reference(name)]
        elif (alias, member.module) not in followed:
            followed.add((alias, member.module))
            names = [name for name in occurrences.get(alias, ()) if _is_reference(name)]
            pending += [(name, member, "") for name in names if not _is_shadowed(name, node)]
        if member.names:
            uses.append((span(node), member))
    places = PlaceFinder(source.text)
    first: dict[_Member, ImportPlace] = {}
    for where, member in sorted(uses):
        first.setdefault(member, places.find(*where))
    return [(place, *member) for member, place in first.items()]


def _name_kinds(dialect: str) -> list[str]:
    if dialect in ("python", "javascript"):
        return ["identifier"]
    return ["identifier", "type_identifier", *(["package_identifier"] if dialect == "go" else [])]


def _python(root: SgNode) -> Iterator[_Binding]:
    for statement in nodes(root, ["import_statement", "import_from_statement"]):
        module = _text(statement, "module_name")
        if statement.find(kind="wildcard_import"):
            yield statement, _Member(module), _EVERY_NAME
        for item in statement.field_children("name"):
            name, alias = _text(item, "name") or item.text(), _text(item, "alias")
            if module:
                yield statement, _Member(module, (name,)), alias or name
            else:
                top = name.partition(".")[0]
                yield statement, _Member(name if alias else top), alias or top


def _go(root: SgNode) -> Iterator[_Binding]:
    for spec in nodes(root, ["import_spec"]):
        path = _text(spec, "path")[1:-1]
        # By convention, a package's name is its last segment without a version or `go-`.
        name = re.sub(r"[./]v\d+\Z", "", path).rpartition("/")[2].removeprefix("go-").removesuffix("-go")
        yield spec, _Member(path), _text(spec, "name").replace(".", _EVERY_NAME) or name


def _rust(root: SgNode) -> Iterator[_Binding]:
    """Yield each glob, under the module "". Any other path is among a file's statements already."""
    if glob := root.find(kind="use_wildcard"):
        yield glob, _Member(""), _EVERY_NAME


def _javascript(root: SgNode) -> Iterator[_Binding]:
    for statement in nodes(root, ["import_statement", "export_statement"]):
        is_import = statement.kind() == "import_statement"
        string = statement.find(kind="string") if is_import else statement.field("source")
        if string is None:
            continue
        module = _Member(string.text()[1:-1])
        for item in nodes(statement, ["import_specifier", "export_specifier"]):
            name = _text(item, "name")
            member = module if name == "default" else module.then(name)
            yield item, member, (_text(item, "alias") or name) if is_import else ""
        for name_node in statement.find_all(kind="identifier") if is_import else ():
            if _parent(name_node).kind() != "import_specifier":
                yield statement, module, name_node.text()
    for call in root.find_all(
        kind="call_expression", has={"field": "function", "regex": "^(import|require)$"}
    ):
        if string := call.find(kind="string"):
            yield call, _Member(string.text()[1:-1]), ""
    for name in ("process", "console"):  # modules that need no import
        yield root, _Member(name), name


def _with_accesses(node: SgNode, member: _Member) -> tuple[SgNode, _Member]:
    """Return the longest expression that only takes members from a node, and what it stands for."""
    while True:
        parent = _parent(node)
        kind = parent.kind()
        if kind in _ACCESSES and _is_field(node, _ACCESSES[kind][0]):
            name = _text(parent, _ACCESSES[kind][1])
            if kind == "subscript_expression" and not name.startswith(("'", '"')):
                return node, member
            member = member.then(name.strip("'\""))
        elif kind == "argument_list" and _text(_parent(parent), "function") == "getattr":
            literal = re.match(r"""\([^,]+,\s*["'](\w+)["']""", parent.text())
            if not literal or parent.children()[1] != node:
                return node, member
            parent, member = _parent(parent), member.then(literal[1])
        elif kind not in _TRANSPARENT:
            return node, member
        node = parent


def _assigned(value: SgNode, member: _Member) -> Iterator[_Binding]:
    """Yield the names that an assignment gives to a value, or to the members that it takes from it."""
    assignment = _parent(value)
    target_field, value_field = _ASSIGNMENTS.get(assignment.kind(), ("", ""))
    if target_field and _is_field(value, value_field):
        targets = [(assignment.field(target_field), member)]
        for target, taken in targets:
            if target and target.kind() in ("identifier", "shorthand_property_identifier_pattern"):
                yield target, taken, target.text()
            for part in target.children() if target and target.kind() == "object_pattern" else ():
                if part.kind() == "pair_pattern":
                    targets.append((part.field("value"), taken.then(_text(part, "key").strip("'\""))))
                elif part.is_named():
                    name = part.field("left") or part
                    targets.append((name, taken.then(name.text())))


def _is_reference(name: SgNode) -> bool:
    """Return whether a name is looked up, and is not part of an import, a declaration or a longer name."""
    if any(_is_field(name, field) for field in _NAMING_FIELDS):
        return False
    return not any(above.kind() in _IMPORTS for above in name.ancestors())


def _is_definition(name: SgNode) -> bool:
    kind = _parent(name).kind()
    if kind in _ACCESSES or kind == "keyword_argument":
        return False
    if "parameter" in kind or "pattern" in kind or _is_field(name, "name") or _is_field(name, "pattern"):
        return True
    return kind in ("assignment", "for_statement", "for_in_clause") and _is_field(name, "left")


def _is_shadowed(name: SgNode, binding: SgNode) -> bool:
    """Return whether a parameter or a local variable around a name hides the binding that it would have."""
    text, start = name.text(), span(name)[0]
    bound_at = span(binding)[0]
    for above in name.ancestors():
        above_start, above_end = span(above)
        if above_start <= bound_at < above_end:
            return False
        declared = [above.field("parameters"), above.field("parameter"), above.field("receiver")]
        if above.kind() in ("block", "statement_block", "statement_list"):
            before = [s for s in above.children() if s.kind() in _LOCAL_DECLARATIONS and span(s)[1] <= start]
            declared += [s.field("left") or s.children()[1].field("name") for s in before]
        for node in filter(None, declared):
            for other in node.find_all(kind="identifier"):
                is_default = _is_field(other, "value") or _is_field(other, "right")
                if other.text() == text and not is_default and _parent(other).kind() not in _ACCESSES:
                    return True
    return False


def _parent(node: SgNode) -> SgNode:
    return node.parent() or node


def _is_field(node: SgNode, field: str) -> bool:
    return _parent(node).field(field) == node


def _text(node: SgNode, field: str) -> str:
    child = node.field(field)
    return child.text() if child else ""
