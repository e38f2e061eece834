# Each target sets itself up, on the Python that .python-version names. It needs a C++ compiler, for Annoy.
VENV ?= .venv
ARGS =
BIN := $(abspath $(VENV))/bin
# Without uv on the PATH, any python3 installs one here. uv then finds the right Python, or downloads it.
TOOLS := $(abspath .cache/uv)
UV := $(or $(shell command -v uv),$(TOOLS)/bin/uv)
PYTHON ?= $(shell cat .python-version)
export PATH := $(BIN):$(PATH)

# Quick when there is nothing to do, so every target runs it.
install = @"$(UV)" pip install --python "$(BIN)/python" --editable

.PHONY: help demo test chaos servers bench lint schemas venv

help:
	@sed -n 's/^\([a-z]*\):.*## /make \1:  /p' Makefile

demo: venv ## the service on sample news, with nothing else to install
	$(install) .
	@exec "$(BIN)/kpe" demo $(ARGS)

test: venv ## the tests; ARGS go to pytest
	$(install) '.[dev,train]'
	"$(BIN)/python" -m pytest $(ARGS)

chaos: venv ## the long fault tests
	$(install) '.[dev,train]'
	"$(BIN)/python" -m pytest -m chaos $(ARGS)

servers: venv ## real Kafka and Redis on free ports, until Ctrl-C
	$(install) '.[dev]'
	@exec "$(BIN)/python" -m tests.servers

bench: venv ## speed and memory, beside other extractors; try ARGS=--help
	$(install) '.[dev,train]'
	"$(BIN)/python" -m benchmarks $(ARGS)

lint: venv ## style and types
	$(install) '.[dev,train]'
	"$(BIN)/ruff" check
	"$(BIN)/ruff" format --check
	"$(BIN)/mypy"

schemas: venv ## write schemas/ again from the message types
	$(install) .
	"$(BIN)/python" -m schemas.generate

# One that was made on another Python is made again.
venv:
	@test -x "$(UV)" || { python3 -m venv "$(TOOLS)" && "$(TOOLS)/bin/python" -m pip install --quiet uv; }
	@"$(BIN)/python" -V 2>/dev/null | grep -qF " $$(cat .python-version)." || \
		"$(UV)" venv $(if $(wildcard $(VENV)/pyvenv.cfg),--clear) --python "$(PYTHON)" "$(VENV)"
