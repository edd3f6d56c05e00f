import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from ruamel.yaml import YAML

from adr_ledger.formats.yaml import read_documents
from adr_ledger.ledger.writer import edit_file, inline_yaml, rewrite_scalars, set_key
from adr_ledger.model.errors import AdrError

# Ways to write what follows `key:`. Each ¶ becomes a comment of its own.
FLOW_VALUES = [" old", " 'a # b'", ' "é😀"', " [old, b]", " [old, ¶\n    b]", " {x: old}", " !!str 08", " []"]
BLOCK_VALUES = [
    *FLOW_VALUES,
    *(value + " ¶" for value in FLOW_VALUES),
    "",
    " ¶",
    " two\n  lines",
    " |\n  text\n  # no comment",
    " >- ¶\n  text\n\n  more",
    " |+\n  kept\n",
    "\n  - old ¶\n  ¶\n  - b",
    "\n- old\n- b ¶",
    "\n  x: old ¶\n  y:",
    "\n  - x: [old]\n    y: |\n      text",
]
KEYS = ["a", "b", "c"]


@st.composite
def entry(draw, name):
    keys = draw(st.permutations(["id", *draw(st.sets(st.sampled_from(KEYS)).map(sorted))]))
    is_flow = draw(st.booleans())
    values = st.sampled_from(FLOW_VALUES if is_flow else BLOCK_VALUES)
    pairs = [f"id: {name}" if key == "id" else f"{key}:{draw(values)}" for key in keys]
    if is_flow:
        return "{" + draw(st.sampled_from([", ", ", ¶\n  "])).join(pairs) + "}"
    return draw(st.sampled_from(["\n", "\n\n", "\n¶\n"])).join(pairs)


@st.composite
def files(draw):
    entries = [draw(entry(name)) for name in draw(st.permutations(["one", "two"]))]
    if draw(st.booleans()):
        text = "\n---\n".join(entries)
    else:
        text = "\n".join("- " + each.replace("\n", "\n  ") for each in entries)
    text = draw(st.sampled_from(["", "¶\n", "---\n"])) + text + draw(st.sampled_from(["", "\n", "\n¶\n"]))
    return re.sub("¶", lambda mark: f"# note{mark.start()};", text)


def entries_of(text):
    documents, doubled = read_documents(text)
    assert not doubled
    return [each for top in documents for each in (top if isinstance(top, list) else [top])]


def comments_of(text):
    return re.findall(r"# note\d+;", text)


@settings(max_examples=150)
@given(files(), st.sampled_from(KEYS), st.sampled_from(["new", "a: #b", ["x", "08"], {"k": "v"}, "1\n2"]))
def test_setting_a_key_changes_that_key_and_keeps_every_comment(text, key, value):
    edited = set_key(text, "one", key, value)
    assert entries_of(edited) == [{**e, key: value} if e["id"] == "one" else e for e in entries_of(text)]
    assert comments_of(edited) == comments_of(text)
    assert set_key(edited, "one", key, value) == edited


@settings(max_examples=60)
@given(files())
def test_rewriting_values_leaves_every_other_character(text):
    edited = rewrite_scalars(text, lambda name, keys, value: "new" if value == "old" else value)
    assert edited == text.replace("old", "new")


@given(st.text() | st.from_regex(r"[-+.]?[0-9a-fxo_.eE+-]{1,6}|\.inf|No|~|\U000e0001", fullmatch=True))
def test_text_written_inline_is_read_back_as_that_text(text):
    written = f"k: [{inline_yaml(text)}]\nj: {inline_yaml(text)}"
    assert entries_of(written) == [{"k": [text], "j": text}]
    assert YAML(typ="safe", pure=True).load(written)["j"] == text


def test_a_new_key_can_follow_another():
    text = "id: a\nstatus: x  # why\ncontext: y\n"
    assert set_key(text, "a", "date", "z", after="status") == "id: a\nstatus: x  # why\ndate: z\ncontext: y\n"


def test_an_alias_is_replaced_and_its_anchor_left_alone():
    text = "- {id: a, s: &s [x]}\n- id: b\n  s: *s  # shared\n"
    assert set_key(text, "b", "s", "y") == text.replace("*s", "y")
    assert set_key(text, "b", "t", "y") == text + "  t: y\n"


def test_a_merged_key_is_overridden_in_the_one_entry():
    text = "- &a {id: a, s: x}\n- <<: *a\n  id: b\n"
    assert set_key(text, "b", "s", "y") == text + "  s: y\n"


@pytest.mark.parametrize(
    "text", ["- &a {id: a, s: x}\n- {<<: *a, id: b}", "- {id: a, s: &s x}\n- {id: b, s: *s}"]
)
def test_an_edit_that_would_reach_another_entry_is_refused(text):
    with pytest.raises(AdrError, match="by hand"):
        set_key(text, "a", "s", "y")
    with pytest.raises(AdrError, match="by hand"):
        rewrite_scalars(text, lambda name, keys, value: "y" if (name, keys) == ("a", ("s",)) else value)


def test_a_shared_value_is_rewritten_where_all_its_uses_agree():
    text = "- {id: a, s: &s x}\n- {id: b, s: *s}\n- {id: c, t: &s z}"
    assert rewrite_scalars(text, lambda name, keys, value: value.replace("x", "y")) == text.replace("x", "y")


@pytest.mark.parametrize("text", ["id: [", "id: a\nx: &x [*x]", "id: b"])
def test_what_cannot_be_edited_gets_a_message(text):
    with pytest.raises(AdrError):
        set_key(text, "a", "s", "y")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("ends", [("\n", "\n"), ("\r\n", "\r\n"), ("\r\n", "\n")])
def test_a_file_keeps_its_encoding_and_line_ends(tmp_path, encoding, ends):
    text = "\ufeff# é😀{0}id: a{1}s: old{1}t: 1{0}".format(*ends)
    (tmp_path / "f.yaml").write_bytes(text.encode(encoding))
    edit_file(str(tmp_path), "f.yaml", lambda text: set_key(text, "a", "s", "new"))
    assert (tmp_path / "f.yaml").read_bytes() == text.replace("old", "new").encode(encoding)


def test_a_file_in_another_encoding_is_left_alone(tmp_path):
    (tmp_path / "f.yaml").write_bytes(b"id: a # \xe9\n")
    with pytest.raises(AdrError, match="not UTF-8"):
        edit_file(str(tmp_path), "f.yaml", lambda text: set_key(text, "a", "s", "new"))
    assert (tmp_path / "f.yaml").read_bytes() == b"id: a # \xe9\n"
