C_FILES := $(call files,compiler harness tests,*.[ch])
PYTHON_SOURCES := $(wildcard compare.py) $(call files,reports harness scripts,*.py)

.PHONY: lint lint-format lint-layers lint-python lint-shell

lint:
	@scripts/install-packages build mesa test lint
	@$(MAKE) lint-format lint-layers lint-python lint-shell
	@$(MAKE) -j$$(nproc) $(patsubst %,$(BUILD)/tidy/%.checked,$(filter %.c,$(C_FILES)))

lint-format:
	@clang-format --dry-run --Werror $(C_FILES)

lint-layers:
	python3 scripts/check_layers.py

lint-shell:
	shellcheck scripts/completion.bash $$(grep -rlE "^#!/bin/(ba)?sh" run.sh .ci harness scripts)

lint-python:
	flake8
	mypy --strict $(PYTHON_SOURCES)

$(BUILD)/tidy/%.checked: % $(filter %.h,$(C_FILES)) .clang-tidy
	@mkdir -p $(@D)
	@clang-tidy --quiet $< -- $(LANGUAGE) $(WARNINGS) $(CPPFLAGS) 2>$@.log || { cat $@.log; false; }
	@touch $@
