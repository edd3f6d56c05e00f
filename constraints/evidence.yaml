- id: no-swallowed-errors
  decision: ADR-0001
  kind: hard
  rule: No handler catches every error and carries on in silence.
  fix: Catch the errors that you expect, and turn them into a cause or a message.
  scope: src/**/*.py
  check:
    type: text
    forbid:
      - '^\s*except\s*:'
      - 'except (Base)?Exception\b.*:.*\n\s*(pass|continue)\b'
      - 'suppress\((Base)?Exception\)'
  examples:
    bad:
      - {path: src/adr_ledger/x.py, text: "try:\n    f()\nexcept:\n    raise\n"}
      - {path: src/adr_ledger/x.py, text: "try:\n    f()\nexcept Exception:\n    pass\n"}
      - {path: src/adr_ledger/x.py, text: "with suppress(Exception):\n    f()\n"}
    good:
      - {path: src/adr_ledger/x.py, text: "with suppress(FileNotFoundError):\n    f()\n"}

- id: semantics-rise-with-behaviour
  decision: ADR-0001
  kind: hard
  rule: When the same declaration and bytes can give other findings, the check type's `semantics` is raised.
  scope: src/adr_ledger/checks

- id: keys-stay-in-witness
  decision: ADR-0004
  kind: hard
  rule: Only the witness package, and the reader of public keys, use the cryptography library.
  fix: Add a function to adr_ledger.witness and call that.
  scope: {include: src, exclude: [src/adr_ledger/witness, src/adr_ledger/formats/public_keys.py]}
  check: {type: imports, forbid: cryptography, type_only: ignore}
  examples:
    bad: {path: src/adr_ledger/cli/x.py, text: "from cryptography import exceptions"}

- id: no-private-keys
  decision: ADR-0004
  kind: hard
  rule: No private key is committed.
  fix: Make keys in the test that needs them.
  scope: "**"
  check: {type: text, forbid: '-{5}BEGIN [A-Z ]*PRIVATE KEY-{5}\n[A-Za-z0-9+/]{40}'}
  examples:
    bad:
      path: tests/key.pem
      text: "-----BEGIN PRIVATE KEY-----\nAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA\n"

- id: nothing-read-is-executed
  decision: ADR-0005
  kind: hard
  rule: The source never evaluates or unpickles anything.
  scope: src
  check:
    type: code
    language: python
    forbid: ["eval($$$)", "exec($$$)", "pickle.loads($$$)", "pickle.load($$$)"]
  examples:
    bad: {path: src/adr_ledger/x.py, text: "eval(a), exec(a), pickle.loads(a), pickle.load(a)"}
    good: {path: src/adr_ledger/x.py, text: "# eval(text) is never called"}
