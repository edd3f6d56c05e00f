- id: layers
  decision: ADR-0002
  kind: hard
  rule: A package imports only the packages below it.
  fix: Pass the value down from the caller, or move the shared type into the model.
  scope: src
  check:
    type: layers
    within: adr_ledger
    exhaustive: true
    layers:
      - [__main__, api]
      - cli
      - authoring
      - agents
      - query
      - audit
      - pipeline
      - compare
      - run
      - [ledger, checks, witness, reports]
      - source
      - repo
      - formats
      - model
  examples:
    bad:
      - {path: src/adr_ledger/checks/x.py, text: "from adr_ledger.run import verdicts"}
      - {path: src/adr_ledger/model/x.py, text: "from ..repo import tree"}
    good:
      - {path: src/adr_ledger/run/x.py, text: "from adr_ledger.checks import base"}

- id: no-import-cycles
  decision: ADR-0002
  kind: hard
  rule: No modules import one another in a circle, not even inside a function or for types alone.
  fix: Move what both need into a module below them.
  scope: src
  check: {type: cycles, among: adr_ledger, recursive: true}
  examples:
    bad: {path: src/adr_ledger/model/errors.py, text: "from adr_ledger.model import ledger"}

- id: verdicts-do-no-io
  decision: ADR-0002
  kind: hard
  rule: The model, the formats, the reports and the code that decides verdicts reach no file or process.
  fix: Read it in the caller and pass it in.
  scope:
    - src/adr_ledger/{model,formats,reports}
    - src/adr_ledger/run/{verdicts,baselines}.py
    - src/adr_ledger/compare/loosening.py
    - src/adr_ledger/witness/verification.py
  check: {type: imports, forbid: [adr_ledger.repo, os, subprocess, shutil, pathlib]}
  examples:
    bad: {path: src/adr_ledger/reports/x.py, text: "import adr_ledger.repo, os, subprocess, shutil, pathlib"}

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
    bad: {path: src/adr_ledger/model/x.py, text: "import pydantic, pydantic_core"}

- id: hot-paths-load-no-slow-library
  decision: ADR-0003
  kind: hard
  rule: Starting `adr validate`, `adr for` or the edit hook loads no library that a warm run can do without.
  fix: Import it inside the function that needs it.
  scope:
    - src/adr_ledger/cli/{entry,group,validate}.py
    - src/adr_ledger/agents/{hook,rules}.py
  check:
    type: imports
    forbid: [pydantic, pydantic_core, msgspec, ruamel, jinja2, ast_grep_py, jsonschema, mcp]
    transitive: true
    lazy: ignore
    type_only: ignore
  examples:
    bad:
      - {path: src/adr_ledger/cli/group.py, text: "from adr_ledger.ledger import validation"}
      - {path: src/adr_ledger/cli/group.py, text: "import pydantic, msgspec, jinja2, ast_grep_py, jsonschema, mcp"}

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
