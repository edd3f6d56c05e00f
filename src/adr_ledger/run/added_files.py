"""Files that commands added while they ran, which no check has seen."""

from adr_ledger.model.ledger import Scope
from adr_ledger.model.outcome import Outcome
from adr_ledger.repo.tree import Tree, expand
from adr_ledger.repo.work_tree import WorkTree


def added_since_listing(tree: Tree) -> list[str]:
    """Return the files that are now in a tree's folder and were not when it was listed, in order."""
    if tree.folder is None:
        return []
    # Python writes its byte code merely by running, and only from sources that were there.
    return [path for path in WorkTree(tree.folder).paths if path not in tree and "__pycache__/" not in path]


def unsettled(outcome: Outcome, scope: Scope, added: list[str], own_folders: tuple[str, ...]) -> Outcome:
    """Return an outcome that is no evidence if one of the added files is in its scope."""
    paths = expand(scope, added, own_folders).paths
    if not paths or outcome.failure or outcome.skipped:
        return outcome
    failure = (
        f"{paths[0]} was added to its scope while the commands ran; "
        f"list it in .gitignore, or add `exclude: '{paths[0]}'` to the scope"
    )
    return outcome._replace(failure=failure)
