"""Every other command that a user waits for, with a warm cache."""

import asyncio
import json
import shutil
import statistics
import time

from edit_hook import hook
from fetching import ADR_BIN, BENCH, git
from mcp import ClientSession, StdioServerParameters
from mcp.client.stdio import stdio_client
from projects import DECISION, Folder, Project, constraint
from timing import Case, interleaved, ms, output_of, table

REPORTS = ["json", "markdown", "html", "sarif", "github", "gitlab", "junit", "badge", "oscal"]
RECORDS = 200
POLICY_RULES = 30


def _cases(project):
    commands = [
        "--version",
        "--help",
        "validate",
        "validate --base main",
        "validate --rev HEAD",
        *(f"validate --format {name}" for name in REPORTS),
        "coverage",
        "backlog",
        "list",
        "show D1",
        "doctor",
        "suggest",
        "graph",
        "graph --imports",
        "verify",
        "verify --against . --recheck",
    ]
    steps = {"bare start of Python": project.bare_start()}
    steps |= {command: project.adr(*command.split()) for command in commands}
    steps |= {
        "for PATH": project.adr("for", project.edited),
        "try (an import rule)": project.adr("try", "{type: imports, forbid: pickle}"),
        "query (findings)": project.adr("query", "select count(*) from findings group by constraint_id"),
        "session start hook": hook(project, "SessionStart", source="startup"),
        "stop hook": hook(project, "Stop", stop_hook_active=False),
    }
    return {label: Case([step]) for label, step in steps.items()}


def _policy_cases(project):
    """Return the cases of a policy's author and of a project that takes the policy up."""
    policy = Folder("policy", lambda root: (root / "README.md").write_text("A policy.\n"))
    rules = [
        constraint(
            f"rule-{n}",
            {"type": "imports", "forbid": f"banned_{n}"},
            scope="*.py",
            examples={"bad": {"path": "a.py", "text": f"import banned_{n}"}},
        )
        for n in range(POLICY_RULES)
    ]
    policy.write_ledger(rules)
    git(policy.root, "tag", "--force", "v1")

    def extend():
        shutil.rmtree(project.root / ".adr/extends", ignore_errors=True)
        extends = {"name": "acme", "git": str(policy.root), "rev": "v1"}
        project.write(".adr/config.yaml", json.dumps({"extends": extends}))

    return {
        f"test (a policy of {POLICY_RULES} rules)": Case([policy.adr("test", statuses=(0,))]),
        "update (that policy)": Case([project.adr("update")], extend),
    }


def _import_case(project):
    for number in range(RECORDS):
        prose = "## Context\n\n" + "Some words about why this was decided.\n" * 40
        project.write(
            f"records/{number + 10:04}-record.md",
            f"# Record {number}\n\nDate: 2027-01-02\n\n## Status\n\nAccepted\n\n{prose}",
        )

    def undo():
        shutil.rmtree(project.root / "decisions")
        project.write("decisions/1.yaml", DECISION)

    return {f"import ({RECORDS} records)": Case([project.adr("import", "records")], undo)}


async def _mcp_calls(project, rounds):
    calls = {
        "rules_for": {"paths": [project.edited]},
        "check_edit": {"path": project.edited, "content": project.rules["forbidden"]},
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
        project.write_ledger(project.native_ledger())
        output_of(project.adr("validate"))
        took = interleaved(_cases(project), rounds) | asyncio.run(_mcp_calls(project, rounds))
        took |= interleaved(_policy_cases(project), rounds)
        columns[name] = took | interleaved(_import_case(project), rounds)
    rows = [[label, *(ms(column[label]) for column in columns.values())] for label in columns[names[0]]]
    table("Every command, warm, in milliseconds", ["", *names], rows)
