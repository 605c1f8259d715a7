PYTHON ?= $(shell command -v python3.11 || command -v python3)
BIN := .venv/bin

.PHONY: train test lint

train: .venv/.has-train
	$(BIN)/uno train quickstart

test: .venv/.has-dev
	$(BIN)/pytest --numprocesses auto --maxprocesses 4

lint: .venv/.has-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy

$(BIN)/python:
	$(PYTHON) -m venv .venv

# Installs the package with one extra, and again whenever its requirements change.
.PRECIOUS: .venv/.has-%
.venv/.has-%: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install --constraint constraints.txt --editable ".[$*]"
	touch $@
