# The worker for `run --driver mesa`. It is built only where the headers of these packages are
# there. It links with libdrm alone, and loads the rest of Mesa when an input needs it.
MESA_PACKAGES := egl libdrm vulkan
MESA_SOURCES := $(call files,harness/workers/mesa,*.c)
MESA_FOUND := $(shell pkg-config --exists $(MESA_PACKAGES) 2>/dev/null && echo yes)

ifdef MESA_FOUND
all: $(BUILD)/genc-mesa
endif

$(call objects,$(MESA_SOURCES)) $(patsubst %,$(BUILD)/tidy/%.checked,$(MESA_SOURCES)): \
	override CPPFLAGS += $(patsubst -I%,-isystem %,$(if $(MESA_FOUND),$(shell pkg-config --cflags $(MESA_PACKAGES))))

# The functions of device/null_device.c are exported, so that the libraries of Mesa call them.
$(BUILD)/genc-mesa: $(call objects,$(MESA_SOURCES)) $(BUILD)/libcompiler.a
	$(CC) $(CFLAGS) $(LDFLAGS) $^ -Wl,--export-dynamic-symbol='drm*' \
		-Wl,--export-dynamic-symbol=ioctl $(shell pkg-config --libs libdrm) -ldl \
		$(MESA_LIBRARIES) $(COMPILER_LIBRARIES) -o $@

# These readers need none of Mesa's headers, so their test is built everywhere.
$(BUILD)/tests/harness/mesa/test_reports: $(BUILD)/objects/tests/harness/mesa/test_reports.o \
		$(call objects,$(addprefix harness/workers/mesa/opengl/,statistics.c listings.c)) \
		$(BUILD)/libcompiler.a
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) $^ -lcmocka $(COMPILER_LIBRARIES) -o $@
