"""Rewrites a POSIX shell script so that it cannot hide a failure.

`set -e` overlooks a failure in a pipe, in an `&&` list, behind `!`, in `$(...)` and in a job that is started
with `&`. `pipefail` is no cure: not every `sh` has it, and it makes `if lint | grep -q bad` false whenever
`lint` finds something. So we add a guard to each such place. A guard either makes the statement fail, or
writes a line to a file if the script would take a program's error for its answer.
"""

import re
import shlex
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from adr_ledger.source.syntax import has_syntax_error, parse, span

if TYPE_CHECKING:
    from ast_grep_py import SgNode

# The file for errors that the script took for answers. Each line is a status and an index of `commands`.
HIDDEN_ERRORS = "hidden"
# The file of the jobs that were started with `&`. Each line is a process id and an index of `commands`.
STARTED_JOBS = "started"
# The file of those that `wait` or `kill` named. Each line is a process id and, if the job had ended before
# it could be killed, its status.
ENDED_JOBS = "ended"

# Exit statuses, as patterns for `case`. 141 is a writer whose reader has had enough.
_SUCCESS = "0|141"
_YES_OR_NO = "0|1|123|141"  # xargs turns 1 into 123
_RAN_TO_ITS_END = "?|??|1[01]?|12[0-58]|141|2??"

# What may stand before a program's name: settings, a program that starts it, git's options, and its folder.
_BEFORE_A_PROGRAM = (
    r"""(?:\w+=(?:"[^"]*"|'[^']*'|[^\s"'])*+\s+|(?:env|command|nice|time|timeout\s+\S+)\s+)*"""
    r"(?:xargs\s.*\b|git\s+(?:-[Cc]\s+\S+\s+|-\S+\s+)*)?(?:[\w./-]*/)?"
)
_SEARCH = _BEFORE_A_PROGRAM + r"(?:z?[ef]?grep|rg|ag|diff|cmp)(?:\s|$)"
_COMPARES = r"(?:test|\[\[?)\s"
_PASSES_TEXT_ON = r"(?:tee|cat|head|tail|sed|sort|uniq|cut|tr)(?:\s|$)"
_LOOKS_UP_A_PROGRAM = r"(?:command\s+-[vV]|type|which|hash)\s"
# `wait` for a job that was killed, and a program that is started only to see whether it is installed.
_MAY_FAIL_IN_ANY_WAY = r"wait\b|\S+\s+(?:--version|--help|-V|version)\s*(?:$|[\d&]?>)"
_EXPECTS_ERRORS = r"^ls\b|2>\s*/dev/null|&>\s*/dev/null|>\s*/dev/null\s+2>&1"
# After `&&`, these show that the list is a short `if`.
_STEERS = r"(?:^|[;{\n]\s*)(?:(?:exit|return)(?!\s+0)|continue|break|export|source|set)\b|^\w+=\S*$|^\. "

# The words before the script in a call such as `bash -eu -c SCRIPT`.
_SHELL_CALL = r"(?:(?:.*/)?env )?(?:.*/)?(?:ba|da)?sh(?: [-+]\w*[oO] \w+| [-+][\w-]+)* -[a-z]*c[a-z]*"
_LITERAL_TEXT = r"""'[^']*'|"[^"$`\\]*\""""

_CHAINS = ("list", "pipeline", "negated_command", "redirected_statement", "heredoc_redirect")
_SUBSTITUTIONS = ("command_substitution", "process_substitution")
_GROUPS = ("subshell", "compound_statement", "command_substitution")  # their status is the last statement's
_TAKE_ASSIGNMENTS = ("command", "declaration_command", "variable_assignments")
_COMMANDS = (
    *("command", "test_command", "declaration_command", "unset_command", "variable_assignment"),
    *("variable_assignments", "subshell", "compound_statement", "function_definition", "if_statement"),
    *("while_statement", "for_statement", "c_style_for_statement", "case_statement"),
)
_BLOCKS = (
    *("program", "subshell", "compound_statement", "do_group", "case_item"),
    *("if_statement", "elif_clause", "else_clause", "while_statement", *_SUBSTITUTIONS),
)

# A reader such as `head` leaves early. Taking the rest lets the writer finish and give its own status.
_PRELUDE = (
    'set -e; __adr_is() { return "$1"; }; '
    "__adr_drain() { head -c 33554432 >/dev/null 2>&1 || :; }; "
    '__adr_pipe() { if [ -s "$2" ]; then read -r __adr_s __adr_n <"$2"; : >"$2"; '
    '[ "$1" != 0 ] || return "$__adr_s"; fi; return "$1"; }; '
)
# The shell's `wait` gives the status of its last argument, and 0 if it has none. This one fails if any job
# did. With no arguments it takes the jobs not yet waited for, and excuses those that `kill` has ended.
_WAIT_AND_KILL = """
    __adr_jobs=;
    __adr_ended() {
        case $1 in (%*) jobs -p "$1" 2>/dev/null || :;; (*) echo "$@";; esac >>"$__adr/ENDED_JOBS";
    };
    wait() {
        case "${1-}" in (-*) command wait "$@"; return;; esac;
        __adr_w=0;
        for __adr_p in ${*:-$__adr_jobs}; do
            __adr_ended "$__adr_p";
            command wait "$__adr_p" && :; __adr_s=$?;
            case "$#:$__adr_s" in (*:0|0:137|0:143) ;; (*) __adr_w=$__adr_s;; esac;
            __adr_left=;
            for __adr_j in $__adr_jobs; do
                [ "$__adr_j" = "$__adr_p" ] || __adr_left="$__adr_left $__adr_j";
            done;
            __adr_jobs=$__adr_left;
        done;
        return "$__adr_w";
    };
    kill() {
        case "$*" in (-0\\ *|-s\\ 0\\ *) command kill "$@"; return;; esac;
        for __adr_p; do
            case "$__adr_jobs " in (*" $__adr_p "*)
                command kill -0 "$__adr_p" 2>/dev/null || command wait "$__adr_p" ||
                    __adr_ended "$__adr_p" $?;;
            esac;
            __adr_ended "${__adr_p#-}";
        done;
        command kill "$@";
    };
""".replace("ENDED_JOBS", ENDED_JOBS)


class GuardedScript(NamedTuple):
    text: str
    commands: list[str]  # those that a guard may report


class _Command(NamedTuple):
    """One stage of a pipeline, with its redirections."""

    node: "SgNode"
    start: int
    end: int


class _Pipeline(NamedTuple):
    start: int
    is_negated: bool
    stages: list[_Command]
    after: str  # `&&`, `||`, or nothing for the first of its list


def guard_script(script: str, folder: str, *, prints_a_value: bool) -> GuardedScript:
    """Return a script with guards that keep their files in `folder`. Raises ValueError if it does not parse.

    A script that `prints_a_value`, as a measure does, may count the output of a linter that exits 1.
    """
    commands: list[str] = []
    return GuardedScript(_Guards(script, folder, commands).guarded(is_value=prints_a_value), commands)


def index_of_script(words: Sequence[str]) -> int:
    """Return which word is the script if the words call a shell as `bash -c SCRIPT` does, and otherwise 0."""
    for index in range(2, len(words)):
        if re.fullmatch(_SHELL_CALL, " ".join(words[:index])):
            return index
    return 0


class _Guards:
    """Collects the text to insert into a script. It adds no line, so the shell's messages stay right."""

    def __init__(self, script: str, folder: str, commands: list[str]) -> None:
        """Each command that a guard may report is added to `commands`."""
        self.script = script
        self.folder = folder
        self.commands = commands
        self.starts_jobs = False
        self.characters = list(script + "\n")
        self.openings: dict[int, str] = defaultdict(str)
        self.closings: dict[int, str] = defaultdict(str)

    def guarded(self, *, is_value: bool) -> str:
        """Return the script with its guards, after the functions that they call."""
        if re.search(r"[|!&`(;\n]", self.script.strip()):
            # The grammar misreads `!` before a block, so we hide it, and find negations in the script itself.
            root = parse(re.sub(r"!(?=\s+(?:\{|if|for|while|case)\s)", " ", self.script), "bash")
            stray_keyword = root.find(kind="command_name", regex=r"^([{}]|then|fi|do|done|esac)$")
            if stray_keyword or has_syntax_error(root):
                raise ValueError("its shell syntax is not understood; mend it, or move it to a script file")
            self.visit(root, is_value=is_value)
        prelude = f"__adr={shlex.quote(self.folder)}; {_PRELUDE}"
        if self.starts_jobs:
            prelude += " ".join(_WAIT_AND_KILL.split()) + " "
        return prelude + "".join(
            self.closings.get(index, "") + self.openings.get(index, "") + character
            for index, character in enumerate(self.characters)
        )

    def visit(self, node: "SgNode", *, is_value: bool) -> None:
        """Guard the statements in a node, at any depth."""
        children = [child for child in node.children() if child.kind() != "comment"]
        if node.kind() == "command":
            self._guard_inner_script(children, is_value)
        if node.kind() not in _BLOCKS:
            for child in children:
                self.visit(child, is_value=is_value)
            return
        if node.kind() in _SUBSTITUTIONS:
            is_value = True
            self._guard_substitution(node)
        in_condition = False
        for index, child in enumerate(children):
            if child.kind() in ("if", "elif", "while", "until", "then"):
                in_condition = child.kind() != "then"
            if child.kind() == "&":
                self._record_job(children[index - 1], child)
            if child.kind() not in (*_CHAINS, *_COMMANDS):
                self.visit(child, is_value=is_value)
                continue
            following = next((each for each in children[index + 1 :] if each.is_named()), None)
            is_inspected = following is not None and "$?" in following.text().partition("\n")[0]
            self._guard_statement(child, is_value, in_condition, is_inspected)

    def _guard_inner_script(self, words: list["SgNode"], is_value: bool) -> None:
        """Guard the script that a command gives to another shell, if it is written out in quotes."""
        words = [word for word in words if word.kind() != "variable_assignment"]
        index = index_of_script([word.text() for word in words])
        if index and re.fullmatch(_LITERAL_TEXT, words[index].text()):
            start, end = span(words[index])
            inner = _Guards(self.script[start + 1 : end - 1], self.folder, self.commands)
            self.characters[start:end] = [""] * (end - start)
            self.characters[start] = shlex.quote(inner.guarded(is_value=is_value).removesuffix("\n"))

    def _record_job(self, job: "SgNode", ampersand: "SgNode") -> None:
        self.starts_jobs = True
        self.commands.append(job.text())
        record = f'echo $! {len(self.commands) - 1} >>"$__adr/{STARTED_JOBS}"'
        self.closings[span(ampersand)[1]] += f' __adr_jobs="$__adr_jobs $!"; {record}; '

    def _guard_statement(
        self, node: "SgNode", is_value: bool, in_condition: bool, is_inspected: bool
    ) -> None:
        pipelines = _pipelines(node, self.script)
        if not pipelines:
            return
        first, last = pipelines[0], pipelines[-1]
        last_text = self._text_of(last.stages[-1])
        is_short_if = last.after == "&&" and bool(re.search(_STEERS, last_text))
        is_count = bool(re.match(r"\w+=\"?\$\(\s*grep\s+-\w*c", last_text))  # exits 1 when it prints 0
        if is_inspected or is_count:
            self._wrap(first.start, last.stages[-1].end, "", " && :")
        elif (len(pipelines) > 1 or last.is_negated) and not in_condition and not is_short_if:
            self._wrap(first.start, last.stages[-1].end, "{ ", "; __adr_is $?; }")

        has_fallback = any(pipeline.after == "||" for pipeline in pipelines)
        for pipeline, following in zip(pipelines, [*pipelines[1:], None], strict=True):
            is_tested = in_condition or is_inspected or bool(following and (is_short_if or has_fallback))
            is_excused = following is not None and self._is_or_true(following)
            self._guard_pipeline(pipeline, is_value, is_tested, is_excused)
            # `a || b` may fall back on `b` just because `a` is not installed.
            has_substitute = following is not None and following.after == "||"
            if is_tested and not is_excused:
                self._guard_tested(pipeline.stages[-1], may_be_missing=has_substitute)
            for stage in pipeline.stages:
                self.visit(stage.node, is_value=is_value)

    def _guard_pipeline(self, pipeline: _Pipeline, is_value: bool, is_tested: bool, is_excused: bool) -> None:
        *writers, last = pipeline.stages
        failures = f"pipe{pipeline.start}"
        if writers:
            self._wrap(writers[0].start, last.end, "{ ", f'; __adr_pipe $? "$__adr/{failures}"; }}')
        for index, stage in enumerate(writers):
            readers = pipeline.stages[index + 1 :]
            is_only_shown = all(re.match(_PASSES_TEXT_ON, self._text_of(reader)) for reader in readers)
            is_answer = is_tested or pipeline.is_negated or self._is_search(stage)
            if is_value or (is_answer and not is_only_shown):
                action = self._report(stage, _RAN_TO_ITS_END if is_excused else self._answers(stage))
            else:
                action = self._report(stage, _SUCCESS, failures)
                if pipeline.is_negated:
                    action += "; __adr_is $__adr_s && :; " + self._report(stage, self._answers(stage))
            self._on_exit(stage, action + ("; __adr_drain" if index else ""))

        actions = []
        if pipeline.is_negated and not is_tested and not is_excused:
            actions.append(self._report(last, _YES_OR_NO if self._says_yes_or_no(last) else _RAN_TO_ITS_END))
        if writers:
            actions.append("__adr_drain")
        if actions:
            self._on_exit(last, "; ".join(actions))

    def _guard_tested(self, command: _Command, *, may_be_missing: bool) -> None:
        """Report an error of a command whose status the script tests, which it would take for a no.

        `set -e` is off there, so the guard needs no subshell, and a `read` or a `cd` keeps its effect.
        """
        if self._says_yes_or_no(command):
            accepted = self._answers(command)
        elif may_be_missing or re.match(_MAY_FAIL_IN_ANY_WAY, self._text_of(command)):
            return
        else:
            accepted = _RAN_TO_ITS_END
        self._wrap(
            command.start, command.end, "{ ", f"; {self._report(command, accepted)}; __adr_is $__adr_s; }}"
        )

    def _guard_substitution(self, node: "SgNode") -> None:
        """Report an error in `$(...)`, unless an assignment makes it the statement's own status."""
        statements = _statements_in(node)
        if statements and not self._is_only_assigned(node):
            whole = _Command(node, span(statements[0])[0], span(statements[-1])[1])
            action = self._report(whole, self._answers(whole))
            self.openings[whole.start] += f"trap '{action}' EXIT; "

    def _is_only_assigned(self, node: "SgNode") -> bool:
        """Return whether a `$(...)` is in a statement that sets one variable and runs nothing else."""
        owner, *outer = (each for each in node.ancestors() if each.kind() in (*_COMMANDS, *_BLOCKS))
        if owner.kind() != "variable_assignment" or outer[0].kind() in _TAKE_ASSIGNMENTS:
            return False
        return not re.search(r"\$\(|`", self.script[span(node)[1] : span(owner)[1]])

    def _answers(self, command: _Command) -> str:
        """Return the statuses that are no error for a command whose result the script looks at."""
        return _RAN_TO_ITS_END if re.search(_EXPECTS_ERRORS, self._text_of(command)) else _YES_OR_NO

    def _report(self, command: _Command, accepted: str, file: str = HIDDEN_ERRORS) -> str:
        """Return the code that writes the last exit status to a file, unless it is an accepted one."""
        text = self._text_of(command)
        if file == HIDDEN_ERRORS and re.match(_LOOKS_UP_A_PROGRAM, text):
            accepted = "*"
        self.commands.append(text)
        write = f'echo $__adr_s {len(self.commands) - 1} >>"$__adr/{file}"'
        return f"__adr_s=$?; case $__adr_s in ({accepted}) ;; (*) {write};; esac"

    def _on_exit(self, command: _Command, action: str) -> None:
        self._wrap(command.start, command.end, f"( trap '{action}' EXIT; ", " )")

    def _wrap(self, start: int, end: int, opening: str, closing: str) -> None:
        """Put text around a stretch of the script, inside whatever was put around it before."""
        self.openings[start] += opening
        self.closings[end] = closing + self.closings[end]

    def _is_search(self, command: _Command) -> bool:
        return bool(re.match(_SEARCH, self._text_of(command)))

    def _says_yes_or_no(self, command: _Command) -> bool:
        """Return whether a command ends in a search or a comparison, for which only 1 means no."""
        node = command.node
        if node.kind() == "variable_assignment":
            node = node.find(kind="command_substitution") or node
        statements = _statements_in(node) if node.kind() in _GROUPS else []
        if statements:
            pipelines = _pipelines(statements[-1], self.script)
            return bool(pipelines) and self._says_yes_or_no(pipelines[-1].stages[-1])
        return self._is_search(command) or bool(re.match(_COMPARES, self._text_of(command)))

    def _is_or_true(self, pipeline: _Pipeline) -> bool:
        return pipeline.after == "||" and self._text_of(pipeline.stages[0]) in ("true", ":")

    def _text_of(self, command: _Command) -> str:
        return self.script[command.start : command.end]


def _statements_in(block: "SgNode") -> list["SgNode"]:
    return [child for child in block.children() if child.kind() in (*_CHAINS, *_COMMANDS)]


def _pipelines(statement: "SgNode", script: str) -> list[_Pipeline]:
    """Return a statement's pipelines. The grammar nests `!` and redirections wrongly, so we go by tokens."""
    pipelines: list[_Pipeline] = []
    operator = ""  # the one since the last command
    for token in _tokens(statement):
        start, end = span(token)
        if token.kind() in ("&&", "||", "|", "|&"):
            operator = token.kind()
        elif token.kind() in _COMMANDS:
            if operator not in ("|", "|&"):
                negation = re.search(r"(?<![^\s;&|(`])![ \t]+\Z", script[:start])
                pipelines.append(
                    _Pipeline(negation.start() if negation else start, bool(negation), [], operator)
                )
            pipelines[-1].stages.append(_Command(token, start, end))
            operator = ""
        elif pipelines and not operator:  # a redirection
            stages = pipelines[-1].stages
            stages[-1] = stages[-1]._replace(end=end)
    return pipelines


def _tokens(node: "SgNode") -> Iterator["SgNode"]:
    """Yield the commands, operators and redirections of a statement, in order."""
    if node.kind() in _CHAINS:
        for child in node.children():
            yield from _tokens(child)
    elif node.kind() not in ("!", "comment", "heredoc_body", "heredoc_end"):
        yield node
