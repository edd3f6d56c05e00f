"""The scanner's probe for the entries of one manifest."""

from adr_ledger.checks.probes import Engine, Probe, Source


def manifest_probe(kind: str) -> Probe:
    """Return the probe for the entries of a manifest of this kind."""
    return Probe(manifest_engine, kind)


def manifest_engine(kinds: tuple[str, ...]) -> Engine:
    """Build the engine that reads these kinds of manifest. An answer is the entries, or a parse error."""
    from adr_ledger.checks.manifests.cargo import read_cargo_toml
    from adr_ledger.checks.manifests.go import read_go_mod
    from adr_ledger.checks.manifests.maven import read_pom
    from adr_ledger.checks.manifests.npm import read_package_json
    from adr_ledger.checks.manifests.nuget import read_msbuild_project
    from adr_ledger.checks.manifests.pyproject import read_pyproject
    from adr_ledger.checks.manifests.requirements import read_requirements

    readers = {
        "cargo": read_cargo_toml,
        "go": read_go_mod,
        "maven": read_pom,
        "npm": read_package_json,
        "nuget": read_msbuild_project,
        "pyproject": read_pyproject,
        "requirements": read_requirements,
    }

    def read_entries(source: Source) -> dict[str, object]:
        answers: dict[str, object] = {}
        for kind in kinds:
            try:
                answers[kind] = [tuple(entry) for entry in readers[kind](source.text)]
            except ValueError as error:
                answers[kind] = str(error)
        return {kind: answer for kind, answer in answers.items() if answer}

    return read_entries
