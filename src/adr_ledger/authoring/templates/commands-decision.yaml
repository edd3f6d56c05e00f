id: starter-commands
title: The project's own linters and tests pass
status: accepted
decision: >-
  They run as checks of the ledger, so that a witness records their results too.
