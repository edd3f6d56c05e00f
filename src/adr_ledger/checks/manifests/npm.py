"""package.json."""

import re
from collections.abc import Iterator

from adr_ledger.checks.manifests.entries import Document, Entry

_TABLES = {
    "dependencies": "runtime",
    "devDependencies": "dev",
    "optionalDependencies": "optional",
    "peerDependencies": "peer",
}
_ALIAS = re.compile(r"(?:npm:|workspace:(?=.+@))(?![\d.]+(?:-[\w.]+)?$)((?:@[^/@]+/)?\w[^@]*)(?:@.*)?")


def read(text: str) -> Iterator[Entry]:
    document = Document(text, "json")
    for table, group in _TABLES.items():
        for key, version in document.table(table).items():
            alias = _ALIAS.fullmatch(str(version))
            yield Entry(alias[1] if alias else key, document.line(table, key), (group,))
