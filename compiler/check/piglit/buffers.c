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

struct value_type {
    enum ir_type type;
    bool is_wide;
};

static struct value_type value_type(struct piglit_context *context,
                                    const struct piglit_command *command)
{
    static const char *const names[] = {"float", "int", "uint", "double", "int64", "uint64", NULL};
    if (command->kind->variant & OF_COUNTERS)
        return (struct value_type){IR_UINT, false};
    uint32_t which = piglit_choose_word(context->script, names, command->words[0]);
    return (struct value_type){IR_FLOAT + which % 3, which >= 3};
}

static void fill_buffer(struct piglit_context *context, const struct piglit_command *command)
{
    struct value_type kind = value_type(context, command);
    if (!command->rest.count)
        piglit_fail_test(context->script, "the value is missing");
    uint32_t *words = named_words(context, command, command->rest.count << kind.is_wide);
    for (uint32_t i = 0; i < command->rest.count; i++)
        words += piglit_parse_words(context->script, command->rest.words[i], kind.type == IR_FLOAT,
                                    kind.is_wide, words);
}

/* A long double holds any 64-bit integer exactly. */
static long double typed_value(struct value_type kind, const uint32_t *words)
{
    enum ir_bit_size size = kind.is_wide ? IR_64_BIT : IR_32_BIT;
    uint64_t bits = words[0] | (kind.is_wide ? (uint64_t)words[1] << 32 : 0);
    if (kind.type == IR_FLOAT)
        return ir_float_value(size, bits);
    return kind.type == IR_INT ? (long double)ir_sign_extend(size, bits) : (long double)bits;
}

static void probe_buffer(struct piglit_context *context, const struct piglit_command *command)
{
    /* In the order of enum piglit_comparison's masks, starting at 1. */
    static const char *const signs[] = {"<", "==", "<=", ">", "!=", ">=", NULL};
    struct value_type kind = value_type(context, command);
    const char *const *words = command->words + !(command->kind->variant & OF_COUNTERS);
    unsigned comparison = 1 + piglit_choose_word(context->script, signs, words[0]);
    uint32_t bits[2];
    uint32_t count =
        piglit_parse_words(context->script, words[1], kind.type == IR_FLOAT, kind.is_wide, bits);
    long double expected = typed_value(kind, bits);
    long double found = typed_value(kind, named_words(context, command, count));
    int digits = kind.is_wide ? 20 : 10;
    if (__builtin_isunordered(found, expected)
            ? comparison != (COMPARE_LESS | COMPARE_GREATER)
            : !comparison_holds(comparison, found > expected, found < expected))
        piglit_fail_test(context->script, "expected a value %s %.*Lg, found %.*Lg", words[0],
                         digits, expected, digits, found);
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
