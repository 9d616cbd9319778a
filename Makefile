PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
# The stages in dvc.yaml call aes-irt by name.
export PATH := $(BIN):$(PATH)

.PHONY: setup demo test test-install asap

setup: .venv/installed
	@"$(BIN)/python" -m irt.toolchain

.venv/installed: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("aes-irt needs Python 3.11 or newer: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	"$(BIN)/python" -m pip install --quiet --constraint constraints.txt --editable ".[dev]"
	@touch $@

demo: setup
	"$(BIN)/aes-irt" demo

test: setup
	"$(BIN)/ruff" check .
	"$(BIN)/ruff" format --check .
	"$(BIN)/mypy"
	"$(BIN)/lint-imports"
	"$(BIN)/pytest"

# Downloads everything anew, so it takes about ten minutes.
test-install:
	PYTHON="$(PYTHON)" tests/clean_install.sh

# The shell leaves the ~ of ASAP=~/asap as it is.
ASAP_FOLDER = $(patsubst ~/%,$(HOME)/%,$(ASAP))

asap:
	@test -f "$(or $(ASAP_FOLDER),data/asap)/training_set_rel3.tsv" || { \
	  echo "Run: make asap ASAP=DIR, where DIR holds training_set_rel3.tsv from Kaggle's asap-aes competition." >&2; \
	  exit 1; }
ifneq ($(ASAP),)
	@mkdir -p data
	@if [ "$(ASAP_FOLDER)" -ef data/asap ]; then :; \
	elif [ -e data/asap ] && [ ! -L data/asap ]; then \
	  echo "data/asap is a folder of yours. Move it away, or run make asap without ASAP= to use it." >&2; exit 1; \
	else ln -sfn "$$(cd "$(ASAP_FOLDER)" && pwd -P)" data/asap; fi
endif
	@$(MAKE) --no-print-directory setup
	"$(BIN)/dvc" repro
