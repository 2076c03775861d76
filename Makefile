PYTHON ?= python3
BIN := .venv/bin
AXE := .venv/node_modules/axe-core

.PHONY: demo test lint benchmark programs

demo: .venv/installed
	$(BIN)/clonk demo

# The tests share out the cores themselves, so a library's own threads would only wait for one.
test: .venv/installed-dev programs
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -n 3 --dist loadfile

# Neither mypy nor import-linter can follow the editable install, so they get a link named clonk.
lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	mkdir -p .venv/source/clonk
	ln -sf $(abspath __init__.py server.py analysis cli experiment migrations model stimuli) .venv/source/clonk
	cd .venv/source && ../bin/mypy --config-file ../../pyproject.toml -p clonk
	cd .venv/source && ../bin/lint-imports ../../pyproject.toml --no-cache

benchmark: .venv/installed-dev
	$(BIN)/python benchmarks/run.py $(ARGS)

# The tests use a real Chromium, Firefox and PostgreSQL. Missing ones come from Debian if they can.
APT := [ "$$(id -u)" = 0 ] && [ -f /etc/debian_version ] && apt-get update -qq \
	&& apt-get install -y -qq --no-install-recommends

programs: .venv/installed-dev $(AXE)
	@command -v "$${CHROMIUM:-chromium}" >/dev/null \
	|| command -v chromium-browser >/dev/null \
	|| command -v google-chrome >/dev/null \
	|| { $(APT) chromium; } \
	|| $(BIN)/playwright install chromium
	@command -v "$${FIREFOX:-firefox}" >/dev/null \
	|| { $(APT) firefox-esr; } \
	|| { echo "The tests need Firefox: install it, or set FIREFOX to its program."; exit 1; }
	@command -v initdb >/dev/null \
	|| ls /usr/lib/postgresql/*/bin/initdb >/dev/null 2>&1 \
	|| { $(APT) postgresql; } \
	|| { echo "The tests need PostgreSQL: install it, with initdb on the PATH."; exit 1; }

$(AXE): | $(BIN)/python
	@command -v npm >/dev/null \
	|| { $(APT) npm; } \
	|| { echo "The tests need axe-core, which npm fetches: install npm."; exit 1; }
	npm install --silent --no-save --no-audit --prefix .venv axe-core@4.14.1

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet -e .
	touch $@

.venv/installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet -e '.[dev]'
	touch .venv/installed $@
