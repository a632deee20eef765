GLSLANG_LIBRARIES := -lglslang-default-resource-limits -lSPIRV -lglslang -lMachineIndependent \
	-lOSDependent -lHLSL -lOGLCompiler -lGenericCodeGen -lSPIRV-Tools-opt -lSPIRV-Tools
COMPILER_LIBRARIES := -Wl,--as-needed -Wl,--start-group $(GLSLANG_LIBRARIES) -Wl,--end-group \
	-lcjson -lresolv -lxxhash -lz -lstdc++ -lm -lpthread

ifneq ($(wildcard compiler/genc/main.c),)
all: $(BUILD)/genc
endif

$(BUILD)/genc: $(call objects,compiler/genc/main.c) $(BUILD)/libcompiler.a
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(COMPILER_LIBRARIES) -o $@
