"""What the scanner asks of a file for `code`: a pattern's hits, and why there may be more."""

import json
from functools import cache

from adr_ledger.checks.code.search import code_engine, comment_kinds
from adr_ledger.checks.code.unparsed import UnparsedStretch, has_words, line_that_may_hide, unparsed_stretches
from adr_ledger.model.outcome import NOT_ITS_KIND, Cause
from adr_ledger.source.embedded import EmbeddedCode, embedded_code
from adr_ledger.source.probes import Engine, Hit, Source
from adr_ledger.source.syntax import parsed

# The hits; whether the file has a syntax error; and, if hits may be missing, the cause and the detail.
FileAnswer = tuple[list[Hit], bool, tuple[Cause, str] | None]


def file_engine(arguments: tuple[str, ...]) -> Engine:
    """Build the engine for source files. An argument is the JSON of a dialect and a pattern or rule."""
    search = code_engine(arguments)
    return lambda source: _answers(search, EmbeddedCode(source, ""))


def embedded_engine(arguments: tuple[str, ...]) -> Engine:
    """Build the engine for components and notebooks. An argument is the JSON of a host and a pattern."""
    questions = {argument: json.loads(argument) for argument in arguments}

    @cache
    def engine_for(host: str, dialect: str) -> tuple[Engine, dict[str, str]]:
        own = {json.dumps([dialect, rule]): key for key, (each, rule) in questions.items() if each == host}
        return code_engine(tuple(own)), own

    def search_hosts(source: Source) -> dict[str, FileAnswer]:
        answers: dict[str, FileAnswer] = {}
        for host in {host for host, _ in questions.values()}:
            try:
                code = embedded_code(source, host)
            except ValueError as error:
                failed: FileAnswer = [], False, ("does not parse", str(error))
                answers |= {key: failed for key, (each, _) in questions.items() if each == host}
                continue
            search, keys = engine_for(host, code.dialect)
            answers |= {keys[argument]: answer for argument, answer in _answers(search, code).items()}
            if host == "component":
                markup = embedded_code(source, "template")
                search, keys = engine_for(host, markup.dialect)
                for argument, (hits, _, doubt) in _answers(search, markup).items():
                    # A rule with no words, such as one for every statement, is about the script alone.
                    if (hits or doubt) and has_words(questions[keys[argument]][1]):
                        earlier, is_partial, earlier_doubt = answers.get(keys[argument], ([], False, None))
                        answers[keys[argument]] = sorted(earlier + hits), is_partial, earlier_doubt or doubt
        return answers

    return search_hosts


def words_engine(arguments: tuple[str, ...]) -> Engine:
    """Build the engine for code that no grammar parses, which is cleared if it lacks a rule's words."""
    rules = {argument: json.loads(argument)[1] for argument in arguments}

    def search_words(source: Source) -> dict[str, FileAnswer]:
        answers: dict[str, FileAnswer] = {}
        for argument, rule in rules.items():
            if not has_words(rule):
                answers[argument] = [], False, (NOT_ITS_KIND, "")
            elif line := line_that_may_hide(rule, [UnparsedStretch(1, source.text)], []):
                answers[argument] = [], False, (NOT_ITS_KIND, f"line {line} has a pattern's words")
        return answers

    return search_words


def _answers(search: Engine, code: EmbeddedCode) -> dict[str, FileAnswer]:
    """Search some code, and give each hit its place in the file."""
    answers: dict[str, FileAnswer] = {}
    stretches: dict[str, list[UnparsedStretch]] = {}  # by dialect
    for argument, (hits, has_syntax_error) in search(code.source).items():
        doubt: tuple[Cause, str] | None = None
        if hits is None:
            hits, doubt = [], ("the search failed", "the rule does not fit this file's grammar")
        elif has_syntax_error:
            dialect, rule = json.loads(argument)
            if dialect not in stretches:
                root = parsed(code.source, dialect)
                stretches[dialect] = unparsed_stretches(code.source.text, root, comment_kinds(dialect))
            if line := line_that_may_hide(rule, stretches[dialect], hits):
                doubt = "does not parse", f"line {code.place(line, 1, 0)[0]} has a pattern's words"
        if code.origins:
            hits = [(*code.place(line, column, width), text) for line, column, width, text in hits]
        answers[argument] = hits, has_syntax_error, doubt
    return answers
