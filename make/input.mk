# Cached SPIR-V is keyed by the code that made it, so that no older entry is taken for a newer one.
GLSL_SOURCES := $(call files,compiler/input/glsl,*.[ch])
GLSL_PROGRAM := $(call objects,compiler/input/glsl/program.c)

$(GLSL_PROGRAM): $(GLSL_SOURCES)
$(GLSL_PROGRAM) $(BUILD)/tidy/compiler/input/glsl/program.c.checked: \
	override CPPFLAGS += -DGLSL_SOURCES_CHECKSUM=$(firstword $(shell cat $(GLSL_SOURCES) | cksum))u

# The tests that depend on the version of glslang or SPIRV-Tools, to try another GLSLANG_PREFIX.
GLSLANG_TEST_FOLDERS := tests/compiler/input tests/compiler/spirv tests/compiler/intel/lower
GLSLANG_TESTS := $(basename $(call files,$(GLSLANG_TEST_FOLDERS),test_*.c))

.PHONY: test-glslang

test-glslang: all $(addprefix $(BUILD)/,$(GLSLANG_TESTS))
	SHADERSTAT_TEST_BUILD=$(abspath $(BUILD)) pytest -q -n auto $(GLSLANG_TEST_FOLDERS) \
		$(patsubst tests/%,'tests/test_c_programs.py::test_program_passes[%]',$(GLSLANG_TESTS))
