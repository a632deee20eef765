# `make bench [CORPUS=FOLDER] [PEER=COMMAND] [VULKAN_CORPUS=FOLDER] [VULKAN_PEER=COMMAND]`;
# docs/contributor/testing.md describes each part.
CORPUS ?= shaders
BENCHMARKS := compile growth reports pages scale history game drivers archive time explain reduce
ARCHIVE_GIGABYTES ?= 4
BENCH_ARGUMENTS_compile = "$$CORPUS" "$$PEER"
BENCH_ARGUMENTS_growth = $(BUILD)/genc
BENCH_ARGUMENTS_scale = "$$CORPUS"
BENCH_ARGUMENTS_history = "$$CORPUS"
BENCH_ARGUMENTS_explain = "$$CORPUS"
BENCH_ARGUMENTS_reduce = "$$CORPUS"
BENCH_ARGUMENTS_time = "$$CORPUS" $(CC) $(LANGUAGE) $(CFLAGS) $(LDFLAGS) \
	$(call objects,compiler/genc/main.c) $(BUILD)/libcompiler.a $(COMPILER_LIBRARIES)
BENCH_ARGUMENTS_drivers = "$$CORPUS" "$$PEER" "$$VULKAN_CORPUS" "$$VULKAN_PEER"
BENCH_ARGUMENTS_archive = $(ARCHIVE_GIGABYTES)
# A shell does not expand the ~ of CORPUS=~/shaders for us in every case.
override CORPUS := $(patsubst ~/%,$(HOME)/%,$(CORPUS))

.PHONY: bench $(addprefix bench-,$(BENCHMARKS))

# One at a time even under -j, and each whether or not the one before kept to its bounds.
bench:
	@$(MAKE) -j1 --keep-going $(addprefix bench-,$(BENCHMARKS))

$(addprefix bench-,$(BENCHMARKS)): export CORPUS := $(CORPUS)
$(addprefix bench-,$(BENCHMARKS)): bench-%:
	@scripts/install-packages build $(if $(filter drivers archive,$*),mesa)
	@$(MAKE) -s -j$$(nproc)
	@BUILD=$(BUILD) python3 scripts/bench_$*.py $(BENCH_ARGUMENTS_$*)
