name: Architecture decisions

on:
  pull_request:
  merge_group:
  push:
    branches: [main]

permissions:
  contents: read
  pull-requests: write # for the one comment; a fork's token is read-only, and all else still works

# A slow run of an older commit must not overwrite the comment of a newer one.
concurrency:
  group: adr-ledger-${{ github.event.pull_request.number || github.sha }}
  cancel-in-progress: true

jobs:
  validate:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0 # the rules are compared with those at the merge base
          persist-credentials: false
      # If constraints run commands, install what those need here.
      - uses: YOUR_ORG/adr-ledger@main # your copy of adr-ledger, best pinned to a commit
        with:
          root: .
