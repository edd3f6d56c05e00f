"""The readers of the manifests of Cargo, Deno, Go, Maven, npm and NuGet."""

import re
from collections.abc import Iterator

from adr_ledger.source.manifests.base import (
    ManifestDocument,
    ManifestEntry,
    ManifestKeys,
    project_name,
    table_at,
    xml_text,
)

_CARGO_TABLES = {
    "dependencies": "runtime",
    "dev-dependencies": "dev",
    "dev_dependencies": "dev",
    "build-dependencies": "build",
    "build_dependencies": "build",
}

_GO_MOD_TOKEN = re.compile(r'"[^"]*"|`[^`]*`|//.*|[()]|(?:(?!//)[^\s()])+')
_GO_MOD_DIRECTIVE = re.compile("module|go|toolchain|godebug|require|exclude|replace|retract|tool|ignore")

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
    if workspace := document.value("package", "workspace"):
        yield ManifestEntry(str(workspace), document.line("package", "workspace"), (), "parent")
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
            # `old => new v1`. A replacement with no version is a folder.
            yield ManifestEntry(words[-2], number, ("runtime",))
    if block:
        raise ValueError(f"`{block} (` is not closed")


def read_pom(text: str) -> Iterator[ManifestEntry]:
    """Yield the dependencies and plugins as `group:artifact`, the properties and the parent."""
    document = ManifestDocument(text, "xml")
    if "project" not in document.root:
        raise ValueError("expected a <project> element")
    yield from _pom_settings(document)
    for keys, element in document.elements():
        tags = keys[-4:-1:2]  # the parent's and its own, without their indexes
        is_listed = tags in (("plugins", "plugin"), ("dependencies", "dependency"))
        is_processor = tags[:1] == ("annotationProcessorPaths",)
        if not (is_processor or (is_listed and "configuration" not in keys)):
            continue
        group_id = xml_text(element, "groupId")
        if not group_id and tags[1] == "plugin":
            group_id = "org.apache.maven.plugins"
        name = f"{group_id}:{xml_text(element, 'artifactId')}"
        group = "optional" if xml_text(element, "optional") == "true" else "runtime"
        if "dependencyManagement" in keys or "pluginManagement" in keys:
            group = "managed"
        elif "plugin" in keys:
            group = "build"
        line = document.line(*keys, "artifactId")
        yield ManifestEntry(name, line, (group,), key=xml_text(element, "scope"))


def _pom_settings(document: ManifestDocument) -> Iterator[ManifestEntry]:
    """Yield a POM's parent and its properties, among them those such as `project.groupId`."""
    project = document.table("project")
    parent, properties = (project.get(key, [{}])[0] for key in ("parent", "properties"))
    if isinstance(parent, dict) and parent:
        path = xml_text(parent, "relativePath") if "relativePath" in parent else ".."
        if path:
            line = document.line("project", "parent")
            yield ManifestEntry(path, line, (), "parent", xml_text(parent, "artifactId"))
    values = {key: xml_text(properties, key) for key in table_at(properties)}
    for key in ("groupId", "artifactId", "version", "name"):
        values[f"project.parent.{key}"] = xml_text(parent, key)
        values[f"project.{key}"] = xml_text(project, key) or xml_text(parent, key)
    yield from (ManifestEntry(value, 1, (), "property", key) for key, value in values.items() if value)


def read_package_json(text: str) -> Iterator[ManifestEntry]:
    """Yield the dependencies. An alias such as `"a": "npm:b@1"` counts as the package behind it."""
    document = ManifestDocument(text, "json")
    for table, group in _NPM_TABLES.items():
        for key, version in document.table(table).items():
            alias = _NPM_ALIAS.fullmatch(str(version))
            yield ManifestEntry(alias[1] if alias else key, document.line(table, key), (group,))


def read_deno_json(text: str) -> Iterator[ManifestEntry]:
    """Yield the packages of the import map. A URL names no package, so it goes by its key."""
    document = ManifestDocument(text, "json")
    if document.value("importMap"):
        yield ManifestEntry("importMap", document.line("importMap"), ("runtime",), "dynamic")
    for keys in [("imports",), *(("scopes", scope) for scope in document.table("scopes"))]:
        for key, target in document.table(*keys).items():
            if not str(target).startswith((".", "/")):
                package = re.match(r"(?:npm|jsr):/?((?:@[^/@]+/)?[^/@]+)", str(target))
                name = package[1] if package else key.removesuffix("/")
                yield ManifestEntry(name, document.line(*keys, key), ("runtime",))


def read_msbuild_project(text: str) -> Iterator[ManifestEntry]:
    """Yield the packages, assemblies and projects that it refers to, and the files that it imports."""
    document = ManifestDocument(text, "xml")
    if "Project" not in document.root:
        raise ValueError("expected a <Project> element")
    for keys, element in document.elements():
        item = str(keys[-2]).lower()
        if item == "import" and not xml_text(element, "Sdk"):
            yield ManifestEntry(xml_text(element, "Project"), document.line(*keys), (), "include")
        if item not in _MSBUILD_ITEMS:
            continue
        groups: tuple[str, ...] = (_MSBUILD_ITEMS[item],)
        if item == "packagereference" and xml_text(element, "PrivateAssets").lower() == "all":
            groups = ("dev", "build")
        for included in filter(None, map(str.strip, xml_text(element, "Include").split(";"))):
            line = document.line(*keys)
            pattern = included.replace("$(MSBuildThisFileDirectory)", "./")
            if item != "projectreference":
                yield ManifestEntry(included.partition(",")[0], line, groups)
            elif not re.search(r"[*?]", included):
                yield ManifestEntry(project_name(included), line, groups)
            elif "$(" in pattern:
                yield ManifestEntry(pattern, line, groups, "dynamic")
            else:
                yield ManifestEntry(pattern, line, groups, "projects", xml_text(element, "Exclude"))


def read_packages_config(text: str) -> Iterator[ManifestEntry]:
    """Yield the packages of a .NET Framework project."""
    document = ManifestDocument(text, "xml")
    if "packages" not in document.root:
        raise ValueError("expected a <packages> element")
    for keys, element in document.elements():
        if keys[-2] == "package":
            is_for_development = xml_text(element, "developmentDependency").lower() == "true"
            groups = ("dev", "build") if is_for_development else ("runtime",)
            yield ManifestEntry(xml_text(element, "id"), document.line(*keys), groups)
