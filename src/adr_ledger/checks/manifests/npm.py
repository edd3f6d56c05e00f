"""The reader of package.json."""

import re
from collections.abc import Iterator

from adr_ledger.checks.manifests.entries import ManifestDocument, ManifestEntry

_NPM_TABLES = {
    "dependencies": "runtime",
    "devDependencies": "dev",
    "optionalDependencies": "optional",
    "peerDependencies": "peer",
}
_NPM_ALIAS = re.compile(r"(?:npm:|workspace:(?=.+@))(?![\d.]+(?:-[\w.]+)?$)((?:@[^/@]+/)?\w[^@]*)(?:@.*)?")


def read_package_json(text: str) -> Iterator[ManifestEntry]:
    """Yield the dependencies. An alias such as `"a": "npm:b@1"` counts as the package behind it."""
    document = ManifestDocument(text, "json")
    for table, group in _NPM_TABLES.items():
        for key, version in document.table(table).items():
            alias = _NPM_ALIAS.fullmatch(str(version))
            yield ManifestEntry(alias[1] if alias else key, document.line(table, key), (group,))
