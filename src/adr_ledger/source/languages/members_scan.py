"""The scanner of the members that a file takes from what it imports, such as `system` after `import os`."""

import re
from collections.abc import Container, Iterator
from functools import cached_property
from typing import NamedTuple

from ast_grep_py import SgNode

from adr_ledger.source.names import MemberUse, PlaceFinder
from adr_ledger.source.probes import Source
from adr_ledger.source.syntax import nodes, parsed, span, without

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
# The nodes whose names are local variables: in that field, or with "" as any child but a type or a default.
_DECLARING = {
    **dict.fromkeys(("assignment", "for_statement", "for_in_clause", "for_in_statement"), "left"),
    **dict.fromkeys(("variable_declarator", "var_spec", "function_definition", "class_definition"), "name"),
    **dict.fromkeys(("function_declaration", "class_declaration", "function_item"), "name"),
    **dict.fromkeys(("let_declaration", "for_expression"), "pattern"),
    **dict.fromkeys(("arrow_function", "catch_clause"), "parameter"),
    **dict.fromkeys(("as_pattern_target", "pattern_list", "tuple_pattern", "array_pattern"), ""),
    **dict.fromkeys(("object_pattern", "list_splat_pattern", "assignment_pattern", "rest_pattern"), ""),
}
_NAMES = ("identifier", "shorthand_property_identifier_pattern", "variable_declarator")
_FUNCTION = re.compile("function|method_de|lambda$|func_literal|closure_expression|comprehension|generator_e")
_RUST_CALL = r"(?<![\w.:])(?<!fn )(?:::)?(?:\w++::)*+\w++(?=!?\(|::<)"
_BLOCK = re.compile("block$|^for_|^if_statement|^catch_clause")


class _Member(NamedTuple):
    """A module as its import writes it, and the names that lead on from there."""

    module: str
    names: tuple[str, ...] = ()

    def then(self, *names: str) -> "_Member":
        return _Member(self.module, (*self.names, *names))


# An expression or an import, the member that it stands for, and the name that it gives that, if any.
_Binding = tuple[SgNode, _Member, str]


class Bindings:
    """The names and expressions by which a file reaches what it imports."""

    def __init__(self, root: SgNode, dialect: str, only: Container[str] | None = None) -> None:
        """`only` are the names whose uses are followed, if not all."""
        self._root, self._dialect = root, dialect
        read_imports = {"python": _python, "go": _go, "rust": _rust}.get(dialect, _javascript)
        self.found = list(read_imports(root))
        imported = {alias for _, _, alias in self.found}
        followed: set[tuple[str, str, tuple[int, int]]] = set()
        for index, (node, member, alias) in enumerate(self.found):  # which grows meanwhile
            if not alias:
                node, member = _with_accesses(node, member)
                self.found[index] = node, member, alias
                self.found += _assigned(node, member)
            elif only is not None and alias not in only:
                continue
            elif alias == _EVERY_NAME:
                for text, names in self._occurrences.items():
                    if text not in imported and not self.defines(text):
                        self.found += [(name, member.then(text), "") for name in names if is_reference(name)]
            elif (key := (alias, member.module, span(self._scope(node)))) not in followed:
                followed.add(key)
                self.found += [(name, member, "") for name in self.reached(alias, node) if is_reference(name)]

    @cached_property
    def _occurrences(self) -> dict[str, list[SgNode]]:
        by_text: dict[str, list[SgNode]] = {}
        for name in nodes(self._root, _name_kinds(self._dialect)):
            by_text.setdefault(name.text(), []).append(name)
        return by_text

    def defines(self, name: str) -> bool:
        """Return whether the file declares something of this name, anywhere."""
        return any(map(_is_definition, self.occurrences(name)))

    def occurrences(self, name: str) -> list[SgNode]:
        return self._occurrences.get(name, [])

    def reached(self, alias: str, binding: SgNode) -> list[SgNode]:
        """Return the occurrences of a name in a binding's scope that no parameter or local variable hides."""
        start, end = span(self._scope(binding))
        names = [name for name in self.occurrences(alias) if start <= span(name)[0] < end]
        bound_at, bound_to = span(binding)
        hiding = []
        for name in filter(_declares_a_variable, names):
            scope = span(self._scope(name))
            if scope != (start, end) and not (scope[0] <= bound_at and bound_to <= scope[1]):
                # In Go and Rust a variable starts after its declaration, so `url := url.Parse(x)` works.
                starts_late = self._dialect in ("go", "rust") and "parameter" not in _parent(name).kind()
                hiding.append((span(_statement_of(name))[1], scope[1]) if starts_late else scope)
        hiding.sort(reverse=True)
        visible = []
        hidden_to = 0
        for name in names:
            at = span(name)[0]
            while hiding and hiding[-1][0] <= at:
                hidden_to = max(hidden_to, hiding.pop()[1])
            if at >= hidden_to or _is_in_signature(name):
                visible.append(name)
        return visible

    def _scope(self, node: SgNode) -> SgNode:
        """Return the function, block or file in which a name that is declared here is known."""
        if _DECLARING.get(_parent(node).kind()) == "name":
            node = _parent(node)  # a function's own name is known outside it
        is_hoisted = self._dialect == "python" or _statement_of(node).kind() == "variable_declaration"
        ends_with_its_block = node.kind() in _NAMES and not is_hoisted
        for above in node.ancestors():
            kind = above.kind()
            if _FUNCTION.search(kind) or kind == "class_definition":
                return above
            if ends_with_its_block and _BLOCK.search(kind):
                return above
        return node.get_root().root()


def scan_members(source: Source, dialect: str) -> list[MemberUse]:
    """Return each use of a member of an imported module, under whatever name the file has for it."""
    bindings = [each for each in Bindings(parsed(source, dialect), dialect).found if each[1].names]
    found = {(span(node), member): False for node, member, alias in bindings if not alias}
    for node, member, alias in bindings:
        if alias and _parent(node).kind() in _ASSIGNMENTS:
            found.pop((span(node), member), None)  # the value on the right is the use
        elif alias:
            found[span(node), member] = True
    if dialect == "rust":
        found |= dict.fromkeys(_rust_calls(source), False)
    places = PlaceFinder(source.text)
    return [(places.find(*where), *member, found[where, member]) for where, member in sorted(found)]


def _rust_calls(source: Source) -> Iterator[tuple[tuple[int, int], _Member]]:
    """Yield each call of a path or of an imported name, also in the arguments of macros."""
    from adr_ledger.source.languages.rust_scan import scan_rust

    imported = {alias: path for _, _, path, alias in scan_rust(source, "rust")[0]}
    comments_and_strings = nodes(parsed(source, "rust"), ["line_comment", "block_comment", "string_content"])
    for call in re.finditer(_RUST_CALL, without(source.text, map(span, comments_and_strings))):
        *module, name = imported.get(call[0]) or call[0].split("::")
        if module:
            yield call.span(), _Member("::".join(module), (name,))


def _name_kinds(dialect: str) -> list[str]:
    if dialect == "python":
        return ["identifier"]
    if dialect in ("javascript", "typescript", "tsx"):
        types = [] if dialect == "javascript" else ["type_identifier"]
        return ["identifier", "shorthand_property_identifier_pattern", *types]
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


def is_reference(name: SgNode) -> bool:
    """Return whether a name is looked up, and is not part of an import, a declaration or a longer name."""
    if name.kind().endswith("pattern") or any(_is_field(name, field) for field in _NAMING_FIELDS):
        return False
    return not any(above.kind() in _IMPORTS for above in name.ancestors())


def _is_definition(name: SgNode) -> bool:
    kind = _parent(name).kind()
    if kind in _ACCESSES or kind == "keyword_argument":
        return False
    if "parameter" in kind or "pattern" in kind or _is_field(name, "name") or _is_field(name, "pattern"):
        return True
    return kind in ("assignment", "for_statement", "for_in_clause") and _is_field(name, "left")


def _declares_a_variable(name: SgNode) -> bool:
    parent = _parent(name)
    if parent.kind() == "expression_list":
        return _is_field(parent, "left") and ":=" in (each.kind() for each in _parent(parent).children())
    if parent.kind() == "pair_pattern":
        return _is_field(name, "value")
    field = "" if "parameter" in parent.kind() else _DECLARING.get(parent.kind())
    if field == "":
        return not any(_is_field(name, other) for other in ("value", "right", "type"))
    return field is not None and _is_field(name, field)


def _statement_of(name: SgNode) -> SgNode:
    """Return the declaration that holds a variable's name, or the name if it stands in none."""
    for above in name.ancestors():
        if above.kind().endswith(("declaration", "range_clause")):
            return above
        if _BLOCK.search(above.kind()):
            break
    return name


def _is_in_signature(name: SgNode) -> bool:
    """Return whether a name is used in a parameter's type or default, which the parameters do not hide."""
    if _declares_a_variable(name):
        return False
    for above in name.ancestors():
        if "parameter" in above.kind():
            return True
        if above.kind().endswith("block") or _FUNCTION.search(above.kind()):
            break
    return False


def _parent(node: SgNode) -> SgNode:
    return node.parent() or node


def _is_field(node: SgNode, field: str) -> bool:
    return _parent(node).field(field) == node


def _text(node: SgNode, field: str) -> str:
    child = node.field(field)
    return child.text() if child else ""
