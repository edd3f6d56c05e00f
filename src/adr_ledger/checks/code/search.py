"""The engine behind `code`: one pass of RE2 tells which rules could match, and only then is a file parsed."""

import json
import re
from codecs import BOM_UTF8
from collections.abc import Callable
from functools import cached_property, lru_cache
from operator import itemgetter
from typing import TYPE_CHECKING, Any, NamedTuple

from adr_ledger.checks.code import blocks
from adr_ledger.checks.code.grammars import dialects_of
from adr_ledger.checks.code.macros import OpenedMacros, as_calls
from adr_ledger.checks.code.names import RuleNames
from adr_ledger.checks.code.patterns import (
    CAPTURE,
    AstGrepRule,
    as_config,
    compile_rule,
    patterns_in,
    problems_in_dialect,
)
from adr_ledger.checks.code.prefilter import ANY_TEXT, MIN_LENGTH, Pieces, rule_condition
from adr_ledger.checks.code.spellings import TooManySpellings, punctuations
from adr_ledger.formats import regex
from adr_ledger.source.names import PlaceFinder
from adr_ledger.source.probes import MAX_HITS_IN_A_FILE, Engine, Hit, Source
from adr_ledger.source.syntax import (
    SUSPECT_NODES,
    has_syntax_error,
    is_syntax_error,
    nodes,
    parse,
    parsed,
    span,
    without,
)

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
_RARE_LETTER = "\u01c2"
_FEW_NODES = 200  # asking each node compiles the rule again, so beyond this a walk is quicker
_line_and_column = itemgetter(0, 1)  # of a hit

# The hits, or None if ast-grep failed; and whether the file has a syntax error.
CodeAnswer = tuple[list[Hit] | None, bool]


class _OtherGrammar(Exception):
    """A rule for JavaScript names a kind of node or a field that TypeScript's grammar calls otherwise."""


class _FileSearch(NamedTuple):
    """A search as it is run on one file."""

    argument: str
    config: AstGrepRule
    hidden: tuple[int, ...]  # where names start that look like the rule's, and are something else
    walks_alone: bool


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
        self._ignores_blocks = (
            is_pattern and self.dialect in blocks.DIALECTS and blocks.ignores_blocks(self.declared)
        )
        self._is_within_a_statement = (
            is_pattern and self.dialect == "python" and bool(_SIMPLE_STATEMENT.fullmatch(self.declared))
        )
        self.capture: str = as_config(self.declared).get(CAPTURE, "")
        # A rule that names a macro's nodes has its own way with macros.
        self.opens_macros = self.dialect == "rust" and not re.search("macro_invocation|token_tree", argument)
        # `panic!("a", $B)` needs every macro opened, and `exit($A)` only those whose arguments hold it.
        self.takes_macros_whole = self._ignores_blocks and "!" not in self.declared.replace("!($$$)", "")
        patterns = [each for each in patterns_in(self.declared) if each.get("strictness") != "cst"]
        self._texts = list(dict.fromkeys(each["context"] for each in patterns))
        self.names = RuleNames(self._texts, self.dialect, argument)
        self._config_with = lru_cache(maxsize=64)(self._compile)

    def is_local_in(self, source: Source) -> bool:
        """Return whether its matches in a file can be found without the parts that lack its words."""
        if len(source.text) < MIN_LENGTH:
            return False
        return self._ignores_blocks or (self._is_within_a_statement and not self.names.may_be_renamed(source))

    def for_file(self, source: Source, *, in_macros: bool = False) -> _FileSearch:
        """Return the search as one file spells it."""
        renamed, hidden = self.names.in_file(source)
        spellings = []
        for text in self._texts:
            named = [text, *renamed.get(text, ())]
            ways = [way for each in named for way in punctuations(each, self.dialect, source.utf8)]
            if in_macros:
                ways += map(as_calls, ways.copy())
            if others := tuple(way for way in dict.fromkeys(ways) if way != text):
                spellings.append((text, others))
        return _FileSearch(
            self.argument, self._config_with(tuple(spellings)), hidden, bool(spellings or self.capture)
        )

    @cached_property
    def _can_match(self) -> bool:
        # The ledger has shown only that the rule fits JavaScript, or one of TypeScript's two dialects.
        dialects = dialects_of("typescript")
        if self.dialect in dialects and problems_in_dialect(self.declared, self.dialect):
            if all(problems_in_dialect(self.declared, dialect) for dialect in dialects):
                raise _OtherGrammar
            return False  # such as JSX, which a `.ts` file cannot hold
        return True

    def _compile(self, spellings: tuple[tuple[str, tuple[str, ...]], ...]) -> AstGrepRule:
        if not self._can_match:
            return {"rule": {"any": []}}
        return compile_rule(self.declared, self.dialect, dict(spellings))


_cached_search = lru_cache(maxsize=4096)(CodeSearch)

# Gives the searches that could match in a text, by dialect.
Prefilter = Callable[[bytes], dict[str, list[CodeSearch]]]


def code_engine(arguments: tuple[str, ...]) -> Engine:
    """Build the engine for code probes. An argument is the JSON of a dialect and a pattern or rule."""
    prefilter = _prefilter_for([_cached_search(argument) for argument in arguments])

    def search(source: Source) -> dict[str, CodeAnswer]:
        answers: dict[str, CodeAnswer] = {}
        for dialect, searches in prefilter(source.utf8).items():
            answers |= _search_parts_first(source, dialect, searches, prefilter)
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


def _search_parts_first(
    source: Source, dialect: str, searches: list[CodeSearch], prefilter: Prefilter
) -> dict[str, CodeAnswer]:
    """Search only the parts of a file that could match if they parse cleanly, and otherwise all of it."""
    local = [each for each in searches if each.is_local_in(source)]
    if local == searches and (answers := _search_parts(source, dialect, local, prefilter)) is not None:
        return answers
    answers = search_source(source, dialect, searches, prefilter)
    if _saw_syntax_error(answers):
        # The error may be in a part that only some searches need. Whether one reports it must not depend
        # on the others that happen to run with it.
        for search in local if len(searches) > 1 else ():
            if (own := _search_parts(source, dialect, [search], prefilter)) is not None:
                del answers[search.argument]
                answers |= own
    return answers


def _search_parts(
    source: Source, dialect: str, searches: list[CodeSearch], prefilter: Prefilter
) -> dict[str, CodeAnswer] | None:
    """Search a file without what cannot match. Return None if that is nothing, or the rest does not parse."""
    if dialect == "python":
        rest = _needed_definitions(source, searches, prefilter)
    else:
        code = blocks.without_comment_lines(source.text, dialect)
        searches = [each for each in prefilter(code.encode()).get(dialect, ()) if each in searches]
        if not searches:
            return {}
        rest = _needed_blocks(code, searches, source)
    if rest is None:
        return None
    answers = search_source(rest, dialect, searches, prefilter)
    if _saw_syntax_error(answers):
        return None
    lines = source.text.split("\n") if answers else []
    return {
        argument: (hits and blocks.with_their_blocks(hits, lines), False)
        for argument, (hits, _) in answers.items()
    }


def _needed_definitions(source: Source, searches: list[CodeSearch], prefilter: Prefilter) -> Source | None:
    """Return a Python file without the definitions that cannot match, or None if it has none."""
    names = [search.names for search in searches if search.names.may_differ(source)]

    def is_needed(piece: str) -> bool:
        candidates = prefilter(piece.encode()).get("python", ())
        return any(each in searches for each in candidates) or any(
            each.are_mentioned(piece) for each in names
        )

    text = Pieces(source.text).only(is_needed)
    return None if text is None else _source_of(text)


def _needed_blocks(code: str, searches: list[CodeSearch], file: Source) -> Source:
    """Return a file's code with the blocks that cannot match emptied."""
    names: set[blocks.Name] = set()
    for search in searches:
        names |= search.names.needed_words
        callee = blocks.first_callee(search.declared)
        if all(name[-1] != callee for name in search.names.needed_words):
            names.add((callee,))  # a member of any object
    rest = _source_of(blocks.without_blocks(code, names))
    # What is left shows the file's own names for these things, and their blocks are needed too.
    rules = [search.names for search in searches if search.names.may_differ(file)]
    while others := {name for rule in rules for name in rule.respelled(rest)} - names:
        names |= others
        if (text := blocks.without_blocks(code, names)) != rest.text:
            rest = _source_of(text)
    return rest


def _saw_syntax_error(answers: dict[str, CodeAnswer]) -> bool:
    return any(has_error for _, has_error in answers.values())


def search_source(
    source: Source, dialect: str, searches: list[CodeSearch], prefilter: Prefilter | None = None
) -> dict[str, CodeAnswer]:
    """Search a whole text, and again without the comments inside its statements, which hide matches."""
    root = parsed(source, dialect)
    answers = _search_tree(root, source, searches)
    if in_macros := [search for search in searches if search.opens_macros]:
        _search_macros(source, in_macros, answers, prefilter)

    again = [search for search in searches if search.minds_comments]
    comments = []
    if again and (kinds := comment_kinds(dialect)):
        comments = [node for node in nodes(root, kinds) if _is_within_a_statement(node.parent())]
    if comments and prefilter:  # a second parse is slow, and most comments are nowhere near a match
        near = _may_match_in(_code_around(comments), source, again, prefilter)
        again = [search for search in again if not search.is_flat_call or search in near]
    if not comments or not again:
        return answers

    uncommented = _source_of(without(source.text, map(span, comments)))
    for argument, (hits, _) in _search_tree(parsed(uncommented, dialect), uncommented, again).items():
        before, has_error = answers.get(argument, ([], False))
        if hits and before is not None:
            answers[argument] = _merged(before, hits), has_error
    return answers


def _may_match_in(
    code: bytes, file: Source, searches: list[CodeSearch], prefilter: Prefilter
) -> list[CodeSearch]:
    """Return the searches whose words some of a file's code holds, in the rule's spelling or the file's."""
    candidates = prefilter(code).get(searches[0].dialect, ())

    def is_respelled(names: RuleNames) -> bool:
        return names.may_differ(file) and any(name[-1].encode() in code for name in names.respelled(file))

    return [search for search in searches if search in candidates or is_respelled(search.names)]


def _source_of(text: str) -> Source:
    return Source(BOM_UTF8 + text.encode())  # decoding takes one mark off, and it must not be the text's


def _merged(hits: list[Hit], more: list[Hit]) -> list[Hit]:
    """Return the hits, with those of `more` that start elsewhere."""
    known = set(map(_line_and_column, hits))
    return sorted(hits + [hit for hit in more if _line_and_column(hit) not in known], key=_line_and_column)


def _search_macros(
    source: Source, searches: list[CodeSearch], answers: dict[str, CodeAnswer], prefilter: Prefilter | None
) -> None:
    """Correct the answers for a Rust file by searching it with its macros' arguments read as code."""
    macros = OpenedMacros(source)
    if prefilter:
        near = _may_match_in(macros.arguments.encode(), source, searches, prefilter)
        searches = [search for search in searches if not search.takes_macros_whole or search in near]
    if not searches or macros.text == source.text:
        return
    root = parse(macros.text, "rust")
    is_whole = not has_syntax_error(root)
    opened = _search_tree(root, source, searches, macros.text)
    for search in searches:
        before, has_error = answers.get(search.argument, ([], False))
        after, _ = opened.get(search.argument, ([], False))
        if before is None or after is None:
            continue
        inside = [hit for hit in after if macros.overlaps(hit)]
        if is_whole and '"not"' in search.argument:  # what `not` looks for may be inside a macro
            kept = set(map(_line_and_column, after))
            before = [hit for hit in before if _line_and_column(hit) in kept]
        answers[search.argument] = _merged(before, inside), has_error
        if answers[search.argument] == ([], False):
            del answers[search.argument]


def comment_kinds(dialect: str) -> tuple[str, ...]:
    return _COMMENT_KINDS.get(dialect, ("comment",))


def _code_around(comments: list["SgNode"]) -> bytes:
    """Return all the text that a pattern with no block in it could match across one of these comments."""
    statements = {}
    # A long table may have a comment on each of its rows.
    parents = {span(parent): parent for comment in comments if (parent := comment.parent())}
    for node in parents.values():
        # Such a pattern has no node with a block for a child, as a `def` with a comment after its colon is.
        if not any(child.kind().endswith(_BLOCK_KINDS) for child in node.children()):
            while (parent := node.parent()) and _is_within_a_statement(parent):
                node = parent
            statements[span(node)[0]] = node
    return "\n".join(node.text() for node in statements.values()).encode()


def _is_within_a_statement(node: "SgNode | None") -> bool:
    return bool(node and node.parent() and not node.kind().endswith(_BLOCK_KINDS))


def _search_tree(
    root: "SgNode", source: Source, searches: list[CodeSearch], opened: str = ""
) -> dict[str, CodeAnswer]:
    """Run the searches on a file's tree, or on that of its `opened` macros. One that fails does so alone."""
    answers: dict[str, CodeAnswer] = {}
    try:
        spelled = [search.for_file(source, in_macros=bool(opened)) for search in searches]
        matched, has_error = _walk(root, [search for search in spelled if not search.hidden])
        for search in spelled:
            if search.hidden:
                masked = parse(_masked(opened or source.text, search.hidden), searches[0].dialect)
                matched[search.argument] = masked.find_all(search.config)  # type: ignore[call-overload]
    except BaseException as error:
        is_panic = type(error).__name__ == "PanicException"  # a class that cannot be imported
        if not is_panic and not isinstance(error, _OtherGrammar | TooManySpellings):
            raise
        if len(searches) == 1:
            return {searches[0].argument: (None, False)}
        for each in searches:
            answers |= _search_tree(root, source, [each], opened)
        return answers
    for each in searches:
        found = matched[each.argument]
        if each.capture:
            found = sorted((part for node in found for part in _captured(node, each.capture)), key=span)
        if found or has_error:
            answers[each.argument] = _hits(found[: MAX_HITS_IN_A_FILE + 1], source.text), has_error
    return answers


def _captured(match: "SgNode", variable: str) -> list["SgNode"]:
    if node := match.get_match(variable):
        return [node]
    return [
        node
        for node in match.get_multiple_matches(variable)
        if node.is_named() and "comment" not in node.kind()
    ]


def _masked(text: str, starts: tuple[int, ...]) -> str:
    """Return the text with another first letter for the names at these places, so that none matches."""
    characters = list(text)
    for start in starts:
        characters[start] = _RARE_LETTER
    return "".join(characters)


def _walk(root: Any, searches: list[_FileSearch]) -> tuple[dict[str, list["SgNode"]], bool]:
    """Return each search's nodes, and whether the tree has a syntax error.

    One walk finds the errors and serves every rule with no constraints or utilities that need not walk alone.
    """
    plain = {
        search.argument: search.config["rule"]
        for search in searches
        if search.config.keys() == {"rule"} and not search.walks_alone
    }
    seen = root.find_all(any=[*plain.values(), *SUSPECT_NODES])
    matched = {}
    for argument, config, _, _ in searches:
        if argument in plain and len(seen) <= _FEW_NODES:
            matched[argument] = [node for node in seen if node.matches(**plain[argument])]
        else:
            matched[argument] = root.find_all(config)
    return matched, any(map(is_syntax_error, seen))


def _hits(found: list["SgNode"], text: str) -> list[Hit]:
    places = PlaceFinder(text)
    hits = []
    for start, end in map(span, found):
        line, column, _ = places.find(start, start)
        shown = text[start:end]
        hits.append((line, column, len(shown.partition("\n")[0]), shown))
    return hits
