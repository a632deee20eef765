/* Storage buffers and atomic counters: making, filling and probing them. */
#include "check/piglit/context.h"

enum { LARGEST_BUFFER = 1 << 27 };

enum variant {
    OF_COUNTERS = 1 << 0,
    NAMES_BINDING = 1 << 1, /* Otherwise it is binding 0. */
    COUNTS_WORDS = 1 << 2,  /* Otherwise bytes. */
};

static struct world_buffer *named_buffer(struct piglit_context *context,
                                         const struct piglit_command *command)
{
    uint32_t variant = command->kind->variant;
    uint32_t binding = variant & NAMES_BINDING ? unit_number(context, command->numbers[0]) : 0;
    return variant & OF_COUNTERS ? &context->counters[binding] : &context->storage[binding];
}

/* The size or offset that follows the binding. */
static uint32_t named_bytes(struct piglit_context *context, const struct piglit_command *command)
{
    uint32_t variant = command->kind->variant, unit = variant & COUNTS_WORDS ? 4 : 1;
    return unit * piglit_whole_number(context->script,
                                      command->numbers[variant & NAMES_BINDING ? 1 : 0],
                                      LARGEST_BUFFER / unit, "a buffer's size or offset");
}

static uint32_t *named_words(struct piglit_context *context, const struct piglit_command *command,
                             uint32_t count)
{
    const struct world_buffer *buffer = named_buffer(context, command);
    uint32_t offset = named_bytes(context, command);
    if (offset % 4 || offset + 4ULL * count > buffer->size)
        piglit_fail_test(context->script, "offset %u is not that of a word in a buffer of %u bytes",
                         offset, buffer->size);
    return buffer->words + offset / 4;
}

static void make_buffer(struct piglit_context *context, const struct piglit_command *command)
{
    uint32_t size = named_bytes(context, command);
    *named_buffer(context, command) =
        (struct world_buffer){NEW_ARRAY(context->arena, uint32_t, size / 4 + 1), size};
}

static enum ir_type value_type(struct piglit_context *context, const struct piglit_command *command)
{
    static const char *const names[] = {"float", "int", "uint", NULL};
    if (command->kind->variant & OF_COUNTERS)
        return IR_UINT;
    if (!strcmp(command->words[0], "double") || strstr(command->words[0], "64"))
        piglit_skip_test(context->script, "a 64-bit value");
    return IR_FLOAT + piglit_choose_word(context->script, names, command->words[0]);
}

static void fill_buffer(struct piglit_context *context, const struct piglit_command *command)
{
    bool is_float = value_type(context, command) == IR_FLOAT;
    if (!command->rest.count)
        piglit_fail_test(context->script, "the value is missing");
    uint32_t *words = named_words(context, command, command->rest.count);
    for (uint32_t i = 0; i < command->rest.count; i++)
        words[i] = piglit_parse_bits(context->script, command->rest.words[i], is_float);
}

static double typed_value(enum ir_type type, uint32_t bits)
{
    if (type == IR_FLOAT)
        return ir_as_float(bits);
    return type == IR_INT ? (double)(int32_t)bits : (double)bits;
}

static void probe_buffer(struct piglit_context *context, const struct piglit_command *command)
{
    /* In the order of enum piglit_comparison's masks, starting at 1. */
    static const char *const signs[] = {"<", "==", "<=", ">", "!=", ">=", NULL};
    enum ir_type type = value_type(context, command);
    const char *const *words = command->words + !(command->kind->variant & OF_COUNTERS);
    unsigned comparison = 1 + piglit_choose_word(context->script, signs, words[0]);
    double expected =
        typed_value(type, piglit_parse_bits(context->script, words[1], type == IR_FLOAT));
    double found = typed_value(type, *named_words(context, command, 1));
    bool unordered = __builtin_isunordered(found, expected);
    if (unordered ? comparison != (COMPARE_LESS | COMPARE_GREATER)
                  : !comparison_holds(comparison, found, expected))
        piglit_fail_test(context->script, "expected a value %s %.10g, found %.10g", words[0],
                         expected, found);
}

const struct piglit_command_kind piglit_buffer_commands[] = {
    {"ssbo %2", make_buffer, NAMES_BINDING, 0},
    {"ssbo %1 subdata %s %1 ...", fill_buffer, NAMES_BINDING, 0},
    {"probe ssbo %s %2 %s %s", probe_buffer, NAMES_BINDING, 0},
    {"atomic counters %1", make_buffer, OF_COUNTERS | COUNTS_WORDS, 0},
    {"atomic counter buffer %2", make_buffer, OF_COUNTERS | NAMES_BINDING | COUNTS_WORDS, 0},
    {"atomic counter %2 ...", fill_buffer, OF_COUNTERS | NAMES_BINDING | COUNTS_WORDS, 0},
    {"probe atomic counter %1 %s %s", probe_buffer, OF_COUNTERS | COUNTS_WORDS, 0},
    {"probe atomic counter buffer %2 %s %s", probe_buffer, OF_COUNTERS | NAMES_BINDING, 0},
    {0},
};
