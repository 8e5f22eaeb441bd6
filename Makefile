PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed

.PHONY: demo test test-full lint format pins

demo: $(INSTALLED)
	$(BIN)/snakemake --cores all --quiet rules
	@echo
	@cat results/demo/summary.txt
	@echo
	@echo "Zero-shot CLIP on the test split (results/demo/table1.csv):"
	@cut -d, -f1-3 results/demo/table1.csv | head -5
	@echo
	@echo "Report: results/demo/report.html"

test: lint
	$(BIN)/pytest -m "not slow"

test-full: lint
	$(BIN)/pytest

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/snakefmt --check Snakefile rules
	$(BIN)/snakemake --lint

format: $(INSTALLED)
	$(BIN)/ruff format .
	$(BIN)/ruff check --fix .
	$(BIN)/snakefmt Snakefile rules

# After changing a version in pyproject.toml and installing it. torch pins its own CUDA packages.
pins:
	$(BIN)/python envs/generate.py > envs/b2t.yaml
	$(BIN)/pip freeze --exclude-editable | grep -Eiv '^(nvidia|cuda|triton)' > constraints.txt

$(INSTALLED): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --constraint constraints.txt --editable '.[dev]'
	touch $@
