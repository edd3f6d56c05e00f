name: Tests

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-latest, python: "3.11", tests: tests }
          - { os: ubuntu-latest, python: "3.14", tests: tests }
          # Many of the other tests set themselves up with what only Linux has.
          - { os: macos-latest, python: "3.13", tests: tests/platforms }
          - { os: windows-latest, python: "3.13", tests: tests/platforms }
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - run: python -m pip install --quiet --editable '.[dev]'
      - if: runner.os == 'Linux'
        run: ruff check . && ruff format --check . && mypy
      - run: python -m pytest -q -n auto "$TESTS"
        env:
          TESTS: ${{ matrix.tests }}

  # The action checks this project against its own ledger.
  action:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { name: linux, os: ubuntu-latest, container: "" }
          - { name: container, os: ubuntu-latest, container: "buildpack-deps:noble-scm" }
    runs-on: ${{ matrix.os }}
    container: ${{ matrix.container }}
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: ./
        with:
          name: adr-ledger-${{ matrix.name }}
          comment: "false"
