/* Fuzzes the machine IR's parser, printer and validator. Valid machine IR must survive printing
 * and parsing. */
#include "intel/mir/text.h"
#include "intel/mir/validate.h"
#include "tests/fuzz/fuzz.h"

#include <assert.h>

static void read_text(void *argument)
{
    const struct fuzz_input *input = argument;
    struct arena *arena = input->arena;
    struct options options = intel_default_options();
    struct mir_shader machine = mir_parse(
        arena, &options, "input", 1, arena_string(arena, (const char *)input->data, input->size));
    const char *printed = mir_print(&machine, MIR_PRINT_RENUMBERED);
    if (mir_validate(&machine))
        return;
    /* From here on, a refusal is a finding. */
    arena->on_refusal = NULL;
    struct mir_shader again = mir_parse(arena, &options, "printed", 1, printed);
    assert(!mir_validate(&again));
    assert(!strcmp(printed, mir_print(&again, 0)));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    return fuzz_with_arena(read_text, data, size);
}
