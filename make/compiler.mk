# GLSLANG_PREFIX names a glslang and SPIRV-Tools to use in place of the system's.
ifdef GLSLANG_PREFIX
GLSLANG_ROOT := $(abspath $(GLSLANG_PREFIX))
ifeq ($(wildcard $(GLSLANG_ROOT)/include/glslang/build_info.h),)
$(error GLSLANG_PREFIX: there is no $(GLSLANG_ROOT)/include/glslang/build_info.h)
endif
override CPPFLAGS += -isystem $(GLSLANG_ROOT)/include
GLSLANG_SEARCH := -L$(GLSLANG_ROOT)/lib -Wl,-rpath,$(GLSLANG_ROOT)/lib
GLSLANG_LOOKUP := PKG_CONFIG_PATH= PKG_CONFIG_LIBDIR=$(GLSLANG_ROOT)/lib/pkgconfig
endif

# Every version has the libraries named here. Where libglslang is split into further parts, as in
# Debian 12, its pkg-config file lists them; a current one needs no more and may have no such file.
GLSLANG_LIBRARIES := $(GLSLANG_SEARCH) -lglslang-default-resource-limits -lSPIRV -lglslang \
	$(shell $(GLSLANG_LOOKUP) pkg-config --silence-errors --libs glslang) \
	-lSPIRV-Tools-opt -lSPIRV-Tools
COMPILER_LIBRARIES := -Wl,--as-needed -Wl,--start-group $(GLSLANG_LIBRARIES) -Wl,--end-group \
	-lcjson -lresolv -lxxhash -lz -lstdc++ -lm -lpthread

ifneq ($(wildcard compiler/genc/main.c),)
all: $(BUILD)/genc
endif

# Every worker, genc too, speaks the protocol through these.
$(BUILD)/libcompiler.a: $(call objects,harness/workers/serve.c harness/workers/log.c)

$(BUILD)/genc: $(call objects,compiler/genc/main.c) $(BUILD)/libcompiler.a
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(COMPILER_LIBRARIES) -o $@
