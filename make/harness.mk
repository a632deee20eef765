HARNESS_LIBRARIES := -lsqlite3 -lisal -lxxhash -lm -lpthread
# The harness starts compilers and never links one: of compiler/ it has only these.
INPUT_SHARES := $(addprefix compiler/input/,settings.c permutations.c stage_kind.c source.c) \
	$(addprefix compiler/input/glsl/,token.c edit.c) \
	$(filter-out %/section.c,$(call files,compiler/input/text,*.c))
HARNESS_SHARES := compiler/support/arena.c $(INPUT_SHARES)

all: $(BUILD)/shaderstat

$(BUILD)/libharness.a: $(call objects,$(HARNESS_SHARES))

$(BUILD)/shaderstat: $(call objects,harness/commands/main.c) $(BUILD)/libharness.a
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(HARNESS_LIBRARIES) -o $@
