"""How time and memory grow with the files, the constraints, the findings and the stored runs."""

import json
import shutil

import targets
from fetching import unpack_wheel
from projects import Folder, Project, constraint
from setups import DJANGO, SETUPS
from timing import Case, interleaved, ms, output_of, peak_megabytes, table

MANY_FILES = 200_000


def _cold_and_edited(project, constraints, rounds, *options):
    project.write_ledger(constraints)
    step = project.adr("validate", *options)
    cases = {"cold": Case([step], project.forget), "edited": Case([step], project.edit)}
    return *interleaved(cases, rounds).values(), peak_megabytes(cases["cold"])


def _ten_djangos(root):
    unpack_wheel(DJANGO, root)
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
    rules = django.native_ledger()
    common_words = r"\b(self|return|def|if|the|in|import|for|is|a|to)\b"
    many_findings = django.numbered("text", [{"forbid": common_words}])
    ten = Project("ten-djangos", SETUPS["django"]._replace(fill=_ten_djangos))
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
    for label in ("ten times the files", "ten times the constraints"):
        targets.at_most(label, took[label][0] / base_cold, targets.GROWTH, "x")


def _modules(count):
    """Return a repository of small Python modules, a hundred to a package, each with two imports."""

    def fill(root):
        for n in range(count):
            (folder := root / f"shop/p{n // 100}").mkdir(parents=True, exist_ok=True)
            imports = f"import os\nfrom shop.p{n // 200} import m{n // 2 % 100}\n"
            (folder / f"m{n % 100}.py").write_text(f"{imports}\n\ndef f{n}():\n    return os.sep\n")

    return Folder(f"modules-{count}", fill)


def many_modules():
    checks = [
        {"type": "text", "forbid": r"\bTODO\b"},
        {"type": "code", "language": "python", "forbid": "eval($$$)"},
        {"type": "imports", "forbid": "pickle", "transitive": True},
        {"type": "layers", "within": "shop", "layers": ["p2", "p1", "p0"]},
        {"type": "cycles", "among": "shop"},
    ]
    rows, seconds = [], []
    for count in (MANY_FILES // 10, MANY_FILES):
        folder = _modules(count)
        folder.write_ledger([constraint(check["type"], check, scope="shop") for check in checks])
        case = Case([folder.adr("validate")], folder.forget)
        peak = peak_megabytes(case)  # first, since it also brings the files into the page cache
        seconds += interleaved({"cold": case}, 1).values()
        rows.append([f"{count:,}", ms(seconds[-1]), f"{peak:.0f}"])
    table("Text, code, imports, layers and cycles on many modules", ["files", "cold, ms", "peak MB"], rows)
    targets.at_most("ten times the modules", seconds[1] / seconds[0], targets.GROWTH, "x")
    targets.at_most(f"memory at {MANY_FILES:,} files", peak, targets.MEGABYTES, " MB")


def stored_runs(rounds, counts=(5, 50)):
    project = Project("ten-files")
    project.write_ledger(project.native_ledger())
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
