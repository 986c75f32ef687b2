PYTHON ?= python3
VENV := .venv

.PHONY: run setup test lint

run: setup
	$(VENV)/bin/netsuit serve $(if $(PORT),--port $(PORT))

setup: $(VENV)/.installed

test: $(VENV)/.installed-test
	$(VENV)/bin/python -m pytest --numprocesses auto --maxprocesses 4 --dist loadfile

lint: $(VENV)/.installed-lint
	$(VENV)/bin/ruff check .
	$(VENV)/bin/ruff format --check .
	$(VENV)/bin/mypy
	$(VENV)/bin/lint-imports

$(VENV)/.installed: pyproject.toml requirements.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "netsuit needs Python 3.11 or later: try make PYTHON=python3.11")'
	$(PYTHON) -m venv $(VENV)
	$(VENV)/bin/python -m pip install --quiet --editable .
	@touch $@

$(VENV)/.installed-test: $(VENV)/.installed tests/requirements.txt
	$(VENV)/bin/python -m pip install --quiet --requirement tests/requirements.txt
	@touch $@

$(VENV)/.installed-lint: $(VENV)/.installed .ci/requirements.txt
	$(VENV)/bin/python -m pip install --quiet --requirement .ci/requirements.txt
	@touch $@
