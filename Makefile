PYTHON ?= python3
BIN := .venv/bin
# More workers than a small machine has cores, since many tests only wait for a server.
QUICK := -q -n 4 --dist worksteal -p no:benchmark -m "not slow"
ALL := -q -n 8 --dist worksteal -p no:benchmark
TEST_TOOLS := freezegun httpx hypothesis pytest pytest-xdist
CORE_TESTS := tests/rules tests/contract tests/memory tests/file tests/redis
SIGNAL_TESTS := tests/server/test_process.py
# Where we meet each dependency.
LOWEST_TESTS := \
	tests/memory/test_index.py tests/memory/test_sorted_list.py \
	tests/redis/test_clients.py \
	tests/redis/test_failover.py::test_sentinel_failover_keeps_what_a_replica_confirmed \
	$(patsubst %,tests/cli/test_%.py,repeated_options sheets terminal workbooks) \
	$(patsubst %,tests/server/test_%.py,player_tokens process refusals) \
	tests/server/test_access.py::test_cors_admits_the_named_origin_alone \
	tests/server/test_openapi.py::test_the_document_describes_every_route_of_the_api

.PHONY: demo test test-all lint blocking test-lowest test-pythons test-wheel bench soak

demo: .venv/.cli
	@$(BIN)/leaderboard demo

test: .venv/.dev
	$(BIN)/pytest $(QUICK)

# The tests of generated clients skip without java, mcs and mono, or without node and npm.
test-all: .venv/.dev .venv/.clients
	HYPOTHESIS_PROFILE=$${HYPOTHESIS_PROFILE:-full} $(BIN)/pytest $(ALL)

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python -m scripts.check_import_cycles
	$(BIN)/python -m scripts.generate_blocking --check

blocking: .venv/.dev
	$(BIN)/python -m scripts.generate_blocking

# Some tests run the installed command, so the package is built afresh each time.
test-lowest: .venv-lowest/.ready
	.venv-lowest/bin/python -m pip install --quiet --no-build-isolation --no-index '.[all]'
	.venv-lowest/bin/python -m pytest $(QUICK) $(LOWEST_TESTS)

# The library's tests and the server's signals, on newer Pythons from conda-forge. Needs micromamba.
# Without PYTHON_GIL=0, importing hiredis would turn the GIL back on.
test-pythons: .venv-3.13/.ready .venv-free-threaded/.ready
	.venv-3.13/bin/python -m pytest $(QUICK) $(CORE_TESTS) $(SIGNAL_TESTS)
	PYTHON_GIL=0 .venv-free-threaded/bin/python -m pytest $(QUICK) $(CORE_TESTS) $(SIGNAL_TESTS)
	.venv-3.13/bin/python -m pytest -q tests/server/test_other_pythons.py

test-wheel: .venv/.dev
	bash .ci/check-install

# BENCH_SCALE=1 adds the runs at ten million. ONLY=benchmarks/test_memory.py picks a part.
bench: .venv/.dev .venv/.bench
	-@$(MAKE) --no-print-directory .venv-agoragames/.ready
	$(BIN)/pytest -q $(or $(ONLY),benchmarks) --benchmark-columns=median,iqr,rounds

soak: .venv/.dev
	$(BIN)/python -m tests.soak $(MINUTES)

# It shares our import name and needs an old redis-py.
.venv-agoragames/.ready:
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/python -m pip install --quiet leaderboard 'redis<3' hiredis setuptools sortedcontainers
	@touch $@

.venv-lowest/.ready: pyproject.toml .ci/lower_bounds.py
	$(PYTHON) -m venv --clear $(@D)
	$(@D)/bin/python .ci/lower_bounds.py > $(@D)/pins.txt
	$(@D)/bin/python -m pip install --quiet --requirement $(@D)/pins.txt $(TEST_TOOLS)
	@touch $@

.venv-3.13/.ready: CONDA_PYTHON := python=3.13
.venv-3.13/.ready: TEST_TOOLS += gevent
.venv-free-threaded/.ready: CONDA_PYTHON := python-freethreading=3.14
.venv-3.13/.ready .venv-free-threaded/.ready: pyproject.toml
	micromamba create --quiet --yes --prefix $(CURDIR)/$(@D) --channel conda-forge $(CONDA_PYTHON) pip
	$(@D)/bin/python -m pip install --quiet --editable '.[all]' django gunicorn $(TEST_TOOLS)
	@touch $@

$(BIN)/python:
	$(PYTHON) -m venv .venv

# One marker file for each extra that has been installed.
.venv/.%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[$*]'
	@touch $@
