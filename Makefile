PYTHON ?= python3
CORES ?= 2
BIN := .venv/bin
VENV := .venv/installed

.PHONY: demo test lint

demo: $(VENV)
	$(BIN)/snakemake --cores $(CORES)

test: $(VENV)
	$(BIN)/pytest --numprocesses $(CORES) --dist loadfile

lint: $(VENV)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/snakefmt --check Snakefile workflow/rules
	$(BIN)/snakemake --lint

$(VENV): requirements.lock pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --requirement requirements.lock
	$(BIN)/pip install --quiet --no-deps --editable .
	touch $@
