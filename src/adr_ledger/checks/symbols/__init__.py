"""`symbols`: what declarations are called, what they extend, and what they hold and use."""

import json
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain
from typing import Any, cast

from adr_ledger.checks.base import CheckType, Context, EditReach, Job, named_apart
from adr_ledger.checks.imports import CHECK as IMPORTS
from adr_ledger.checks.module_graph import GraphSpec, ScopeGraphs
from adr_ledger.checks.symbols.conditions import SUBJECT_KINDS, Judge
from adr_ledger.checks.symbols.languages import vocabulary_of
from adr_ledger.checks.symbols.names import Names
from adr_ledger.checks.symbols.spec import (
    REFERENCE_KEYS,
    Condition,
    SymbolsSpec,
    conditions_in,
    is_about_anonymous_classes,
    problems_in,
    texts_under,
)
from adr_ledger.checks.symbols.things import (
    Doubt,
    Thing,
    Truth,
    all_of,
    dotted,
    is_anonymous,
    negated,
    simple_name,
)
from adr_ledger.checks.symbols.tightening import TIGHTENS
from adr_ledger.checks.symbols.wording import in_words, sentence, title
from adr_ledger.model import globs
from adr_ledger.model.ledger import SpecProblem
from adr_ledger.model.outcome import UNDECIDED, Finding, Outcome, Subjects, Unread
from adr_ledger.model.renames import Moves
from adr_ledger.source.families import by_extension, scripts_among
from adr_ledger.source.graph import ImportGraph
from adr_ledger.source.languages.registry import affects_imports, is_source
from adr_ledger.source.scanner import Request
from adr_ledger.source.table.by_module import ModuleTable
from adr_ledger.source.table.model import ATTACHED, TYPE_KINDS
from adr_ledger.source.table.scan import table_requests
from adr_ledger.source.table.symbols import Symbol, Type
from adr_ledger.source.table.tables import table_of

_MAX_NAMES_SHOWN = 5
_ABOUT_PLACE = {"in", "path"}
_NOT_ASKED_OF_ANONYMOUS = ("name", "matches", "loosely", "visibility")


class SymbolsCheckType(CheckType[SymbolsSpec]):
    """It is never `per_file`: an edit to any source file can change what a type extends."""

    looks_at = "names"
    regex_keys = ("matches",)
    tightens = TIGHTENS

    def run(self, job: Job[SymbolsSpec], context: Context) -> Outcome:
        spec = job.spec
        scope = _graphs(job, context)
        rules = [_Rule(spec, graph, context) for graph in scope.graphs]
        findings = [finding for rule in rules for finding in rule.findings(rule.graph.scope)]
        for rule in rules:
            rule.table.files.inputs.update(rule.stops())
        hints = _mistyped_names(spec, rules) if rules else {}
        missing = [*hints, *(path for path in _own_places(spec, "path") if not _has_files(path, scope))]
        missing += [name for name in _own_places(spec, "in") if not scope.has_module(name)]
        outcome = scope.outcome(findings, missing)
        partial = {*outcome.evidence.partial, *(path for rule in rules for path in rule.partly_read())}
        return outcome._replace(
            evidence=outcome.evidence._replace(partial=tuple(sorted(partial))),
            subjects=_subjects(spec, [symbol for rule in rules for symbol in rule.subjects]),
            failure=_meaningless_values(spec, rules),
            hints={name: hint for name, hint in hints.items() if hint} | dict(outcome.hints),
            provable=tuple(hints),
            notes=_notes(rules),
        )

    def plan(self, job: Job[SymbolsSpec]) -> list[Request]:
        asks_for_uses = any("uses" in condition for _, condition in conditions_in(job.spec))
        return [*table_requests(job.paths, with_references=asks_for_uses)]

    def problems(self, spec: SymbolsSpec) -> Iterable[SpecProblem]:
        return problems_in(spec)

    def forbidden_parts(self, spec: SymbolsSpec) -> dict[str, SymbolsSpec]:
        cuts = []
        for condition in spec["forbid"]:
            key, *other_keys = condition
            if other_keys or key not in REFERENCE_KEYS:
                cuts.append((in_words(condition), condition))
                continue
            for each in condition[key]:
                cuts.append((each if isinstance(each, str) else in_words({key: [each]}), {key: [each]}))
        return named_apart(
            (name, cast(SymbolsSpec, {**spec, "must": None, "forbid": [cut]})) for name, cut in cuts
        )

    def families(self, job: Job[SymbolsSpec]) -> Collection[str]:
        return IMPORTS.families(cast(Job[Any], job))

    def reads(self, spec: SymbolsSpec, path: str) -> bool:
        return vocabulary_of(path) is not None

    def consults(self, spec: SymbolsSpec, path: str) -> bool:
        return affects_imports(path)

    def reach_of_edit(self, spec: SymbolsSpec, path: str, *, in_scope: bool) -> EditReach:
        return "tree" if self.consults(spec, path) else "nothing"

    def share_of_file(self, job: Job[SymbolsSpec], context: Context, path: str) -> Outcome | None:
        """Return the findings on what the file declares. One on a subtype elsewhere can be mended there."""
        if not is_source(path):
            return None
        scope = _graphs(job, context)
        findings: list[Finding] = []
        for graph in scope.graphs:
            if path in graph.modules.names:
                rule = _Rule(job.spec, graph, context)
                findings += rule.findings(rule.files_with_parts_of(path))
                rule.table.files.inputs.update(rule.stops())
        scope.narrow_to(path)
        return scope.outcome(findings, ())

    def renamed_value(self, spec: SymbolsSpec, keys: Sequence[str], text: str, moves: Moves) -> str:
        if keys[-1] in ("roots", "path"):
            return moves.plain_glob(text)
        return (
            moves.module(text) if keys[-1] in ("in", *REFERENCE_KEYS) and simple_name(text) != text else text
        )


def _graphs(job: Job[SymbolsSpec], context: Context) -> ScopeGraphs:
    spec = job.spec
    full_names = [name for name in texts_under(spec, *REFERENCE_KEYS) if simple_name(name) != name]
    graph_spec = GraphSpec(
        type="imports", ignore=[], type_only="include", lazy="include", roots=spec["roots"]
    )
    graph_job = Job(job.constraint, graph_spec, job.paths)
    return ScopeGraphs(graph_job, context, texts_under(spec, "in") + full_names, names_are_own=False)


class _Rule:
    """A `symbols` check, applied to the files of one language."""

    def __init__(self, spec: SymbolsSpec, graph: ImportGraph, context: Context) -> None:
        self._spec = spec
        self.graph = graph
        self.table = table_of(graph.modules, graph.scope, context.memo)
        scripts = scripts_among(tuple(graph.scope), context.scanner)
        extensions = {*by_extension(tuple(graph.scope)), *scripts.values()}
        self.languages = set(filter(None, map(vocabulary_of, extensions)))
        usual = min(self.languages, key=lambda language: language.name)
        self.names = Names(graph, self.table, usual, spec["supertypes"])
        self._judge = Judge(self.names, spec)
        self._doubts: dict[Doubt, Symbol] = {}
        self._would_be: dict[Symbol, str] = {}  # the finding, where only being a subject is in doubt
        self.subjects: list[Symbol] = []
        self._forbidden = [(each, True) for each in spec["forbid"] + spec["count"]]
        self._forbidden_uses = [(each, True) for each, _ in self._forbidden if "uses" in each]
        must = spec["must"] or {}
        self._must_of_anonymous = {key: must[key] for key in must if key not in _NOT_ASKED_OF_ANONYMOUS}

    def files_with_parts_of(self, path: str) -> list[str]:
        """Return the files in the scope that hold a part of something that this file declares."""
        paths = {part.path for symbol in self.table.symbols(path) for part in self.table.parts(symbol)}
        return sorted(paths & self.graph.in_scope)

    def findings(self, paths: Sequence[str]) -> Iterator[Finding]:
        """Yield the findings in these files of the scope, and keep the doubts that may hide one."""
        judge, that = self._judge, self._spec["that"]
        for symbol, first_part in chain(self._declarations(paths), self._top_levels(paths)):
            subject = judge.subject = Thing.declared(first_part)
            is_picked: Truth = judge.holds(that, subject) if that else True
            if is_picked is False:
                continue
            if is_picked is True and symbol.kind != "file":
                self.subjects.append(symbol)
            doubt = None
            for condition, is_forbidden in self._conditions_for(symbol):
                holds = judge.holds(condition, subject)
                is_wrong = all_of((is_picked, holds if is_forbidden else negated(holds)))
                if is_wrong is True:
                    line, column, width = symbol.declared.place
                    if symbol.kind == "file":  # a subject only if it is wrong, since every file has one
                        self.subjects.append(symbol)
                        line = judge.line_of_use(symbol, condition["uses"])
                    message = sentence(judge, symbol, that, condition)
                    yield Finding(symbol.path, line, column, message, title(symbol).replace("`", ""), width)
                    break
                if holds is is_forbidden and isinstance(is_picked, Doubt) and is_picked not in self._doubts:
                    self._would_be[symbol] = sentence(judge, symbol, None, condition)
                doubt = doubt or is_wrong
            else:
                if isinstance(doubt, Doubt):
                    self._doubts.setdefault(doubt, symbol)

    def _conditions_for(self, symbol: Symbol) -> list[tuple[Condition, bool]]:
        """Return the conditions to put to a subject, each with whether it is forbidden or demanded."""
        if symbol.kind == "file":
            return self._forbidden_uses
        must = self._must_of_anonymous if is_anonymous(symbol) else self._spec["must"]
        return [(must, False), *self._forbidden] if must else self._forbidden

    def stops(self) -> list[Unread]:
        """Return the first file in which each kind of doubt may hide a finding."""
        unknown = sorted({doubt.supertype for doubt in self._doubts} - {""})
        listed = json.dumps({name: [] for name in unknown}, ensure_ascii=False)
        first_of_kind: dict[str, Unread] = {}
        for doubt, symbol in self._doubts.items():
            remedy = (
                f"say in the check what each extends: `supertypes: {listed}`"
                if doubt.supertype
                else doubt.remedy
            )
            finding = self._would_be.get(symbol)
            at_stake = finding and f"the finding would be that {finding}"
            detail = "; ".join(filter(None, (f"{title(symbol)}: {doubt.reason}", at_stake, remedy)))
            first_of_kind.setdefault(remedy or doubt.reason, Unread(symbol.path, UNDECIDED, detail))
        return list(first_of_kind.values())

    def partly_read(self) -> Iterable[str]:
        """Return the files with a syntax error that the rule depends on, beyond those that the graph has."""
        if isinstance(self.table, ModuleTable):
            return self.table.partly_read
        met = (Type(each.full_name, each) for each in self._judge.met)
        behind_types = self.table.partly_parsed_among(chain(met, self.names.ancestors_met()))
        return behind_types | self.graph.modules.partly_parsed((), self._judge.uses_read)

    def _declarations(self, paths: Sequence[str]) -> Iterator[tuple[Symbol, Symbol]]:
        """Yield each declaration that can be a subject, with its first part.

        Of a type in parts, only the first that is in scope is yielded.
        """
        kinds = set((self._spec["that"] or {}).get("kind", SUBJECT_KINDS))
        if "type" in kinds:
            kinds |= TYPE_KINDS
        wants_anonymous = is_about_anonymous_classes(self._spec)
        self.table.load(paths)
        for path in paths:
            for symbol in [each for each in self.table.symbols(path) if each.kind in kinds]:
                if ATTACHED in symbol.declared.modifiers:
                    continue
                if not symbol.name:
                    if wants_anonymous and is_anonymous(symbol) and not self._is_enum_constant(symbol):
                        yield symbol, symbol
                    continue
                parts = self.table.parts(symbol)
                if len(parts) == 1 or symbol is next(
                    each for each in parts if each.path in self.graph.in_scope
                ):
                    yield symbol, parts[0]

    def _top_levels(self, paths: Sequence[str]) -> Iterator[tuple[Symbol, Symbol]]:
        """Yield each file, which stands for its code in no declaration, if the rule holds for such code."""
        if self._forbidden_uses and set(self._spec["that"] or ()) <= _ABOUT_PLACE:
            for path in paths:
                file = self.table.symbols(path)[0]
                yield file, file

    def _is_enum_constant(self, anonymous: Symbol) -> bool:
        return any(each.symbol and each.symbol.kind == "enum" for each in self.table.supertypes(anonymous))


def _subjects(spec: SymbolsSpec, symbols: list[Symbol]) -> Subjects:
    kinds = (spec["that"] or {}).get("kind", ())
    noun = kinds[0] if len(kinds) == 1 else "declaration"
    plural = {"class": "classes", "property": "properties"}.get(noun, "")
    names = [f"{symbol.path}:{symbol.declared.place[0]}: {title(symbol)}" for symbol in symbols]
    return Subjects(len(symbols), noun, plural, names)


def _own_places(spec: SymbolsSpec, key: str) -> list[str]:
    """Return the modules or paths that can only be the project's, since they are said of its declarations."""
    own = (
        each for place, each in conditions_in(spec) if set(place).isdisjoint(set(REFERENCE_KEYS) - {"owner"})
    )
    return [value for condition in own for value in condition.get(key, ())]


def _has_files(path: str, scope: ScopeGraphs) -> bool:
    for graph in scope.graphs:
        files = graph.modules.files
        if any(files.first_existing(globs.select(glob, files.tree.paths)) for glob in globs.parse(path)):
            return True
    return False


def _mistyped_names(spec: SymbolsSpec, rules: Sequence[_Rule]) -> dict[str, str]:
    """Return the names that nothing has and that seem mistyped, each with a hint if there is one."""
    found = {}
    for name in texts_under(spec, *REFERENCE_KEYS):
        if any(name in rule.names.matched or rule.names.is_declared(name) for rule in rules):
            continue
        simple = simple_name(name)
        letters = sorted(simple.lower())
        seen: set[str] = set()
        if name[0].isupper():
            seen = {each for rule in rules for each in rule.names.seen if each[:1].isupper()}
        near = [each for each in seen if len(each) == len(simple) and sorted(each.lower()) == letters]
        if near and simple not in seen:
            found[name] = f"did you mean `{min(near)}`?"
        elif dotted(name) != simple and _is_missing_from_project(name, [rule.names.graph for rule in rules]):
            found[name] = ""
    return found


def _is_missing_from_project(name: str, graphs: Sequence[ImportGraph]) -> bool:
    patterns = [(graph.modules, graph.pattern(name)) for graph in graphs]
    if not any(all(map(modules.is_own, pattern.expansions)) for modules, pattern in patterns):
        return False
    return not any(modules.exists(pattern) or modules.has_member(pattern) for modules, pattern in patterns)


def _meaningless_values(spec: SymbolsSpec, rules: Sequence[_Rule]) -> str | None:
    """Return why the check cannot be run, if it asks for what no language in the scope has."""
    languages = {language for rule in rules for language in rule.languages}
    for _, condition in conditions_in(spec) if languages else ():
        for key in ("kind", "visibility", "is"):
            if key in condition and all(each.words.isdisjoint(condition[key]) for each in languages):
                names = " or ".join(sorted(each.name for each in languages))
                return f"`{key}: {condition[key][0]}` means nothing in {names}"
    return None


def _notes(rules: Sequence[_Rule]) -> tuple[str, ...]:
    names = sorted({name for rule in rules for name in rule.names.not_followed})
    if not names:
        return ()
    shown = ", ".join(f"`{name}`" for name in names[:_MAX_NAMES_SHOWN])
    more = f" and {len(names) - _MAX_NAMES_SHOWN} more" if names[_MAX_NAMES_SHOWN:] else ""
    return (f"outside types that were taken to extend nothing that the rule names: {shown}{more}",)


CHECK = SymbolsCheckType()
