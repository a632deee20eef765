/* Walks the instructions of a SPIR-V module that may not have been validated. */
#ifndef INPUT_SPIRV_WORDS_H
#define INPUT_SPIRV_WORDS_H

#include "input/source.h"

#include <spirv/unified1/spirv.h>

static inline uint32_t instruction_length(const uint32_t *instruction)
{
    return *instruction >> SpvWordCountShift;
}

static inline uint32_t instruction_opcode(const uint32_t *instruction)
{
    return *instruction & SpvOpCodeMask;
}

/* The instruction after `previous`, or the first if that is NULL. Gives NULL at the end, or where
 * the module is malformed. */
static inline const uint32_t *next_instruction(const struct input_stage *module,
                                               const uint32_t *previous)
{
    size_t at = previous ? (size_t)(previous - module->words) + instruction_length(previous)
                         : SPIRV_HEADER_WORDS;
    if (at >= module->word_count)
        return NULL;
    uint32_t count = instruction_length(module->words + at);
    return count && count <= module->word_count - at ? module->words + at : NULL;
}

/* The string that starts at word `first`, or NULL if the instruction has none there. */
static inline const char *instruction_string(const uint32_t *instruction, uint32_t first)
{
    uint32_t count = instruction_length(instruction);
    if (count <= first)
        return NULL;
    const char *text = (const char *)(instruction + first);
    return memchr(text, '\0', (count - first) * sizeof *instruction) ? text : NULL;
}

#endif
