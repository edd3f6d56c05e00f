"""`adr update`: replacing the copies of policies, after working out what that would do."""

from collections.abc import Sequence
from typing import NamedTuple

from adr_ledger.authoring.editing import project_after
from adr_ledger.authoring.fetching import fetch_policies
from adr_ledger.checks.registry import check_type
from adr_ledger.compare.base import pair_constraints
from adr_ledger.compare.declarations import dropped_examples, weakenings
from adr_ledger.compare.ledgers import constraint_edits
from adr_ledger.compare.loosening import Impact, Records, loosenings
from adr_ledger.ledger.load import load_config
from adr_ledger.ledger.salvage import salvage
from adr_ledger.model.ledger import Ledger
from adr_ledger.model.policy import EXTENDS_FOLDER, Pin
from adr_ledger.model.renames import Moves
from adr_ledger.model.results import Change, Result
from adr_ledger.repo.files import inside
from adr_ledger.repo.folder_swap import replace_folder
from adr_ledger.repo.transaction import Edits
from adr_ledger.repo.work_tree import WorkTree, would_be_listed
from adr_ledger.run.execution import judge_all
from adr_ledger.run.project import Project
from adr_ledger.source.scanner import Progress


class Update(NamedTuple):
    """What fetching the policies again would do."""

    before: dict[str, Pin]
    after: dict[str, Pin]
    edits: Edits
    changes: Sequence[Change]
    stopping: Sequence[Result]  # of the policies' constraints, as they would be
    commands: Sequence[str]  # the constraints that run a command, which were not tried


def plan_update(project: Project, progress: Progress) -> Update:
    """Fetch the policies and try them on today's files. Nothing is written, and no command is run."""
    config = load_config(project.tree, project.cache)
    copies = fetch_policies(project.root, config.extends)
    files = {path: data for copy in copies.values() for path, data in copy.stored_files().items()}
    edits: dict[str, bytes | None] = dict.fromkeys(project.tree.stored_under(EXTENDS_FOLDER))
    for path, data in files.items():
        edits[path] = data
        if project.tree.text_or_none(path) == data.decode():
            del edits[path]

    old, _ = salvage(project.tree, config, check_type)  # by now the config asks for other copies
    updated = project_after(project, edits)
    new = updated.ledger
    inherited = [each for each in new.constraints.values() if each.policy and each.active]
    built_in = [each for each in inherited if not each.runs_commands]
    results = judge_all(built_in, updated.context(progress=progress), project.today, updated.baseline)
    project.store.save()
    return Update(
        before={pin.name: pin for pin in old.policies},
        after={pin.name: pin for pin in new.policies},
        edits=edits,
        changes=_changes(old, new, project.today),
        stopping=[result for result in results.values() if result.directive == "stop"],
        commands=[each.id for each in inherited if each.runs_commands],
    )


def apply_update(root: str, update: Update) -> None:
    """Put the new copies in place of the old ones, all in one step."""
    if not update.edits:
        return
    tree = WorkTree(root)
    kept = {path: tree.read_or_none(path) for path in tree.stored_under(EXTENDS_FOLDER)}
    files = {
        path.removeprefix(EXTENDS_FOLDER + "/"): data
        for path, data in {**kept, **update.edits}.items()
        if data is not None
    }
    replace_folder(inside(root, EXTENDS_FOLDER), files)


def ignored_files(root: str, update: Update) -> list[str]:
    """Return the new files that git ignores, without which a clone's copy would differ from its digest."""
    written = [path for path, data in update.edits.items() if data is not None]
    return [path for path in written if not would_be_listed(root, path)]


def _changes(old: Ledger, new: Ledger, today: str) -> list[Change]:
    """Return the edits to constraints, and the loosenings that the declarations alone show."""
    records = Records(old, new, Moves({}, {}), (), today)
    changes = []
    for pair in pair_constraints(old, new, lambda constraint: constraint):
        before, after, _ = pair
        impact = Impact()
        if before and after and before.check and after.check:
            impact = Impact(weakenings(before, after), lost_examples=dropped_examples(before, after))
        loosened = loosenings(before, before, after, impact, records) if before else []
        changes += loosened or constraint_edits(pair, impact, (), loosened=False)
    return changes
