HARNESS_LIBRARIES := -lsqlite3 -lisal -lxxhash -lm -lpthread
# The harness starts compilers and never links one: of compiler/ it has only these.
HARNESS_SHARES := compiler/support/arena.c compiler/input/glsl/token.c

all: $(BUILD)/shaderstat

$(BUILD)/libharness.a: $(call objects,$(HARNESS_SHARES))

$(BUILD)/shaderstat: $(call objects,harness/commands/main.c) $(BUILD)/libharness.a
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(HARNESS_LIBRARIES) -o $@
