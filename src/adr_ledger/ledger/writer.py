"""Writing YAML: new text, and edits that leave every other character of a user's file as it was.

Edits are spliced into the text because a YAML library that loads and dumps it moves comments and
changes quotes and indentation. Each edit is read back, and refused if it changed anything else.
"""

import json
import re
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from difflib import SequenceMatcher
from typing import Any

import webencodings
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode

from adr_ledger.formats.text import one_line
from adr_ledger.formats.yaml import YamlError, entries_in, read_documents
from adr_ledger.model.errors import AdrError
from adr_ledger.model.globs import nfc
from adr_ledger.model.policy import policy_of
from adr_ledger.repo.files import inside, write_atomically

KeyPath = tuple[str, ...]  # the keys that lead from an entry to one of its values

_LINE_WIDTH = 100
_BYTE_ORDER_MARKS = (b"\xef\xbb\xbf", b"\xff\xfe", b"\xfe\xff")
_SAFE_WITHOUT_QUOTES = r"[\w./$][\w./ ()$+-]*(?<! )"
_NOT_TEXT_WITHOUT_QUOTES = (
    r"(?i)null|true|false|yes|no|on|off|\.inf|\.nan|\.?\d[\d_.]*(e[-+]?\d+)?|0[xob][\da-f_]+"
)


def inline_yaml(value: object) -> str:
    """Return a value as YAML on one line, quoted only where it must be."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{inline_yaml(k)}: {inline_yaml(v)}" for k, v in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(inline_yaml, value)) + "]"
    if not isinstance(value, str):
        return json.dumps(value)
    if re.fullmatch(_SAFE_WITHOUT_QUOTES, value) and not re.fullmatch(_NOT_TEXT_WITHOUT_QUOTES, value):
        return value
    if value.isprintable():
        return "'" + value.replace("'", "''") + "'"
    return '"' + "".join(map(_escape_character, value)) + '"'


def block_yaml(values: Mapping[str, object], indent: str = "") -> str:
    """Return a mapping as YAML with a line for each key, and for each item of `layers` or of a long list."""
    text = ""
    for key, value in values.items():
        if isinstance(value, dict):
            text += f"{indent}{key}:\n" + block_yaml(value, indent + "  ")
        elif isinstance(value, list) and (key == "layers" or len(inline_yaml(value)) > _LINE_WIDTH):
            text += f"{indent}{key}:\n" + "".join(f"{indent}  - {inline_yaml(item)}\n" for item in value)
        else:
            text += f"{indent}{key}: {inline_yaml(value)}\n"
    return text


def edit_file(root: str, path: str, edit: Callable[[str], str]) -> None:
    """Apply an edit to a file's text, and save it."""
    write_atomically(inside(root, path), edited_bytes(root, path, edit))


def edited_bytes(root: str, path: str, edit: Callable[[str], str]) -> bytes:
    """Return a file's content after an edit of its text, with the encoding and line ends that it had."""
    if policy := policy_of(path):
        raise AdrError(f"{path} belongs to the policy `{policy}`, and can be changed only at its source")
    with open(inside(root, path), "rb") as stream:
        data = stream.read()
    try:
        text, encoding = webencodings.decode(data, webencodings.UTF8, "strict")
    except UnicodeDecodeError:
        message = f"{path} is not UTF-8, and editing it would lose characters; save it as UTF-8"
        raise AdrError(message) from None
    edited = edit(text.replace("\r\n", "\n"))
    mark = next(filter(data.startswith, _BYTE_ORDER_MARKS), b"")
    encoded: bytes = webencodings.encode(_restore_line_ends(text, edited), encoding)
    return mark + encoded


def set_keys(text: str, changes: Iterable[tuple[str, str, object]]) -> str:
    """Apply `set_key` for each entry id, key and value."""
    for entry_id, key, value in changes:
        text = set_key(text, entry_id, key, value)
    return text


def set_key(text: str, entry_id: str, key: str, value: object, *, after: str | None = None) -> str:
    """Set one key of the decision or constraint with this id. A new key goes last, or after `after`."""
    node = next((node for node in _entry_nodes(text) if _node_id(node) == entry_id), None)
    if node is None:
        raise AdrError(f"`{entry_id}` is not written out in its file, so it must be edited by hand")
    written = inline_yaml(value)
    (change,) = _entry_values(f"{{{key}: {written}}}")
    wanted = _entry_values(text)
    wanted = [entry | change if _value_id(entry) == entry_id else entry for entry in wanted]
    for edited in _splice_key(text, node, key, written, after):
        if _reads_as(edited, wanted):
            return edited
    raise AdrError(f"`{key}` of `{entry_id}` cannot be set without changing more than that; edit it by hand")


def set_item_key(text: str, index: int, key: str, value: object) -> str:
    """Set one key of an item, in a file whose only key holds a list of mappings or a single one.

    The caller must read the result back, since an anchor can carry the edit to other items.
    """
    _, item = _entry_nodes(text)[0].value[0]
    if isinstance(item, SequenceNode):
        item = item.value[index]
    return next(_splice_key(text, item, key, inline_yaml(value), None))


def append_item(text: str, list_key: str, item: Mapping[str, object]) -> str:
    """Add an item to the list under a file's only key. The caller must read the result back."""
    tops = [node for node in _entry_nodes(text) if node.value]
    if not tops:
        return f"{text.rstrip()}\n{list_key}:\n{_block_item(item, '  ')}\n".lstrip("\n")
    key, items = tops[0].value[0]
    start, end = items.start_mark.index, _pair_end(text, key, items)
    if isinstance(items, MappingNode):  # A single item may stand for a list of one.
        listed = f"[{text[start:end]}]" if items.flow_style else "- " + text[start:end].replace("\n", "\n  ")
        return append_item(text[:start] + listed + text[end:], list_key, item)
    if not isinstance(items, SequenceNode) or not items.value:
        if tops[0].flow_style:
            return next(_splice_key(text, tops[0], list_key, inline_yaml([item]), None))
        comments = "".join(f"  {comment}" for comment in _comments_in_value(text, key, items))
        text = f"{text[: key.end_mark.index]}:{comments}{text[end:]}"
        end = key.end_mark.index
    elif items.flow_style:
        end = _node_end(text, items.value[-1])
        return f"{text[:end]}, {inline_yaml(item)}{text[end:]}"
    dash = re.search(r"(?m)^( *)-\s", text)
    indent = dash[1] if dash else " " * (key.start_mark.column + 2)
    end = _line_end(text, end)
    return f"{text[:end]}\n{_block_item(item, indent)}{text[end:]}"


def rewrite_scalars(text: str, rewrite: Callable[[str | None, KeyPath, str], str]) -> str:
    """Replace each scalar with `rewrite(its entry's id, the keys above it, its value)`.

    A scalar may be passed more than once, and must get the same answer each time.
    """
    replacements: dict[tuple[int, int], str] = {}
    for entry in _entry_nodes(text):
        for keys, node in _scalar_nodes(entry, ()):
            new = rewrite(_node_id(entry), keys, node.value)
            if new != node.value:
                start, end = node.start_mark.index, _node_end(text, node)
                if anchor := re.match(r"&\S+\s+", text[start:end]):
                    start += anchor.end()
                replacements[start, end] = inline_yaml(new)
    if not replacements:
        return text

    def rewritten(entry_id: str | None, keys: KeyPath, value: object) -> object:
        if isinstance(value, dict):
            return {key: rewritten(entry_id, (*keys, str(key)), item) for key, item in value.items()}
        if isinstance(value, list):
            return [rewritten(entry_id, keys, item) for item in value]
        return rewrite(entry_id, keys, str(value))

    wanted = [rewritten(_value_id(entry), (), entry) for entry in _entry_values(text)]
    for (start, end), written in sorted(replacements.items(), reverse=True):
        text = text[:start] + written + text[end:]
    if not _reads_as(text, wanted):
        raise AdrError("a value that must change shares an anchor with one that must not; edit it by hand")
    return text


def _escape_character(character: str) -> str:
    if character.isprintable() and character not in '"\\':
        return character
    if character > "\uffff":  # JSON would write a surrogate pair, which YAML reads as two characters.
        return f"\\U{ord(character):08x}"
    return json.dumps(character)[1:-1]


def _restore_line_ends(original: str, edited: str) -> str:
    if "\r\n" not in original:
        return edited
    if original.count("\r\n") == original.count("\n"):
        return edited.replace("\n", "\r\n")
    # The line ends are mixed, so each unchanged line gets back its own.
    before, after = (re.findall(r".*\n|.+", text) for text in (original, edited))
    matcher = SequenceMatcher(None, [line.replace("\r\n", "\n") for line in before], after, autojunk=False)
    for old, new, size in matcher.get_matching_blocks():
        after[new : new + size] = before[old : old + size]
    return "".join(after)


def _splice_key(text: str, node: MappingNode, key: str, written: str, after: str | None) -> Iterator[str]:
    """Yield the text with the key set in each place that it could go, the best place first."""
    new_line = "\n" + " " * node.value[0][0].start_mark.column
    for name, value in node.value:
        if name.value == key:
            end = _pair_end(text, name, value)
            comments = "".join(f"  {comment}" for comment in _comments_in_value(text, name, value))
            if comments and node.flow_style:
                comments += new_line
            yield f"{text[: name.end_mark.index]}: {written}{comments}{text[end:]}"
            return
    # A line added after a block of text can change how that text ends, so the other places follow.
    preferred = [pair for pair in node.value if pair[0].value == after]
    for pair in [*preferred, *reversed(node.value)]:
        end = _pair_end(text, *pair)
        if node.flow_style:
            yield f"{text[:end]}, {key}: {written}{text[end:]}"
        else:
            end = _line_end(text, end)
            yield f"{text[:end]}{new_line}{key}: {written}{text[end:]}"


def _block_item(item: Mapping[str, object], indent: str) -> str:
    return f"{indent}- {block_yaml(item, indent + '  ').strip()}"


def _entry_values(text: str) -> list[Any]:
    documents, _ = read_documents(text)
    return entries_in(documents)


def _reads_as(text: str, wanted: list[object]) -> bool:
    """Return whether the text holds exactly these entries, as it may not if an edit touched an anchor."""
    try:
        return _entry_values(text) == wanted
    except YamlError:
        return False


def _value_id(entry: object) -> str | None:
    if isinstance(entry, dict):
        return next((nfc(str(entry[key]).strip()) for key in ("id", "adjusts") if key in entry), None)
    return None


def _entry_nodes(text: str) -> list[MappingNode]:
    """Parse a file's entries into nodes, which know their place in the text."""
    try:
        read_documents(text)  # This enforces the limits on depth and aliases.
        with warnings.catch_warnings(action="ignore"):  # ruamel warns of a reused anchor, which YAML allows.
            documents = list(YAML(typ="base", pure=True).compose_all(text))
    except (YamlError, YAMLError) as error:
        raise AdrError(f"a file to edit is not valid YAML: {one_line(str(error))}") from None
    nodes: list[Node] = []
    for top in documents:
        nodes += top.value if isinstance(top, SequenceNode) else [top]
    return [node for node in nodes if isinstance(node, MappingNode)]


def _node_id(entry: MappingNode) -> str | None:
    return next(
        (nfc(str(value.value).strip()) for key, value in entry.value if key.value in ("id", "adjusts")), None
    )


def _scalar_nodes(node: Node, keys: KeyPath) -> Iterator[tuple[KeyPath, ScalarNode]]:
    if isinstance(node, ScalarNode):
        yield keys, node
    elif isinstance(node, SequenceNode):
        for item in node.value:
            yield from _scalar_nodes(item, keys)
    else:
        for key, value in node.value:
            yield from _scalar_nodes(value, keys if key.value == "<<" else (*keys, key.value))


def _line_end(text: str, index: int) -> int:
    return (text + "\n").index("\n", index)


def _pair_end(text: str, key: Node, value: Node) -> int:
    """Return where the text of a key and its value ends."""
    after_key: int = key.end_mark.index
    # The parser gives an alias the position of its anchor, and a blank value no position of its own.
    if alias := re.compile(r"\s*:\s*\*[^\s,\]}]+").match(text, after_key):
        return alias.end()
    if isinstance(value, ScalarNode) and not value.value and value.style is None:
        colon = re.compile(r"\s*:").match(text, after_key)
        return colon.end() if colon else after_key
    return _node_end(text, value)


def _node_end(text: str, node: Node) -> int:
    """Return where a node's own text ends. The parser's end of a block includes the comments after it."""
    if isinstance(node, MappingNode) and not node.flow_style:
        return _pair_end(text, *node.value[-1])
    if isinstance(node, SequenceNode) and not node.flow_style:
        start: int = node.start_mark.index
        aliases = re.finditer(r"(?m)^ *- +\*\S+", text[start : node.end_mark.index])
        return max([start, _node_end(text, node.value[-1]), *(start + alias.end() for alias in aliases)])
    return len(text[: node.end_mark.index].rstrip())


def _comments_in_value(text: str, key: Node, value: Node) -> list[str]:
    """Return the comments inside a value that is being replaced, so that they can follow the new one."""
    start, end = key.end_mark.index, _pair_end(text, key, value)
    characters = list(text[start:end])
    for _, scalar in _scalar_nodes(value, ()):  # Blank them out, since a `#` in one is no comment.
        first = scalar.start_mark.index
        if scalar.style in ("|", ">"):  # The first line of a block of text may end in a comment.
            first = _line_end(text, first)
        for index in range(max(start, first), min(end, scalar.end_mark.index)):
            characters[index - start] = "x"
    return re.findall(r"(?<=\s)#.*", "".join(characters))
