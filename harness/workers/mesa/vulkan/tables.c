#include "harness/workers/mesa/vulkan/tables.h"

#include "generated/vulkan_tables.h"
