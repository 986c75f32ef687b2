PYTHON ?= python3
VENV := .venv
INSTALL := $(VENV)/bin/python -m pip install --quiet --constraint requirements.lock
REQUIREMENTS := requirements.txt tests/requirements.txt .ci/requirements.txt benchmarks/requirements.txt

.PHONY: run setup setup-all test lint lock

run: setup
	$(VENV)/bin/netsuit serve $(if $(PORT),--port $(PORT))

setup: $(VENV)/.installed

setup-all: $(VENV)/.installed-lint $(VENV)/.installed-test

# Tests of servers spend much of their time waiting, so even two cores serve three processes.
test: $(VENV)/.installed-test
	$(VENV)/bin/python -m pytest --numprocesses 3 --dist loadgroup --no-loadscope-reorder

lint: $(VENV)/.installed-lint
	$(VENV)/bin/ruff check .
	$(VENV)/bin/ruff format --check .
	$(VENV)/bin/mypy
	$(VENV)/bin/lint-imports

# This needs uv. To upgrade, delete the lock file first.
lock:
	uv pip compile --quiet --universal --python-version 3.15 --no-annotate \
		--custom-compile-command "make lock" --output-file requirements.lock $(REQUIREMENTS)

$(VENV)/.installed: pyproject.toml requirements.txt requirements.lock
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 15) and "netsuit needs Python 3.15 or later: try make PYTHON=python3.15")'
	$(PYTHON) -m venv $(VENV)
	$(INSTALL) --editable .
	@touch $@

$(VENV)/.installed-test: $(VENV)/.installed tests/requirements.txt
	$(INSTALL) --requirement tests/requirements.txt
	@touch $@

$(VENV)/.installed-lint: $(VENV)/.installed .ci/requirements.txt
	$(INSTALL) --requirement .ci/requirements.txt
	@touch $@
