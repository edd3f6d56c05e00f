"""Claude Code's side of the hook: its payloads, and what it makes of the answers."""

import json


class Conversation:
    def __init__(self, repo, name="one", *, as_process=False, arguments=(), **fields):
        self.repo = repo
        self.run = repo.process if as_process else repo.adr
        self.arguments = arguments
        self.fields = {
            "session_id": name,
            "transcript_path": str(repo.root.parent / f"{name}.jsonl"),
            "cwd": str(repo.root),
            "permission_mode": "default",
            **fields,
        }

    def send(self, event, **fields):
        return self.send_text(json.dumps({**self.fields, "hook_event_name": event, **fields}))

    def send_text(self, text):
        done = self.run(
            "hook", "claude", *self.arguments, stdin=text, env={"CLAUDE_PROJECT_DIR": str(self.repo.root)}
        )
        assert done.exit == 0, done.err
        return json.loads(done.out or "{}")

    def start(self, source="startup"):
        return self.send("SessionStart", source=source)

    def stop(self):
        return self.send("Stop", stop_hook_active=False)

    def tool(self, name, **given):
        """The decision, or None if the hook said nothing. The reason is kept."""
        answer = self.send("PreToolUse", tool_name=name, tool_input=given, tool_use_id="toolu_1")
        output = answer.get("hookSpecificOutput", {"hookEventName": "PreToolUse"})
        assert output["hookEventName"] == "PreToolUse"
        self.reason = output.get("permissionDecisionReason", "")
        assert "a fault in adr" not in self.reason
        return output.get("permissionDecision")

    def write(self, path, content):
        return self.tool("Write", file_path=f"{self.repo.root}/{path}", content=content)

    def edit(self, path, old, new, **more):
        return self.tool("Edit", file_path=f"{self.repo.root}/{path}", old_string=old, new_string=new, **more)
