# The program behind `genc --prove`. It alone links Z3, whose loading would slow every worker.
all: $(BUILD)/genc-prove

$(BUILD)/genc-prove: $(call objects,compiler/check/prove/main.c) $(BUILD)/libcompiler.a
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(COMPILER_LIBRARIES) -lz3 -o $@

$(BUILD)/tests/check/prove/%: COMPILER_LIBRARIES += -lz3
