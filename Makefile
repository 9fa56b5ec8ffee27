PYTHON ?= python3
VENV ?= .venv
# Set this to choose a version or build of PyTorch, as in: make demo TORCH=torch==2.13.0
TORCH ?= torch
BIN := $(VENV)/bin

.PHONY: demo test test-slow lint install

demo: install
	$(BIN)/genofold demo out=outputs/demo

test: $(VENV)/.test
	$(BIN)/pytest

test-slow: $(VENV)/.test
	$(BIN)/pytest -m slow

lint: $(VENV)/.test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

install: $(VENV)/.installed

$(VENV)/.installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install $(TORCH)
	$(BIN)/pip install -e .
	touch $@

$(VENV)/.test: $(VENV)/.installed
	$(BIN)/pip install -e '.[test]'
	touch $@
