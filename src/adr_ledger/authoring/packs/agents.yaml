id: starter-agents
title: What a coding agent may do is committed and reviewed
status: accepted
decision: >-
  The agent's permissions are in the repository and grant nothing wholesale. Each person's own
  settings stay on their machine.
---
id: agent-permissions-committed
decision: starter-agents
kind: hard
rule: Claude Code's permissions are committed in .claude/settings.json.
fix: Put `permissions` in .claude/settings.json, and keep that file out of .gitignore.
scope: "**/.claude/settings.json"
check: {type: data, query: $.permissions}
examples:
  bad: [{path: bad-example/.claude/settings.json, text: "{}"}]
---
id: agent-no-blanket-allow
decision: starter-agents
kind: hard
rule: No permission allows every shell command.
fix: Allow the commands by name, as in Bash(npm run test:*).
scope: "**/.claude/settings.json"
check:
  type: data
  query: $.permissions.allow[*]
  not_matches: '^\s*(\*|(Bash|PowerShell)(\([\s*:]*\))?)\s*$'
  optional: true
examples:
  bad: [{path: bad-example/.claude/settings.json, text: '{"permissions": {"allow": ["Bash(*)"]}}'}]
  good: [{path: good-example/.claude/settings.json, text: '{"permissions": {"allow": ["Bash(ls:*)"]}}'}]
---
id: agent-no-bypass
decision: starter-agents
kind: hard
rule: The permission rules are not bypassed by default.
fix: Take `defaultMode` out, or choose another.
scope: "**/.claude/settings.json"
check: {type: data, query: $.permissions.defaultMode, not_matches: bypassPermissions, optional: true}
examples:
  bad:
    - path: bad-example/.claude/settings.json
      text: '{"permissions": {"defaultMode": "bypassPermissions"}}'
---
id: agent-local-settings-ignored
decision: starter-agents
kind: hard
rule: A person's own agent settings are not tracked.
fix: Add it to the repository's .gitignore, and run `git rm --cached` on it if it is tracked.
check: {type: files, forbid: ["**/.claude/settings.local.json", "**/CLAUDE.local.md"]}
examples:
  bad: [{path: bad-example/.claude/settings.local.json}, {path: bad-example/CLAUDE.local.md}]
