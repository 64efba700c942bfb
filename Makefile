# `make demo` and `make test` build their own virtual environment from the pinned versions.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
DATA_OPTION := $(if $(DATA),--data $(DATA))

.PHONY: demo test lint test-bounds bench bench-learning clean

demo: $(VENV)/.base
	$(BIN)/python examples/digits.py build/demo
	$(BIN)/python examples/noisy_labels.py

test: lint $(VENV)/.kernels
	$(BIN)/pytest -n 2

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

test-bounds: $(VENV)/.dev $(VENV)/.kernels
	NUMBA_BOUNDSCHECK=1 NUMBA_CACHE_DIR="$(CURDIR)/build/numba-bounds" $(BIN)/pytest -n 2 \
		tests/concepts tests/constraints tests/rules tests/clustering tests/views

bench: $(VENV)/.bench
	set -e; for name in search lattices rules files scaling layout everything; do \
		$(BIN)/python benchmarks/$$name.py $(DATA_OPTION); done
	$(BIN)/python benchmarks/cmeans.py --peer-python $(VENV)/cmeans/bin/python

bench-learning: $(VENV)/.bench
	$(BIN)/python benchmarks/learning.py $(DATA_OPTION)
	$(BIN)/python benchmarks/learning_speed.py

clean:
	rm -rf $(VENV) build dist

$(VENV)/.base: requirements/pinned.txt pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet -c requirements/pinned.txt -e .
	touch $@

$(VENV)/.dev: $(VENV)/.base requirements/dev.txt
	$(BIN)/pip install --quiet -c requirements/pinned.txt -r requirements/dev.txt
	touch $@

# fuzzy-c-means pins an old NumPy, so it gets an environment of its own.
$(VENV)/.bench: $(VENV)/.dev requirements/peers.txt
	$(BIN)/pip install --quiet -c requirements/pinned.txt -r requirements/peers.txt
	$(PYTHON) -m venv $(VENV)/cmeans
	$(VENV)/cmeans/bin/pip install --quiet fuzzy-c-means
	touch $@

# Numba's cache does not notice a change in a function that a kernel calls from another file.
$(VENV)/.kernels: $(VENV)/.base $(wildcard src/fuzzyfca/kernels/*.py)
	rm -rf src/fuzzyfca/kernels/__pycache__ build/numba-bounds
	touch $@
