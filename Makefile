PYTHON ?= python3
VENV ?= .venv
# Set this to choose a version or build of PyTorch, as in: make demo TORCH=torch==2.13.0
TORCH ?= torch
BIN := $(VENV)/bin

.PHONY: demo test test-slow test-notebooks test-install lint install

demo: install
	$(BIN)/genofold demo out=outputs/demo

test: $(VENV)/.test
	$(BIN)/pytest -n auto --maxprocesses 8 --dist loadfile

test-slow: $(VENV)/.test
	$(BIN)/pytest -m slow

test-notebooks: $(VENV)/.test
	PATH="$(abspath $(BIN)):$$PATH" $(BIN)/pytest --nbmake --nbmake-timeout=900 notebooks

test-install: $(VENV)/.test
	PYTHON=$(abspath $(BIN))/python TORCH=$(TORCH) bash tests/install.sh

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
