PYTHON ?= python3
BIN := .venv/bin
export PATH := $(CURDIR)/$(BIN):$(PATH)

.PHONY: demo test lint docs benchmarks fuzz system-packages

demo: .venv/installed
	$(BIN)/ascendsim run examples/first_race.asc
	@echo; echo "The same kernel without its MTE2_V event:"
	$(BIN)/ascendsim run examples/first_race.asc -- racy; test $$? -eq 66

test:
	$(MAKE) --no-print-directory --jobs=2 lint system-packages
	$(BIN)/pytest --numprocesses 2 --dist worksteal

system-packages:
	.ci/system-packages

FUZZ_SECONDS ?= 120

fuzz: .venv/installed-dev
	FUZZ_SECONDS=$(FUZZ_SECONDS) $(BIN)/pytest --timeout 0 $$(grep -rl --include='test_*.py' helpers.fuzzing tests)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	find src -name '*.h' -o -name '*.cpp' -o -name '*.c' | xargs $(BIN)/clang-format --dry-run --Werror
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/installed-docs
	$(BIN)/mkdocs build

benchmarks: .venv/installed-peers
	$(BIN)/python benchmarks/run.py $(ARGS)

# Installing compiles the hot modules, so an edit to one of them calls for another install.
COMPILED := $(shell $(PYTHON) src/ascendsim/_compiled/__init__.py)

.venv/installed: pyproject.toml $(COMPILED)
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/installed-dev: pyproject.toml $(COMPILED)
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch .venv/installed .venv/installed-docs $@

.venv/installed-docs: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.[docs]'
	touch .venv/installed $@

.venv/installed-peers: pyproject.toml $(COMPILED)
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.[peers]'
	touch .venv/installed $@
