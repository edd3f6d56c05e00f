"""One `adr import`: from the paths that were typed to a ledger that validates."""

import os
from collections.abc import Mapping, Sequence

from adr_ledger.authoring.decisions import lapsed
from adr_ledger.authoring.editing import decision_named, project_after
from adr_ledger.authoring.importers import archgate, dependency_cruiser, import_linter, tach
from adr_ledger.authoring.importers.constraints import RuleFile, import_rules
from adr_ledger.authoring.importers.decisions import import_records, records_under, with_meanings
from adr_ledger.authoring.importers.merge import Merge
from adr_ledger.authoring.survey import contract_files, is_prose, linters_in, record_folders
from adr_ledger.model.errors import AdrError
from adr_ledger.model.globs import is_under, nfc
from adr_ledger.model.ledger import Ledger
from adr_ledger.repo.transaction import write_all
from adr_ledger.run.project import Project

_READERS = {
    "import-linter": import_linter.read_contracts,
    "tach": tach.read_rules,
    "dependency-cruiser": dependency_cruiser.read_rules,
}


def run_import(
    project: Project,
    paths: Sequence[str],
    *,
    status: str | None,
    meanings: Mapping[str, str],
    decision: str | None,
    write: bool,
) -> tuple[Merge, int, int]:
    """Import the records and contracts at these paths or, with no paths, all that can be found.

    `status` is for records that state none, and `meanings` gives the status for words that records use.
    Returns the changes, and how many records and contracts were read.
    """
    tree, before = project.tree, project.ledger
    default_config = contract_files(tree)
    sources = [_source_path(project, path) for path in paths] or [*record_folders(tree), *default_config]
    configs = [source for source in dict.fromkeys(sources) if source in tree and not is_prose(source)]
    if "" in sources and not configs:
        configs = default_config
    merge = Merge(project)
    records = records_under(merge, [source for source in sources if source not in configs])
    if not paths or "" in sources:
        for folder in record_folders(tree, samples=True):
            merge.remark("Passed over", f"{folder}: among tests or examples")
    if not records and not configs:
        where = "here; give their folder, as in `adr import docs/design`"
        if paths:
            where = f"in {', '.join(paths)}"
        passed_over = [f"passed over {line}" for line in merge.remarks["Passed over"]]
        raise AdrError("\n  ".join([f"found no decision records or contracts {where}", *passed_over]))
    records = with_meanings(merge, records, meanings)
    files: list[RuleFile] = []
    if records:
        ids = import_records(merge, records, status)
        files += archgate.rule_files(tree, records, ids)
    if decision is not None:
        decision = decision_named(before, decision).id
    for path in configs:
        # For a file that no linter would take, import-linter's reader says what is wrong.
        for linter in linters_in(tree, path) or ["import-linter"]:
            files.append(RuleFile(path, linter, _READERS[linter](merge, path), decision))
    if not records and not any(file.rules for file in files):
        raise AdrError(
            "\n  ".join([f"found no rules in {', '.join(configs)}", *merge.remarks["Passed over"]])
        )
    import_rules(merge, files)
    edits = merge.edits()
    after = project_after(project, edits).ledger
    if write:
        write_all(project.root, edits)
    _remark_on_effects(merge, before, after)
    return merge, len(records), sum(len(file.rules) for file in files)


def _remark_on_effects(merge: Merge, before: Ledger, after: Ledger) -> None:
    """Remark on newly superseded decisions, and on constraints whose enforcement may be a surprise."""
    for name, decision in after.decisions.items():
        was_superseded = name in before.decisions and before.decisions[name].superseded_by
        if decision.superseded_by and decision.stated_status != "superseded" and not was_superseded:
            line = f"{name} says {decision.stated_status}; {', '.join(decision.superseded_by)} supersedes it"
            merge.remark("Superseded on the word of the newer record alone", line)
    for name, constraint in after.constraints.items():
        owner = after.decisions[constraint.decision]
        if name not in before.constraints and not constraint.active:
            merge.remark(f"Not enforced, as {owner.id} is {owner.status}", name)
        elif constraint.active and name in before.constraints and not before.constraints[name].active:
            merge.remark("Now enforced", name)
    for name in lapsed(before, after):
        owner = after.decisions[after.constraints[name].decision]
        merge.remark("NO LONGER ENFORCED", f"{name}: {owner.id} is now {owner.status}")


def _source_path(project: Project, typed: str) -> str:
    """Return a typed path relative to the project's root, which itself is ""."""
    full = next(filter(os.path.exists, (typed, os.path.join(project.root, typed))), None)
    if full is None:
        raise AdrError(f"there is no file or folder `{typed}`")
    source = nfc(os.path.relpath(os.path.realpath(full), project.root).replace(os.sep, "/"))
    if is_under(source, ".."):
        raise AdrError(f"`{typed}` is outside the project; records stay where they are, so copy it in first")
    if source == ".":
        source = ""
    is_listed = any(is_under(nfc(path), source) for path in project.tree.paths)
    if not is_listed and (os.path.isfile(full) or os.listdir(full)):
        raise AdrError(
            f"`{typed}` has none of the project's files: git ignores it, or it is another repository"
        )
    return source
