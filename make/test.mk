# Each tests/**/test_*.c is a cmocka program; the other C files under tests/ are their helpers.
TEST_SOURCES := $(call files,tests,test_*.c)
TEST_HELPERS := $(filter-out $(TEST_SOURCES) tests/fuzz/% tests/check/lavapipe/%,\
	$(call files,tests,*.c))
TEST_PROGRAMS := $(patsubst %.c,$(BUILD)/%,$(TEST_SOURCES))

.PHONY: test test-programs test-built

$(BUILD)/libtests.a: $(call objects,$(TEST_HELPERS))

$(BUILD)/tests/harness/%: $(BUILD)/objects/tests/harness/%.o $(BUILD)/libharness.a
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) $^ -lcmocka $(HARNESS_LIBRARIES) -o $@

$(BUILD)/tests/%: $(BUILD)/objects/tests/%.o $(BUILD)/libtests.a $(BUILD)/libcompiler.a
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) $^ -lcmocka $(COMPILER_LIBRARIES) -o $@

# What scripts/second_opinion.py runs.
$(BUILD)/genc-lavapipe: $(call objects,$(call files,tests/check/lavapipe,*.c)) $(BUILD)/libcompiler.a
	$(CC) $(CFLAGS) $(LDFLAGS) $^ -ldl $(COMPILER_LIBRARIES) -o $@

test-programs: all $(BUILD)/genc-lavapipe $(TEST_PROGRAMS)

# pytest runs the C programs too, so that one closing line counts everything.
test-built: test-programs
	SHADERSTAT_TEST_BUILD=$(abspath $(BUILD)) pytest -q -n auto --dist loadfile $(PYTEST_FLAGS)

test:
	@scripts/install-packages build mesa deb test
	$(MAKE) -j$$(nproc) test-built BUILD=$(BUILD)/sanitize SANITIZE=1 \
		PYTEST_FLAGS='-m "not python_only"'
	$(MAKE) -j$$(nproc) test-built
