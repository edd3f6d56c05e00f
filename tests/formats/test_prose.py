import pytest

from adr_ledger.formats.prose import stated_reason


@pytest.mark.parametrize(
    ("document", "reason"),
    [
        ("---\nid: 1\n---\n# Cents\n\nDate: today\n\n## Context\n\nFloats lose.\n\nMore.\n", "Floats lose."),
        (
            "# Cents\n## Context and Problem Statement\n<!-- fill in -->\n### Money\nFloats lose.",
            "Floats lose.",
        ),
        ("Cents\n=====\n\nContext\n-------\n\nFloats lose.\n", "Floats lose."),
        ("= Cents\n\n== 1. Background\n\n**Floats** [lose](https://e.example).\n", "Floats lose."),
        ("# Cents\n\n## Decision\n\nUse cents.\n", None),
    ],
)
def test_the_reason_is_the_first_paragraph_of_the_context(document, reason):
    assert stated_reason(document) == reason
