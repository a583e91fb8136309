PYTHON ?= python3
# The release that the models are tested with. On Linux, point pip at a CPU build to save some gigabytes.
TORCH ?= torch==2.13.0
JS_RUNNERS := vitest@3.2.4 jest@29.7.0
HOSTS := @openai/codex@0.177.4 @google/gemini-cli@0.72.0 opencode-ai@1.19.5
# The commit of version 0.1.0, which `make bench` compares with.
RELEASE := bb92cab
BIN := .venv/bin

.PHONY: demo test test-models test-hosts js-runners lint bench docs

demo: .venv/installed
	$(BIN)/python examples/overnight.py

test: lint
	$(BIN)/pytest -n auto -m 'not models and not hosts'

test-models: .venv/installed-models
	$(BIN)/pytest -m models

# Needs Linux, bubblewrap and Node.js 20 or later.
test-hosts: .venv/installed-dev .hosts/installed
	REQUIRE_TOOLS=1 $(BIN)/pytest -m hosts tests/hosts

# OpenCode's install script would run it outside the tests' isolation, so its binary is linked by hand.
.hosts/installed: Makefile
	npm install --prefix .hosts --no-save --no-package-lock --no-audit --no-fund --ignore-scripts $(HOSTS)
	cd .hosts/node_modules/.bin && set -- ../opencode-linux-*/bin/opencode && ln -sf "$$1" opencode
	touch $@

# The tests of Vitest and Jest are skipped without these.
js-runners:
	npm install --prefix .js-runners --no-save --no-package-lock --no-audit --no-fund --ignore-scripts $(JS_RUNNERS)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/shellcheck scripts/*.sh .ci/run
	$(BIN)/lint-imports

bench: .venv/installed-models .release/installed
	$(BIN)/pip install --quiet visidata
	$(BIN)/python -m compileall -q decisionlog
	$(BIN)/python benchmarks/run.py --release .release/bin/declog $(ARGS)

.release/installed:
	$(PYTHON) -m venv .release
	git archive -o .release/source.tar $(RELEASE)
	.release/bin/pip install --quiet .release/source.tar
	touch $@

docs: .venv/installed-dev
	cp scripts/log.sh decisionlog/actions/log.sh
	$(BIN)/python docs/commands.py > docs/commands.md
	$(BIN)/python docs/rules.py > docs/rules.md
	$(BIN)/python examples/screenshot.py

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet -e .
	$(BIN)/python -m compileall -q decisionlog
	touch $@

.venv/installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet -e '.[dev,mcp,embeddings]'
	$(BIN)/python -m compileall -q decisionlog
	touch $@

.venv/installed-models: .venv/installed-dev
	$(BIN)/pip install --quiet $(TORCH)
	$(BIN)/pip install --quiet -e '.[semantic]'
	touch $@
