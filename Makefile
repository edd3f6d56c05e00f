PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
export PATH := $(BIN):$(PATH)

.PHONY: validate test test-windows lint bench docs

validate: .venv/installed
	"$(BIN)/adr" validate

test: .venv/installed
	"$(BIN)/pytest" -q -n auto

test-windows: .venv/installed
	scripts/wine.sh -m pytest -q $(or $(ARGS),tests/platforms)

lint: .venv/installed
	"$(BIN)/ruff" check .
	"$(BIN)/ruff" format --check .
	"$(BIN)/mypy"

docs: .venv/installed
	"$(BIN)/python" scripts/reference.py
	"$(BIN)/adr" guide
	"$(BIN)/zensical" build --strict --clean

bench: .venv/installed
	"$(BIN)/python" benchmarks/run.py $(ARGS)

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	"$(BIN)/pip" install --quiet --editable '.[dev]'
	touch $@
