VERSION := $(shell cat .python-version)
PYTHON ?= python$(VERSION)
BIN := .venv/bin
INSTALLED := .venv/installed-$(VERSION)
IS_VERSION := -c 'import sys; sys.exit("%d.%d" % sys.version_info[:2] != "$(VERSION)")' 2>/dev/null

.PHONY: install demo test check integration gpu-check benchmarks

install: $(INSTALLED)

$(INSTALLED): pyproject.toml constraints.txt
	@$(BIN)/python $(IS_VERSION) || $(PYTHON) $(IS_VERSION) || { echo >&2 \
		"vidgloss needs Python $(VERSION): get it with 'uv python install $(VERSION)', or name it with 'make PYTHON=/path/to/python'."; \
		exit 1; }
	@$(BIN)/python $(IS_VERSION) || $(PYTHON) -m venv --clear .venv
	$(BIN)/python -m pip install --constraint constraints.txt --editable '.[test,benchmarks,tensorboard]'
	touch $@

demo: $(INSTALLED)
	$(BIN)/vidgloss run --preset demo

test: $(INSTALLED)
	OMP_NUM_THREADS=1 $(BIN)/python -m pytest --numprocesses auto --maxprocesses 8 --dist loadfile

check: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

integration: $(INSTALLED)
	OMP_NUM_THREADS=1 $(BIN)/python -m pytest tests/integration --numprocesses 3 --dist loadgroup --no-loadscope-reorder --durations 15

gpu-check: $(INSTALLED)
	$(BIN)/python -c 'import torch; from vidgloss.nn.devices import check_gpu; check_gpu(torch.device("cuda"))'
	$(BIN)/python -m pytest tests/gpu tests/unit/training/test_graphs.py
	$(BIN)/python -m benchmarks train-video train-video-32 train-text-tuned decode-video caption-train

benchmarks: $(INSTALLED)
	$(BIN)/python -m benchmarks
