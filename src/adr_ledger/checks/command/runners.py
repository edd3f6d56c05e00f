"""Finds the commands that `find` and `xargs` run, among the words of a call to either."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

_EXEC = ("-exec", "-execdir")
# What follows an `-exec` whose result `find` does not use: nothing, or a branch for other files.
_USES_NO_RESULT = r"(?:\) ?)*(?:(?:-o|-or|,) (?:\( )*-(?:i?name|i?path|i?regex|type) .*)?"
_XARGS_OPTION_WITH_VALUE = r"-[0oprtx]*[adEIJLnPRSs]|--(?:arg-file|delimiter|max-(?:args|procs|chars))"
_XARGS_SPLITS = r"(?:^| )(?:-[0oprtx]*[IiLln]|--(?:replace|max-args|max-lines))"
_XARGS_PLACEHOLDER = r"(?:^| )(?:-[0oprtx]*(?:[IJ] ?|i)|--replace=)(\S+)"


class InnerCommand(NamedTuple):
    """A command that `find` or `xargs` runs. Its words are `words[start:end]` of the outer call."""

    start: int
    end: int
    # `step`: run for each file, and `find` drops its status. `test`: its status picks files for `find`.
    # `batch`: given as many files as fit. `each`: given a set number of them by `xargs`.
    role: Literal["step", "test", "batch", "each"]
    placeholder: str = "{}"  # the text in its words that is replaced by a file's name


def commands_of_find(words: Sequence[str], start: int) -> Iterator[InnerCommand]:
    """Yield the command of each `-exec` in the words from `start` on, which have no quotes."""
    first = None
    for index in range(start, len(words)):
        if first is None:
            first = index + 1 if words[index] in _EXEC else None
        elif words[index] == "+" and words[index - 1] == "{}":
            yield InnerCommand(first, index, "batch")
            first = None
        elif words[index] == ";":
            is_negated = words[first - 2] in ("!", "-not")
            is_step = not is_negated and re.fullmatch(_USES_NO_RESULT, " ".join(words[index + 1 :]))
            yield InnerCommand(first, index, "step" if is_step else "test")
            first = None


def commands_of_xargs(words: Sequence[str], start: int) -> Iterator[InnerCommand]:
    """Yield the command after the options that begin at `start`, if there is one."""
    index = start
    while index < len(words) and words[index].startswith("-"):
        index += 2 if re.fullmatch(_XARGS_OPTION_WITH_VALUE, words[index]) else 1
    if index < len(words):
        options = " ".join(words[start:index])
        placeholder = re.search(_XARGS_PLACEHOLDER, options)
        role: Literal["each", "batch"] = "each" if re.search(_XARGS_SPLITS, options) else "batch"
        yield InnerCommand(index, len(words), role, placeholder[1] if placeholder else "{}")
