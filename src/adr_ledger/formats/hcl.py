"""Terraform and other HCL as plain lists, dicts and scalars.

A block's labels nest as keys, a block inside a block is always a list, and an expression is its text.
"""

import json
import re
from typing import TYPE_CHECKING, Any

from adr_ledger.formats.numbers import with_spelling

if TYPE_CHECKING:
    from ast_grep_py import SgNode

HclPlace = tuple[str | int, ...]

_MERGED_BLOCKS = ("locals", "terraform")  # Terraform reads several of these as one
_NUMBER = re.compile(r"-?\d+(\.\d+)?([eE][+-]?\d+)?")
_WORDS = {"true": True, "false": False, "null": None}
_ESCAPE = re.compile(r'\\(?:[nrt"\\]|u[0-9a-fA-F]{4})')


class _Located:
    """A value as it is being built, with the line on which it starts."""

    def __init__(self, value: Any, node: "SgNode") -> None:
        self.value = value  # a scalar, or a list or dict of `_Located`
        self.node = node

    @property
    def line(self) -> int:
        return self.node.range().start.line + 1


def parse_hcl(text: str) -> list[Any]:
    """Return the one document of a text. Raises ValueError."""
    return [_plain(_read(text))]


def hcl_lines(text: str) -> dict[HclPlace, int]:
    """Return the line of each value, by its place."""
    lines = {}
    pending: list[tuple[HclPlace, _Located]] = [((0,), _read(text))]
    while pending:
        place, item = pending.pop()
        lines[place] = item.line
        if isinstance(item.value, dict | list):
            children = item.value.items() if isinstance(item.value, dict) else enumerate(item.value)
            pending += [((*place, step), child) for step, child in children]
    return lines


def _read(text: str) -> _Located:
    from ast_grep_py import SgRoot

    root = SgRoot(text, "hcl").root()
    # The parser skips what it cannot read, and supplies an empty token for what is missing.
    for node in root.find_all(any=[{"kind": "ERROR"}, {"regex": "^$"}]):
        if node.parent() is not None or node.kind() == "ERROR":
            raise ValueError(f"not HCL: line {node.range().start.line + 1}")
    if _children(root, "object"):
        raise ValueError("not HCL: it looks like JSON")
    return _Located(_body(root, is_top=True), root)


def _plain(item: _Located) -> Any:
    if isinstance(item.value, dict):
        return {key: _plain(child) for key, child in item.value.items()}
    if isinstance(item.value, list):
        return [_plain(child) for child in item.value]
    return item.value


def _children(node: "SgNode", *kinds: str) -> list["SgNode"]:
    return [child for child in node.children() if child.kind() in kinds]


def _body(owner: "SgNode", *, is_top: bool = False) -> dict[str, _Located]:
    """Return the attributes and blocks of a file or a block."""
    entries: dict[str, _Located] = {}
    for body in _children(owner, "body"):
        for node in _children(body, "attribute", "block"):
            names = [_unquoted(each.text()) for each in _children(node, "identifier", "string_lit")]
            if node.kind() == "attribute":
                (expression,) = _children(node, "expression")
                _set(entries, names[0], _Located(_expression(expression), node))
                continue
            block = _Located(_body(node), node)
            if names[0] == "dynamic" and not is_top and isinstance(block.value.get("content"), _Located):
                # What it generates is listed with the blocks that are written out, so that no rule misses it.
                for content in _as_list(block.value.pop("content")):
                    _add_block(entries, names[1:], content, as_list=True)
            _add_block(entries, names, block, as_list=not is_top)
    return entries


def _add_block(entries: dict[str, _Located], names: list[str], block: _Located, *, as_list: bool) -> None:
    if not names:
        raise ValueError(f"not HCL: the block at line {block.line} has no name")
    *outer, last = names
    for name in outer:
        labels = entries.setdefault(name, _Located({}, block.node))
        if not isinstance(labels.value, dict):
            raise ValueError(f"line {block.line}: `{name}` is used both with and without labels")
        entries = labels.value
    known = entries.get(last)
    if known is None:
        entries[last] = _Located([block], block.node) if as_list else block
    elif not as_list and not outer and last in _MERGED_BLOCKS and isinstance(known.value, dict):
        for name, item in block.value.items():
            _merge(known.value, name, item)
    elif isinstance(known.value, list):
        known.value.append(block)
    else:  # such as two `provider "aws"` blocks
        entries[last] = _Located([known, block], known.node)


def _merge(entries: dict[str, _Located], name: str, item: _Located) -> None:
    if name in entries and item.node.kind() == "block":
        entries[name] = _Located([*_as_list(entries[name]), *_as_list(item)], entries[name].node)
    else:
        _set(entries, name, item)


def _set(entries: dict[str, _Located], name: str, item: _Located) -> None:
    if name in entries:
        raise ValueError(f"line {item.line}: the key `{name}` is doubled")
    entries[name] = item


def _as_list(item: _Located) -> list[_Located]:
    return item.value if isinstance(item.value, list) else [item]


def _expression(node: "SgNode") -> Any:
    """Return a literal as its value, and any other expression as its text."""
    text = node.text()
    inner = node
    while inner.kind() in ("expression", "literal_value", "collection_value", "template_expr"):
        parts = [each for each in inner.children() if each.is_named() and each.kind() != "comment"]
        if len(parts) != 1:
            return text
        inner = parts[0]
    kind, spelled = inner.kind(), inner.text()
    if kind == "tuple":
        return [_Located(_expression(item), item) for item in _children(inner, "expression")]
    if kind == "object":
        pairs = [(each, _children(each, "expression")) for each in _children(inner, "object_elem")]
        return {_unquoted(key.text()): _Located(_expression(value), each) for each, (key, value) in pairs}
    if kind in ("string_lit", "quoted_template"):
        return _unquoted(spelled)
    if kind == "heredoc_template":
        body = "".join(line + "\n" for line in spelled.split("\n")[1:-1])
        from textwrap import dedent  # slow to load, and seldom needed

        return dedent(body) if spelled.startswith("<<-") else body
    if number := _NUMBER.fullmatch(spelled):
        return with_spelling(float(spelled), spelled) if number[1] or number[2] else int(spelled)
    return _WORDS.get(spelled, text)


def _unquoted(text: str) -> str:
    if not text.startswith('"'):
        return text
    return _ESCAPE.sub(lambda escape: json.loads(f'"{escape[0]}"'), text[1:-1])
