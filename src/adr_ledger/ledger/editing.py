"""Edits to users' YAML that leave every other character as it was: comments, order, quotes, line ends."""

import json
import re
import warnings
from collections.abc import Callable, Iterator
from difflib import SequenceMatcher
from typing import Any

import webencodings
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode

from adr_ledger.formats.text import one_line
from adr_ledger.formats.yaml_values import YamlError, entries_in, read_documents
from adr_ledger.model.errors import AdrError
from adr_ledger.model.globs import nfc
from adr_ledger.system.files import inside, write_atomically

Keys = tuple[str, ...]

_BYTE_ORDER_MARKS = (b"\xef\xbb\xbf", b"\xff\xfe", b"\xfe\xff")
_NOT_TEXT_WHEN_PLAIN = (
    r"(?i)null|true|false|yes|no|on|off|\.inf|\.nan|\.?\d[\d_.]*(e[-+]?\d+)?|0[xob][\da-f_]+"
)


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
    encoded: bytes = webencodings.encode(_with_line_ends_of(text, edited), encoding)
    return mark + encoded


def _with_line_ends_of(original: str, edited: str) -> str:
    crlf, every = original.count("\r\n"), original.count("\n")
    if crlf in (0, every):
        return edited.replace("\n", "\r\n") if crlf else edited
    before, after = (re.findall(r".*\n|.+", text) for text in (original, edited))
    matcher = SequenceMatcher(None, [line.replace("\r\n", "\n") for line in before], after, autojunk=False)
    for old, new, size in matcher.get_matching_blocks():
        after[new : new + size] = before[old : old + size]
    return "".join(after)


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
    return '"' + "".join(map(_escaped, value)) + '"'


def _escaped(character: str) -> str:
    if character.isprintable() and character not in '"\\':
        return character
    # JSON would write a surrogate pair, which YAML reads as two characters.
    return f"\\U{ord(character):08x}" if character > "\uffff" else json.dumps(character)[1:-1]


def set_key(text: str, entry_id: str, key: str, value: Any, *, after: str | None = None) -> str:
    """Give one key of the decision or constraint with this id a value.

    A key that is not there yet goes last, or after the key named.
    """
    entry = next((node for node in _entries(text) if _id_of(node) == entry_id), None)
    if entry is None:
        raise AdrError(f"`{entry_id}` is not written out in its file, so it must be edited by hand")
    written = inline(value)
    (meant,) = _read(f"{{{key}: {written}}}")
    wanted = [{**each, **meant} if _name(each) == entry_id else each for each in _read(text)]
    for edited in _ways_to_set(text, entry, key, written, after):
        if _reads_as(edited, wanted):
            return edited
    raise AdrError(f"`{key}` of `{entry_id}` cannot be set without changing more than that; edit it by hand")


def _ways_to_set(text: str, entry: MappingNode, key: str, written: str, after: str | None) -> Iterator[str]:
    new_line = "\n" + " " * entry.value[0][0].start_mark.column
    if pair := next((pair for pair in entry.value if pair[0].value == key), None):
        start, end = pair[0].end_mark.index, _end_of_pair(text, *pair)
        comments = "".join(f"  {comment}" for comment in _comments_within(text, pair, end))
        comments += new_line if comments and entry.flow_style else ""
        yield f"{text[:start]}: {written}{comments}{text[end:]}"
        return
    # A line after a block of text can change how that text ends, so there may be need of another place.
    for pair in [*(pair for pair in entry.value if pair[0].value == after), *reversed(entry.value)]:
        end = _end_of_pair(text, *pair)
        if entry.flow_style:
            yield f"{text[:end]}, {key}: {written}{text[end:]}"
        else:
            end = (text + "\n").index("\n", end)
            yield f"{text[:end]}{new_line}{key}: {written}{text[end:]}"


def rewrite_scalars(text: str, rewrite: Callable[[str | None, Keys, str], str]) -> str:
    """Offer each value, with its entry's id and the keys above it, to be replaced by another.

    It may be offered more than once, and must get the same answer.
    """
    replacements: dict[tuple[int, int], str] = {}
    for entry in _entries(text):
        for keys, node in _scalars(entry, ()):
            if (new := rewrite(_id_of(entry), keys, node.value)) != node.value:
                start, end = node.start_mark.index, _end_of(text, node)
                anchor = re.match(r"&\S+\s+", text[start:end])
                replacements[start + (anchor.end() if anchor else 0), end] = inline(new)
    edited = text
    for (start, end), written in sorted(replacements.items(), reverse=True):
        edited = edited[:start] + written + edited[end:]

    def rewritten(name: str | None, keys: Keys, value: Any) -> Any:
        if isinstance(value, dict):
            return {key: rewritten(name, (*keys, str(key)), item) for key, item in value.items()}
        if isinstance(value, list):
            return [rewritten(name, keys, item) for item in value]
        return rewrite(name, keys, str(value))

    if replacements and not _reads_as(edited, [rewritten(_name(each), (), each) for each in _read(text)]):
        raise AdrError("a value that must change shares an anchor with one that must not; edit it by hand")
    return edited


def _read(text: str) -> list[Any]:
    return entries_in(read_documents(text)[0])


def _reads_as(text: str, wanted: list[Any]) -> bool:
    """An anchor can make one edit reach other entries, or leave an alias with nothing to name."""
    try:
        return _read(text) == wanted
    except YamlError:
        return False


def _name(entry: Any) -> str | None:
    return nfc(str(entry["id"]).strip()) if isinstance(entry, dict) and "id" in entry else None


def _entries(text: str) -> list[MappingNode]:
    try:
        read_documents(text)  # it has the limits on depth and aliases
        with warnings.catch_warnings(action="ignore"):  # of an anchor's name used twice, which YAML allows
            documents = list(YAML(typ="base", pure=True).compose_all(text))
    except (YamlError, YAMLError) as error:
        raise AdrError(f"a file to edit is not valid YAML: {one_line(str(error))}") from None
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
        colon = re.compile(r"\s*:").match(text, after_key)
        return colon.end() if colon else after_key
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
        first = scalar.start_mark.index
        if scalar.style in ("|", ">"):  # its first line may end in a comment
            first = (text + "\n").index("\n", first)
        for index in range(max(start, first), min(end, scalar.end_mark.index)):
            characters[index - start] = "x"
    return re.findall(r"(?<=\s)#.*", "".join(characters))
