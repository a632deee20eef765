# The worker for `run --driver mesa`. It is built only where Mesa's development files are there.
MESA_PACKAGES := epoxy gbm libdrm
MESA_SOURCES := $(call files,harness/workers/mesa,*.c)
MESA_FOUND := $(shell pkg-config --exists $(MESA_PACKAGES) egl 2>/dev/null && echo yes)

ifdef MESA_FOUND
all: $(BUILD)/genc-mesa
endif

$(call objects,$(MESA_SOURCES)) $(patsubst %,$(BUILD)/tidy/%.checked,$(MESA_SOURCES)): \
	override CPPFLAGS += $(patsubst -I%,-isystem %,$(shell pkg-config --cflags $(MESA_PACKAGES)))

# The functions of device.c are exported, so that the libraries of Mesa call them.
$(BUILD)/genc-mesa: $(call objects,$(MESA_SOURCES)) $(BUILD)/libcompiler.a
	$(CC) $(CFLAGS) $(LDFLAGS) $^ -Wl,--export-dynamic-symbol='drm*' \
		-Wl,--export-dynamic-symbol=ioctl -Wl,--export-dynamic-symbol=fstat64 \
		$(shell pkg-config --libs $(MESA_PACKAGES)) $(COMPILER_LIBRARIES) -o $@
