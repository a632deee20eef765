/* A value means what it would as a literal of the constant's type: 1 is 1.0 for a float. */
#include "input/constants.h"

#include "input/spirv_words.h"
#include "ir/evaluate.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <strings.h>
#include <xxhash.h>

enum { VULKAN_BOOL_SIZE = 4 };

static bool read_bool(const char *text, uint64_t *bits)
{
    *bits = !strcasecmp(text, "true") || !strcmp(text, "1");
    return *bits || !strcasecmp(text, "false") || !strcmp(text, "0");
}

/* Hexadecimal gives the bits, so it may set the sign of a signed integer. */
static bool read_integer(const char *text, uint32_t width, bool is_signed, uint64_t *bits)
{
    bool negative = *text == '-';
    text += negative || *text == '+';
    bool hexadecimal = !strncasecmp(text, "0x", 2);
    char *end;
    errno = 0;
    uint64_t magnitude = strtoull(text, &end, hexadecimal ? 16 : 10);
    uint64_t mask = UINT64_MAX >> (64 - width), most = mask;
    if (negative)
        most = is_signed ? mask / 2 + 1 : 0;
    else if (is_signed && !hexadecimal)
        most = mask / 2;
    *bits = (negative ? -magnitude : magnitude) & mask;
    return isdigit((unsigned char)*text) && !end[strspn(end, "uUlL")] && !errno &&
           magnitude <= most;
}

static bool read_float(const char *text, uint32_t width, uint64_t *bits)
{
    enum { HALF_EXPONENT = 0x7c00 };
    char *end;
    errno = 0;
    double wide = strtod(text, &end);
    bool overflows = isinf(wide) && errno;
    float narrow = strtof(text, NULL);
    if (width == 64) {
        memcpy(bits, &wide, sizeof wide);
    } else if (width == 32) {
        *bits = ir_as_bits(narrow);
        overflows |= isfinite(wide) && isinf(narrow);
    } else {
        *bits = ir_float_to_half(ir_as_bits(narrow));
        overflows |= isfinite(wide) && (*bits & HALF_EXPONENT) == HALF_EXPONENT;
    }
    return end > text && !end[strspn(end, "fFlLhH")] && !overflows;
}

/* Of a scalar type, whose result is its first operand, or of a constant, whose result is second. */
static const uint32_t *definition_of(const struct input_stage *module, uint32_t id)
{
    for (const uint32_t *at = NULL;
         (at = next_instruction(module, at)) && instruction_opcode(at) != SpvOpFunction;) {
        uint32_t opcode = instruction_opcode(at);
        uint32_t result = opcode >= SpvOpTypeBool && opcode <= SpvOpTypeFloat              ? 1
                          : opcode >= SpvOpSpecConstantTrue && opcode <= SpvOpSpecConstant ? 2
                                                                                           : 0;
        if (result && result < instruction_length(at) && at[result] == id)
            return at;
    }
    return NULL;
}

static struct input_constant_value read_value(struct arena *arena, const char *what,
                                              const struct input_constant *given,
                                              const uint32_t *type)
{
    struct input_constant_value value = {{given->id, 0}, VULKAN_BOOL_SIZE};
    uint64_t *bits = &value.constant.value;
    uint32_t opcode = type ? instruction_opcode(type) : SpvOpNop;
    uint32_t width = type && instruction_length(type) > 2 ? type[2] : 0;
    bool is_sized = width == 8 || width == 16 || width == 32 || width == 64;
    const char *expected = NULL;
    if (opcode == SpvOpTypeBool) {
        if (!read_bool(given->value, bits))
            expected = "a bool, which is true, false, 1 or 0";
    } else if (opcode == SpvOpTypeInt && is_sized && instruction_length(type) == 4) {
        if (!read_integer(given->value, width, type[3], bits))
            expected = arena_format(arena, "%s integer of %u bits",
                                    type[3] ? "a signed" : "an unsigned", width);
    } else if (opcode == SpvOpTypeFloat && is_sized && width > 8 && instruction_length(type) == 3) {
        if (!read_float(given->value, width, bits))
            expected = arena_format(arena, "a float of %u bits", width);
    } else {
        expected = "of a type that cannot be set";
    }
    if (expected)
        refuse(arena, "%s: --constant %u=%s does not suit the constant: it is %s", what, given->id,
               given->value, expected);
    value.size = width ? width / 8 : value.size;
    return value;
}

/* The constant that has this SpecId, or NULL. */
static const uint32_t *constant_numbered(const struct input_stage *module, uint32_t id)
{
    for (const uint32_t *at = NULL;
         (at = next_instruction(module, at)) && instruction_opcode(at) != SpvOpFunction;)
        if (instruction_opcode(at) == SpvOpDecorate && instruction_length(at) == 4 &&
            at[2] == SpvDecorationSpecId && at[3] == id)
            return definition_of(module, at[1]);
    return NULL;
}

struct input_constant_values input_constants_for(struct arena *arena, const char *what,
                                                 const struct input_settings *settings,
                                                 const struct input_stage *module, uint64_t *hash)
{
    struct input_constant_values values = {0};
    for (uint32_t i = 0; i < settings->constants.count; i++) {
        const struct input_constant *given = &settings->constants.items[i];
        const uint32_t *constant = constant_numbered(module, given->id);
        if (!constant)
            continue;
        struct input_constant_value value =
            read_value(arena, what, given, definition_of(module, constant[1]));
        const uint64_t parts[] = {given->id, value.constant.value};
        *hash = XXH3_64bits_withSeed(parts, sizeof parts, *hash);
        *APPEND(arena, values) = value;
    }
    return values;
}

void input_apply_constants(struct arena *arena, const struct input_file *file,
                           struct input_program *program)
{
    for (struct input_stage *stage = program->stages; stage < program->stages + STAGE_COUNT;
         stage++) {
        struct input_constant_values values =
            input_constants_for(arena, file->path, file->settings, stage, &program->source_hash);
        if (!values.count)
            continue;
        /* The translator takes the first value of each id. */
        LIST(struct input_specialization) all = {0};
        for (uint32_t i = 0; i < values.count; i++)
            *APPEND(arena, all) = values.items[i].constant;
        for (uint32_t i = 0; i < stage->specialization_count; i++)
            *APPEND(arena, all) = stage->specializations[i];
        stage->specializations = all.items;
        stage->specialization_count = all.count;
    }
}
