"""Edits to users' YAML that leave every other character as it was: comments, order, quotes, line ends."""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any

import webencodings
from ruamel.yaml import YAML
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode

from adr_ledger.formats.yaml_values import YamlError, read_documents
from adr_ledger.model.errors import AdrError
from adr_ledger.model.globs import nfc
from adr_ledger.system.files import inside, write_atomically

Keys = tuple[str, ...]

_BYTE_ORDER_MARKS = (b"\xef\xbb\xbf", b"\xff\xfe", b"\xfe\xff")
_NOT_TEXT_WHEN_PLAIN = r"(?i)~|null|true|false|yes|no|on|off|[-+.]?\d[\d_.e+xo]*"


def edited_bytes(root: str, path: str, edit: Callable[[str], str]) -> bytes:
    """A file after an edit of its text, in the encoding and with the line ends that it had."""
    with open(inside(root, path), "rb") as stream:
        data = stream.read()
    try:
        text, encoding = webencodings.decode(data, webencodings.UTF8, "strict")
    except UnicodeDecodeError:
        raise AdrError(
            f"{path} is not UTF-8, and editing it would lose characters; save it as UTF-8"
        ) from None
    edited = edit(text.replace("\r\n", "\n"))
    mark = next((mark for mark in _BYTE_ORDER_MARKS if data.startswith(mark)), b"")
    encoded: bytes = webencodings.encode(edited.replace("\n", "\r\n") if "\r\n" in text else edited, encoding)
    return mark + encoded


def edit_file(root: str, path: str, edit: Callable[[str], str]) -> None:
    write_atomically(inside(root, path), edited_bytes(root, path, edit))


def inline(value: Any) -> str:
    """A value as YAML on one line, quoted only where it must be."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{inline(key)}: {inline(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(inline, value)) + "]"
    if not isinstance(value, str):
        return json.dumps(value)
    if (
        re.fullmatch(r"[\w./$][\w./ ()$+-]*", value)
        and value == value.strip()
        and not re.fullmatch(_NOT_TEXT_WHEN_PLAIN, value)
    ):
        return value
    if value.isprintable():
        return "'" + value.replace("'", "''") + "'"
    return '"' + "".join(json.dumps(c, ensure_ascii=not c.isprintable())[1:-1] for c in value) + '"'


def set_key(text: str, entry_id: str, key: str, value: Any) -> str:
    """Give one key of the decision or constraint with this id a value, adding the key if need be."""
    entry = next((node for node in _entries(text) if _id_of(node) == entry_id), None)
    if entry is None:
        raise AdrError(f"`{entry_id}` is not written out in its file, so it must be edited by hand")
    written = inline(value)
    if pair := next((pair for pair in entry.value if pair[0].value == key), None):
        start, end = pair[0].end_mark.index, _end_of_pair(text, *pair)
        comments = "".join(f"  {comment}" for comment in _comments_within(text, pair, end))
        edited = f"{text[:start]}: {written}{comments}{text[end:]}"
    elif entry.flow_style:
        end = _end_of_pair(text, *entry.value[-1])
        edited = f"{text[:end]}, {key}: {written}{text[end:]}"
    else:
        end = (text + "\n").index("\n", _end_of_pair(text, *entry.value[-1]))
        edited = f"{text[:end]}\n{' ' * entry.value[0][0].start_mark.column}{key}: {written}{text[end:]}"
    _assert_only_change(text, edited, entry_id, key)
    return edited


def rewrite_scalars(text: str, rewrite: Callable[[str | None, Keys, str], str]) -> str:
    """Offer each value, with its entry's id and the keys above it, to be replaced by another."""
    replacements: dict[tuple[int, int], str] = {}
    for entry in _entries(text):
        for keys, node in _scalars(entry, ()):
            if (new := rewrite(_id_of(entry), keys, node.value)) != node.value:
                start, end = node.start_mark.index, _end_of(text, node)
                anchor = re.match(r"&\S+\s+", text[start:end])
                replacements[start + (anchor.end() if anchor else 0), end] = inline(new)
    for (start, end), written in sorted(replacements.items(), reverse=True):
        text = text[:start] + written + text[end:]
    return text


def _entries(text: str) -> list[MappingNode]:
    documents = YAML(typ="base", pure=True).compose_all(text)
    nodes = (node for top in documents for node in (top.value if isinstance(top, SequenceNode) else [top]))
    return [node for node in nodes if isinstance(node, MappingNode)]


def _id_of(entry: MappingNode) -> str | None:
    return next((nfc(str(value.value).strip()) for key, value in entry.value if key.value == "id"), None)


def _scalars(node: Node, keys: Keys) -> Iterator[tuple[Keys, ScalarNode]]:
    if isinstance(node, ScalarNode):
        yield keys, node
    elif isinstance(node, SequenceNode):
        for item in node.value:
            yield from _scalars(item, keys)
    else:
        for key, value in node.value:
            yield from _scalars(value, keys if key.value == "<<" else (*keys, key.value))


def _end_of_pair(text: str, key: Node, value: Node) -> int:
    after_key: int = key.end_mark.index
    # An alias has the place of its anchor, and a blank value none of its own.
    if found := re.compile(r"\s*:\s*\*[^\s,\]}]+").match(text, after_key):
        return found.end()
    if isinstance(value, ScalarNode) and not value.value and value.style is None:
        return text.index(":", after_key) + 1
    return _end_of(text, value)


def _end_of(text: str, node: Node) -> int:
    """Where its own text ends. The marks of a block take in the comments and blank lines after it."""
    if isinstance(node, MappingNode) and not node.flow_style:
        return _end_of_pair(text, *node.value[-1])
    if isinstance(node, SequenceNode) and not node.flow_style:
        aliases = list(re.finditer(r"(?m)^ *- +\*\S+", text[node.start_mark.index : node.end_mark.index]))
        return max(
            _end_of(text, node.value[-1]), node.start_mark.index + (aliases[-1].end() if aliases else 0)
        )
    return len(text[: node.end_mark.index].rstrip())


def _comments_within(text: str, pair: tuple[Node, Node], end: int) -> list[str]:
    """The comments inside a value that is being replaced, so that they can follow the new one."""
    start = pair[0].end_mark.index
    characters = list(text[start:end])
    for _, scalar in _scalars(pair[1], ()):
        for index in range(max(start, scalar.start_mark.index), min(end, scalar.end_mark.index)):
            characters[index - start] = "x"
    return re.findall(r"(?<=\s)#.*", "".join(characters))


def _assert_only_change(before: str, after: str, entry_id: str, key: str) -> None:
    """An anchor can make one edit reach other entries, or leave an alias with nothing to name."""

    def rest(text: str) -> list[Any]:
        entries: list[Any] = [e for d in read_documents(text)[0] for e in (d if isinstance(d, list) else [d])]
        is_edited = [isinstance(e, dict) and nfc(e.get("id", "").strip()) == entry_id for e in entries]
        return [{**e, key: None} if edited else e for e, edited in zip(entries, is_edited, strict=True)]

    try:
        if key == "id" or rest(before) == rest(after):
            return
    except YamlError:
        pass
    raise AdrError(f"`{key}` of `{entry_id}` cannot be set without changing more than that; edit it by hand")
