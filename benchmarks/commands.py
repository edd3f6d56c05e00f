"""Every other command that a user waits for, with the whole ledger and a warm cache."""

import asyncio
import json
import shutil
import statistics
import time

from fetching import ADR_BIN, BENCH
from mcp import ClientSession, StdioServerParameters
from mcp.client.stdio import stdio_client
from projects import Project
from timing import Case, interleaved, ms, output_of, table

REPORTS = ["json", "markdown", "html", "sarif", "github", "gitlab", "junit", "badge", "oscal"]
RECORDS = 200


def _hook(project, event, **fields):
    payload = {"hook_event_name": event, "session_id": project.name, "cwd": str(project.root), **fields}
    return project.step(ADR_BIN / "adr-ledger", "hook", "claude", stdin=json.dumps(payload))


def edit_hook(project, path, content, answers):
    """The hook always exits 0, and is quickest when it gives up, so its answer is checked first."""
    edit = {"file_path": str(project.root / path), "content": content}
    step = _hook(project, "PreToolUse", tool_name="Write", tool_input=edit)
    output = json.loads(output_of(step) or "{}").get("hookSpecificOutput", {})
    if output.get("permissionDecision") not in answers:
        raise SystemExit(f"{project.name}: the hook's answer on {path} is not one of {answers}: {output}")
    return step


def _edit_hook(project, added, answer=None):
    content = (project.root / project.edited).read_text() + added
    return edit_hook(project, project.edited, content, [answer])


def _quick_cases(project):
    return {
        "bare start of Python": Case([project.step(ADR_BIN / "python", "-c", "pass")]),
        "--version": Case([project.adr("--version")]),
        "--help": Case([project.adr("--help")]),
        "for PATH": Case([project.adr("for", project.edited)]),
        "edit hook, let through": Case([_edit_hook(project, "total = 1\n")]),
        "edit hook, denied": Case([_edit_hook(project, project.forbidden, "deny")]),
        "edit hook, a standard import added": Case([_edit_hook(project, "import colorsys\n")]),
        "edit hook, a third-party import added": Case([_edit_hook(project, "import tabulate\n")]),
        "edit hook, an import of a higher layer, denied": Case(
            [_edit_hook(project, f"import {project.layers[0]}\n", "deny")]
        ),
        "edit hook, an own import added": Case(
            [_edit_hook(project, f"import {project.layers[-1]} as own\n")]
        ),
    }


def _cases(project):
    commands = [
        "validate",
        "validate --base main",
        "validate --rev HEAD",
        *(f"validate --format {name}" for name in REPORTS),
        "coverage",
        "backlog",
        "list",
        "verify",
        "verify --against . --recheck",
    ]
    cases = {command: Case([project.adr(*command.split())]) for command in commands}
    cases["query (findings by constraint)"] = Case(
        [project.adr("query", "select count(*) from findings group by constraint_id")]
    )
    cases["session start hook"] = Case([_hook(project, "SessionStart", source="startup")])
    cases["stop hook"] = Case([_hook(project, "Stop", stop_hook_active=False)])
    return cases


def _import_case(project):
    for number in range(RECORDS):
        prose = "## Context\n\n" + "Some words about why this was decided.\n" * 40
        project.write(
            f"records/{number + 10:04}-record.md",
            f"# Record {number}\n\nDate: 2027-01-02\n\n## Status\n\nAccepted\n\n{prose}",
        )

    def undo():
        shutil.rmtree(project.root / "decisions")
        project.write("decisions/1.yaml", "id: D1\ntitle: The rules that are timed\nstatus: accepted\n")

    return {f"import ({RECORDS} records)": Case([project.adr("import", "records")], undo)}


async def _mcp_calls(project, rounds):
    calls = {
        "rules_for": {"paths": [project.edited]},
        "check_edit": {"path": project.edited, "content": project.forbidden},
        "read_decision": {"id": "D1"},
        "validate": {},
        "coverage": {},
        "query": {"sql": "select count(*) from findings"},
    }
    server = StdioServerParameters(
        command=str(ADR_BIN / "adr"), args=["mcp"], cwd=project.root, env=project.env
    )
    with open(BENCH / "mcp.log", "w") as log:
        async with stdio_client(server, errlog=log) as streams, ClientSession(*streams) as session:
            await session.initialize()
            samples = {tool: [] for tool in calls}
            for tool in list(calls) * rounds:
                started = time.perf_counter()
                if (result := await session.call_tool(tool, calls[tool])).is_error:
                    raise SystemExit(f"{tool}: {result.content}")
                samples[tool].append(time.perf_counter() - started)
    return {f"MCP call {tool}": statistics.median(seconds) for tool, seconds in samples.items()}


def every_command(names, rounds):
    columns = {}
    for name in names:
        project = Project(name)
        project.write_ledger(project.constraints())
        output_of(project.adr("validate"))
        quick = interleaved(_quick_cases(project), 7 * rounds)
        bare = quick["bare start of Python"]
        took = interleaved(_cases(project), rounds) | asyncio.run(_mcp_calls(project, rounds))
        took |= interleaved(_import_case(project), rounds)
        columns[name] = {
            label: f"{ms(seconds)} ({seconds / bare:.1f} starts)" for label, seconds in quick.items()
        }
        columns[name] |= {label: ms(seconds) for label, seconds in took.items()}
    rows = [[label, *(column[label] for column in columns.values())] for label in columns[names[0]]]
    table("Every command, warm, in milliseconds", ["", *names], rows)
