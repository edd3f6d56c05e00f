"""`adr validate` against the tools that it replaces."""

import json
import shutil

from fetching import NODE, repository
from peers import Peers, lines_found
from projects import Project, constraint
from timing import Case, interleaved, ms, output_of, peak_megabytes, table


def whole_ledger(names, rounds, with_semgrep):
    columns = {}
    for name in names:
        project = Project(name)
        project.write_ledger(project.constraints())
        peers, ours, as_json = (
            Peers(project),
            [project.adr("validate")],
            [project.adr("validate", "--format", "json")],
        )
        found, only_ours = peers.prove_agreement()
        cases = {
            "native": Case(peers.native_stack(cached=False)),
            "cold json": Case(as_json, project.forget),
            "cold": Case(ours, project.forget),
            "edited": Case(ours, project.edit),
            "edited json": Case(as_json, project.edit),
            "native edited": Case(peers.native_stack(cached=True)),
        }
        output_of(peers.import_linter(cached=True))
        took = interleaved(
            cases | ({"semgrep": Case([peers.semgrep()], most_rounds=1)} if with_semgrep else {}), rounds
        )

        def against(ours, theirs, took=took):
            return f"{ms(took[ours])} ({took[theirs] / took[ours]:.1f}x)"

        columns[name] = {
            "lines with findings": f"{sum(map(len, found.values())):,}",
            "of those, found through an import or alias": f"{len(only_ours):,}",
            "native stack, cold": ms(took["native"]),
            "adr, cold": against("cold", "native"),
            "adr, cold, every finding as JSON": against("cold json", "native"),
            "native stack, one file changed": ms(took["native edited"]),
            "adr, one file changed": against("edited", "native edited"),
            "adr, one file changed, every finding as JSON": against("edited json", "native edited"),
            "peak MB, adr cold": f"{peak_megabytes(cases['cold']):.0f}",
            "peak MB, native stack": f"{peak_megabytes(cases['native']):.0f}",
        }
        if with_semgrep:
            columns[name]["semgrep (times adr cold)"] = (
                f"{ms(took['semgrep'])} ({took['semgrep'] / took['cold']:.0f}x)"
            )
            columns[name]["lines only adr finds, only semgrep finds"] = "{}, {}".format(
                *peers.semgrep_differences(found)
            )
    rows = [[label, *(column[label] for column in columns.values())] for label in columns[names[0]]]
    table("The whole ledger, in milliseconds", ["", *names], rows)


def layers_alone(name, rounds):
    project = Project(name)
    project.write_ledger(project.constraints()[-1:])
    peers = Peers(project)
    cached, uncached = peers.import_linter(cached=True), peers.import_linter(cached=False)
    output_of(cached)
    return _row(f"transitive layers on {name}, against import-linter", project, uncached, cached, rounds)


def typescript(rounds):
    root = repository("rxjs", lambda folder: shutil.copytree(NODE / "rxjs/src", folder / "src"))
    project = Project("rxjs", root, like="small")
    source, target = "src/internal/operators", "src/internal/observable"
    rule = {"name": "r", "severity": "warn", "from": {"path": f"^{source}/"}, "to": {"path": f"^{target}/"}}
    project.write(
        ".dependency-cruiser.json",
        json.dumps({"forbidden": [rule], "options": {"tsPreCompilationDeps": True}}),
    )
    project.write_ledger([constraint("r", {"type": "imports", "forbid": target}, scope=source)])
    project.edited = f"{source}/map.ts"
    cruise = [NODE / ".bin/depcruise", source, "--output-type", "json"]
    theirs = [
        violation["from"]
        for violation in json.loads(output_of(project.step(*cruise)))["summary"]["violations"]
    ]
    ours = lines_found(json.loads(output_of(project.adr("validate", "--format", "json"))))["r"]
    if not ours or {path for path, _ in ours} != set(theirs):
        raise SystemExit("rxjs: dependency-cruiser's findings differ")
    output_of(cached := project.step(*cruise, "--cache"))
    return _row(
        "an import rule on rxjs, against dependency-cruiser", project, project.step(*cruise), cached, rounds
    )


def _row(label, project, uncached, cached, rounds):
    ours = [project.adr("validate")]
    cases = [Case([uncached]), Case(ours, project.forget), Case(ours, project.edit), Case([cached])]
    theirs_cold, cold, edited, theirs_edited = interleaved(dict(enumerate(cases)), rounds).values()
    pairs = ((theirs_cold, cold), (theirs_edited, edited))
    return [
        label,
        *(cell for theirs, mine in pairs for cell in (ms(theirs), f"{ms(mine)} ({theirs / mine:.1f}x)")),
    ]


def import_rules(names, rounds):
    rows = [*(layers_alone(name, rounds) for name in names if name != "small"), typescript(rounds)]
    table(
        "One import rule, in milliseconds",
        ["", "peer, cold", "adr, cold", "peer, one edit", "adr, one edit"],
        rows,
    )
