/* Storage buffers and atomic counters: making, filling and probing them. */
#include "check/piglit/context.h"

enum { LARGEST_BUFFER = 1 << 27 };

enum variant {
    OF_COUNTERS = 1 << 0,
    NAMES_BINDING = 1 << 1, /* Otherwise it is binding 0. */
    COUNTS_WORDS = 1 << 2,  /* Otherwise bytes. */
};

static struct world_buffer *named_buffer(struct session *session, const struct command *command)
{
    uint32_t variant = command->kind->variant;
    uint32_t binding = variant & NAMES_BINDING ? unit_number(session, command->numbers[0]) : 0;
    return variant & OF_COUNTERS ? &session->counters[binding] : &session->storage[binding];
}

/* The size or offset that follows the binding. */
static uint32_t named_bytes(struct session *session, const struct command *command)
{
    uint32_t variant = command->kind->variant, unit = variant & COUNTS_WORDS ? 4 : 1;
    return unit * whole_number(session->script, command->numbers[variant & NAMES_BINDING ? 1 : 0],
                               LARGEST_BUFFER / unit, "a buffer's size or offset");
}

static uint32_t *named_words(struct session *session, const struct command *command, uint32_t count)
{
    const struct world_buffer *buffer = named_buffer(session, command);
    uint32_t offset = named_bytes(session, command);
    if (offset % 4 || offset + 4ULL * count > buffer->size)
        fail_test(session->script, "offset %u is not that of a word in a buffer of %u bytes",
                  offset, buffer->size);
    return buffer->words + offset / 4;
}

static void make_buffer(struct session *session, const struct command *command)
{
    uint32_t size = named_bytes(session, command);
    *named_buffer(session, command) =
        (struct world_buffer){NEW_ARRAY(session->arena, uint32_t, size / 4 + 1), size};
}

static enum ir_type value_type(struct session *session, const struct command *command)
{
    static const char *const names[] = {"float", "int", "uint", NULL};
    if (command->kind->variant & OF_COUNTERS)
        return IR_UINT;
    if (!strcmp(command->words[0], "double") || strstr(command->words[0], "64"))
        skip_test(session->script, "a 64-bit value");
    return IR_FLOAT + choose_word(session->script, names, command->words[0]);
}

static void fill_buffer(struct session *session, const struct command *command)
{
    bool is_float = value_type(session, command) == IR_FLOAT;
    if (!command->rest.count)
        fail_test(session->script, "the value is missing");
    uint32_t *words = named_words(session, command, command->rest.count);
    for (uint32_t i = 0; i < command->rest.count; i++)
        words[i] = parse_bits(session->script, command->rest.words[i], is_float);
}

static double typed_value(enum ir_type type, uint32_t bits)
{
    if (type == IR_FLOAT)
        return ir_as_float(bits);
    return type == IR_INT ? (double)(int32_t)bits : (double)bits;
}

static void probe_buffer(struct session *session, const struct command *command)
{
    /* From enum comparison's 1 on. */
    static const char *const signs[] = {"<", "==", "<=", ">", "!=", ">=", NULL};
    enum ir_type type = value_type(session, command);
    const char *const *words = command->words + !(command->kind->variant & OF_COUNTERS);
    unsigned comparison = 1 + choose_word(session->script, signs, words[0]);
    double expected = typed_value(type, parse_bits(session->script, words[1], type == IR_FLOAT));
    double found = typed_value(type, *named_words(session, command, 1));
    bool unordered = __builtin_isunordered(found, expected);
    if (unordered ? comparison != (COMPARE_LESS | COMPARE_GREATER)
                  : !comparison_holds(comparison, found, expected))
        fail_test(session->script, "expected a value %s %.10g, found %.10g", words[0], expected,
                  found);
}

const struct command_kind buffer_commands[] = {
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
