# `shaderstat reduce` reads SPIR-V by Khronos's grammar, which it looks for beside genc.
all: $(BUILD)/spirv.core.grammar.json

$(BUILD)/spirv.core.grammar.json: $(BUILD)/genc
	cp $(SPIRV_GRAMMAR) $@

# genc quotes the `reduce` command for a wrong result as the harness does.
$(BUILD)/libcompiler.a: $(call objects,harness/system/strings.c)
