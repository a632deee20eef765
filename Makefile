# Sources are found by folder, so a new file needs no entry here. Further targets live in make/.
BUILD ?= build
CFLAGS ?= -O2 -g1
MAKEFLAGS += --no-builtin-rules --no-print-directory

ifdef SANITIZE
override CFLAGS += -O1 -fsanitize=address,undefined -fno-sanitize-recover=all
endif

WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes
# The constant folder must round each operation as the GPU does, so nothing may be contracted.
LANGUAGE := -std=c11 -D_GNU_SOURCE -ffp-contract=off -Icompiler -I.

files = $(sort $(shell find $(1) -name '$(2)' 2>/dev/null))
objects = $(patsubst %.c,$(BUILD)/objects/%.o,$(1))

COMPILER_SOURCES := $(filter-out %/main.c compiler/mesa/%,$(call files,compiler,*.c))
HARNESS_SOURCES := $(filter-out %/main.c,$(call files,harness,*.c))

.PHONY: all clean
.SECONDARY:
.DELETE_ON_ERROR:
all:

include $(sort $(wildcard make/*.mk))

$(BUILD)/objects/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(LANGUAGE) $(WARNINGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c $< -o $@

$(BUILD)/%.a:
	@rm -f $@
	@$(AR) rcsT $@ $(filter %.o,$^)

$(BUILD)/libcompiler.a: $(call objects,$(COMPILER_SOURCES))
$(BUILD)/libharness.a: $(call objects,$(HARNESS_SOURCES))

clean:
	rm -rf $(BUILD)

-include $(call files,$(BUILD)/objects,*.d)
