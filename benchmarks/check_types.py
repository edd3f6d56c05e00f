"""Each type of check alone, and the cost of starting on ten files."""

import targets
from fetching import BENCH, git
from projects import Project, constraint
from timing import Case, interleaved, ms, output_of, table

SETTINGS_FILES = 500
CHECKS = {
    "text": ("*.py", {"forbid": r"\beval\("}),
    "code": ("*.py", {"language": "python", "forbid": "mark_safe($A)"}),
    "files": ("django", {"forbid": "*.pem"}),
    "size": ("*.py", {"max_lines": 2000}),
    "data": ("services/*/values.yaml", {"query": "$.containers[*].root", "equals": False}),
    "values": ("*.py", {"each": {"text": r'id="(\w+\.E\d+)"'}, "unique": True}),
    "dependencies": ("services", {"forbid": "requests"}),
    "imports": ("django/utils", {"forbid": "django.db", "transitive": True}),
    "layers": ("*.py", {"within": "django", "layers": ["contrib", "db", "utils"]}),
    "cycles": ("*.py", {"among": "django", "recursive": True}),
    "symbols": ("*.py", {"that": {"extends": "django.db.models.Field"}, "must": {"name": "*Field"}}),
    "command": ("*.py", {"run": ["git", "--version"]}),
    "changes": ("django", {"forbid": "django/**/migrations/**"}),
    "review": ("django/contrib/auth", {"by": "security"}),
    "guides": (None, {}),
}


def _add_services(project):
    """Django has no settings files or manifests to check, so these are made up."""
    for n in range(SETTINGS_FILES):
        containers = "".join(f"  - {{name: c{k}, image: 'app:{n}', root: false}}\n" for k in range(20))
        project.write(f"services/s{n}/values.yaml", f"containers:\n{containers}")
        project.write(f"services/s{n}/requirements.txt", "".join(f"lib{k}=={n}\n" for k in range(20)))
    git(project.root, "add", "services")


def every_type(rounds):
    project = Project("django")
    _add_services(project)
    (key := BENCH / "reviewer").unlink(missing_ok=True)
    key.with_suffix(".pub").unlink(missing_ok=True)
    preparations = {
        "review": [
            ["key", "generate", key],
            ["key", "trust", f"{key}.pub", "--role", "security"],
            ["attest", "c", "--key", key],
        ],
        "guides": [["guide"]],
    }
    rows = []
    for name, (scope, keys) in CHECKS.items():
        project.write_ledger([constraint("c", {"type": name} | keys) | ({"scope": scope} if scope else {})])
        for arguments in preparations.get(name, []):
            output_of(project.adr(*arguments))
        step = project.adr("validate", *["--base", "main"] * (name == "changes"))
        took = interleaved({"cold": Case([step], project.forget), "edit": Case([step], project.edit)}, rounds)
        rows.append([name, *map(ms, took.values())])
    table("One constraint of each type on Django, in milliseconds", ["", "cold", "one edit"], rows)


def ten_files(rounds):
    project = Project("ten-files")
    structural = [*project.numbered("imports", [{"forbid": "pickle"}]), *project.layers_rule()]
    project.write_ledger([*project.text_rules()[:20], *project.code_rules()[:8], *structural])
    cases = {"bare": Case([project.bare_start()]), "cold": Case([project.adr("validate")], project.forget)}
    bare, cold = interleaved(cases, 7 * rounds).values()
    header = ["bare start of Python", "adr, cold"]
    table("Ten files and 30 constraints, in milliseconds", header, [[ms(bare), ms(cold)]])
    targets.at_most("ten files and 30 constraints, cold", cold / bare, targets.BARE_STARTS, " starts")
