"""The engine behind `code`: one pass of RE2 tells which rules could match, and only then is a file parsed."""

import json
import re
from codecs import BOM_UTF8
from collections.abc import Callable
from functools import cache, cached_property, lru_cache
from typing import TYPE_CHECKING, Any

from adr_ledger.checks import patterns
from adr_ledger.checks.code_rules.comments import code_around, inner_comments
from adr_ledger.checks.code_rules.compiling import Rule, compiled
from adr_ledger.checks.code_rules.grammars import dialects_of
from adr_ledger.checks.code_rules.prefilter import NOTHING, need_of
from adr_ledger.checks.occurrences import MAX_HITS_IN_A_FILE, Hit
from adr_ledger.checks.probes import Engine, Source
from adr_ledger.checks.syntax import SUSPECT_NODES, is_syntax_error, parse, parsed, span, without

if TYPE_CHECKING:
    from ast_grep_py import SgNode

    from adr_ledger.checks.code_rules.python_pieces import Pieces

# The hits, or None if ast-grep failed; and whether the file has a syntax error.
Answer = tuple[list[Hit] | None, bool]

# A call whose arguments can spell out no block: no brace, arrow, bar, colon, line break or `do`.
_FLAT_CALL = r"""(?!.*\b(?:do|end)\b)[\w$. ]+\([\w$.,() =%'"*+-]*\)"""
# A Python pattern that lies within one simple statement, and so has nothing to do with any other.
_SIMPLE_STATEMENT = re.compile(
    r"(?!\s*(?:@|(?:async|def|class|if|elif|else|for|while|with|try|except|finally|match|case)\b)).*"
)
_FEW_NODES = 200  # asking each node compiles the rule again, so beyond this a walk is quicker


class Search:
    """One pattern or rule in one dialect."""

    def __init__(self, argument: str) -> None:
        self.argument = argument
        self.dialect, self.declared = json.loads(argument)
        try:
            self.need = need_of(self.declared, self.dialect)
        except RuntimeError:  # a selector that only the language's other dialect has
            self.need = NOTHING

        # Without its comments a file has more matches, unless `not` can see them or there is no pattern.
        is_plain = isinstance(self.declared, str)
        self.minds_comments = is_plain or ('"pattern"' in argument and '"not"' not in argument)
        self.is_local = (
            is_plain and self.dialect == "python" and bool(_SIMPLE_STATEMENT.fullmatch(self.declared))
        )

    @cached_property
    def is_flat(self) -> bool:
        return isinstance(self.declared, str) and re.fullmatch(_FLAT_CALL, self.declared) is not None

    @cached_property
    def config(self) -> Rule:
        if self.dialect in dialects_of("typescript"):  # the ledger has shown only that it fits one of these
            from adr_ledger.checks.code_rules.vetting import flaws_in_dialect

            if flaws_in_dialect(self.declared, self.dialect):
                return {"rule": {"any": []}}
        return compiled(self.declared, self.dialect)


Sieve = Callable[[bytes], dict[str, list[Search]]]


def prepare(arguments: tuple[str, ...]) -> Engine:
    """Each argument is the JSON of a dialect and a pattern or rule."""
    searches = list(map(_search_for, arguments))
    candidates = _sieve(searches)

    def search(source: Source) -> dict[str, Answer]:
        answers: dict[str, Answer] = {}
        for dialect, chosen in candidates(source.utf8).items():
            answers |= _sparing_answers(source, dialect, chosen, candidates)
        return answers

    return search


_search_for = lru_cache(maxsize=4096)(Search)


def _sieve(searches: list[Search]) -> Sieve:
    """Which searches, by dialect, could match in a text."""
    expressions = sorted({each for search in searches for each in search.need.expressions()})
    matching = patterns.sieve(expressions, across_lines=True)

    @lru_cache(maxsize=4096)
    def meeting(found: frozenset[str]) -> dict[str, list[Search]]:
        chosen: dict[str, list[Search]] = {}
        for search in searches:
            if search.need.is_met(found):
                chosen.setdefault(search.dialect, []).append(search)
        return chosen

    return lambda text: meeting(frozenset(matching(text)))


def _sparing_answers(source: Source, dialect: str, searches: list[Search], sieve: Sieve) -> dict[str, Answer]:
    """From the pieces of a file that could match, if they parse cleanly, and otherwise from all of it."""

    @cache
    def pieces() -> "Pieces":
        from adr_ledger.checks.code_rules.python_pieces import Pieces

        return Pieces(source.text)

    @cache
    def candidates_in(piece: str) -> frozenset[Search]:
        return frozenset(sieve(piece.encode()).get(dialect, ()))

    @cache
    def from_pieces(*wanted: Search) -> dict[str, Answer] | None:
        if (text := pieces().only(lambda piece: not candidates_in(piece).isdisjoint(wanted))) is None:
            return None
        part = Source(BOM_UTF8 + text.encode())  # decoding takes one mark off, and it must not be the text's
        found = answers_for(part, dialect, list(wanted), sieve)
        return None if _is_broken(found) else found

    local = [search for search in searches if search.is_local]
    if local == searches and (answers := from_pieces(*local)) is not None:
        return answers
    answers = answers_for(source, dialect, searches, sieve)
    # The error may be in a piece that only some need, and `partial` must not depend on a search's company.
    for search in local if _is_broken(answers) else ():
        if (own := from_pieces(search)) is not None:
            del answers[search.argument]
            answers |= own
    return answers


def _is_broken(answers: dict[str, Answer]) -> bool:
    return any(is_broken for _, is_broken in answers.values())


def answers_for(
    source: Source, dialect: str, searches: list[Search], candidates: Sieve | None = None
) -> dict[str, Answer]:
    root = parsed(source, dialect)
    answers = answers_in(root, searches)
    again = [search for search in searches if search.minds_comments]
    comments = inner_comments(root, dialect) if again else []
    if comments and candidates:  # a second parse is dear, and most comments are nowhere near a match
        near = candidates(code_around(comments)).get(dialect, ())
        again = [search for search in again if not search.is_flat or search in near]
    if comments and again:
        uncommented = parse(without(source.text, map(span, comments)), dialect)
        for argument, (hits, _) in answers_in(uncommented, again).items():
            before, is_broken = answers.get(argument, ([], False))
            if hits and before is not None:
                known = {hit[:2] for hit in before}
                more = [hit for hit in hits if hit[:2] not in known]
                answers[argument] = sorted([*before, *more], key=lambda hit: hit[:2]), is_broken
    return answers


def answers_in(root: "SgNode", searches: list[Search]) -> dict[str, Answer]:
    try:
        matched, is_broken = _walk(root, searches)
    except BaseException as error:
        if type(error).__name__ != "PanicException":  # a class that cannot be imported
            raise
        if len(searches) == 1:
            return {searches[0].argument: (None, False)}
        return {name: answer for each in searches for name, answer in answers_in(root, [each]).items()}
    return {
        search.argument: ([_hit(node) for node in found[: MAX_HITS_IN_A_FILE + 1]], is_broken)
        for search, found in zip(searches, matched, strict=True)
        if found or is_broken
    }


def _walk(root: Any, searches: list[Search]) -> tuple[list[list["SgNode"]], bool]:
    """One walk finds the syntax errors and serves every rule that has no constraints or utilities."""
    shared = [search.config["rule"] for search in searches if len(search.config) == 1]
    seen = root.find_all(any=[*shared, *SUSPECT_NODES])
    matched = [
        [node for node in seen if node.matches(**search.config["rule"])]
        if len(search.config) == 1 and len(seen) <= _FEW_NODES
        else root.find_all(search.config)
        for search in searches
    ]
    return matched, any(map(is_syntax_error, seen))


def _hit(node: "SgNode") -> Hit:
    start, text = node.range().start, node.text()
    return start.line + 1, start.column + 1, len(text.partition("\n")[0]), text
