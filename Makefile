# Each target sets itself up. It needs Python 3.11 or later and a C++ compiler, for Annoy.
PYTHON ?= python3
VENV ?= .venv
ARGS =
BIN := $(abspath $(VENV))/bin
export PATH := $(BIN):$(PATH)

# Quick when there is nothing to do, so every target runs it.
install = @"$(BIN)/uv" pip install --python "$(BIN)/python" --editable

.PHONY: help demo test chaos servers bench lint schemas uv

help:
	@sed -n 's/^\([a-z]*\):.*## /make \1:  /p' Makefile

demo: uv ## the service on sample news, with nothing else to install
	$(install) .
	@exec "$(BIN)/kpe" demo $(ARGS)

test: uv ## the tests; ARGS go to pytest
	$(install) '.[dev,train]'
	"$(BIN)/python" -m pytest $(ARGS)

chaos: uv ## the long fault tests
	$(install) '.[dev]'
	"$(BIN)/python" -m pytest -m chaos tests/servers tests/service $(ARGS)

servers: uv ## real Kafka and Redis on free ports, until Ctrl-C
	$(install) '.[dev]'
	@exec "$(BIN)/python" -m tests.servers

bench: uv ## speed and memory, beside other extractors; try ARGS=--help
	$(install) '.[dev,train]'
	"$(BIN)/python" -m benchmarks $(ARGS)

lint: uv ## style and types
	$(install) '.[dev,train]'
	"$(BIN)/ruff" check
	"$(BIN)/ruff" format --check
	"$(BIN)/mypy"

schemas: uv ## write schemas/ again from the message types
	$(install) .
	"$(BIN)/python" -m schemas.generate

uv:
	@test -x "$(BIN)/uv" || { \
		$(PYTHON) -c 'import sys; sys.exit("kpe needs Python 3.11 or later: set PYTHON" if sys.version_info < (3, 11) else 0)' \
		&& $(PYTHON) -m venv "$(VENV)" && "$(BIN)/python" -m pip install --quiet uv; }
