import asyncio
import os

from mcp import Client, StdioServerParameters
from sandbox import ADR, DECISION, NO_TODO


def test_the_sdks_client_calls_every_tool(repo, tmp_path):
    command = {"id": "cmd", "scope": "src", "check": {"type": "command", "run": "touch ran"}}
    repo.write(
        {"src/a.py": "a = 1\n", "why.md": "Because.", "decisions/1.yaml": DECISION + "document: why.md"}
    )
    repo.constraints(NO_TODO, command).commit()
    arguments = [*ADR[1:], "mcp", "--root", str(repo.root)]
    server = StdioServerParameters(command=ADR[0], args=arguments, env=dict(os.environ), cwd=tmp_path)

    async def talk():
        async with Client(server) as client:
            called = set()

            async def call(name, **given):
                called.add(name)
                result = await client.call_tool(name, given)
                return result.content[0].text if result.is_error else result.structured_content

            assert "c" in [
                each["id"] for each in (await call("rules_for", paths=["src/b.py"]))["constraints"]
            ]
            denied = await call("check_edit", path="src/a.py", old_string="1", new_string="TODO")
            assert (denied["decision"], denied["findings"][0]["column"]) == ("deny", 5)
            assert (await call("check_edit", path="src/b.py", content="null"))["decision"] == "clear"
            assert (await call("check_edit", path="src/b.py", content='["TODO"]'))["decision"] == "deny"
            assert (await call("check_edit", path="decisions/1.yaml", content=""))["decision"] == "ask"
            assert "not a file in the project" in await call("check_edit", path="../a.py", content="")
            assert (await call("validate"))["directive"] == "continue"
            repo.write({"src/a.py": "TODO\n" * 25})
            (result,) = (await call("validate", only=["c", "cmd"]))["results"]
            assert (result["verdict"], len(result["findings"]), result["findings_left_out"]) == (
                "violated",
                20,
                5,
            )
            assert (await call("coverage"))["examined_files"] == 1
            assert (await call("query", sql="SELECT count(*) AS n FROM findings"))["rows"] == [{"n": 25}]
            assert isinstance(await call("query", sql="DELETE FROM constraints"), str)
            assert (await call("read_decision", id="c"))["document_text"] == "Because."
            assert "did you mean `ADR-1`" in await call("read_decision", id="ADR-2")
            tried = await call("try", check="{type: text, forbid: TODO}", paths=["src"])
            assert (tried["verdict"], tried["findings_left_out"]) == ("violated", 5)
            assert tried["checked"] == ["src/a.py"]
            assert (await call("try", check='{"type": "text", "forbid": "^x"}'))["verdict"] == "passed"
            measure = {"means": "x", "measure": command["check"]}
            for draft in (
                command,
                command["check"],
                {"poles": {"a": measure, "b": {"means": "y"}}, "scope": "src"},
            ):
                assert "no command is run" in await call("try", check=draft)
            shown = await call("try", snippet="def _f(): pass", language="python", show="symbols")
            assert shown["symbols"] == ["function _f, visibility: private"]
            assert repo.git("status", "--porcelain", "--ignored") == "M src/a.py"
            repo.write({"constraints/all.yaml": "id: ["})
            assert "constraints/all.yaml" in await call("validate")
            tools = (await client.list_tools()).tools
            assert {tool.name for tool in tools} == called
            assert all(tool.annotations.read_only_hint for tool in tools)

    asyncio.run(talk())
