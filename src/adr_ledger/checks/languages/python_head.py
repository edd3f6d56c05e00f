"""Where a Python file's imports end. It is apart from the scanner, which most edits need not load."""

import re


def end_of_imports(text: str) -> int:
    """No import statement reaches past this; 0 if there is none."""
    if (last := text.rfind("import")) < 0:
        return 0
    past = re.compile(r"\n[ \t]*(?:def|class|async)\b").search(text, last)
    return past.start() if past else len(text)


def have_equal_imports(old: str, new: str, *, of_equal_kinds: bool) -> bool:
    """True only if they surely have. An edit to the blocks above an import can change its kind."""
    if old[: end_of_imports(old)] == new[: end_of_imports(new)]:
        return True
    if of_equal_kinds or old.count("import") != new.count("import"):
        return False
    from adr_ledger.checks.languages.python_diff import edited_parts

    return not any("import" in part for part in edited_parts(old, new))
