"""Telling a project's own runs from those of another project in the same repository."""

import os
from contextlib import suppress
from typing import Any

from adr_ledger.formats.text import well_formed
from adr_ledger.model.errors import AdrError
from adr_ledger.model.globs import nfc
from adr_ledger.model.ledger import CONFIG_PATHS
from adr_ledger.repo import git
from adr_ledger.repo.cache import Cache
from adr_ledger.repo.git_tree import revision_tree
from adr_ledger.repo.tree import Tree
from adr_ledger.run.project import Project
from adr_ledger.witness.verification import Verification


def configured_name(tree: Tree) -> str | None:
    """Return the name that a project's config gives it. The rest of the ledger is not read."""
    text = next(filter(None, map(tree.text_or_none, CONFIG_PATHS)), "")
    if "project" not in text:
        return None
    from adr_ledger.formats.yaml import Scalar, read_documents  # slow to load

    with suppress(ValueError, LookupError, TypeError):
        config: Any = read_documents(text)[0][0]
        if isinstance(name := config["project"], Scalar) and not name.is_null:
            return nfc(name.strip())
    return None


class OwnRuns:
    """Recognises the runs of the project at a root, whatever the clone's folder is called."""

    def __init__(self, root: str) -> None:
        self.root = root
        self.prefix = git.prefix_of(root)
        self._known: dict[str, bool] = {}  # by a run's project name

    def checked(self, run: Verification, commit: str) -> Verification:
        """Return a commit's run, marked as not what was asked for if it is another project's."""
        if run.observed is None or run.problems:
            return run
        name, root = run.observed["project"], run.record.root
        if root in (None, well_formed(self.prefix)) and self._is_own_name(name, run.record.ledger, commit):
            return run
        where = f" in {root}" if root else ""
        return run._replace(unmet=(f"it is about another project, `{name}`{where}",))

    def _is_own_name(self, name: str, ledger: str | None, commit: str) -> bool:
        if name in self._known:
            return self._known[name]
        tree = revision_tree(self.root, commit)
        configured, folder = configured_name(tree), os.path.basename(self.root)
        if configured or self.prefix or name == folder:
            self._known[name] = name == (configured or folder)
            return self._known[name]
        # With no name in the config, a run is named after CI's folder, so the ledgers are compared instead.
        with suppress(AdrError):
            if Project(self.root, tree, Cache(None)).ledger.digest == ledger:
                self._known[name] = True
        return name in self._known
