"""Rewriting a regular expression on paths as globs, where globs can say the same."""

import re
from collections.abc import Sequence
from itertools import product

_MAX_GLOBS = 200
_START, _END, _ANY = "\x01", "\x02", "\x03"  # `^`, `$` and `.*`, in a glob that is not finished
_TOKEN = re.compile(r"(\\.|\[(?:\\.|[^\]])+\]|\(\?:|.)([?*+]?)", re.DOTALL)
_WITHIN_A_NAME = (r"[^/]", r"[^\/]", r"[^\\/]")


def globs_for(regex: str, groups: Sequence[str] = ()) -> list[str]:
    """Return globs, from the root, for the paths in which an expression is found, or raise ValueError.

    A glob stands for all that is below it too, unless it ends in `$`. `groups` fixes what the groups match.
    """
    found = []
    for text in _Reader(regex, groups).choices():
        text = text[1:] if text.startswith(_START) else _ANY + text
        text = re.sub(f"{_ANY}+", _ANY, text if text.endswith(_END) else text + _ANY)
        if _START in text or _END in text[:-1]:
            continue  # No path has a start or an end in its middle.
        text = re.sub(f"/?{_ANY}{_END}?$", lambda end: "" if end[0][0] == "/" else "*", text)
        text = re.sub(f"(^|/){_ANY}", r"\1**/*", text).replace(f"{_ANY}/", "*/**/")
        first, *rest = text.replace(_END, "$").split(_ANY)
        if 2 ** len(rest) > _MAX_GLOBS:
            raise ValueError(f"`{regex}` needs more than {_MAX_GLOBS} globs")
        for joints in product(("*", "*/**/*"), repeat=len(rest)):
            glob = first + "".join(joint + part for joint, part in zip(joints, rest, strict=True))
            found.append("/".join(p if p == "**" else re.sub(r"\*+", "*", p) for p in glob.split("/")))
    return list(dict.fromkeys(found))


def from_root(glob: str) -> str:
    """Return a glob that matches from the root alone. To the ledger, `*.py` matches in any folder."""
    return f"./{glob}" if "*" in glob and "/" not in glob and glob != "**" else glob


def with_contents(glob: str) -> list[str]:
    """Return globs for what this one matches from the root, and for all that is below that."""
    last = glob.rpartition("/")[2]
    return [from_root(glob), f"{glob}/**"] if "*" in last and last != "**" else [glob]


class _Reader:
    """Expands an expression's alternatives and optional parts into a list of plain texts."""

    def __init__(self, regex: str, groups: Sequence[str]) -> None:
        self._regex = regex
        self._tokens = iter(_TOKEN.findall(regex))
        self._groups = iter(groups)
        self._repeat_of_group = ""

    def choices(self) -> list[str]:
        """Read up to the end of the open group, and return each text that it can match."""
        finished: list[str] = []
        current = [""]
        for token, repeat in self._tokens:
            if token == ")":
                self._repeat_of_group = repeat
                break
            if token == "|":
                finished, current = finished + current, [""]
            else:
                current = [before + each for before, each in product(current, self._item(token, repeat))]
            if len(finished) + len(current) > _MAX_GLOBS:
                raise ValueError(f"`{self._regex}` needs more than {_MAX_GLOBS} globs")
        return finished + current

    def _item(self, token: str, repeat: str) -> list[str]:
        """Return each text that one token, or the group that it opens, can match."""
        options = []
        if token in ("(", "(?:") and not repeat:
            fixed = next(self._groups, None) if token == "(" else None
            options, repeat = self.choices(), self._repeat_of_group
            if fixed is not None:
                is_anchored = all(each.startswith(_START) for each in options)
                options = [_START + fixed if is_anchored else fixed]
        elif repeat in ("*", "+") and (token == "." or token in _WITHIN_A_NAME):
            return [_ANY if token == "." else "*"]
        elif token in ("^", "$"):
            options = [_START if token == "^" else _END]
        elif re.fullmatch(r"\[[\w./]+\]|\[\\[./]\]", token):
            options = list(token.strip("[\\]"))
        elif re.fullmatch(r"\\[./@_-]|[\w./@ #~:-]", token):  # A bare dot is nearly always meant as a dot.
            options = [token[-1]]
        if not options or repeat in ("*", "+"):
            raise ValueError(f"no glob says `{self._regex}`")
        return [*options, ""] if repeat else options
