"""Fills one file's table from its syntax tree, in any language that a `Syntax` describes.

One search gives the nodes that matter in the order of the text. Local variables end here: a chain that starts
with one is recorded as starting with the variable's type, or with the expression that gave it its value.
"""

import re
from bisect import bisect_right
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from itertools import accumulate, count, filterfalse
from operator import add
from typing import Any, Literal

from ast_grep_py import SgNode

from adr_ledger.source.names import ImportPlace, ImportScan
from adr_ledger.source.probes import Source
from adr_ledger.source.syntax import SUSPECT_NODES, has_syntax_error, is_syntax_error, parsed, span
from adr_ledger.source.table.model import (
    GIVEN,
    IN_SCOPE,
    UNKNOWN,
    UNKNOWN_CHAIN,
    Declaration,
    DeclarationKind,
    Import,
    MemberChain,
    Reference,
    pack,
)

# One link of a chain: what comes before it, and the step that it adds, if any. What comes before is a node,
# or the chain's root.
Link = tuple[SgNode | str, str]
Handler = Callable[["Extractor", SgNode], None]
Role = Literal["type", "value", "none"]

_TABLE = " table"  # after a dialect, the key of a table among a source's parses
_MAX_SEARCHES = 3  # each compiles the rule again
_MAX_INHERITED_STEPS = 24  # each variable repeats the steps of the one that it is made from
_VISIBILITIES = ("public", "protected", "internal", "private")  # `protected internal` counts as the first
_COMMENT = re.compile(r"/\*.*?\*/|//[^\n]*", re.DOTALL)

_DOTTED_NAME = re.compile(r"[^\W\d][\w.]*")
_HOLDING_ARGUMENTS = frozenset(("call", "call_expression", "list", "tuple", "array"))


@dataclass(frozen=True)
class Syntax:
    """How a language writes declarations and references. The keys are kinds of nodes in its grammar."""

    handlers: Mapping[str, Handler]  # for imports, declarations and local variables
    links: Mapping[str, Callable[["Extractor", SgNode], Link]]  # for the expressions that form chains
    starts: Collection[str]  # the links that are references in themselves, as brackets are not
    names: Mapping[str, Role | Callable[[SgNode], Role]]  # identifiers, and what one stands for when alone
    roots: Mapping[str, str] = field(default_factory=dict)  # `this` and literals, with the root for each
    blocks: Collection[str] = ()  # where local variables end
    unsearched: Collection[str] = ()  # top-level nodes with nothing of interest inside, which saves time
    is_harmless_error: Callable[[SgNode], bool] = lambda node: False
    declaring: Collection[str] = ()  # the handlers that give all imports and declarations, if no other helps

    @cached_property
    def outline(self) -> "Syntax":
        """The syntax that finds the same imports and declarations, and looks for no references."""
        handlers = {kind: self.handlers[kind] for kind in self.declaring}
        return replace(self, handlers=handlers, starts=(), names={}, blocks=())

    @cached_property
    def search(self) -> Any:
        kinds = dict.fromkeys((*self.names, *self.starts, *self.blocks, *self.handlers))  # commonest first
        # It is compiled for each file, and one selector compiles in half the time of a rule for each kind.
        return {"rule": {"any": [{"kind": ", ".join(kinds)}, *SUSPECT_NODES]}}


def extract(source: Source, dialect: str, syntax: Syntax) -> ImportScan:
    """Return a file's packed table."""
    table = source.parsed[dialect + _TABLE] = Extractor(syntax, source.text).run(parsed(source, dialect))
    return table


def extract_outline(source: Source, dialect: str, syntax: Syntax) -> ImportScan:
    """Return a file's packed table, without its references unless another probe has already found them."""
    table: ImportScan | None = source.parsed.get(dialect + _TABLE)
    return table or Extractor(syntax.outline, source.text).run(parsed(source, dialect))


class Extractor:
    """The state of one pass over a file, with the methods that a language's handlers call."""

    def __init__(self, syntax: Syntax, text: str) -> None:
        self.syntax = syntax
        self._text = text
        self._line_starts = list(map(add, accumulate(map(len, text.split("\n")), initial=0), count()))
        self.imports: list[Import] = []
        self.declarations = [Declaration("file", "", (1, 1, 0), -1)]
        self.owner = 0  # the index of the innermost declaration
        self._references: dict[tuple[str, tuple[str, ...], int, int], Reference] = {}
        self._locals: dict[str, MemberChain] = {}
        self._stands_for: dict[str, str] = {}  # the type that a local names, until it is bound again
        # For each open block: where it ends, and the owner and the locals to go back to there.
        self._blocks: list[tuple[int, int, dict[str, MemberChain | None]]] = [(1 << 62, 0, {})]
        self._taken: set[int] = set()  # where the names start that are no references of their own
        self._taken_words: set[SgNode] = set()  # those that are one word, which are quicker to pass over
        self._skip_to = 0

    def run(self, root: SgNode) -> ImportScan:
        syntax, text, blocks, taken = self.syntax, self._text, self._blocks, self._taken
        handlers, names, starts, block_kinds = syntax.handlers, syntax.names, syntax.starts, syntax.blocks
        local_names = self._locals
        is_partial = False
        chain_start = -1
        for node in filterfalse(self._taken_words.__contains__, self._nodes(root)):
            start, end = span(node)
            if start < self._skip_to:
                continue
            while start >= blocks[-1][0]:
                self._close_block()
            kind = node.kind()
            if kind in block_kinds:
                blocks.append((end, self.owner, {}))
            try:
                if kind in names:
                    if start == end:
                        is_partial = True
                    elif start not in taken:
                        name, role = text[start:end].strip("@`"), names[kind]
                        if role == "type" or name not in local_names:
                            self._refer_to_name(node, name, role)
                elif kind in handlers:
                    handlers[kind](self, node)
                elif kind in starts:
                    if start != chain_start:  # the links inside a chain start where it does
                        chain_start = start
                        self.refer(self.chain(node), node)
                        taken.add(start)
                elif kind not in block_kinds and is_syntax_error(node) and not syntax.is_harmless_error(node):
                    is_partial = True
            except (IndexError, ValueError):
                # Handlers rely on the shapes that the grammar gives, which only a syntax error can spoil.
                if not has_syntax_error(root):
                    raise
                is_partial = True
        references = list(self._references.values()) if starts else []
        return pack(self.imports, self.declarations, references, is_partial=is_partial)

    def _nodes(self, root: SgNode) -> list[SgNode]:
        """Return the nodes that matter, in the order of the text."""
        children = root.named_children()
        unsearched = self.syntax.unsearched
        if not unsearched or sum(child.kind() not in unsearched for child in children) > _MAX_SEARCHES:
            return root.find_all(self.syntax.search)
        found = []
        for child in children:
            found += [child] if child.kind() in unsearched else child.find_all(self.syntax.search)
        return found

    @property
    def around(self) -> Declaration:
        """The innermost declaration."""
        return self.declarations[self.owner]

    def place_of(self, node: SgNode) -> ImportPlace:
        """Return a node's place. Only the part on its first line is underlined."""
        return self._place(*span(node))

    def _place(self, start: int, end: int) -> ImportPlace:
        line = bisect_right(self._line_starts, start)
        if end >= self._line_starts[line]:
            end = start + len(self._text[start : self._line_starts[line]].rstrip())
        return line, start - self._line_starts[line - 1] + 1, end - start

    def add_import(
        self, node: SgNode, name: str, alias: str, *, is_global: bool = False, is_conditional: bool = False
    ) -> None:
        """Record an import, and look no further into its node."""
        start, self._skip_to = span(node)
        line, column, width = self._place(start, self._skip_to)
        if self._text.endswith(";", start, start + width):
            width -= 1
        self.imports.append(Import((line, column, width), name, alias, self.owner, is_global, is_conditional))

    def set_package(self, node: SgNode, name: SgNode) -> None:
        self.declarations[0] = self.declarations[0]._replace(name=plain_name(name.text()))
        self.skip(node)

    def declare(self, kind: DeclarationKind, name: SgNode, body: SgNode | None, /, **fields: Any) -> int:
        """Add a declaration and return its index. It owns all that follows, up to the end of `body`."""
        fields.setdefault("name", self.take(name))
        fields.setdefault("owner", self.owner)
        return self.add(Declaration(kind, place=self.place_of(name), **fields), body)

    def add(self, declaration: Declaration, body: SgNode | None = None) -> int:
        """Add a declaration that has no name of its own in the text, as `declare` does for the others."""
        index = len(self.declarations)
        self.declarations.append(declaration)
        if body:
            self.enter(index, body)
        return index

    def enter(self, index: int, body: SgNode) -> None:
        """Make a declaration the owner of all that follows, up to the end of `body`."""
        self._blocks.append((span(body)[1], self.owner, {}))
        self.owner = index

    def bind(self, name: str, value: MemberChain = UNKNOWN_CHAIN) -> None:
        """Add a local variable to the innermost block."""
        self._stands_for.pop(name, None)
        self._blocks[-1][2].setdefault(name, self._locals.get(name))
        self._locals[name] = value if len(value[1]) <= _MAX_INHERITED_STEPS else UNKNOWN_CHAIN

    def narrow(self, name: str, written: str) -> None:
        """Give a local variable of unknown type the one that the code tests it for."""
        if self._locals.get(name) == UNKNOWN_CHAIN:
            self.bind(name, (written, ()))

    def hide(self, name: str) -> None:
        """Let a member of a local class hide a variable of the function around that class."""
        if name in self._locals:
            self._blocks[-1][2].setdefault(name, self._locals.pop(name))

    def supertype(self, written: str) -> str:
        """Return a supertype's text. A local variable of unknown value gets a name that nothing has."""
        first = re.split(r"[.<\[ ]", written)[0]
        if first not in self._locals:
            return written
        return (self._stands_for.get(first) or "$" + first) + written.removeprefix(first)

    def let_stand_for(self, name: str, written: str) -> None:
        """Record the type that a local variable's value names, if it names one."""
        self._stands_for[name] = written and self.supertype(written)

    def take(self, name: SgNode) -> str:
        """Return an identifier's text, and keep it from being read as a reference."""
        start, end = span(name)
        self._taken.add(start)
        text = self._text[start:end]
        if text.isidentifier():
            self._taken_words.add(name)
        return text.strip("@`")

    def is_taken(self, node: SgNode) -> bool:
        return span(node)[0] in self._taken

    def skip(self, node: SgNode) -> None:
        """Look at nothing more up to the end of a node."""
        self._skip_to = span(node)[1]

    def chain(self, node: SgNode | None) -> MemberChain:
        """Return an expression as a chain."""
        syntax = self.syntax
        steps: list[str] = []
        before: SgNode | str = node or UNKNOWN
        while not isinstance(before, str):
            kind = before.kind()
            if kind in syntax.links:
                before, step = syntax.links[kind](self, before)
                if step:
                    steps.append(step)
            elif kind in syntax.names:
                steps.append(before.text().strip("@`"))
                before = IN_SCOPE
            else:
                before = syntax.roots.get(kind, UNKNOWN)
        steps.reverse()
        if before == IN_SCOPE and not steps:
            return UNKNOWN_CHAIN
        if before == IN_SCOPE and steps[0] in self._locals:
            root, first_steps = self._locals[steps[0]]
            return root, (*first_steps, *steps[1:])
        return before, tuple(steps)

    def refer(self, chain: MemberChain, node: SgNode, owner: int | None = None) -> None:
        """Record that a declaration, the innermost unless one is given, refers to a chain at a node."""
        root, steps = chain
        if owner is None:
            owner = self.owner
        # A type counts once for each declaration, and a member once for each line.
        if steps:
            place = self.place_of(node)
            self._references.setdefault((root, steps, owner, place[0]), (root, steps, owner, place))
        elif root not in (IN_SCOPE, UNKNOWN) and (key := (root, steps, owner, 0)) not in self._references:
            self._references[key] = root, steps, owner, self.place_of(node)

    def _refer_to_name(self, node: SgNode, name: str, role: Role | Callable[[SgNode], Role]) -> None:
        if callable(role):
            role = role(node)
        if role == "type":
            self.refer((name, ()), node)
        elif role == "value":
            self.refer((IN_SCOPE, (name,)), node)

    def _close_block(self) -> None:
        _, self.owner, hidden = self._blocks.pop()
        for name, value in hidden.items():
            if value is None:
                self._locals.pop(name, None)
            else:
                self._locals[name] = value


def plain_name(written: str) -> str:
    """Return a dotted name without white space, comments, or the marks that escape a keyword."""
    if written.isidentifier():
        return written
    if "/" in written:
        written = _COMMENT.sub("", written)
    return "".join(written.split()).replace("@", "").replace("`", "")


def supertype_made_by(function: str, arguments: SgNode | None, type_arguments: str = "") -> str:
    """Return the text of a supertype that a call makes, with the names that it and any inner call get."""
    names = []
    pending = parts(arguments)
    for argument in pending:  # the list grows as it is read
        if argument.kind() in _HOLDING_ARGUMENTS:
            pending += parts(argument.field("arguments") or argument)
        elif name := _DOTTED_NAME.fullmatch(text_of(argument.field("value") or argument)):
            names.append(name[0])
    listed = [type_arguments[1:-1], f"{GIVEN}<{', '.join(names)}>" if names else ""]
    return f"{function}<{', '.join(filter(None, listed))}>" if any(listed) else function


@lru_cache(maxsize=1024)
def split_visibility(words: tuple[str, ...], default: str) -> tuple[str, tuple[str, ...]]:
    """Return the visibility among a declaration's modifiers, and the others without repeats."""
    visibility = next((word for word in _VISIBILITIES if word in words), default)
    return visibility, tuple(word for word in dict.fromkeys(words) if word not in _VISIBILITIES)


def text_of(node: SgNode | None) -> str:
    return node.text() if node else ""


def parts(node: SgNode | None) -> list[SgNode]:
    """Return a node's named children, without comments."""
    if node is None:
        return []
    children = node.named_children()
    for child in children:
        if "comment" in child.kind():
            return [each for each in children if not each.kind().endswith("comment")]
    return children


def parts_by_kind(node: SgNode) -> dict[str, SgNode]:
    """Return a node's first child of each kind, keywords included."""
    return {child.kind(): child for child in reversed(node.children())}
