PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint benchmark browser

demo: .venv/installed
	$(BIN)/clonk demo

test: .venv/installed-dev browser
	$(BIN)/pytest

# Neither mypy nor import-linter can follow the editable install, so they get a link named clonk.
lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	mkdir -p .venv/source/clonk
	ln -sf $(abspath __init__.py server.py analysis cli experiment migrations model stimuli) .venv/source/clonk
	cd .venv/source && ../bin/mypy --config-file ../../pyproject.toml -p clonk
	cd .venv/source && ../bin/lint-imports --config ../../pyproject.toml --no-cache

benchmark: .venv/installed-dev
	$(BIN)/python benchmarks/speed.py

# The browser tests need Chromium: the system's, or else Debian's package, or else Playwright's.
browser: .venv/installed-dev
	@command -v "$${CHROMIUM:-chromium}" >/dev/null \
	|| command -v chromium-browser >/dev/null \
	|| command -v google-chrome >/dev/null \
	|| { [ "$$(id -u)" = 0 ] && [ -f /etc/debian_version ] && apt-get update -qq && apt-get install -y -qq chromium; } \
	|| $(BIN)/playwright install chromium

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet -e .
	touch $@

.venv/installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet -e '.[dev]'
	touch .venv/installed $@
