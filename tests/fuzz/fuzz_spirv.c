/* Fuzzes the translation of SPIR-V, with no validator before it: any words must give IR or a
 * refusal. If the validator accepts the module, the IR must be valid too. */
#include "input/source.h"
#include "intel/lower/lower.h"
#include "ir/validate.h"
#include "spirv/spirv.h"
#include "tests/fuzz/fuzz.h"

#include <spirv/unified1/spirv.h>
#include <stdio.h>
#include <stdlib.h>

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t limit);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t limit, unsigned seed);

static uint32_t length_at(const uint32_t *words, size_t at, size_t count)
{
    return MIN(MAX(words[at] >> SpvWordCountShift, 1), count - at);
}

/* Changing bytes soon breaks the chain of instructions, so most changes are to whole operands. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t limit, unsigned seed)
{
    uint32_t *words = (uint32_t *)data;
    size_t count = size / sizeof *words, at = SPIRV_HEADER_WORDS;
    if (count <= SPIRV_HEADER_WORDS || rand_r(&seed) % 8 == 0)
        return LLVMFuzzerMutate(data, size, limit);
    for (size_t wanted = rand_r(&seed) % count; at + length_at(words, at, count) <= wanted;)
        at += length_at(words, at, count);
    uint32_t length = length_at(words, at, count), *operand = &words[at + rand_r(&seed) % length];
    switch (rand_r(&seed) % 6) {
    case 0:
        memmove(words + at, words + at + length, (count - at - length) * sizeof *words);
        return (count - length) * sizeof *words;
    case 1: words[at] = length << SpvWordCountShift | rand_r(&seed) % SpvOpPtrEqual; break;
    case 2: *operand += rand_r(&seed) % 9 - 4; break;
    case 3: *operand = words[rand_r(&seed) % count]; break;
    default: *operand = rand_r(&seed) % MAX(words[3], 1);
    }
    return size;
}

static void translate(void *argument)
{
    const struct fuzz_input *input = argument;
    uint32_t count = input->size / sizeof(uint32_t);
    const uint32_t *words = (const uint32_t *)input->data;
    struct input_program program = {.vulkan = count > 2 && words[2] % 2};
    for (size_t at = SPIRV_HEADER_WORDS; at + 1 < count; at += length_at(words, at, count)) {
        if ((words[at] & SpvOpCodeMask) == SpvOpEntryPoint && words[at + 1] < STAGE_COUNT)
            program.stages[words[at + 1]] =
                (struct input_stage){words, count, "main",
                                     .blend_equations = words[4] % (1u << IR_BLEND_EQUATION_COUNT)};
    }
    struct options options = intel_default_options();
    struct ir_program *ir = spirv_translate(input->arena, options.features, &program, NULL);
    const char *fault = ir_validate_program(input->arena, ir);
    if (!fault) {
        intel_lower(input->arena, &options, ir);
        fault = ir_validate_program(input->arena, ir);
    }
    if (fault) {
        struct input_stage module = {.words = words, .word_count = count};
        input_accept_module(input->arena, "fuzz.spv", &module, &(bool){false}, NULL);
        fprintf(stderr, "%s\n", fault);
        abort();
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    return fuzz_with_arena(translate, data, size);
}
