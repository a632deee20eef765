/* An integer fits the sizes that hold it, and in a signed place must stay below their sign bit. A
 * float fits those at which it neither overflows nor loses digits by underflow. Hexadecimal gives
 * bits, and so does any number at 32 or 64 bits. */
#include "rules/literals.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>

static bool has_any_of(const struct rule_token *token, const char *characters)
{
    for (uint32_t at = 0; at < token->length; at++) {
        if (strchr(characters, token->start[at]))
            return true;
    }
    return false;
}

static bool is_hexadecimal(const struct rule_token *token)
{
    return token->length > 1 && (token->start[1] | 0x20) == 'x';
}

bool rule_is_written_as_float(const struct rule_token *token)
{
    return has_any_of(token, is_hexadecimal(token) ? ".pP" : ".eEfF");
}

struct rule_sizing rule_literal_of_float(double value)
{
    struct rule_sizing literal = {.sizes = IR_FLOAT_SIZES};
    for (unsigned size = 0; size < IR_BIT_SIZE_COUNT; size++)
        literal.bits[size] = size == IR_8_BIT ? 0 : ir_float_bits(size, value);
    return literal;
}

static struct rule_sizing read_float(const char *text, char **end)
{
    double value = strtod(text, end);
    struct rule_sizing literal = rule_literal_of_float(value);
    /* By way of a double, it would be rounded twice. */
    float single = strtof(text, end);
    literal.bits[IR_32_BIT] = ir_as_bits(single);
    bool fits_half = value == 0 || (value >= 0x1p-14 && value <= 65504);
    literal.sizes =
        (fits_half ? IR_AT_16 : 0) | (isinf(single) ? 0 : IR_AT_32) | (isinf(value) ? 0 : IR_AT_64);
    return literal;
}

static struct rule_sizing read_integer(const struct rule_token *token, bool is_signed, char **end)
{
    struct rule_sizing literal = {0};
    errno = 0;
    uint64_t value = strtoull(token->start, end, is_hexadecimal(token) ? 16 : 10);
    for (unsigned size = 0; size < IR_BIT_SIZE_COUNT && !errno; size++) {
        bool needs_sign = is_signed && !is_hexadecimal(token) && ir_bits(size) < 32;
        literal.bits[size] = value & ir_all_ones(size);
        literal.sizes |= (value <= ir_all_ones(size) >> needs_sign) << size;
    }
    return literal;
}

struct rule_sizing rule_literal_read(const struct rule_reader *reader,
                                     const struct rule_token *token, enum ir_type *type)
{
    bool as_float =
        rule_is_written_as_float(token) || (*type == IR_FLOAT && !is_hexadecimal(token));
    if (as_float && *type != IR_FLOAT && *type != IR_ANY)
        rule_reject(reader, token->start,
                    "`%.*s` is a float, but this operand is not; hexadecimal gives bits",
                    TOKEN_TEXT(*token));
    char *end;
    struct rule_sizing literal =
        as_float ? read_float(token->start, &end) : read_integer(token, *type == IR_INT, &end);
    const char *token_end = token->start + token->length;
    if (end != token_end && (end + 1 != token_end || (*end | 0x20) != (as_float ? 'f' : 'u')))
        rule_reject(reader, token->start, "`%.*s` is not a number", TOKEN_TEXT(*token));
    if (!literal.sizes)
        rule_reject(reader, token->start, "`%.*s` does not fit in 64 bits", TOKEN_TEXT(*token));
    *type = as_float ? IR_FLOAT : *type;
    return literal;
}

void rule_literal_apply(struct rule_sizing *literal, unsigned op)
{
    for (unsigned size = 0; size < IR_BIT_SIZE_COUNT; size++) {
        if (ir_op_sizes(op) >> size & 1)
            literal->bits[size] = ir_evaluate_sized(op, size, 0, literal->bits[size], 0, 0);
    }
}
