"""Whether one declaration of a hard constraint is weaker than another. Nothing here reads a file."""

from collections.abc import Collection, Iterator, Sequence

from adr_ledger.checks.base import ScopeDirection
from adr_ledger.checks.inclusion import glob_within, globs_may_overlap
from adr_ledger.checks.registry import check_type
from adr_ledger.checks.tightening import Loss, is_same, losses, quoted
from adr_ledger.model import globs
from adr_ledger.model.ledger import Constraint, Example, Scope, Spec
from adr_ledger.model.results import LooseningKind, Weakening

_SCOPE_KEYS = ("include", "exclude", "where", "unless")


def weakenings(
    old: Constraint, new: Constraint, *, paths: Sequence[str] = (), gone: Collection[str] = ()
) -> list[Weakening]:
    """Return the ways in which `new` may accept what `old` would stop. Both are hard and have checks.

    An empty list is a promise that holds for any files. A caller that has the project at hand can tell
    more edits to be harmless: `paths` are the files in the scope, and `gone` are the folders and modules
    that `old` names and the project no longer has.
    """
    (old_spec, old_scope), (new_spec, new_scope) = old.gate, new.gate
    check = check_type(old_spec)
    direction = check.scope_tightens(old_spec)
    if old_scope.per and (direction != "wider" or old_scope.unless):
        # Fewer files can mean fewer units, and more files can meet a condition that drops one.
        direction = "neither"
    by_kind: dict[LooseningKind, Iterator[Loss]] = {
        check.loosening_kind: _check_losses(old_spec, new_spec, paths),
        "scope-narrowed": _scope_losses(old_scope, new_scope, direction),
    }
    absent = set(map(as_path, gone))
    found = []
    for kind, lost in by_kind.items():
        for loss in lost:
            if not loss.names or not absent.issuperset(map(as_path, loss.names)):
                found.append(Weakening(kind, loss.detail))
    if new.allow_empty and not old.allow_empty:
        found.append(Weakening("allow-empty-added", "it may now pass with nothing to examine"))
    if new.applies_if and not all(glob_within(glob, new.applies_if) for glob in old.applies_if or ["**"]):
        wanted = " or ".join(map(quoted, new.applies_if))
        found.append(Weakening("scope-narrowed", f"it now applies only where a file matches {wanted}"))
    if dropped := [stage for stage in old.stages if stage not in new.stages]:
        found.append(Weakening("stage-dropped", f"it no longer runs at {', '.join(dropped)}"))
    return list(dict.fromkeys(found))


def dropped_examples(old: Constraint, new: Constraint) -> list[Example]:
    """Return the old bad examples that the new constraint lacks, whatever their spacing."""
    kept = {(example.path, *example.text.split()) for example in new.examples if example.bad}
    return [each for each in old.examples if each.bad and (each.path, *each.text.split()) not in kept]


def _check_losses(old: Spec, new: Spec, paths: Sequence[str]) -> Iterator[Loss]:
    if old["type"] != new["type"]:
        yield Loss(f"its `{old['type']}` check became a `{new['type']}` check")
    elif not is_same(old, new):
        check = check_type(old)
        yield from losses(check.tightens, check.normal_form(old), check.normal_form(new), paths)


def _scope_losses(old: Scope, new: Scope, direction: ScopeDirection) -> Iterator[Loss]:
    if old == new:
        return
    if direction != "narrower":
        yield from _narrowings(old, new)
    if direction != "wider" and any(_narrowings(new, old)):
        yield Loss("its scope takes in more files, which makes the check easier to meet")
    blank = dict.fromkeys(_SCOPE_KEYS)  # any other key of a scope must stay equal
    yield from losses({}, old._asdict() | blank, new._asdict() | blank)


def _narrowings(old: Scope, new: Scope) -> Iterator[Loss]:
    """Yield the ways in which the new scope may leave out a file that the old one takes in."""
    # A scope that names a folder means the files in it, so `src/**` respells `src`.
    included = [
        *new.include,
        *(glob.names for glob in globs.parse_all(new.include) if _is_whole_folder(glob)),
    ]
    for glob in globs.parse_all(old.include):
        if not glob_within(glob.text, [*included, *old.exclude]):
            yield Loss(f"{quoted(glob.text)} is no longer in its scope", (glob.names,))
    excluded = [
        *old.exclude,
        *(glob.names for glob in globs.parse_all(old.exclude) if _is_whole_folder(glob)),
    ]
    for glob in globs.parse_all(new.exclude):
        if not glob_within(glob.text, excluded) and globs_may_overlap(glob.text, old.include):
            yield Loss(f"{quoted(glob.text)} is now excluded")
    for condition in new.where:
        if not any(_implies(former, condition) for former in old.where):
            yield Loss(f"only files with {_condition_text(condition)} are now in its scope")
    for condition in new.unless:
        if not any(_implies(condition, former) for former in old.unless):
            yield Loss(f"files with {_condition_text(condition)} are now left out")


def _is_whole_folder(glob: globs.Glob) -> bool:
    return bool(glob.names) and glob.segments[glob.names.count("/") + 1 :] in (("**",), ("**", "*"))


def _implies(first: Spec, second: Spec) -> bool:
    """Return whether a file that meets the first condition is sure to meet the second."""
    return not any(_check_losses(first, second, ()))


def _condition_text(condition: Spec) -> str:
    patterns = dict(condition).get("count")
    if isinstance(patterns, list):
        return " or ".join(map(quoted, patterns))
    return quoted(patterns or condition["type"])


def as_path(name: str) -> str:
    """Return a module's name in one spelling, whatever its language puts between the parts."""
    return name.replace("::", "/").replace(".", "/")
