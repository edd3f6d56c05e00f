"""Cargo.toml."""

from collections.abc import Iterator

from adr_ledger.checks.manifests.entries import INHERITED, PACKAGE, Document, Entry, Place

_TABLES = {
    "dependencies": "runtime",
    **dict.fromkeys(("dev-dependencies", "dev_dependencies"), "dev"),
    **dict.fromkeys(("build-dependencies", "build_dependencies"), "build"),
}


def read(text: str) -> Iterator[Entry]:
    document = Document(text, "toml")
    owners: list[Place] = [(), *(("target", target) for target in document.table("target"))]
    tables: dict[Place, str] = {(*owner, name): group for owner in owners for name, group in _TABLES.items()}
    for place, group in (tables | {("workspace", "dependencies"): "managed"}).items():
        for key, given in document.table(*place).items():
            details = given if isinstance(given, dict) else {}
            groups = ("optional",) if group == "runtime" and details.get("optional") else (group,)
            role = INHERITED if details.get("workspace") else PACKAGE
            yield Entry(str(details.get("package", key)), document.line(*place, key), groups, role, key)
