/* Fuzzes the readers of .foz archives and .spv files, up to and including validation. */
#include "input/input.h"
#include "tests/fuzz/fuzz.h"

#include <assert.h>

static void load_programs(void *argument)
{
    const struct fuzz_input *input = argument;
    const char *path = input->size && input->data[0] == 0x81 ? "fuzz.foz" : "fuzz.spv";
    const struct input_file *file =
        input_open_bytes(input->arena, path, input->data, input->size, NULL);
    for (uint32_t i = 0; i < file->program_count; i++) {
        const struct input_program *program =
            input_load(input->arena, file, i, &(struct input_options){0});
        bool has_shader = false;
        for (enum stage stage = 0; stage < STAGE_COUNT; stage++)
            has_shader |= program->stages[stage].words != NULL;
        assert(has_shader == !program->refusal);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    return fuzz_with_arena(load_programs, data, size);
}
