"""The generated pages are current, and the limits that the reference states are the real ones."""

import importlib
import re

import reference


def text_of(name):
    return (reference.FOLDER / name).read_text(encoding="utf-8")


def test_the_generated_pages_are_current():
    for path, text in reference.pages().items():
        assert text_of(path.name) == text, "run `make docs`"


def test_every_key_is_described():
    assert re.findall(r"(?m)^.*\| +\|$", text_of("keys.md")) == []


def test_the_stated_limits_are_the_real_ones():
    rows = re.findall(
        r"(?m)^\|[^|]*\| ([\d,]+) ?(MiB|MB)?[^|]*\|.*?`([\w.]+)\.(MAX_\w+)` \|$",
        text_of("limits.md"),
    )
    assert len(rows) == text_of("limits.md").count(".MAX_") > 20
    for number, unit, module, name in rows:
        stated = int(number.replace(",", "")) * {"": 1, "MB": 10**6, "MiB": 2**20}[unit]
        assert stated == getattr(importlib.import_module(f"adr_ledger.{module}"), name), name
