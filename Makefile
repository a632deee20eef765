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

COMPILER_SOURCES := $(filter-out %/main.c,$(call files,compiler,*.c))
HARNESS_SOURCES := $(filter-out %/main.c harness/workers/mesa/%,$(call files,harness,*.c))

.PHONY: all clean FORCE
.SECONDARY:
.DELETE_ON_ERROR:
all:

include $(sort $(wildcard make/*.mk))

# File times do not show a change of flags, of the system's libraries or of the set of files. So
# each object keeps the command that made it, and two stamps stand for the rest.
LINKING := $(CC) $(CFLAGS) $(LDFLAGS) $(COMPILER_LIBRARIES) $(HARNESS_LIBRARIES)
TOOLCHAIN := $(shell sh harness/system/toolchain.sh identity $(CC) $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) \
	$(filter -L%,$(LINKING)))
SOURCE_FILES := $(call files,compiler harness tests,*.[ch]) $(call files,compiler,*.rules) \
	$(GENERATOR_INPUTS)

# Objects do not name the folder of this checkout, so that ccache can share them with others.
COMPILE = $(CC) $(LANGUAGE) $(WARNINGS) $(CPPFLAGS) $(CFLAGS) -fdebug-prefix-map="$$PWD"=. -MMD -MP
ifeq ($(origin CCACHE),undefined)
CCACHE := $(shell sh harness/system/toolchain.sh launcher)
endif

quoted = '$(subst ','\'',$(strip $(1)))'
same = $(and $(findstring $(strip $(1)),$(strip $(2))),$(findstring $(strip $(2)),$(strip $(1))))
unless_recorded = $(if $(call same,$(file <$(1)),$(2)),,FORCE)

.SECONDEXPANSION:
$(BUILD)/objects/%.o: %.c $(BUILD)/sources.stamp \
		$$(call unless_recorded,$$@.command,$$(COMPILE) $$(TOOLCHAIN))
	@mkdir -p $(@D) && rm -f $@.command
	$(if $(findstring ccache,$(CC)),,$(CCACHE)) $(COMPILE) -c $< -o $@
	@printf '%s\n' $(call quoted,$(COMPILE) $(TOOLCHAIN)) >$@.command

$(BUILD)/sources.stamp: FORCE
	@scripts/stamp-sources $@ $(SOURCE_FILES)

# Every program links an archive, so this stamp covers the programs too.
LINK_INPUTS := $(AR) $(LINKING) $(shell cat $(MAKEFILE_LIST) | cksum) $(filter %.c,$(SOURCE_FILES))
$(BUILD)/links.stamp: $$(call unless_recorded,$$@,$$(LINK_INPUTS))
	@mkdir -p $(@D) && printf '%s\n' $(call quoted,$(LINK_INPUTS)) >$@

$(BUILD)/%.a: $(BUILD)/links.stamp
	@rm -f $@
	@$(AR) rcsT $@ $(filter %.o,$^)

$(BUILD)/libcompiler.a: $(call objects,$(COMPILER_SOURCES))
$(BUILD)/libharness.a: $(call objects,$(HARNESS_SOURCES))

clean:
	rm -rf $(BUILD)

-include $(call files,$(BUILD)/objects,*.d)
