id: ADR-0002
title: Data flows one way, through stages that do not know each other
status: accepted
date: 2027-01-02
context: |
  The same checks must judge the work tree, a commit, the index, an example and an edit that an agent
  has only proposed. A verifier must be small enough to audit.
decision: |
  The ledger, checks, verdicts, witnesses and reports are stages that never import one another. The
  pipeline hands results between them. Checks see only a Tree. The model, verdicts and reports do no I/O.
consequences: |
  A new check type or report format is one module and one line in a registry.
