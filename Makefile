PYTHON ?= python3
BIN := .venv/bin
LOWEST := .venv-lowest/bin

.PHONY: demo test lint lowest

demo: .venv/installed
	$(BIN)/tweetsum demo

# Each worker has one core. The tests' programs are small, and compiling them is most of the time. These options
# save a third of it. JAX 0.12 has no older emitters, and rejects the first.
test: export OMP_NUM_THREADS := 1
test: export XLA_FLAGS := --xla_cpu_use_fusion_emitters=false --xla_backend_optimization_level=1 \
	--xla_llvm_disable_expensive_passes=true --xla_cpu_parallel_codegen_split_count=1
test: .venv/installed
	$(BIN)/pytest -q --numprocesses 2 --dist loadfile

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# The demo and the tests, on the lowest versions that pyproject.toml allows.
lowest:
	$(PYTHON) -m venv --clear .venv-lowest
	$(LOWEST)/pip install --quiet uv
	$(LOWEST)/python -m uv pip install --quiet --resolution lowest-direct --editable '.[arviz]'
	$(LOWEST)/python -m uv pip install --quiet --editable '.[dev]'
	$(LOWEST)/tweetsum demo
	$(LOWEST)/pytest -q $(TESTS)

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@
