"""How the time grows with the files, the constraints, the findings and the stored runs."""

import json
import shutil

from fetching import repository, unpack_wheel
from projects import Project, constraint
from timing import Case, interleaved, ms, output_of, peak_megabytes, table


def _cold_and_edited(project, constraints, rounds, *options):
    project.write_ledger(constraints)
    step = project.adr("validate", *options)
    cases = {"cold": Case([step], project.forget), "edited": Case([step], project.edit)}
    return *interleaved(cases, rounds).values(), peak_megabytes(cases["cold"])


def _ten_djangos(root):
    unpack_wheel("django", root)
    for number in range(9):
        copy = shutil.copytree(root / "django", root / f"copy{number}")
        for file in copy.rglob("*.py"):  # equal files would share one cache entry
            file.write_bytes(file.read_bytes() + b"# copy %d\n" % number)


def _with_examples(each):
    """Every constraint gets two examples. They are good ones, since no text would match every pattern."""
    return each | {
        "examples": {
            "good": [
                {"path": f"django/utils/x{n}.py", "text": f"{each['id'].replace('-', '_')} = {n}\n"}
                for n in (1, 2)
            ]
        }
    }


def _varied(each, copy):
    """Another pattern with the same matches, so that nothing is shared between the copies."""
    check = each["check"]
    if check["type"] == "text":
        check = check | {"forbid": f"{check['forbid']}|never_{copy}_found"}
    elif check["type"] == "code":
        check = check | {"forbid": check["forbid"].replace("$A", f"$A{copy}")}
    return each | {"id": f"{each['id']}-{copy}", "check": check}


def validating(rounds):
    django = Project("django")
    rules = django.constraints()
    many_findings = [
        constraint("many", {"type": "text", "forbid": r"\b(self|return|def|if|the|in|import|for|is|a|to)\b"})
    ]
    ten = Project("ten-djangos", repository("ten-djangos", _ten_djangos), like="django")
    took = {
        "Django": _cold_and_edited(django, rules, rounds),
        "ten times the files": _cold_and_edited(ten, rules, rounds),
        "ten times the constraints": _cold_and_edited(
            django, [_varied(r, n) for n in range(10) for r in rules], rounds
        ),
        "two examples on every constraint": _cold_and_edited(
            django, list(map(_with_examples, rules)), rounds
        ),
    }
    django.write_ledger(many_findings)
    count = len(json.loads(output_of(django.adr("validate", "--format", "json")))["results"][0]["findings"])
    took[f"one rule with {count:,} findings, as JSON"] = _cold_and_edited(
        django, many_findings, rounds, "--format", "json"
    )
    base_cold, base_edited, _ = took["Django"]
    rows = [
        [
            label,
            f"{ms(cold)} ({cold / base_cold:.1f}x)",
            f"{ms(edited)} ({edited / base_edited:.1f}x)",
            f"{peak:.0f}",
        ]
        for label, (cold, edited, peak) in took.items()
    ]
    table("Growth of `adr validate`, in milliseconds", ["", "cold", "one file changed", "peak MB"], rows)


def stored_runs(rounds, counts=(10, 100)):
    project = Project("small")
    project.write_ledger(project.constraints())
    commands = {
        "verify (all of them)": ["verify", ".adr/witnesses"],
        "query (verdicts)": ["query", "select count(*) from verdicts"],
        "validate --format html": ["validate", "--format", "html"],
        "backlog": ["backlog"],
        "validate": ["validate"],
    }
    columns, made = [], 0
    for count in counts:
        for _ in range(count - made):
            project.edit()
            output_of(project.adr("validate"))
        made = count
        columns.append(
            interleaved({label: Case([project.adr(*args)]) for label, args in commands.items()}, rounds)
        )
    rows = [
        [
            label,
            ms(columns[0][label]),
            f"{ms(columns[1][label])} ({columns[1][label] / columns[0][label]:.1f}x)",
        ]
        for label in commands
    ]
    table(
        "Growth with stored runs of 221 constraints, in milliseconds",
        ["", *(f"{n} runs" for n in counts)],
        rows,
    )
