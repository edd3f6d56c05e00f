"""The engine behind `code`: one pass of RE2 tells which rules could match, and only then is a file parsed."""

import json
import re
from codecs import BOM_UTF8
from collections.abc import Callable
from functools import cache, cached_property, lru_cache
from operator import itemgetter
from typing import TYPE_CHECKING, Any

from adr_ledger.checks.code.grammars import dialects_of
from adr_ledger.checks.code.patterns import AstGrepRule, compile_rule, problems_in_dialect
from adr_ledger.checks.code.prefilter import ANY_TEXT, Pieces, rule_condition
from adr_ledger.formats import regex
from adr_ledger.source.probes import MAX_HITS_IN_A_FILE, Engine, Hit, Source
from adr_ledger.source.syntax import SUSPECT_NODES, is_syntax_error, nodes, parse, parsed, span, without

if TYPE_CHECKING:
    from ast_grep_py import SgNode


# Where a grammar has other kinds than `comment`. Asking ast-grep for a kind that it lacks is slow.
_COMMENT_KINDS = {
    "dart": ("comment", "block_comment"),
    "java": ("line_comment", "block_comment"),
    "kotlin": ("line_comment", "multiline_comment"),
    "markdown": (),
    "rust": ("line_comment", "block_comment"),
    "scala": ("comment", "block_comment"),
    "swift": ("comment", "multiline_comment"),
}
# How the kinds of the nodes that hold statements end.
_BLOCK_KINDS = ("block", "body", "declaration_list", "statement_list", "compound_statement")

# A call whose arguments can spell out no block: no brace, arrow, bar, colon, line break or `do`.
_FLAT_CALL = re.compile(r"""(?!.*\b(?:do|end)\b)[\w$. ]+\([\w$.,() =%'"*+-]*\)""")
# A Python pattern that lies within one simple statement, and so has nothing to do with any other.
_SIMPLE_STATEMENT = re.compile(
    r"(?!\s*(?:@|(?:async|def|class|if|elif|else|for|while|with|try|except|finally|match|case)\b)).*"
)
_FEW_NODES = 200  # asking each node compiles the rule again, so beyond this a walk is quicker
_line_and_column = itemgetter(0, 1)  # of a hit

# The hits, or None if ast-grep failed; and whether the file has a syntax error.
CodeAnswer = tuple[list[Hit] | None, bool]


class _OtherGrammar(Exception):
    """A rule for JavaScript names a kind of node or a field that TypeScript's grammar calls otherwise."""


class CodeSearch:
    """One pattern or rule in one dialect, made from the argument of its probe."""

    def __init__(self, argument: str) -> None:
        self.argument = argument
        self.dialect, self.declared = json.loads(argument)
        try:
            self.condition = rule_condition(self.declared, self.dialect)
        except RuntimeError:  # a selector that only the language's other dialect has
            self.condition = ANY_TEXT

        is_pattern = isinstance(self.declared, str)
        # Without its comments a file has more matches, unless `not` can see them or there is no pattern.
        self.minds_comments = is_pattern or ('"pattern"' in argument and '"not"' not in argument)
        self.is_flat_call = is_pattern and bool(_FLAT_CALL.fullmatch(self.declared))
        self.is_within_a_statement = (
            is_pattern and self.dialect == "python" and bool(_SIMPLE_STATEMENT.fullmatch(self.declared))
        )

    @cached_property
    def config(self) -> AstGrepRule:
        """The configuration that ast-grep runs."""
        # The ledger has shown only that the rule fits JavaScript, or one of TypeScript's two dialects.
        dialects = dialects_of("typescript")
        if self.dialect in dialects and problems_in_dialect(self.declared, self.dialect):
            if all(problems_in_dialect(self.declared, dialect) for dialect in dialects):
                raise _OtherGrammar
            return {"rule": {"any": []}}  # such as JSX, which a `.ts` file cannot hold
        return compile_rule(self.declared, self.dialect)


_cached_search = lru_cache(maxsize=4096)(CodeSearch)

# Gives the searches that could match in a text, by dialect.
Prefilter = Callable[[bytes], dict[str, list[CodeSearch]]]


def code_engine(arguments: tuple[str, ...]) -> Engine:
    """Build the engine for code probes. An argument is the JSON of a dialect and a pattern or rule."""
    prefilter = _prefilter_for([_cached_search(argument) for argument in arguments])

    def search(source: Source) -> dict[str, CodeAnswer]:
        answers: dict[str, CodeAnswer] = {}
        for dialect, searches in prefilter(source.utf8).items():
            answers |= _search_pieces_first(source, dialect, searches, prefilter)
        return answers

    return search


def _prefilter_for(searches: list[CodeSearch]) -> Prefilter:
    expressions = sorted({each for search in searches for each in search.condition.expressions()})
    matching = regex.regex_set(expressions, across_lines=True)

    @lru_cache(maxsize=4096)
    def candidates(found: frozenset[str]) -> dict[str, list[CodeSearch]]:
        by_dialect: dict[str, list[CodeSearch]] = {}
        for search in searches:
            if search.condition.is_met(found):
                by_dialect.setdefault(search.dialect, []).append(search)
        return by_dialect

    return lambda text: candidates(frozenset(matching(text)))


def _search_pieces_first(
    source: Source, dialect: str, searches: list[CodeSearch], prefilter: Prefilter
) -> dict[str, CodeAnswer]:
    """Search only the pieces of a file that could match if they parse cleanly, and otherwise all of it."""

    @cache
    def pieces() -> Pieces:
        return Pieces(source.text)

    @cache
    def candidates_in(piece: str) -> frozenset[CodeSearch]:
        return frozenset(prefilter(piece.encode()).get(dialect, ()))

    @cache
    def search_pieces(*wanted: CodeSearch) -> dict[str, CodeAnswer] | None:
        text = pieces().only(lambda piece: not candidates_in(piece).isdisjoint(wanted))
        if text is None:
            return None
        part = Source(BOM_UTF8 + text.encode())  # decoding takes one mark off, and it must not be the text's
        found = search_source(part, dialect, list(wanted), prefilter)
        return None if _saw_syntax_error(found) else found

    local = [search for search in searches if search.is_within_a_statement]
    if local == searches and (answers := search_pieces(*local)) is not None:
        return answers
    answers = search_source(source, dialect, searches, prefilter)
    if _saw_syntax_error(answers):
        # The error may be in a piece that only some searches need. Whether one reports it must not depend
        # on the others that happen to run with it.
        for search in local:
            if (own := search_pieces(search)) is not None:
                del answers[search.argument]
                answers |= own
    return answers


def _saw_syntax_error(answers: dict[str, CodeAnswer]) -> bool:
    return any(has_error for _, has_error in answers.values())


def search_source(
    source: Source, dialect: str, searches: list[CodeSearch], prefilter: Prefilter | None = None
) -> dict[str, CodeAnswer]:
    """Search a whole text, and again without the comments inside its statements, which hide matches."""
    root = parsed(source, dialect)
    answers = _search_tree(root, searches)

    again = [search for search in searches if search.minds_comments]
    comments = []
    if again and (kinds := comment_kinds(dialect)):
        comments = [node for node in nodes(root, kinds) if _is_within_a_statement(node.parent())]
    if comments and prefilter:  # a second parse is slow, and most comments are nowhere near a match
        near = prefilter(_code_around(comments)).get(dialect, ())
        again = [search for search in again if not search.is_flat_call or search in near]
    if not comments or not again:
        return answers

    uncommented = parse(without(source.text, map(span, comments)), dialect)
    for argument, (hits, _) in _search_tree(uncommented, again).items():
        before, has_error = answers.get(argument, ([], False))
        if hits and before is not None:
            known = set(map(_line_and_column, before))
            more = [hit for hit in hits if _line_and_column(hit) not in known]
            answers[argument] = sorted(before + more, key=_line_and_column), has_error
    return answers


def comment_kinds(dialect: str) -> tuple[str, ...]:
    return _COMMENT_KINDS.get(dialect, ("comment",))


def _code_around(comments: list["SgNode"]) -> bytes:
    """Return all the text that a pattern with no block in it could match across one of these comments."""
    statements = {}
    for comment in comments:
        node = comment.parent()
        # Such a pattern has no node with a block for a child, as a `def` with a comment after its colon is.
        if node and not any(child.kind().endswith(_BLOCK_KINDS) for child in node.children()):
            while (parent := node.parent()) and _is_within_a_statement(parent):
                node = parent
            statements[node.range().start.index] = node
    return "\n".join(node.text() for node in statements.values()).encode()


def _is_within_a_statement(node: "SgNode | None") -> bool:
    return bool(node and node.parent() and not node.kind().endswith(_BLOCK_KINDS))


def _search_tree(root: "SgNode", searches: list[CodeSearch]) -> dict[str, CodeAnswer]:
    """Run the searches on a tree. One that cannot be run fails alone."""
    answers: dict[str, CodeAnswer] = {}
    try:
        matched, has_error = _walk(root, searches)
    except BaseException as error:
        is_panic = type(error).__name__ == "PanicException"  # a class that cannot be imported
        if not is_panic and not isinstance(error, _OtherGrammar):
            raise
        if len(searches) == 1:
            return {searches[0].argument: (None, False)}
        for search in searches:
            answers |= _search_tree(root, [search])
        return answers
    for search, found in zip(searches, matched, strict=True):
        if found or has_error:
            answers[search.argument] = [_hit(node) for node in found[: MAX_HITS_IN_A_FILE + 1]], has_error
    return answers


def _walk(root: Any, searches: list[CodeSearch]) -> tuple[list[list["SgNode"]], bool]:
    """Return each search's nodes, and whether the tree has a syntax error.

    One walk finds the errors and serves every rule that has no constraints or utilities.
    """
    plain = {search: search.config["rule"] for search in searches if search.config.keys() == {"rule"}}
    seen = root.find_all(any=[*plain.values(), *SUSPECT_NODES])
    matched = []
    for search in searches:
        if search in plain and len(seen) <= _FEW_NODES:
            matched.append([node for node in seen if node.matches(**plain[search])])
        else:
            matched.append(root.find_all(search.config))
    return matched, any(map(is_syntax_error, seen))


def _hit(node: "SgNode") -> Hit:
    start, text = node.range().start, node.text()
    return start.line + 1, start.column + 1, len(text.partition("\n")[0]), text
