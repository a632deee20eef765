# `make fuzz` runs every tests/fuzz/fuzz_NAME.c under libFuzzer, and fuzz_NAME.py by itself;
# `make fuzz-NAME` runs one. A target starts from tests/fuzz/seeds/NAME/, from the folders in
# FUZZ_SEEDS_NAME, and from what `tests/fuzz/seeds_NAME.py FOLDER` writes. It uses
# tests/fuzz/NAME.dict if there is one. Findings and the grown corpora stay in build/fuzz/.
FUZZ_SECONDS ?= 600
FUZZ_BUILD := $(BUILD)/fuzz
FUZZ_CC ?= clang
FUZZ_CFLAGS := -O1 -g -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all
FUZZ_C := $(patsubst tests/fuzz/fuzz_%.c,fuzz-%,$(wildcard tests/fuzz/fuzz_*.c))
FUZZ_PYTHON := $(patsubst tests/fuzz/fuzz_%.py,fuzz-%,$(wildcard tests/fuzz/fuzz_*.py))
FUZZ_SEEDS_shader_test := $(wildcard shaders)

.PHONY: fuzz fuzz-programs $(FUZZ_C) $(FUZZ_PYTHON)

fuzz: $(FUZZ_C) $(FUZZ_PYTHON)

fuzz-programs:
	@scripts/install-packages build fuzz
	@$(MAKE) BUILD=$(FUZZ_BUILD) CC='$(FUZZ_CC)' CFLAGS='$(FUZZ_CFLAGS)' \
		$(patsubst fuzz-%,$(FUZZ_BUILD)/fuzz_%,$(or $(filter $(FUZZ_C),$(MAKECMDGOALS)),$(FUZZ_C)))

$(BUILD)/fuzz_%: $(BUILD)/objects/tests/fuzz/fuzz_%.o $(BUILD)/libcompiler.a
	$(CC) $(CFLAGS) -fsanitize=fuzzer $(LDFLAGS) $^ $(COMPILER_LIBRARIES) -o $@

$(FUZZ_C): fuzz-%: fuzz-programs
	@mkdir -p $(FUZZ_BUILD)/corpus/$*
	$(if $(wildcard tests/fuzz/seeds_$*.py),python3 tests/fuzz/seeds_$*.py $(FUZZ_BUILD)/corpus/$*)
	$(FUZZ_BUILD)/fuzz_$* -max_total_time=$(FUZZ_SECONDS) -timeout=20 -max_len=16384 \
		-verbosity=0 -print_final_stats=1 -artifact_prefix=$(FUZZ_BUILD)/$*- \
		$(addprefix -dict=,$(wildcard tests/fuzz/$*.dict)) $(FUZZ_FLAGS) \
		$(FUZZ_BUILD)/corpus/$* $(wildcard tests/fuzz/seeds/$*) $(FUZZ_SEEDS_$*)

$(FUZZ_PYTHON): fuzz-%:
	@mkdir -p $(FUZZ_BUILD)
	cd $(FUZZ_BUILD) && python3 "$(CURDIR)/tests/fuzz/fuzz_$*.py" $(FUZZ_SECONDS)

# Its seeds are compiled.
fuzz-machine_code: $(BUILD)/genc
