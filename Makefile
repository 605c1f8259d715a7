PYTHON ?= $(shell command -v python3.11 || command -v python3)
BIN := .venv/bin

.PHONY: train test test-cluster test-bounds test-no-jit test-oldest test-newest fuzz promises \
	docs serve-docs test-docs lint bench bench-gpu examples notebooks

train: .venv/.has-train
	$(BIN)/uno train quickstart

# The tests start many processes. Under PYTHONDONTWRITEBYTECODE, each would parse the source again.
test: .venv/.has-dev
	$(BIN)/python -m compileall -q uno_env agents train
	$(BIN)/pytest $(IN_PARALLEL)

# Whole files, in order: each fixture is made once, and the short files come last.
IN_PARALLEL = --numprocesses auto --maxprocesses 4 --dist loadfile --no-loadscope-reorder

# Evaluations and a sweep on a Ray cluster of two nodes, on loopback.
test-cluster: .venv/.has-dev
	$(BIN)/pytest tests/agents/arena/execution -m cluster

# The tests of compiled code, with every index checked, and the build on stock numba.
# Most of the time goes to compiling.
test-bounds: .venv/.has-dev
	NUMBA_BOUNDSCHECK=1 $(BIN)/pytest $(RULE_TESTS) tests/uno_env/engine/test_twin.py \
		tests/uno_env/encodings tests/uno_env/envs/test_positions.py \
		$(addprefix tests/agents/,envs/test_seated_games.py neural/test_agent.py \
		scripted/test_baselines.py search/test_agent.py)
	$(BIN)/python benchmarks/soak.py --steps 200000
	$(BIN)/pytest tests/uno_env/engine/compiler -m slow_build

# The tests of the rules as plain Python, with their coverage of the engine.
test-no-jit: .venv/.has-dev
	NUMBA_DISABLE_JIT=1 $(BIN)/python -m coverage run --source=uno_env/engine --omit='*/compiler/*' \
		-m pytest -m "not many_games" $(RULE_TESTS)
	$(BIN)/python -m coverage report --show-missing --precision=1 --fail-under=98

RULE_TESTS = $(patsubst %,tests/uno_env/engine/test_%.py,deal drawing editions house_rules own_deck \
	penalties positions scoring secrecy) \
	$(addprefix tests/uno_env/,game/test_view.py game/test_view_format.py \
	envs/openspiel/test_explicit_game.py envs/test_batch.py)

# The property tests, with new examples and FUZZ times as many.
FUZZ ?= 20
fuzz: .venv/.has-dev
	UNO_FUZZ=$(FUZZ) $(BIN)/pytest -m hypothesis

# Adds new public names, flags and encodings to the lists that tests/test_promises.py holds.
promises: .venv/.has-dev
	$(BIN)/python tests/support/promises.py

# The manual as a site, in build/site/. A dead link or anchor fails.
docs: .venv/.has-docs
	$(BIN)/python docs/site/stage.py
	$(BIN)/zensical build --strict --clean

# Browsers run the site's search only from a server.
serve-docs: docs
	$(BIN)/python -m http.server --bind 127.0.0.1 --directory build/site

test-docs: docs .venv/.has-dev
	$(BIN)/pytest tests/test_site.py -m site

lint: .venv/.has-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy

# Times us and the peers. PARTS="steps threads" runs only those, and AGAINST=COMMIT times that too.
bench: .venv/.has-bench
	$(BIN)/python -m benchmarks.speed $(PARTS) $(if $(AGAINST),--against $(AGAINST))

# Checks that a GPU learns what the processor does, and times it. DEVICE=cuda:1 names one.
bench-gpu: .venv/.has-train
	$(BIN)/python -m benchmarks.speed gpu --no-peers $(if $(DEVICE),--device $(DEVICE))

# Runs the notebooks in full, and stores their outputs.
notebooks: .venv/.has-dev
	$(BIN)/jupyter execute --inplace notebooks/*.ipynb

# The examples of OpenSpiel's learners, which are too slow for `make test`.
examples: .venv/.has-dev .venv/.has-bench
	$(BIN)/pytest tests/test_examples.py -m slow_example

# The tests of the environments and of PPO, with each dependency at the lowest version admitted.
test-oldest: .venv-oldest/.ready
	.venv-oldest/bin/pytest tests/test_environments.py tests/uno_env/envs/test_aec.py \
		tests/uno_env/envs/test_batch.py tests/agents/envs/test_seats.py tests/agents/envs/test_vector_env.py \
		tests/train/sb3/test_vec_env.py tests/train/algorithms tests/train/league tests/train/run/test_loop.py

# The floors of the package and of its plot and train extras, as pins.
OLDEST = $(shell sed -nE '/^(dependencies|plot|train) = /,/^]/ s/.*"(.*)>=(.*)".*/\1==\2/p' pyproject.toml)

.venv-oldest/.ready: pyproject.toml
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/python -m pip install --editable ".[train]" pytest hypothesis moviepy $(OLDEST)
	touch $@

# The tests that need no torch, with the newest dependencies, on the newest Python on the PATH.
# PettingZoo doesn't install on 3.15 yet. NEWEST_PYTHON=/path/to/python names another.
NEWEST_PYTHON ?= $(shell for python in python3.14 python3.13 python3.12 python3; do \
	$$python --version > /dev/null 2>&1 && echo $$python && break; done)

test-newest:
	$(NEWEST_PYTHON) -m venv --clear .venv-newest
	.venv-newest/bin/python -m pip install --editable ".[test]"
	.venv-newest/bin/pytest $(IN_PARALLEL)

$(BIN)/python:
	$(PYTHON) -m venv .venv

# Installs the package with one extra, and again whenever its requirements change.
.PRECIOUS: .venv/.has-%
.venv/.has-%: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install --constraint constraints.txt --editable ".[$*]"
	touch $@
