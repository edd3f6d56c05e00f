"""MSBuild projects and the Directory.*.props beside them."""

import re
from collections.abc import Iterator

from adr_ledger.checks.manifests.entries import Document, Entry, text_of

_ITEMS = {
    **dict.fromkeys(("packagereference", "projectreference", "frameworkreference", "reference"), "runtime"),
    "globalpackagereference": "build",
    "packageversion": "managed",
}


def read(text: str) -> Iterator[Entry]:
    document = Document(text, "xml")
    if "Project" not in document.root:
        raise ValueError("expected a <Project> element")
    for place, element in document.elements():
        item = str(place[-2]).lower()
        if item not in _ITEMS:
            continue
        is_private = item == "packagereference" and text_of(element, "PrivateAssets").lower() == "all"
        groups = ("dev", "build") if is_private else (_ITEMS[item],)
        for included in filter(None, map(str.strip, text_of(element, "Include").split(";"))):
            if item == "projectreference":
                included = re.sub(r"\.\w*proj$", "", re.split(r"[\\/]", included)[-1], flags=re.IGNORECASE)
            yield Entry(included.partition(",")[0], document.line(*place), groups)
