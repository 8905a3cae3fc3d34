PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
# Without bytecode, each process that a test or a benchmark starts would compile Settee again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-slow lint bench constraints

demo: $(VENV)/.core
	@$(BIN)/settee demo

test: $(VENV)/.dev
	$(BIN)/pytest -q -n auto --dist worksteal -m "not slow"

test-slow: $(VENV)/.dev
	$(BIN)/pytest -q -m slow

lint: $(VENV)/.dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(VENV)/.dev
	$(BIN)/python -m benchmarks $(ROWS)

constraints: $(VENV)/.dev
	$(BIN)/python -m pip freeze --exclude settee --exclude uv --exclude atheris > constraints.txt

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.core: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install -q -c constraints.txt -e .
	@touch $@

$(VENV)/.dev: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install -q -c constraints.txt -e ".[dev]"
	@touch $@ $(VENV)/.core
