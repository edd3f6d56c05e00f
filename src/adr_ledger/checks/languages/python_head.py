"""Where a Python file's imports end. It is apart from the scanner, which most edits need not load."""

import re


def end_of_imports(text: str) -> int:
    """No import statement reaches past this; 0 if there is none."""
    if (last := text.rfind("import")) < 0:
        return 0
    past = re.compile(r"\n[ \t]*(?:def|class|async)\b").search(text, last)
    return past.start() if past else len(text)


def have_equal_imports(old: str, new: str) -> bool:
    """True only if the texts are the same as far as either has imports."""
    return old[: end_of_imports(old)] == new[: end_of_imports(new)]
