BATS ?= bats
TOOLS := .venv-dev/bin
PYTHON := PYTHONPATH=pysrc:tests $(TOOLS)/python
SHELL_FILES := $(wildcard bin/* tests/bats/*) .ci/run \
	$(shell find examples lib pysrc tests -name '*.sh' -o -type f -name crawler -o -type f -name analyzer)

.PHONY: install demo test test-systems test-tools lint bench fuzz clean

install: # Sets up .venv, which then serves every user of this checkout.
	@bash bin/run-python -m compileall -q pysrc

demo: # Through bash, which works on a noexec disk too.
	@bash bin/run-python examples/demo.py

# Most tests wait on a server, so more of them run at once than there are cores.
test: lint
	$(PYTHON) -m pytest -q -n 4
	$(PYTHON) -m support.realservers examples/site $(BATS) tests/bats

test-systems: # As root. One part alone: make test-systems JOBS=busybox
	bin/test-systems $(JOBS)

lint: test-tools
	$(TOOLS)/ruff check .
	$(TOOLS)/ruff format --check .
	$(PYTHON) -m mypy
	$(PYTHON) -c 'from importlinter.cli import lint_imports_command as lint; lint()'
	$(TOOLS)/shellcheck $(SHELL_FILES)

test-tools:
	@bin/install-tools test

bench: install # One job alone: make bench JOBS=lexicon
	@bin/install-tools bench
	$(PYTHON) bench/run.py $(JOBS)

fuzz: test-tools # A minute for each target. One alone: make fuzz JOBS=css
	$(PYTHON) fuzz/run.py $(JOBS)

clean:
	rm -rf .venv .venv-dev .*_cache .hypothesis dist
