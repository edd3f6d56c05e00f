"""The reader of go.mod."""

import re
from collections.abc import Iterator

from adr_ledger.checks.manifests.entries import ManifestEntry

_GO_MOD_TOKEN = re.compile(r'"[^"]*"|`[^`]*`|//.*|[()]|(?:(?!//)[^\s()])+')
_GO_MOD_DIRECTIVE = re.compile("module|go|toolchain|godebug|require|exclude|replace|retract|tool|ignore")


def read_go_mod(text: str) -> Iterator[ManifestEntry]:
    """Yield the required modules, and those that are built in place of one."""
    block = ""  # the directive whose parenthesis is open
    for number, line in enumerate(text.split("\n"), 1):
        tokens = _GO_MOD_TOKEN.findall(line)
        comment = ""
        if tokens and tokens[-1].startswith("//"):
            comment = tokens.pop()
        if not tokens:
            continue
        words = [token.strip('"`') for token in tokens]
        directive = block or words.pop(0)
        if not _GO_MOD_DIRECTIVE.fullmatch(directive):
            raise ValueError(f"line {number}: `{directive[:60]}` is not a directive of go.mod")
        if words == ["("]:
            block = directive
        elif words in ([")"], ["(", ")"]):
            block = ""
        elif directive == "require":
            if len(words) != 2:
                raise ValueError(f"line {number}: expected a module and its version")
            group = "indirect" if re.match(r"//\s*indirect\b", comment) else "runtime"
            yield ManifestEntry(words[0], number, (group,))
        elif directive == "replace" and words[-3:-2] == ["=>"] and words[-2] != words[0]:
            yield ManifestEntry(words[-2], number, ("runtime",))
    if block:
        raise ValueError(f"`{block} (` is not closed")
