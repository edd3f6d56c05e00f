"""The reader of MSBuild projects and of the Directory.*.props files beside them."""

import re
from collections.abc import Iterator

from adr_ledger.checks.manifests.entries import ManifestDocument, ManifestEntry, xml_text

_MSBUILD_ITEMS = {
    "packagereference": "runtime",
    "projectreference": "runtime",
    "frameworkreference": "runtime",
    "reference": "runtime",
    "globalpackagereference": "build",
    "packageversion": "managed",
}


def read_msbuild_project(text: str) -> Iterator[ManifestEntry]:
    """Yield the packages, assemblies and projects referred to. A project is named by its file's stem."""
    document = ManifestDocument(text, "xml")
    if "Project" not in document.root:
        raise ValueError("expected a <Project> element")
    for keys, element in document.elements():
        item = str(keys[-2]).lower()
        if item not in _MSBUILD_ITEMS:
            continue
        groups: tuple[str, ...] = (_MSBUILD_ITEMS[item],)
        if item == "packagereference" and xml_text(element, "PrivateAssets").lower() == "all":
            groups = ("dev", "build")
        for included in filter(None, map(str.strip, xml_text(element, "Include").split(";"))):
            if item == "projectreference":
                file_name = re.split(r"[\\/]", included)[-1]
                included = re.sub(r"\.\w*proj$", "", file_name, flags=re.IGNORECASE)
            yield ManifestEntry(included.partition(",")[0], document.line(*keys), groups)
