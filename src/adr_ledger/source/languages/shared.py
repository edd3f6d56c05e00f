"""The modules of a tree, which all of its checks share, and which a later tree can take over."""

import pkgutil
from collections.abc import Collection

from adr_ledger.source.languages.base import FileInput, FileRead, Modules, RootHints, TrackedFiles
from adr_ledger.source.languages.registry import Language, import_requests
from adr_ledger.source.scanner import Scanner


class SharedModules:
    """Builds a language's modules once for all the checks that have the same roots."""

    def __init__(self, scanner: Scanner) -> None:
        self.files = TrackedFiles(scanner, import_requests)
        self._sources: dict[type[Modules], list[str]] = {}
        # By class and roots, each with the files that its constructor depended on.
        self._built: dict[tuple[type[Modules], frozenset[str]], tuple[Modules, set[FileInput]]] = {}

    def of(self, language: Language, hints: RootHints) -> Modules:
        """Return a language's modules, and record what building them depended on."""
        modules_class: type[Modules] = pkgutil.resolve_name(language.modules_class)
        if modules_class not in self._sources:
            self._sources[modules_class] = language.sources_among(self.files.tree.paths)
        sources = self._sources[modules_class]
        roots = modules_class.extra_roots(self.files, sources, hints)
        if (modules_class, roots) not in self._built:
            self._built[modules_class, roots] = self.files.track(modules_class, self.files, sources, roots)
        modules, inputs = self._built[modules_class, roots]
        self.files.inputs |= inputs
        return modules

    def move_to(self, scanner: Scanner, edited: Collection[str]) -> None:
        """Go on in a tree that differs only in what these files hold, and forget all that read one of them.

        A result records the files that it found, but not those that it missed. It therefore holds only for
        as long as no path comes or goes.
        """
        self.files.move_to(scanner, edited)
        stale = set(map(FileRead, edited))
        for key, (modules, inputs) in list(self._built.items()):
            if stale.isdisjoint(inputs) and not modules.would_now_read(edited):
                modules.forget(stale)
            else:
                del self._built[key]
