# A constraint is judged over its whole scope, and a deletion can break it, so no file names are passed.

- id: adr-validate
  name: architecture decisions
  description: Check what is staged against the built-in checks of the pre-commit stage.
  entry: adr-ledger validate --staged --stage pre-commit
  language: python
  pass_filenames: false
  always_run: true
  stages: [pre-commit, pre-merge-commit]
  minimum_pre_commit_version: "3.2.0"

- id: adr-validate-push
  name: architecture decisions, with commands
  description: Check the work tree against the constraints of the pre-push stage, commands included.
  entry: adr-ledger validate --stage pre-push
  language: python
  pass_filenames: false
  always_run: true
  stages: [pre-push]
  minimum_pre_commit_version: "3.2.0"
