- id: short-modules
  decision: ADR-0006
  kind: hard
  rule: No module of the source is over 700 lines.
  fix: It probably has two jobs, so split it between them. Do not spread one job over several files.
  scope: src/**/*.py
  check: {type: size, max_lines: 700}

- id: no-junk-drawers
  decision: ADR-0006
  kind: hard
  rule: A module is named for its job.
  scope: src
  check: {type: files, forbid: "**/{util,utils,helpers,misc,common}.py"}
  examples:
    bad: {path: src/adr_ledger/util.py}

- id: typing-is-strict
  decision: ADR-0006
  kind: hard
  rule: mypy runs in strict mode.
  scope: pyproject.toml
  check: {type: data, query: $.tool.mypy.strict, equals: true}
  examples:
    bad: {path: pyproject.toml, text: "[tool.mypy]\nstrict = false\n"}

- id: check-keys-are-indexed
  decision: ADR-0006
  kind: hard
  rule: A check's keys are read as `spec["key"]`, since mypy lets `spec.get` take any mistyped key.
  fix: Index it. Defaults are filled in, so every key is present.
  scope: src
  check: {type: code, language: python, forbid: ["spec.get($$$)", "$_.spec.get($$$)"]}
  examples:
    bad:
      - {path: src/adr_ledger/checks/x.py, text: 'spec.get("max_bites")'}
      - {path: src/adr_ledger/checks/x.py, text: 'job.spec.get("max_bites")'}

- id: fixed-words-are-type-checked
  decision: ADR-0006
  kind: hard
  rule: >-
    A verdict, directive, basis, status or cause is never tested with `in` and a list of strings,
    whose spelling mypy does not check.
  fix: Use `Result.has_verdict`, or a typed set such as `NOT_RUN`.
  scope: src/**/*.py
  check:
    type: text
    forbid: '^[^#\n]*(\bverdict|\bdirective|\bbasis|\.status|\.cause)("\])? (not )?in [(\[{]\s*"'
  examples:
    bad: {path: src/adr_ledger/x.py, text: 'failed = result.verdict in ("violatd", "vacuous")'}
    good: {path: src/adr_ledger/x.py, text: 'failed = result.has_verdict("violated", "vacuous")'}

- id: ruled-out-libraries
  decision: ADR-0006
  kind: hard
  rule: The libraries that failed us are not dependencies.
  scope: pyproject.toml
  check: {type: dependencies, forbid: [hyperscan, tree-sitter-language-pack, pygit2, dulwich]}
  examples:
    bad: {path: pyproject.toml, text: "[project]\ndependencies = ['Hyperscan>=0.9', 'tree_sitter_language_pack', 'pygit2', 'dulwich']\n"}

- id: one-word-for-each-thing
  decision: ADR-0006
  kind: hard
  rule: >-
    Code, docs and output use one word for each thing: decision, constraint, scope, check, finding,
    verdict, directive, waiver, claim, witness, run.

- id: guides-are-current
  decision: ADR-0006
  kind: hard
  rule: AGENTS.md says what this ledger says.
  fix: Run `make docs`.
  check: {type: guides}
