"""go.mod."""

import re
from collections.abc import Iterator

from adr_ledger.checks.manifests.entries import Entry

_TOKEN = re.compile(r'"[^"]*"|`[^`]*`|//.*|[()]|(?:(?!//)[^\s()])+')
_DIRECTIVES = (
    "module",
    "go",
    "toolchain",
    "godebug",
    "require",
    "exclude",
    "replace",
    "retract",
    "tool",
    "ignore",
)


def read(text: str) -> Iterator[Entry]:
    block = ""
    for number, line in enumerate(text.split("\n"), 1):
        tokens = _TOKEN.findall(line)
        comment = tokens.pop() if tokens and tokens[-1].startswith("//") else ""
        if not tokens:
            continue
        directive, *words = [block] * bool(block) + [token.strip('"`') for token in tokens]
        if directive not in _DIRECTIVES:
            raise ValueError(f"line {number}: `{directive[:60]}` is not a directive of go.mod")
        if words in (["("], [")"], ["(", ")"]):
            block = directive if words == ["("] else ""
        elif directive == "require":
            if len(words) != 2:
                raise ValueError(f"line {number}: expected a module and its version")
            yield Entry(
                words[0], number, ("indirect" if re.match(r"//\s*indirect\b", comment) else "runtime",)
            )
        elif directive == "replace" and words[-3:-2] == ["=>"] and words[-2] != words[0]:
            yield Entry(words[-2], number, ("runtime",))  # the module that is really built
    if block:
        raise ValueError(f"`{block} (` is not closed")
