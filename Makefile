PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin

.PHONY: install quickstart test lint wheel-check

install: .venv/installed

.venv/pyvenv.cfg: .python-version
	$(PYTHON) -m venv --clear .venv

.venv/installed: .venv/pyvenv.cfg setup.py pipeline/extras.py constraints.txt
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable ".[dev]"
	touch $@

quickstart: install
	$(BIN)/python -m mmi_tf.train --config quickstart --run-dir runs/quickstart

test: install
	$(BIN)/python -m pytest --numprocesses 2 --dist loadfile

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

wheel-check: install
	tests/check_wheel.sh "$(CURDIR)/$(BIN)/python"
