PYTHON ?= python3
CORES ?= 2
BIN := .venv/bin
VENV := .venv/installed

# Benchmarks run on one thread, so that ratios compare like with like.
BENCH := OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/python -m
SLURM_OPTIONS ?=

.PHONY: demo test lint literature bench bench-accuracy bench-validity bench-scale \
	check-conda check-slurm

demo: $(VENV)
	@$(BIN)/cogstruct run --cores $(CORES)

test: $(VENV)
	$(BIN)/pytest --numprocesses $(CORES) --dist loadfile

lint: $(VENV)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache --no-logo
	$(BIN)/snakefmt --check Snakefile workflow/rules
	$(BIN)/snakemake --lint

# Downloads the pinned corpus, unless CORPUS names a folder that holds it.
literature: $(VENV)
	$(BIN)/python -m cogstruct.literature $(if $(CORPUS),"$(CORPUS)")

bench: $(VENV)
	$(BIN)/pip install --quiet --constraint requirements.lock --editable '.[bench]'
	set -e; for name in resampling concepts bsl topics decoder; do $(BENCH) benchmarks.speed.$$name; done

bench-accuracy: $(VENV)
	set -e; for name in planted_concepts planted_regions bsl_classes bsl_peers concepts literature; do \
		$(BENCH) benchmarks.accuracy.$$name; done

# OPTIONS=--help lists its options.
bench-validity: $(VENV)
	$(BENCH) benchmarks.validity --cores $(CORES) $(OPTIONS)

bench-scale: $(VENV)
	$(BENCH) benchmarks.scale

# Needs conda on PATH.
check-conda: demo
	$(BIN)/snakemake --cores $(CORES) --sdm conda --config outdir=results/demo-conda
	$(BIN)/python tests/same_results.py results/demo results/demo-conda .snakemake/conda

# Needs a Slurm cluster that sees this folder.
check-slurm: demo
	$(BIN)/pip install --quiet --constraint requirements.lock --editable '.[slurm]'
	$(BIN)/snakemake --profile workflow/profiles/slurm $(SLURM_OPTIONS) \
		--config outdir=results/demo-slurm
	$(BIN)/python tests/same_results.py results/demo results/demo-slurm .venv

$(VENV): requirements.lock pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --requirement requirements.lock
	$(BIN)/pip install --quiet --no-deps --editable .
	touch $@
