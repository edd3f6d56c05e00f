"""The readers of the manifests of Cargo, Go, Maven, npm and NuGet."""

import re
from collections.abc import Iterator

from adr_ledger.source.manifests.base import ManifestDocument, ManifestEntry, ManifestKeys, xml_text

_CARGO_TABLES = {
    "dependencies": "runtime",
    "dev-dependencies": "dev",
    "dev_dependencies": "dev",
    "build-dependencies": "build",
    "build_dependencies": "build",
}

_GO_MOD_TOKEN = re.compile(r'"[^"]*"|`[^`]*`|//.*|[()]|(?:(?!//)[^\s()])+')
_GO_MOD_DIRECTIVE = re.compile("module|go|toolchain|godebug|require|exclude|replace|retract|tool|ignore")

_MAX_PROPERTY_DEPTH = 4
_MAVEN_PROPERTY = re.compile(r"\$\{([^}]*)\}")
_GROUP_BY_MAVEN_SCOPE = {"test": "dev", "provided": "peer"}

_NPM_TABLES = {
    "dependencies": "runtime",
    "devDependencies": "dev",
    "optionalDependencies": "optional",
    "peerDependencies": "peer",
}
_NPM_ALIAS = re.compile(r"(?:npm:|workspace:(?=.+@))(?![\d.]+(?:-[\w.]+)?$)((?:@[^/@]+/)?\w[^@]*)(?:@.*)?")

_MSBUILD_ITEMS = {
    "packagereference": "runtime",
    "projectreference": "runtime",
    "frameworkreference": "runtime",
    "reference": "runtime",
    "globalpackagereference": "build",
    "packageversion": "managed",
}


def read_cargo_toml(text: str) -> Iterator[ManifestEntry]:
    """Yield the dependencies of the package, of each of its targets, and of the workspace."""
    document = ManifestDocument(text, "toml")
    owners: list[ManifestKeys] = [(), *(("target", target) for target in document.table("target"))]
    tables = {(*owner, name): group for owner in owners for name, group in _CARGO_TABLES.items()}
    tables["workspace", "dependencies"] = "managed"
    for keys, group in tables.items():
        for key, details in document.table(*keys).items():
            if not isinstance(details, dict):  # only a version
                details = {}
            groups = (group,)
            if group == "runtime" and details.get("optional"):
                groups = ("optional",)
            name, line = str(details.get("package", key)), document.line(*keys, key)
            is_inherited = details.get("workspace")
            yield ManifestEntry(name, line, groups, "inherited" if is_inherited else "package", key)


def read_go_mod(text: str) -> Iterator[ManifestEntry]:
    """Yield the required modules, and those that are built in place of one."""
    block = ""  # the directive whose parenthesis is open
    for number, line in enumerate(text.split("\n"), 1):
        tokens = _GO_MOD_TOKEN.findall(line)
        comment = ""
        if tokens and tokens[-1].startswith("//"):
            comment = tokens.pop()
        if not tokens:
            continue
        words = [token.strip('"`') for token in tokens]
        directive = block or words.pop(0)
        if not _GO_MOD_DIRECTIVE.fullmatch(directive):
            raise ValueError(f"line {number}: `{directive[:60]}` is not a directive of go.mod")
        if words == ["("]:
            block = directive
        elif words in ([")"], ["(", ")"]):
            block = ""
        elif directive == "require":
            if len(words) != 2:
                raise ValueError(f"line {number}: expected a module and its version")
            group = "indirect" if re.match(r"//\s*indirect\b", comment) else "runtime"
            yield ManifestEntry(words[0], number, (group,))
        elif directive == "replace" and words[-3:-2] == ["=>"] and words[-2] != words[0]:
            yield ManifestEntry(words[-2], number, ("runtime",))
    if block:
        raise ValueError(f"`{block} (` is not closed")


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


def read_package_json(text: str) -> Iterator[ManifestEntry]:
    """Yield the dependencies. An alias such as `"a": "npm:b@1"` counts as the package behind it."""
    document = ManifestDocument(text, "json")
    for table, group in _NPM_TABLES.items():
        for key, version in document.table(table).items():
            alias = _NPM_ALIAS.fullmatch(str(version))
            yield ManifestEntry(alias[1] if alias else key, document.line(table, key), (group,))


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
