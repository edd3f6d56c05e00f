id: ADR-0004
title: Witnesses use formats that auditors already have tools for
status: accepted
date: 2027-01-02
context: |
  An auditor does not trust the team, the repository or this tool.
decision: |
  A witness is a DSSE envelope around an in-toto statement, signed with Ed25519 or ECDSA P-256 and
  addressed with BLAKE3. Keys are handled in one package. What a released version stored opens in
  every later one.
alternatives:
  - A hash chain in one shared file, which every two branches would conflict over.
