- id: layers
  decision: ADR-0002
  kind: hard
  rule: A package imports only those below it, and the five stages never import one another.
  fix: Let the pipeline hand the result over, or move the shared noun into the model.
  scope: src
  check:
    type: layers
    within: adr_ledger
    exhaustive: true
    layers:
      - [__main__, api]
      - cli
      - adopt
      - agents
      - pipeline
      - [ledger, checks, verdicts, witness, reports]
      - tree
      - system
      - formats
      - model
  examples:
    bad:
      - {path: src/adr_ledger/checks/x.py, text: "from adr_ledger.verdicts import hard"}
      - {path: src/adr_ledger/model/x.py, text: "from ..tree import base"}
    good:
      - {path: src/adr_ledger/pipeline/x.py, text: "from adr_ledger.verdicts import hard"}

- id: pure-stages-do-no-io
  decision: ADR-0002
  kind: hard
  rule: The model, formats, verdicts and reports reach no file, process or tree.
  fix: Read it in the pipeline and pass it in.
  scope: "src/adr_ledger/{model,formats,verdicts,reports}"
  check: {type: imports, forbid: [adr_ledger.system, adr_ledger.tree, os, subprocess, shutil, pathlib]}
  examples:
    bad: {path: src/adr_ledger/verdicts/x.py, text: "import subprocess"}

- id: only-the-cli-prints
  decision: ADR-0002
  kind: hard
  rule: Nothing calls print; output goes through cli/output.py, which keeps users' text harmless.
  fix: Return the text, and let the command write it with `say` or `emit`.
  scope: src
  check: {type: code, language: python, forbid: "print($$$)"}
  examples:
    bad: {path: src/adr_ledger/checks/x.py, text: "print(finding)"}

- id: pydantic-stays-in-ledger
  decision: ADR-0003
  kind: hard
  rule: Only the ledger package imports pydantic.
  fix: Use the named tuples of adr_ledger.model.
  scope: {include: src, exclude: src/adr_ledger/ledger}
  check: {type: imports, forbid: [pydantic, pydantic_core]}
  examples:
    bad: {path: src/adr_ledger/model/x.py, text: "from pydantic import BaseModel"}

- id: hot-paths-load-no-slow-library
  decision: ADR-0003
  kind: hard
  rule: Starting `adr validate`, `adr for` or the edit hook loads no library that a warm run can do without.
  fix: Import it inside the function that needs it.
  scope:
    - src/adr_ledger/cli/{entry,group,validate_command,rules_for}.py
    - src/adr_ledger/agents/claude_hook.py
  check:
    type: imports
    forbid: [pydantic, msgspec, ruamel, jinja2, ast_grep_py, jsonschema, mcp]
    transitive: true
    lazy: ignore
    type_only: ignore
  examples:
    bad: {path: src/adr_ledger/cli/group.py, text: "from adr_ledger.ledger import validation"}

- id: quick-start-or-plain-imports
  decision: ADR-0003
  kind: tension
  rule: Imports at the top of a file are easier to read; imports inside functions start faster.
  scope: src/**/*.py
  poles:
    plain:
      means: A module's imports are at its top.
      measure: {type: text, count: '^(from \S+ )?import '}
    lazy:
      means: An import waits until it is needed.
      measure: {type: text, count: '^ +(from \S+ )?import '}
  reference: {plain: 2682, lazy: 153}
