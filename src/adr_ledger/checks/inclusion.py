"""Whether one pattern is sure to match all that another does: globs, names and regular expressions.

Each answer follows from the patterns alone, so it holds for files that are yet to be written. False
means only that it could not be shown.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import product

from adr_ledger.model import globs
from adr_ledger.model.globs import Glob
from adr_ledger.source.names import ALONE, STDLIB, TOP

_FILE_NAME = r"\.[a-z0-9]+$"  # a folder may have a dot too, but seldom a lower-case ending
_MAX_ALTERNATIVES = 512
# One part of a regular expression: a class, an escape, a group's opening, a repeat, or any one character.
_REGEX_TOKEN = (
    r"(?s)\[\^?\]?(?:\[:\^?\w+:\]|\\.|[^\]\\])*\]|\\[pPx]\{[^}]*\}|\\[pP].|\\x..|\\[0-7]{1,3}|\\."
    r"|\(\?P?<\w+>|\(\?[\w-]*[:)]|(?:[*+?]|\{\d+,?\d*\})\??|."
)
_REPEAT = r"(?:[*+?]|\{\d+,?\d*\})\??"
_PLAIN_GROUP = r"\((?:\?:|\?P?<\w+>)?"


def glob_within(glob: str, others: Sequence[str]) -> bool:
    """Return whether the other globs match every path that this one does."""
    outer = list(map(_glob_segments, globs.parse_all(others)))
    for inner in globs.parse(glob):
        is_file = re.search(_FILE_NAME, inner.segments[-1])
        segments = list(inner.segments) if is_file else _glob_segments(inner)
        if not any(_segments_within(segments, each) for each in outer):
            return False
    return True


def globs_may_overlap(glob: str, others: Sequence[str]) -> bool:
    """Return whether some path could match both this glob and one of the others."""
    pairs = product(globs.parse(glob), globs.parse_all(others))
    return any(_segments_may_overlap(_glob_segments(one), _glob_segments(other)) for one, other in pairs)


def _glob_segments(glob: Glob) -> list[str]:
    """Return a glob's segments, in which `**` stands for any number of names, even none."""
    *folders, last = glob.segments
    if last == "**":
        return [*folders, "*", "**"]
    if "*" in last or "?" in last:
        return [*folders, last]
    return [*folders, last, "**"]  # a name that is spelled out may be a folder's


def module_within(name: str, others: Sequence[str], *, dots_nest: bool = True) -> bool:
    """Return whether the other names cover every module that this one does.

    Without `dots_nest`, a dot is part of a name: in JavaScript `lodash.merge` is not inside `lodash`.
    """
    if name in others:
        return True
    if name == STDLIB:
        return False
    inner = _module_segments(name, dots_nest)
    outer = [_module_segments(other, dots_nest) for other in others if other != STDLIB]
    return any(_segments_within(inner, each) for each in outer)


def modules_may_overlap(name: str, others: Sequence[str]) -> bool:
    """Return whether some module could be covered both by this name and by one of the others."""
    if others and STDLIB in (name, *others):
        return True
    # However a dot or a slash is read, names that differ in a plain first part stay apart.
    own = _module_segments(name.replace("/", "."), True)
    return any(_segments_may_overlap(own, _module_segments(each.replace("/", "."), True)) for each in others)


def _module_segments(name: str, dots_nest: bool) -> list[str]:
    plain = name.removeprefix(ALONE)
    separator = "::|[./]" if dots_nest and "/" not in plain else "::|/"
    segments = [] if plain == TOP else re.split(separator, plain)
    return segments if name.startswith(ALONE) else [*segments, "**"]


def name_within(name: str, others: Sequence[str]) -> bool:
    """Return whether one of the other names matches all that this one does, where `*` is any text."""
    return any(_sequence_within(name, other, "*", str.__eq__) for other in others)


def _segments_within(inner: list[str], outer: list[str]) -> bool:
    def fits(name: str, pattern: str) -> bool:
        return _sequence_within(name, pattern, "*", lambda one, other: other in (one, "?"))

    # A wildcard can be matched only by one in the same place, so try it on both sides of a `**`.
    spellings = [outer]
    if outer[-2:] == ["*", "**"]:
        spellings.append([*outer[:-2], "**", "*", "**"])
    if outer[-2:] == ["**", "*"]:
        spellings.append([*outer, "**"])
    return any(_sequence_within(inner, each, "**", fits) for each in spellings)


def _sequence_within(
    inner: Sequence[str], outer: Sequence[str], star: str, fits: Callable[[str, str], bool]
) -> bool:
    """Return whether `outer` matches `inner`, whose own stars only a star of `outer` can stand for."""
    reached = {0}  # how much of `inner` the parts of `outer` so far can match
    for part in outer:
        if part == star:
            reached = set(range(min(reached), len(inner) + 1))
        else:
            starts = [at for at in reached if at < len(inner) and inner[at] != star]
            reached = {at + 1 for at in starts if fits(inner[at], part)}
        if not reached:
            return False
    return len(inner) in reached


def _segments_may_overlap(first: Sequence[str], second: Sequence[str]) -> bool:
    """Compare two patterns name by name from each end, as far as neither has `**`."""
    for ends in (zip(first, second, strict=False), zip(reversed(first), reversed(second), strict=False)):
        for one, other in ends:
            if "**" in (one, other):
                break
            if not _names_may_overlap(one, other):
                return False
    return True


def _names_may_overlap(first: str, second: str) -> bool:
    one, other = re.split("[*?]", first), re.split("[*?]", second)
    if len(one) == len(other) == 1:
        return first == second
    starts_fit = one[0].startswith(other[0]) or other[0].startswith(one[0])
    return starts_fit and (one[-1].endswith(other[-1]) or other[-1].endswith(one[-1]))


def regex_within(pattern: str, others: Sequence[str]) -> bool:
    """Return whether one of the other expressions is found wherever this one is.

    That is so if each alternative of this one holds an alternative of another, as `\\bTODO\\b` holds `TODO`.
    """
    if pattern in others:
        return True
    from adr_ledger.formats.regex import names_a_line_break

    ignores_case, inner = _regex_alternatives(pattern)
    outer = []
    for other in others:
        other_ignores_case, alternatives = _regex_alternatives(other)
        if names_a_line_break(other) != names_a_line_break(pattern):
            continue  # `\s` means something else in each
        for alternative in alternatives:
            # Ignoring case makes a negated class match less.
            has_negation = re.search(r"\[:?\^|\\[PW]|\\p\{\^", "".join(alternative))
            if ignores_case == other_ignores_case or (other_ignores_case and not has_negation):
                outer.append(alternative)
    return all(any(_holds(alternative, other) for other in outer) for alternative in inner)


def _holds(whole: tuple[str, ...], part: tuple[str, ...]) -> bool:
    return any(whole[start : start + len(part)] == part for start in range(len(whole) - len(part) + 1))


def _regex_alternatives(pattern: str) -> tuple[bool, list[tuple[str, ...]]]:
    """Return whether an expression ignores case, and the sequences of parts that it chooses between."""
    tokens = re.findall(_REGEX_TOKEN, pattern.removeprefix("(?i)"))
    # Quoted text and flags change the meaning of what follows, so such an expression stays in one piece.
    if not any(token == r"\Q" or re.fullmatch(r"\(\?[\w-]*\)", token) for token in tokens):
        alternatives = _choices(tokens)
        if len(alternatives) <= _MAX_ALTERNATIVES:
            return pattern.startswith("(?i)"), alternatives
    return False, [(pattern,)]


def _choices(tokens: Sequence[str]) -> list[tuple[str, ...]]:
    """Multiply out the groups that choose, as far as `_MAX_ALTERNATIVES` allows. Others stay one part."""
    finished: list[tuple[str, ...]] = []
    current: list[tuple[str, ...]] = [()]
    for part, repeat in _parts(tokens):
        if part == ["|"]:
            finished += current
            current = [()]
            continue
        options: list[tuple[str, ...]] = [("".join(map(_canonical_token, part)) + repeat,)]
        if repeat in ("", "?"):
            inside: list[tuple[str, ...]] = []
            if len(part) == 1:
                inside = [(_canonical_token(part[0]),)]
            elif re.fullmatch(_PLAIN_GROUP, part[0]):
                inside = _choices(part[1:-1])
            if inside and len(current) * (len(inside) + 1) <= _MAX_ALTERNATIVES:
                options = [*inside, ()] if repeat else inside
        current = [start + option for start in current for option in options]
    return finished + current


def _parts(tokens: Sequence[str]) -> Iterator[tuple[list[str], str]]:
    """Yield each token or whole group of an expression, with the repeat that follows it."""
    part: list[str] = []
    repeat, depth = "", 0
    for token in tokens:
        if part and not depth:
            if re.fullmatch(_REPEAT, token):
                repeat += token
                continue
            yield part, repeat
            part, repeat = [], ""
        part.append(token)
        if token.startswith("("):
            depth += 1
        elif token == ")":
            depth -= 1
    if part:
        yield part, repeat


def _canonical_token(token: str) -> str:
    """Return one spelling for a sign that stands for itself, such as `[.]` and `\\.`, and for a group."""
    if re.fullmatch(_PLAIN_GROUP, token):
        return "("
    if sign := re.fullmatch(r"\[([^\\^])\]|\\(\W)", token):
        return re.escape(sign[1] or sign[2])
    return re.escape(token) if token in "-#&~ " else token
