"""The reader of pom.xml."""

import re
from collections.abc import Iterator

from adr_ledger.checks.manifests.entries import ManifestDocument, ManifestEntry, ManifestKeys, xml_text

_MAX_PROPERTY_DEPTH = 4
_MAVEN_PROPERTY = re.compile(r"\$\{([^}]*)\}")
_GROUP_BY_MAVEN_SCOPE = {"test": "dev", "provided": "peer"}


def read_pom(text: str) -> Iterator[ManifestEntry]:
    """Yield the dependencies and plugins as `group:artifact`, with the file's own properties filled in."""
    document = ManifestDocument(text, "xml")
    if "project" not in document.root:
        raise ValueError("expected a <project> element")
    for keys, element in document.elements():
        tags = keys[-4:-1:2]  # the parent's and its own, without their indexes
        if tags not in (("plugins", "plugin"), ("dependencies", "dependency")) or "configuration" in keys:
            continue
        group_id = xml_text(element, "groupId")
        if not group_id and tags[1] == "plugin":
            group_id = "org.apache.maven.plugins"
        name = f"{group_id}:{xml_text(element, 'artifactId')}"
        for _ in range(_MAX_PROPERTY_DEPTH):
            name = _MAVEN_PROPERTY.sub(lambda use: _maven_property(use[1], document) or use[0], name[:1000])
        yield ManifestEntry(name, document.line(*keys, "artifactId"), _maven_groups(keys, element))


def _maven_groups(keys: ManifestKeys, element: object) -> tuple[str, ...]:
    if "dependencyManagement" in keys or "pluginManagement" in keys:
        return ("managed",)
    if "plugin" in keys:
        return ("build",)
    scope = xml_text(element, "scope") or "compile"
    default = "optional" if xml_text(element, "optional") == "true" else "runtime"
    return _GROUP_BY_MAVEN_SCOPE.get(scope, default), scope


def _maven_property(name: str, document: ManifestDocument) -> str:
    """Return the value that the file gives a property, or "" if it gives none."""
    project = document.table("project")
    parent, properties = (project.get(key, [{}])[0] for key in ("parent", "properties"))
    owner, _, key = name.rpartition(".")
    if owner == "project":
        return xml_text(project, key) or xml_text(parent, key)
    if owner == "project.parent":
        return xml_text(parent, key)
    return xml_text(properties, name)
