id: starter-hygiene
title: The repository holds no secrets and no leftovers
status: accepted
decision: >-
  Keys, tokens, local settings and merge conflicts stay out of version control.
  Whatever is committed once stays in the history of every clone.
---
id: no-secrets
decision: starter-hygiene
kind: hard
rule: No private key or access token is committed.
fix: Revoke it, since the history keeps it, and read its successor from the environment.
tags: secrets
scope:
  exclude: "**/{node_modules,site-packages}"
check:
  type: text
  forbid:
    - '-----BEGIN [A-Z ]*PRIVATE KEY( BLOCK)?-----(\s*$|\\n[A-Za-z0-9+/]{20})'
    - '\bAKIA[0-9A-Z]{16}\b'
    - '\b(gh[pousr]_[A-Za-z0-9]{36}|github_pat_\w{80})'
    - '\bxox[bpas]-[0-9]{6,}-[A-Za-z0-9-]{10,}'
examples:
  # The escapes keep other scanners from taking these for secrets.
  bad:
    - {path: bad-example/id.pem, text: "-----BEGIN PRIVATE\x20KEY-----\n"}
    - {path: bad-example/aws, text: "\x41KIA0000000000000000"}
    - {path: bad-example/github, text: "\x67hp_000000000000000000000000000000000000"}
    - {path: bad-example/slack, text: "\x78oxb-000000-0000000000"}
---
id: no-env-files
decision: starter-hygiene
kind: hard
rule: Local environment files are not committed.
fix: Add it to .gitignore, and commit a .env.example without the values.
tags: secrets
scope:
  exclude: ["**/{node_modules,site-packages}", "**/.env/**"]  # a virtual environment may be called .env
check:
  type: files
  forbid: ["**/.env", "**/.env.local", ".env.*.local"]
examples:
  bad: [{path: bad-example/.env}, {path: bad-example/.env.local}, {path: bad-example/.env.test.local}]
---
id: no-conflict-markers
decision: starter-hygiene
kind: hard
rule: No merge conflict is left unresolved.
fix: Finish the merge.
scope:
  exclude: "**/{node_modules,site-packages}"
check: {type: text, forbid: '^(<{7}|>{7}) \S'}
examples:
  bad: [{path: bad-example/notes.txt, text: "<<<<<<< HEAD\n"}]
