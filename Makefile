PYTHON ?= python3
BIN = .venv/bin

.PHONY: demo test integration soak docs lint

demo: .venv/examples
	$(BIN)/python examples/char_rnn.py

test: .venv/test
	$(BIN)/python -m pytest -q -n auto

# PyTorch, Dask, MPI and the like, in an environment of their own.
integration: .venv-integration/ready
	.venv-integration/bin/python -m pytest -q tests/integration

.venv-integration/ready: pyproject.toml
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/python -m pip install -q --no-compile -e ".[integration]"
	touch $@

soak: .venv/test
	$(BIN)/python -m pytest -q -m soak

docs: .venv/plots
	$(BIN)/python scripts/api_reference.py
	$(BIN)/python scripts/ratio_chart.py

lint: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

$(BIN)/python:
	$(PYTHON) -m venv .venv

# One stamp for each extra of pyproject.toml.
.venv/examples .venv/plots .venv/test .venv/dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -q -e ".[$(@F)]"
	touch $@
