"""Reads manifests through the scanner, and records each file that it read or could not read."""

from collections.abc import Iterable

from adr_ledger.model.outcome import Unread
from adr_ledger.source.manifests.base import ManifestEntry
from adr_ledger.source.manifests.registry import manifest_probe
from adr_ledger.source.paths import join_path
from adr_ledger.source.scanner import Scanner


class ManifestFiles:
    """The manifests that one check has looked at."""

    def __init__(self, scanner: Scanner) -> None:
        self.scanner = scanner
        self.tree = scanner.tree
        self.digests: dict[str, str] = {}
        self.unread: set[Unread] = set()
        self._entries: dict[tuple[str, str], list[ManifestEntry]] = {}

    def entries(self, path: str, kind: str) -> list[ManifestEntry]:
        """Return what a file says by itself, which is nothing if it cannot be read."""
        if (path, kind) not in self._entries:
            self._entries[path, kind] = self._read(path, kind)
        return self._entries[path, kind]

    def existing(self, folder: str, names: Iterable[str]) -> list[str]:
        """Return the paths of the files with these names that a folder has, and record them as read."""
        paths = [path for name in names if (path := join_path(folder, name)) in self.tree]
        if new := tuple(path for path in paths if path not in self.digests):
            self.digests |= self.scanner.byte_evidence(new).digests
        return paths

    def _read(self, path: str, kind: str) -> list[ManifestEntry]:
        answer = self.scanner.answers((path,), manifest_probe(kind)).get(path, [])
        evidence = self.scanner.text_evidence((path,))
        self.digests |= evidence.digests
        for unread in evidence.unread:
            if unread.cause == "binary":  # harmless for most checks, but a manifest must be text
                unread = Unread(path, "does not parse", "binary")
            self.unread.add(unread)
        if isinstance(answer, str):
            self.unread.add(Unread(path, "does not parse", answer))
            return []
        return [ManifestEntry(*entry) for entry in answer]
