# Cached SPIR-V is keyed by the code that made it, so that no older entry is taken for a newer one.
GLSL_SOURCES := $(call files,compiler/input/glsl,*.[ch])
GLSL_PROGRAM := $(call objects,compiler/input/glsl/program.c)

$(GLSL_PROGRAM): $(GLSL_SOURCES)
$(GLSL_PROGRAM) $(BUILD)/tidy/compiler/input/glsl/program.c.checked: \
	override CPPFLAGS += -DGLSL_SOURCES_CHECKSUM=$(firstword $(shell cat $(GLSL_SOURCES) | cksum))u
