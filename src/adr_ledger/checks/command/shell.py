"""Rewrites a POSIX shell script so that it cannot hide a failure.

`set -e` overlooks a failure in a pipe, in an `&&` list, behind `!`, in `$(...)` and in a job that is started
with `&`, and `find` and `xargs` lose the status of what they run. `pipefail` is no cure: not every `sh` has
it, and it makes `if lint | grep -q bad` false whenever `lint` finds something. So we add a guard to each such
place. A guard either makes the statement fail, or writes a line to a file if the script would take a
program's error for its answer.
"""

import re
import shlex
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from adr_ledger.checks.command.runners import InnerCommand, commands_of_find, commands_of_xargs
from adr_ledger.checks.command.shell_syntax import (
    CHAINS,
    COMMANDS,
    Command,
    Pipeline,
    expanded_bodies,
    literal_stretches,
    parse_script,
    pipelines_of,
    statements_in,
    substitution_at,
    words_of,
)
from adr_ledger.source.syntax import span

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
_GREP = _BEFORE_A_PROGRAM + r"(?:z?[ef]?grep|rg|ag)(?:\s|$)"
_IS_QUIET = r"\s(?:-[a-zA-Z]*q[a-zA-Z]*|--quiet|--silent)(?:\s|$)"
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
# Stands in an inner script for a `$x` or a `$(...)` that the outer shell fills in.
_FILLED_IN = "__adr_filled_in"
_OPERATOR = r"[|!&`(;\n]"
_SUBSTITUTION_OR_ESCAPE = re.compile(r"\$\((?!\()|`|\\.")

_SUBSTITUTIONS = ("command_substitution", "process_substitution")
_GROUPS = ("subshell", "compound_statement", "command_substitution")  # their status is the last statement's
_TAKE_ASSIGNMENTS = ("command", "declaration_command", "variable_assignments")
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
# The status of `find` or `xargs`, given its own and the file in which the commands that it ran left theirs.
# It is the worst of those, except that a "no" does not count if a search said `found` in another batch.
_WORST_STATUS = """
    __adr_worst() {
        __adr_w=0; __adr_found=;
        while read -r __adr_s; do
            if [ "$__adr_s" = found ]; then __adr_found=1;
            elif [ "$__adr_s" -gt "$__adr_w" ]; then __adr_w=$__adr_s; fi;
        done <"$2";
        case $__adr_found:$__adr_w:$1 in
            (1:[01]:0|1:0:123) return 0;;
            (*:[01]:[!0]*) return "$1";;
        esac;
        return "$__adr_w";
    };
"""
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
        body = self._guarded_body(is_value)
        functions = _WORST_STATUS if "__adr_worst" in body else ""
        if self.starts_jobs:
            functions += _WAIT_AND_KILL
        return f"__adr={shlex.quote(self.folder)}; {_PRELUDE}{' '.join(functions.split())} {body}"

    def _guarded_body(self, is_value: bool) -> str:
        if re.search(rf"{_OPERATOR}|\bxargs\s|\s-exec(?:dir)?\s", self.script.strip()):
            self.visit(parse_script(self.script), is_value=is_value)
        return "".join(
            self.closings.get(index, "") + self.openings.get(index, "") + character
            for index, character in enumerate(self.characters)
        )

    def visit(self, node: "SgNode", *, is_value: bool) -> None:
        """Guard the statements in a node, at any depth."""
        children = [child for child in node.children() if child.kind() != "comment"]
        if node.kind() == "command":
            self._guard_inner_script(words_of(node), is_value)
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
            if child.kind() not in (*CHAINS, *COMMANDS):
                self.visit(child, is_value=is_value)
                continue
            following = next((each for each in children[index + 1 :] if each.is_named()), None)
            is_inspected = following is not None and "$?" in following.text().partition("\n")[0]
            self._guard_statement(child, is_value, in_condition, is_inspected)

    def _guard_inner_script(self, words: list["SgNode"], is_value: bool) -> None:
        """Guard the script that a command gives to `eval` or another shell, if it is written in quotes."""
        texts = [word.text() for word in words]
        is_eval = len(texts) == 2 and texts[0] == "eval"
        index = 1 if is_eval else index_of_script(texts)
        if not index or words[index].kind() not in ("raw_string", "string"):
            return
        stretches = literal_stretches(words[index])
        script = _FILLED_IN.join(self.script[start:end] for start, end in stretches)
        in_double_quotes = words[index].kind() == "string"
        if in_double_quotes:
            script = re.sub(r'\\([$`"\\])', r"\1", script)
        if _FILLED_IN in script and not re.search(_OPERATOR, script):
            return  # the script is in a variable, and `set -e` without guards would stop an honest one

        known = len(self.commands)
        inner = _Guards(script, self.folder, self.commands)
        guarded = inner._guarded_body(is_value) if is_eval else inner.guarded(is_value=is_value)
        self.starts_jobs |= is_eval and inner.starts_jobs
        self.commands[known:] = [command.replace(_FILLED_IN, "...") for command in self.commands[known:]]
        for (start, end), text in zip(stretches, guarded.removesuffix("\n").split(_FILLED_IN), strict=True):
            self.characters[start:end] = [""] * (end - start)
            quoted = re.sub(r'[$`"\\]', r"\\\g<0>", text) if in_double_quotes else text.replace("'", "'\\''")
            self.openings[start] += quoted

    def _guard_inner_commands(self, stage: Command, is_value: bool, *, must_find_nothing: bool) -> None:
        """Give `find` or `xargs` the status of the commands that it runs, where it would lose that."""
        words = words_of(stage.node)
        statuses = shlex.quote(f"{self.folder}/statuses{len(self.commands)}")
        setup = ending = ""
        for program, inner in _inner_commands(words):
            if inner.placeholder == "{}":  # another could occur in the guards
                self._guard_inner_script(words[inner.start : inner.end], is_value)
            text = " ".join(word.text() for word in words[inner.start : inner.end])
            is_search = bool(re.match(_SEARCH, text))
            # The guard is in a variable, since the placeholder is replaced wherever it occurs in a word.
            variable = f"ADR{len(self.commands)}"
            starter = f"sh -c 'eval \"${variable}\"' sh "
            if inner.placeholder in starter or (inner.role in ("batch", "each") and not is_search):
                continue
            self.commands.append(text)
            is_grep = bool(re.match(_GREP, text))
            cases = f"({_expected_statuses(inner, text)}) ;; (*) echo $s >>{statuses};;"
            if is_grep and (inner.role == "batch" or (inner.role == "each" and must_find_nothing)):
                cases = f"(0) echo found >>{statuses};; {cases}"
            if program == "find" and inner.role == "batch":
                # `find` gives 1 both for the search's "no" and for its own error, so we keep them apart.
                cases, status = f"(1) echo 1 >>{statuses};; {cases}", "0"
                ending = f" || echo 2 >>{statuses}"
            else:
                status = "$s"
            guard = f'(exec "$@"); s=$?; case $s in {cases} esac; exit {status}'
            setup += f"export {variable}={shlex.quote(guard)}; "
            self.openings[span(words[inner.start])[0]] += starter
        if setup:
            closing = f"{ending or ' && :'}; __adr_worst $? {statuses}; }}"
            self._wrap(stage.start, stage.end, f"{{ : >{statuses}; {setup}", closing)

    def _guard_here_documents(self, statement: "SgNode") -> None:
        """Guard each `$(...)` in a statement's here-documents, most of which the grammar takes for text."""
        for start, end in expanded_bodies(statement):
            while opening := _SUBSTITUTION_OR_ESCAPE.search(self.script, start, end):
                start = opening.end()
                if opening[0][0] != "\\":
                    substitution = substitution_at(self.script, opening.start(), end)
                    self.visit(substitution, is_value=True)
                    start = span(substitution)[1]

    def _record_job(self, job: "SgNode", ampersand: "SgNode") -> None:
        self.starts_jobs = True
        self.commands.append(job.text())
        record = f'echo $! {len(self.commands) - 1} >>"$__adr/{STARTED_JOBS}"'
        self.closings[span(ampersand)[1]] += f' __adr_jobs="$__adr_jobs $!"; {record}; '

    def _guard_statement(
        self, node: "SgNode", is_value: bool, in_condition: bool, is_inspected: bool
    ) -> None:
        pipelines = pipelines_of(node, self.script)
        if not pipelines:
            return
        self._guard_here_documents(node)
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
            must_find_nothing = pipeline.is_negated and not is_tested
            for stage in pipeline.stages:
                self._guard_inner_commands(stage, is_value, must_find_nothing=must_find_nothing)
                self.visit(stage.node, is_value=is_value)

    def _guard_pipeline(self, pipeline: Pipeline, is_value: bool, is_tested: bool, is_excused: bool) -> None:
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

    def _guard_tested(self, command: Command, *, may_be_missing: bool) -> None:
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
        statements = statements_in(node)
        if statements and not self._is_only_assigned(node):
            whole = Command(node, span(statements[0])[0], span(statements[-1])[1])
            action = self._report(whole, self._answers(whole))
            self.openings[whole.start] += f"trap '{action}' EXIT; "

    def _is_only_assigned(self, node: "SgNode") -> bool:
        """Return whether a `$(...)` is in a statement that sets one variable and runs nothing else."""
        owner, *outer = (each for each in node.ancestors() if each.kind() in (*COMMANDS, *_BLOCKS))
        if owner.kind() != "variable_assignment" or outer[0].kind() in _TAKE_ASSIGNMENTS:
            return False
        return not re.search(r"\$\(|`", self.script[span(node)[1] : span(owner)[1]])

    def _answers(self, command: Command) -> str:
        """Return the statuses that are no error for a command whose result the script looks at."""
        return _RAN_TO_ITS_END if re.search(_EXPECTS_ERRORS, self._text_of(command)) else _YES_OR_NO

    def _report(self, command: Command, accepted: str, file: str = HIDDEN_ERRORS) -> str:
        """Return the code that writes the last exit status to a file, unless it is an accepted one."""
        text = self._text_of(command)
        if file == HIDDEN_ERRORS and re.match(_LOOKS_UP_A_PROGRAM, text):
            accepted = "*"
        self.commands.append(text)
        write = f'echo $__adr_s {len(self.commands) - 1} >>"$__adr/{file}"'
        return f"__adr_s=$?; case $__adr_s in ({accepted}) ;; (*) {write};; esac"

    def _on_exit(self, command: Command, action: str) -> None:
        self._wrap(command.start, command.end, f"( trap '{action}' EXIT; ", " )")

    def _wrap(self, start: int, end: int, opening: str, closing: str) -> None:
        """Put text around a stretch of the script, inside whatever was put around it before."""
        self.openings[start] += opening
        self.closings[end] = closing + self.closings[end]

    def _is_search(self, command: Command) -> bool:
        words = words_of(command.node)
        batches = (inner for _, inner in _inner_commands(words) if inner.role == "batch")
        texts = [" ".join(word.text() for word in words[inner.start : inner.end]) for inner in batches]
        return any(re.match(_SEARCH, text) for text in (self._text_of(command), *texts))

    def _says_yes_or_no(self, command: Command) -> bool:
        """Return whether a command ends in a search or a comparison, for which only 1 means no."""
        node = command.node
        if node.kind() == "variable_assignment":
            node = node.find(kind="command_substitution") or node
        statements = statements_in(node) if node.kind() in _GROUPS else []
        if statements:
            pipelines = pipelines_of(statements[-1], self.script)
            return bool(pipelines) and self._says_yes_or_no(pipelines[-1].stages[-1])
        return self._is_search(command) or bool(re.match(_COMPARES, self._text_of(command)))

    def _is_or_true(self, pipeline: Pipeline) -> bool:
        return pipeline.after == "||" and self._text_of(pipeline.stages[0]) in ("true", ":")

    def _text_of(self, command: Command) -> str:
        return self.script[command.start : command.end]


def _inner_commands(words: list["SgNode"]) -> Iterator[tuple[str, InnerCommand]]:
    """Yield `find` or `xargs` with each command that it runs, if the words call one of the two."""
    texts = [re.sub(r"""['"\\]""", "", word.text()) for word in words]
    for index, text in enumerate(texts):
        program = text.rpartition("/")[2]
        if program in ("find", "xargs"):
            if re.fullmatch(_BEFORE_A_PROGRAM + program, " ".join(texts[: index + 1])):
                commands_of = commands_of_find if program == "find" else commands_of_xargs
                yield from ((program, inner) for inner in commands_of(texts, index + 1))
            return


def _expected_statuses(inner: InnerCommand, text: str) -> str:
    """Return the statuses of a command under `find` or `xargs` that need not be passed on."""
    if inner.role == "step":
        lists_matches = re.match(_GREP, text) and not re.search(_IS_QUIET, text)
        return _YES_OR_NO if lists_matches else _SUCCESS
    if re.match(_SEARCH, text) or re.match(_COMPARES, text):
        return _YES_OR_NO
    return _RAN_TO_ITS_END
