"""`adr validate` against the tools that it replaces."""

import json

import targets
from fetching import NODE
from peers import Peers, lines_found
from projects import Project, constraint
from setups import LARGE, SMALL
from timing import Case, interleaved, ms, output_of, peak_megabytes, table


def _against(ours, theirs):
    return f"{ms(ours)} ({theirs / ours:.1f}x)"


def _timed(project, uncached, cached, rounds):
    """Return the seconds that the peers and adr take when cold, and then those after an edit."""
    ours = [project.adr("validate", "--format", "json")]  # since the peers also print every finding
    cases = {"theirs": Case(uncached), "cold": Case(ours, project.forget), "edited": Case(ours, project.edit)}
    if cached != uncached:
        output_of(cached[-1])
        cases["theirs edited"] = Case(cached)
    took = interleaved(cases, rounds)
    return took["theirs"], took["cold"], took.get("theirs edited", took["theirs"]), took["edited"]


def text_and_code(names, rounds, with_semgrep):
    rows, semgrep_rows = [], []
    for name in names:
        project = Project(name)
        project.write_ledger(project.native_ledger())
        peers = Peers(project)
        found, respelled = peers.prove_agreement()
        stacks = peers.native_stack(cached=False), peers.native_stack(cached=True)
        theirs, cold, theirs_edited, edited = _timed(project, *stacks, rounds)
        rows.append(
            [
                f"{name} ({project.language})",
                f"{len(project.sources()):,}",
                f"{sum(map(len, found.values())):,} ({respelled})",
                ms(theirs),
                _against(cold, theirs),
                _against(edited, theirs_edited),
                f"{peak_megabytes(Case([project.adr('validate')], project.forget)):.0f}",
            ]
        )
        if name in LARGE:
            case = f"text and code rules on {name}"
            targets.at_least(f"{case}, cold", theirs / cold, targets.COLD_ON.get(name, targets.COLD), "x")
            target = targets.EDITED_ON.get(name, targets.EDITED)
            targets.at_least(f"{case}, after an edit", theirs_edited / edited, target, "x")
        if with_semgrep and project.language == "python":
            (took,) = interleaved({"semgrep": Case([peers.semgrep()])}, 1).values()
            semgrep_rows.append([name, ms(took), _against(cold, took), *peers.semgrep_differences(found)])
    header = ["", "files", "lines found (in another spelling)", "native stack", "adr, cold", "adr, one edit"]
    table("Text and code rules, in milliseconds", [*header, "peak MB"], rows)
    if semgrep_rows:
        header = ["", "semgrep", "adr, cold", "lines only adr finds", "lines only semgrep finds"]
        table("Against semgrep, in milliseconds", header, semgrep_rows)


def whole_ledger(names, rounds):
    """Time a ledger that is mostly imports and symbols. It has no peer, so the unit is one parse.

    A large project with no target is timed once, to keep the benchmark short.
    """
    rows = []
    for name in names:
        project = Project(name)
        project.write_ledger(constraints := project.whole_ledger())
        parse = [Peers(project).one_parse()]
        has_target = name in LARGE and project.language in targets.PARSES_IN
        one_parse, cold, _, edited = _timed(
            project, parse, parse, rounds if has_target or name in SMALL else 1
        )
        label = f"{name} ({project.language})"
        rows.append([label, len(constraints), ms(one_parse), ms(cold), f"{cold / one_parse:.1f}", ms(edited)])
        if has_target:
            targets.at_most(f"a whole ledger on {name}, cold", cold / one_parse, targets.PARSES, " parses")
    header = ["", "constraints", "one parse", "adr, cold", "in parses", "adr, one edit"]
    table("A whole ledger, in milliseconds", header, rows)


def _import_linter(name, rounds):
    project = Project(name)
    project.write_ledger(project.layers_rule())
    steps = [[Peers(project).import_linter(cached=cached)] for cached in (False, True)]
    return _timed(project, *steps, rounds)


def _dependency_cruiser(rounds):
    project = Project("rxjs")
    source, target, _ = project.layers
    rule = {"name": "r", "severity": "warn", "from": {"path": f"^{source}/"}, "to": {"path": f"^{target}/"}}
    options = {"tsPreCompilationDeps": True}
    project.write(".dependency-cruiser.json", json.dumps({"forbidden": [rule], "options": options}))
    project.write_ledger([constraint("r", {"type": "imports", "forbid": target}, scope=source)])
    project.edited = f"{source}/map.ts"
    cruise = [NODE / ".bin/depcruise", source, "--output-type", "json"]
    violations = json.loads(output_of(project.step(*cruise)))["summary"]["violations"]
    ours = lines_found(project.adr("validate", "--format", "json"))["r"]
    if not ours or {path for path, _ in ours} != {each["from"] for each in violations}:
        raise SystemExit("rxjs: dependency-cruiser's findings differ")
    return _timed(project, [project.step(*cruise)], [project.step(*cruise, "--cache")], rounds)


def import_rules(names, rounds):
    took = {
        f"transitive layers on {name}, against import-linter": _import_linter(name, rounds)
        for name in names
        if name in ("django", "homeassistant", "sqlalchemy")
    }
    if "rxjs" in names:
        took["an import rule on rxjs, against dependency-cruiser"] = _dependency_cruiser(rounds)
    rows = [
        [label, ms(theirs), _against(cold, theirs), ms(theirs_edited), _against(edited, theirs_edited)]
        for label, (theirs, cold, theirs_edited, edited) in took.items()
    ]
    header = ["", "peer, cold", "adr, cold", "peer, one edit", "adr, one edit"]
    table("One import rule, in milliseconds", header, rows)
