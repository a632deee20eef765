/* Fuzzes the IR's parser, printer and validator. Valid IR must survive printing and parsing. */
#include "ir/text.h"
#include "ir/validate.h"
#include "tests/fuzz/fuzz.h"

#include <stdlib.h>

static const char *print(struct arena *arena, const struct ir_program *program, unsigned options)
{
    char *text;
    size_t length;
    FILE *file = open_memstream(&text, &length);
    ir_print_program(file, program, options);
    fclose(file);
    const char *copy = arena_string(arena, text, length);
    free(text);
    return copy;
}

static void read_text(void *argument)
{
    const struct fuzz_input *input = argument;
    struct arena *arena = input->arena;
    const struct ir_program *program =
        ir_parse(arena, "input", 1, arena_string(arena, (const char *)input->data, input->size));
    const char *compared = print(arena, program, IR_PRINT_RENUMBERED);
    if (ir_validate_program(arena, program))
        return;
    /* From here on, a refusal is a finding. */
    arena->on_refusal = NULL;
    const struct ir_program *again = ir_parse(arena, "printed", 1, print(arena, program, 0));
    assert(!ir_validate_program(arena, again));
    assert(!strcmp(compared, print(arena, again, IR_PRINT_RENUMBERED)));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    return fuzz_with_arena(read_text, data, size);
}
