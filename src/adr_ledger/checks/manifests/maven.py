"""pom.xml."""

import re
from collections.abc import Iterator

from adr_ledger.checks.manifests.entries import Document, Entry, Place, text_of

_MAX_PROPERTY_DEPTH = 4
_PROPERTY = re.compile(r"\$\{([^}]*)\}")
_GROUP_BY_SCOPE = {"test": "dev", "provided": "peer"}


def read(text: str) -> Iterator[Entry]:
    document = Document(text, "xml")
    if "project" not in document.root:
        raise ValueError("expected a <project> element")
    for place, element in document.elements():
        is_plugin = place[-4:-1:2] == ("plugins", "plugin")
        if (is_plugin or place[-4:-1:2] == ("dependencies", "dependency")) and "configuration" not in place:
            group = text_of(element, "groupId") or "org.apache.maven.plugins" * is_plugin
            name = f"{group}:{text_of(element, 'artifactId')}"
            for _ in range(_MAX_PROPERTY_DEPTH):
                name = _PROPERTY.sub(lambda found: _property(found[1], document) or found[0], name[:1000])
            scope, is_optional = text_of(element, "scope"), text_of(element, "optional") == "true"
            yield Entry(name, document.line(*place, "artifactId"), _groups(place, scope, is_optional))


def _groups(place: Place, scope: str, is_optional: bool) -> tuple[str, ...]:
    if "dependencyManagement" in place or "pluginManagement" in place:
        return ("managed",)
    if "plugin" in place:
        return ("build",)
    return (_GROUP_BY_SCOPE.get(scope, "optional" if is_optional else "runtime"), scope or "compile")


def _property(name: str, document: Document) -> str:
    project = document.table("project")
    parent, properties = (project.get(key, [{}])[0] for key in ("parent", "properties"))
    owner, _, key = name.rpartition(".")
    if owner in ("project", "project.parent"):
        return (owner == "project" and text_of(project, key)) or text_of(parent, key)
    return text_of(properties, name)
