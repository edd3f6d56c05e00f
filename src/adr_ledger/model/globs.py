"""The ledger's globs: what they may look like, and which paths they match."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from itertools import takewhile
from typing import Literal, NamedTuple

MAX_GLOB_LENGTH = 4096
MAX_ALTERNATIVES = 1024

# The characters that a path on disk may spell in another way. NFC makes K, ; and ` from others too.
_MAY_BE_SPELLED_OTHERWISE = r"[^\x00-\x7f]|[K;`]"
_INNERMOST_CHOICE = re.compile(r"\{([^{}]*,[^{}]*)\}")
# What other tools read as a pattern, and a glob here as part of a name. Routes such as `[id]` are names.
_FOREIGN_SYNTAX = (
    r"(?<=[\w.*])\[[^\]]+\]|\[[^\]]*\b\w-\w[^\]]*\]|\[(\w)(?i:\1)\]"  # `*.py[co]`, `[0-9]`, `[Tt]`
    r"|\{\w+\.\.\w+\}|[?+@]\(.*\)|^\^|\$$"  # `{1..3}`, `?(x)`, and the ends of a regular expression
)


class Glob(NamedTuple):
    """One alternative of a glob, after its braces are expanded."""

    text: str
    names: str  # the file or folder that it spells out before any wildcard; "" for the root
    segments: tuple[str, ...]
    regex: str

    @property
    def is_sweep(self) -> bool:
        """Whether it names no folder and no file, as `**` and `*.py` do not."""
        return all(map(_is_wild, self.segments))


def nfc(path: str) -> str:
    """Return the text in Unicode's composed form, in which the ledger compares names."""
    return path if path.isascii() else normalized("NFC", path)


def normalized(form: Literal["NFC", "NFKC"], text: str) -> str:
    """Return the text in a normal form of Unicode."""
    import unicodedata  # loaded late, since most projects have only ASCII names

    return unicodedata.normalize(form, text)


@lru_cache(maxsize=4096)
def parse(glob: str) -> tuple[Glob, ...]:
    """Return the alternatives of a glob. One that is not allowed raises ValueError, with advice."""
    if len(glob) > MAX_GLOB_LENGTH:
        raise ValueError(f"a glob can be at most {MAX_GLOB_LENGTH} characters long")
    return tuple(map(_parse_alternative, _expand_braces(nfc(glob))))


def parse_all(globs: Iterable[str]) -> tuple[Glob, ...]:
    """Return the alternatives of all these globs."""
    return tuple(alternative for glob in globs for alternative in parse(glob))


@lru_cache(maxsize=4096)
def matcher(globs: tuple[str, ...]) -> Callable[[str], bool]:
    """Return a test of whether a path matches any of the globs."""
    return _matcher(parse_all(globs))


def select(glob: Glob, paths: Sequence[str]) -> list[str]:
    """Return those of the sorted paths that match."""
    candidates, last = _candidates(glob.names, paths), glob.segments[-1]
    ending = re.split(rf"[*?]|{_MAY_BE_SPELLED_OTHERWISE}", last)[-1]
    if ending and _is_wild(last):  # `endswith` is many times quicker than the regular expression
        candidates = [path for path in candidates if path.endswith(ending)]
    return list(filter(_matcher((glob,)), candidates))


def exists(name: str, paths: Sequence[str]) -> bool:
    """Return whether a file or folder of this name is among the sorted paths."""
    return any(is_under(nfc(path), name) for path in _candidates(name, paths))


def reaches_into(glob: Glob, folder: str) -> bool:
    """Return whether the glob could match something below a folder whose content is not known."""
    names = nfc(folder).split("/")
    for segment, name in zip(glob.segments, names, strict=False):
        if segment == "**":
            return True
        if not re.fullmatch(_name_regex(segment), name, re.DOTALL):
            return False
    return len(glob.segments) > len(names) or not _is_wild(glob.segments[-1])


def why_misread(globs: Iterable[str]) -> str | None:
    """Name a glob that uses another tool's wildcards, and so misses what it was meant to match."""
    for written in globs:
        if found := re.search(_FOREIGN_SYNTAX, written):
            advice = "a choice is written `*.{a,b}`, and `?` matches any one character"
            return f"in `{written}`, `{found[0]}` is no wildcard; {advice}"
    return None


def is_under(path: str, folder: str) -> bool:
    """Return whether the path is the folder itself or lies below it."""
    return not folder or path == folder or path.startswith(folder + "/")


def starting_with(prefix: str, paths: Sequence[str]) -> Sequence[str]:
    """Return those of the sorted paths that start with the prefix."""
    return paths[bisect_left(paths, prefix) : bisect_left(paths, prefix + "\U0010ffff")]


def _is_wild(segment: str) -> bool:
    return "*" in segment or "?" in segment


def _candidates(name: str, paths: Sequence[str]) -> Sequence[str]:
    """Return the stretch of the sorted paths that could lie under this name."""
    # Paths are sorted as the disk spells them, which agrees with NFC only up to the first accent.
    return starting_with(re.split(_MAY_BE_SPELLED_OTHERWISE, name, maxsplit=1)[0], paths)


@lru_cache(maxsize=4096)
def _matcher(globs: tuple[Glob, ...]) -> Callable[[str], bool]:
    match = re.compile("|".join(f"(?:{glob.regex})" for glob in globs) or "(?!)", re.DOTALL).fullmatch
    return lambda path: match(nfc(path)) is not None


def _expand_braces(glob: str) -> Iterable[str]:
    """Return the distinct globs that the braces stand for, in order."""
    pending = [glob]
    expanded: list[str] = []
    while pending:
        text = pending.pop()
        if choice := _INNERMOST_CHOICE.search(text):
            before, after = text[: choice.start()], text[choice.end() :]
            pending += [before + option.strip() + after for option in reversed(choice[1].split(","))]
        else:
            expanded.append(text)
        if len(expanded) + len(pending) > MAX_ALTERNATIVES:
            raise ValueError(f"the braces in `{glob[:60]}` make more than {MAX_ALTERNATIVES} alternatives")
    return dict.fromkeys(expanded)


def _parse_alternative(text: str) -> Glob:
    _refuse_mistakes(text)
    segments = [segment for segment in text.split("/") if segment not in ("", ".")]
    names = "/".join(takewhile(lambda segment: not _is_wild(segment), segments))
    if not segments or (_is_wild(text) and text.endswith("/")):
        segments.append("**")
    if _is_wild(text) and "/" not in text.rstrip("/"):  # as in .gitignore, `*.py` matches in any folder
        segments.insert(0, "**")
    return Glob(text, names, tuple(segments), _path_regex(segments))


def _refuse_mistakes(text: str) -> None:
    segments = text.split("/")
    if not text.strip():
        raise ValueError("a glob cannot be empty; `**` means every file")
    if text.startswith("!"):
        raise ValueError(f"`{text}`: a glob cannot start with `!`; list it under `exclude`")
    if "\\" in text:
        raise ValueError(f"`{text}`: separate folders with `/`, as in `{text.replace(chr(92), '/')}`")
    if text.startswith("/") or re.match(r"[A-Za-z]:/", text) or ".." in segments:
        raise ValueError(f"`{text}`: a path is relative to the root and stays inside it")
    if any("**" in segment and segment != "**" for segment in segments):
        raise ValueError(f"`{text}`: `**` must be a whole name, as in `src/**/*.py`")
    if re.search(r",\s*\*|\*[^/]*,\s|\*\.\{\w*\}$", text):
        raise ValueError(f"`{text}`: several globs go in a list, and braces choose between two or more")
    if text.count("{") != text.count("}"):
        raise ValueError(f"`{text}`: a brace is not closed; inside [...] put the glob in quotes")


def _path_regex(segments: list[str]) -> str:
    """Return the regular expression for a whole path."""
    runs: list[list[str]] = [[]]  # the names between one `**` and the next
    for segment in segments:
        if segment != "**":
            runs[-1].append(_name_regex(segment))
        elif runs[-1] or len(runs) == 1:
            runs.append([])
    # A name that is spelled out may be a folder's, and then stands for all below it.
    below = "" if _is_wild(segments[-1]) else "(?:/.*)?"
    *folders, last = runs
    if not folders:
        return "/".join(last) + below
    first, *middle = ["".join(name + "/" for name in run) for run in folders]
    # The earliest place is always right for a middle part, so atomic groups lose nothing and keep
    # the time linear.
    regex = first + "".join(f"(?>(?:.*?/)??{run})" for run in middle)
    if not last:
        return regex + ".+"
    return regex + f"(?:.*/)?{'/'.join(last)}{below}"


def _name_regex(name: str) -> str:
    """Return the regular expression for one file's or folder's name."""
    first, *rest = [re.escape(part).replace(r"\?", "[^/]") for part in name.split("*")]
    if not rest:
        return first
    return first + "".join(f"(?>[^/]*?{part})" for part in rest[:-1]) + f"[^/]*{rest[-1]}"
