id: ADR-0002
title: Packages are features, and data flows one way through them
status: accepted
date: 2027-01-02
context: |
  The same checks must judge the work tree, a commit, the index, an example and an edit that an agent
  has only proposed. A verifier must be small enough to audit. Someone who changes a feature should
  find all of it in one place.
decision: |
  Each package holds one feature and imports only those below it, with no cycles. The ledger, the checks,
  witnesses and reports do not know one another. A check sees only a Tree, and all that the tool knows
  about a type of check is on that type. The model, verdicts and reports do no I/O.
consequences: |
  A new check type, language or report format is one module and one line in a registry.
