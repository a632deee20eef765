/* Walks functions: emits their control flow, and each instruction of their blocks. */
#ifndef SPIRV_CONTROL_FLOW_CONTROL_FLOW_H
#define SPIRV_CONTROL_FLOW_CONTROL_FLOW_H

#include "spirv/module/module.h"

/* Emits the body of function `id` here. `call` is its OpFunctionCall, or NULL for the entry point.
 */
void spirv_inline_function(struct spirv_translator *translator, uint32_t id,
                           spirv_instruction call);

void spirv_discard_if(struct spirv_translator *translator, ir_ref condition, bool terminates);

/* Any instruction of a block but its merge instruction and its branch. */
void spirv_translate_instruction(struct spirv_translator *translator, spirv_instruction words);

#endif
