"""The reader of Cargo.toml."""

from collections.abc import Iterator

from adr_ledger.checks.manifests.entries import EntryRole, ManifestDocument, ManifestEntry, ManifestKeys

_CARGO_TABLES = {
    "dependencies": "runtime",
    "dev-dependencies": "dev",
    "dev_dependencies": "dev",
    "build-dependencies": "build",
    "build_dependencies": "build",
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
            role: EntryRole = "inherited" if details.get("workspace") else "package"
            yield ManifestEntry(
                str(details.get("package", key)), document.line(*keys, key), groups, role, key
            )
