"""Reads the syntax of a shell script: its statements, pipelines, words and here-documents."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from adr_ledger.source.syntax import has_syntax_error, parse, span

if TYPE_CHECKING:
    from ast_grep_py import SgNode

_NOT_UNDERSTOOD = "its shell syntax is not understood; mend it, or move it to a script file"
CHAINS = ("list", "pipeline", "negated_command", "redirected_statement", "heredoc_redirect")
_EXPANSIONS = ("simple_expansion", "expansion", "arithmetic_expansion", "command_substitution")
COMMANDS = (
    *("command", "test_command", "declaration_command", "unset_command", "variable_assignment"),
    *("variable_assignments", "subshell", "compound_statement", "function_definition", "if_statement"),
    *("while_statement", "for_statement", "c_style_for_statement", "case_statement"),
)


class Command(NamedTuple):
    """One stage of a pipeline, with its redirections."""

    node: "SgNode"
    start: int
    end: int


class Pipeline(NamedTuple):
    start: int
    is_negated: bool
    stages: list[Command]
    after: str  # `&&`, `||`, or nothing for the first of its list


def parse_script(script: str) -> "SgNode":
    # The grammar misreads `!` before a block, so we hide it, and find negations in the script itself.
    root = parse(re.sub(r"!(?=\s+(?:\{|if|for|while|case)\s)", " ", script), "bash")
    stray_keyword = root.find(kind="command_name", regex=r"^([{}]|then|fi|do|done|esac)$")
    if stray_keyword or has_syntax_error(root):
        raise ValueError(_NOT_UNDERSTOOD)
    return root


def words_of(node: "SgNode") -> list["SgNode"]:
    """Return the name and the arguments of a simple command. Any other node has none."""
    children = node.children() if node.kind() == "command" else []
    return [child for child in children if child.kind() not in ("variable_assignment", "comment")]


def literal_stretches(string: "SgNode") -> list[tuple[int, int]]:
    """Return the spans inside a string's quotes that lie around its expansions. Some may be empty."""
    start, end = span(string)
    expansions = [span(child) for child in string.children() if child.kind() in _EXPANSIONS]
    starts = [start + 1, *(after for _, after in expansions)]
    return list(zip(starts, [*(before for before, _ in expansions), end - 1], strict=True))


def expanded_bodies(statement: "SgNode") -> Iterator[tuple[int, int]]:
    """Yield the span of each here-document of a statement whose delimiter is not quoted."""
    is_quoted = False
    for child in statement.children() if statement.kind() in CHAINS else []:
        if child.kind() == "heredoc_start":
            is_quoted = bool(re.search(r"""['"\\]""", child.text()))
        elif child.kind() == "heredoc_body" and not is_quoted:
            yield span(child)
        else:
            yield from expanded_bodies(child)


def substitution_at(script: str, start: int, limit: int) -> "SgNode":
    """Parse the `$(...)` or the backquotes at `start`, with positions as in the script."""
    closer = "`" if script[start] == "`" else ")"
    for end in range(start + 1, limit):
        if script[end] == closer:
            with suppress(ValueError):  # it closes something inside
                root = parse_script(script[start : end + 1].rjust(end + 1))
                if substitution := root.find(kind="command_substitution"):
                    return substitution
    raise ValueError(_NOT_UNDERSTOOD)


def statements_in(block: "SgNode") -> list["SgNode"]:
    return [child for child in block.children() if child.kind() in (*CHAINS, *COMMANDS)]


def pipelines_of(statement: "SgNode", script: str) -> list[Pipeline]:
    """Return a statement's pipelines. The grammar nests `!` and redirections wrongly, so we go by tokens."""
    pipelines: list[Pipeline] = []
    operator = ""  # the one since the last command
    for token in _tokens(statement):
        start, end = span(token)
        if token.kind() in ("&&", "||", "|", "|&"):
            operator = token.kind()
        elif token.kind() in COMMANDS:
            if operator not in ("|", "|&"):
                negation = re.search(r"(?<![^\s;&|(`])![ \t]+\Z", script[:start])
                pipelines.append(
                    Pipeline(negation.start() if negation else start, bool(negation), [], operator)
                )
            pipelines[-1].stages.append(Command(token, start, end))
            operator = ""
        elif pipelines and not operator:  # a redirection
            stages = pipelines[-1].stages
            stages[-1] = stages[-1]._replace(end=end)
    return pipelines


def _tokens(node: "SgNode") -> Iterator["SgNode"]:
    """Yield the commands, operators and redirections of a statement, in order."""
    if node.kind() in CHAINS:
        for child in node.children():
            yield from _tokens(child)
    elif node.kind() not in ("!", "comment", "heredoc_body", "heredoc_end"):
        yield node
