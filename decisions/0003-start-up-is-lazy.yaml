id: ADR-0003
title: Start-up loads only what the command needs
status: accepted
date: 2027-01-02
context: |
  `adr` runs before every edit that an agent makes. Loading pydantic, ruamel.yaml and jinja2 takes
  longer than a warm run does. CI has no cache, so it validates the ledger on every run.
decision: |
  The validated ledger is cached as plain data. The schemas use pydantic-core without pydantic's own
  models, and it stays in `ledger/`. The model is made of named tuples, and a slow library is imported only
  on the path that uses it.
consequences: |
  Some imports are inside functions, where they are harder to see. A tension watches how many.
  `ledger/schema/base.py` declares keys in place of pydantic's `BaseModel`.
