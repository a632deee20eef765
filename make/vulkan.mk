# The tables of the Mesa worker's Vulkan side, from the registry that comes with Vulkan's headers.
VULKAN_FOLDER := harness/workers/mesa/vulkan
VULKAN_REGISTRY ?= $(shell pkg-config --variable=prefix vulkan 2>/dev/null)/share/vulkan/registry/vk.xml
SPIRV_GRAMMAR ?= $(shell pkg-config --variable=includedir SPIRV-Headers)/spirv/unified1/spirv.core.grammar.json
VULKAN_TABLES := $(BUILD)/generated/vulkan_tables.h

$(VULKAN_TABLES): $(VULKAN_FOLDER)/generate_tables.py $(VULKAN_FOLDER)/registry_facts.py \
		$(wildcard $(VULKAN_REGISTRY))
	@mkdir -p $(@D)
	python3 -B -m $(subst /,.,$(basename $<)) $(VULKAN_REGISTRY) $(SPIRV_GRAMMAR) >$@

$(call compiled_or_linted,$(VULKAN_FOLDER)/tables.c): $(VULKAN_TABLES)
$(call compiled_or_linted,$(VULKAN_FOLDER)/tables.c): override CPPFLAGS += -I$(BUILD)

# A pNext chain is walked by taking each struct for a VkBaseOutStructure.
$(call objects,$(call files,$(VULKAN_FOLDER),*.c)): override CPPFLAGS += -fno-strict-aliasing
