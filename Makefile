PYTHON ?= python3
GPU ?= cuda
BIN = .venv/bin

.PHONY: demo test thorough integration test-gpu-emulated test-gpu benchmark-gpu fuzz soak docs lint

demo: .venv/examples
	$(BIN)/python examples/char_rnn.py

# The tests already fill every core, and BLAS's threads would spin against them.
test thorough fuzz test-gpu-emulated: export OPENBLAS_NUM_THREADS = 1

test: .venv/test
	$(BIN)/python -m pytest -q -n auto

thorough: .venv/test
	$(BIN)/python -m pytest -q -n auto -m thorough

# PyTorch, Dask, MPI and the like, in an environment of their own.
integration: .venv-integration/ready
	.venv-integration/bin/python -m pytest -q tests/integration

.venv-integration/ready: pyproject.toml
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/python -m pip install -q --no-compile -e ".[integration]"
	touch $@

# With no card: the GPU schedule on the emulator, through ptxas and ld.lld, and against CuPy's signatures.
test-gpu-emulated: .venv-gpu-tools/ready
	$(<D)/bin/python -m pytest -q -n auto tests/gpu/exhaustive

# With a card. GPU=rocm is for AMD's.
test-gpu: export ANYSHAPE_TEST_DEVICE = gpu
test-gpu: .venv-$(GPU)/ready
	$(<D)/bin/python -c "import anyshape; print(anyshape.devices('gpu')[0].device_kind)"
	$(<D)/bin/python -m pytest -q tests/gpu
	$(<D)/bin/python -m pytest -q tests/gpu/exhaustive
	PYTHONPATH=tests $(<D)/bin/python -m pytest -q -p gpu.everywhere -p no:cacheprovider ../shared/conformance

benchmark-gpu: .venv-$(GPU)/ready
	$(<D)/bin/python benchmarks/gpu.py

.venv-cuda/ready .venv-rocm/ready .venv-gpu-tools/ready: .venv-%/ready: pyproject.toml
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/python -m pip install -q --no-compile -e ".[test,$*]" absl-py
	touch $@

# 50,000 programs, or as many as PROGRAMS says.
fuzz: .venv/test
	$(BIN)/python -m pytest -q -x -n auto --maxschedchunk=1 -m fuzz tests/test_fuzz.py

soak: .venv/test
	$(BIN)/python -m pytest -q -m soak
	ANYSHAPE_CHECK_MEMORY=1 $(MAKE) test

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
