/* Packs error bounds into the significand of ERROR_BOUND_UNKNOWN, and follows them through the
 * operations that move bits. Packing rounds a radius up. */
#include "check/interpreter/packed_bound.h"

enum packing { PLAIN, TWO_BYTES, TWO_HALVES, LOW_WORD, HIGH_WORD };
enum { PAYLOAD_BITS = 20, HALF_CODE_BITS = 10 };

/* A half's code is the classes of its two bytes, or FLOAT_CODE, or the sign and the scale of a
 * radius. The scales are the floats from 2^-40 on that have three bits after the point. */
enum { FLOAT_CODE = 16, FIRST_RADIUS_CODE = 32, SCALE_SHIFT = 20, LEAST_SCALE = (127 - 40) << 3 };

static const float byte_classes[4] = {ERROR_BOUND_NONE, ERROR_BOUND_UNKNOWN, ERROR_BOUND_OPEN,
                                      ERROR_BOUND_UNDEFINED};

static float pack(enum packing packing, uint32_t payload)
{
    return ir_as_float(ir_as_bits(ERROR_BOUND_UNKNOWN) | packing << PAYLOAD_BITS | payload);
}

static enum packing packing_of(float bound)
{
    return error_bound_is_packed(bound) ? ir_as_bits(bound) >> PAYLOAD_BITS & 7 : PLAIN;
}

static uint32_t payload_of(float bound)
{
    return ir_as_bits(bound) & ((1u << PAYLOAD_BITS) - 1);
}

static uint32_t class_of(float bound)
{
    return (bound > 0) + (bound >= ERROR_BOUND_OPEN) + (bound == ERROR_BOUND_UNDEFINED);
}

static float join_bytes(float low, float high)
{
    return low == high ? low : pack(TWO_BYTES, class_of(low) | class_of(high) << 2);
}

static float byte_of_half(struct bounded_word half, unsigned which)
{
    if (packing_of(half.bound) == TWO_BYTES)
        return byte_classes[payload_of(half.bound) >> 2 * which & 3];
    return error_bound_of_sized_bits(IR_16_BIT, half.bits, half.bound);
}

static uint32_t encode_half(float bound)
{
    if (packing_of(bound) == TWO_BYTES)
        return payload_of(bound);
    if (bound == ERROR_BOUND_FLOAT)
        return FLOAT_CODE;
    if (bound == ERROR_BOUND_NONE || fabsf(bound) >= 0x1p16f)
        return class_of(fabsf(bound)) * 5;
    uint32_t scale = (ir_as_bits(fabsf(bound)) + (1 << SCALE_SHIFT) - 1) >> SCALE_SHIFT;
    return FIRST_RADIUS_CODE + 2 * (MAX(scale, LEAST_SCALE) - LEAST_SCALE) + (bound < 0);
}

static float decode_half(uint32_t code)
{
    if (code < FLOAT_CODE)
        return join_bytes(byte_classes[code & 3], byte_classes[code >> 2]);
    if (code == FLOAT_CODE)
        return ERROR_BOUND_FLOAT;
    if (code == FIRST_RADIUS_CODE + 1)
        return ERROR_BOUND_NUMBER;
    return ir_as_float(((code - FIRST_RADIUS_CODE) / 2 + LEAST_SCALE) << SCALE_SHIFT | code << 31);
}

static float join_halves(float low, float high)
{
    if (low == high && low == byte_classes[class_of(low)])
        return low;
    return pack(TWO_HALVES, encode_half(low) | encode_half(high) << HALF_CODE_BITS);
}

static float packed_half(float bound, unsigned which)
{
    return decode_half(payload_of(bound) >> HALF_CODE_BITS * which & ((1 << HALF_CODE_BITS) - 1));
}

static struct bounded_word half_of_word(struct bounded_word word, unsigned which)
{
    return (struct bounded_word){word.bits >> 16 * which & 0xffff,
                                 packing_of(word.bound) == TWO_HALVES
                                     ? packed_half(word.bound, which)
                                     : error_bound_of_bits(word.bits, word.bound)};
}

float error_bound_worst_part(float packed)
{
    uint32_t payload = payload_of(packed);
    switch (packing_of(packed)) {
    case TWO_BYTES: return byte_classes[MAX(payload & 3, payload >> 2)];
    case TWO_HALVES: {
        float low = error_bound_of_whole(packed_half(packed, 0));
        float high = error_bound_of_whole(packed_half(packed, 1));
        return MAX(MAX(low, high), ERROR_BOUND_UNKNOWN);
    }
    default: return ERROR_BOUND_UNKNOWN;
    }
}

float error_bound_of_packed_bits(uint32_t bits, float packed)
{
    enum packing packing = packing_of(packed);
    if (packing == TWO_BYTES)
        return error_bound_worst_part(packed);
    if (packing == TWO_HALVES) {
        float low = error_bound_of_sized_bits(IR_16_BIT, bits & 0xffff, packed_half(packed, 0));
        float high = error_bound_of_sized_bits(IR_16_BIT, bits >> 16, packed_half(packed, 1));
        return MAX(low, high);
    }
    /* Of a double that has not rounded, only the sign of a zero is in doubt. */
    bool is_exact = payload_of(packed) >> (PAYLOAD_BITS - 1);
    return is_exact && (packing == LOW_WORD || bits << 1) ? ERROR_BOUND_NONE : ERROR_BOUND_UNKNOWN;
}

bool packed_bound_has_parts(float bound)
{
    return packing_of(bound) == TWO_BYTES || packing_of(bound) == TWO_HALVES;
}

struct bounded_word packed_bound_extract(struct bounded_word word, struct word_part part)
{
    if (part.size == IR_32_BIT || word.bound == ERROR_BOUND_NONE)
        return (struct bounded_word){word_part_bits(word.bits, part), word.bound};
    struct bounded_word half = half_of_word(word, part.offset / 2);
    if (part.size == IR_16_BIT)
        return half;
    return (struct bounded_word){word_part_bits(word.bits, part),
                                 byte_of_half(half, part.offset % 2)};
}

struct bounded_word packed_bound_insert(struct bounded_word word, struct word_part part,
                                        struct bounded_word value)
{
    if (part.size == IR_32_BIT)
        return value;
    uint32_t bits = word.bits ^ (word_part_bits(word.bits, part) ^ value.bits) << 8 * part.offset;
    if (word.bound == ERROR_BOUND_NONE && value.bound == ERROR_BOUND_NONE)
        return (struct bounded_word){bits, ERROR_BOUND_NONE};
    unsigned which = part.offset / 2;
    float own = value.bound, other = half_of_word(word, !which).bound;
    if (part.size == IR_8_BIT) {
        float neighbour = byte_of_half(half_of_word(word, which), !(part.offset % 2));
        own = part.offset % 2 ? join_bytes(neighbour, own) : join_bytes(own, neighbour);
    }
    return (struct bounded_word){bits, which ? join_halves(other, own) : join_halves(own, other)};
}

static float word_of_double(uint64_t bits, float bound, enum packing which)
{
    float of_bits = error_bound_of_sized_bits(IR_64_BIT, bits, bound);
    if (error_bound_allows_any(bound) || of_bits == ERROR_BOUND_OPEN ||
        (of_bits == ERROR_BOUND_NONE && error_bound_fixes_bits(bound)))
        return of_bits;
    const unsigned lost = 32 - PAYLOAD_BITS;
    return pack(which, (ir_as_bits(bound) + (1u << lost) - 1) >> lost);
}

bool packed_bound_is_high_word(float bound)
{
    return packing_of(bound) == HIGH_WORD;
}

bool packed_bound_join_double(float low, float high, float *bound)
{
    if (packing_of(low) != LOW_WORD || high != pack(HIGH_WORD, payload_of(low)))
        return false;
    *bound = ir_as_float(payload_of(low) << (32 - PAYLOAD_BITS));
    return true;
}

/* How many of its first sources an operation only takes bits from. The others steer it. */
static unsigned moved_sources(unsigned op)
{
    switch (op) {
    case IR_IAND:
    case IR_IOR: return 2;
    case IR_ISHL:
    case IR_ISHR:
    case IR_USHR:
    case IR_UBFE:
    case IR_IBFE:
    case IR_EXTRACT_U8:
    case IR_EXTRACT_I8:
    case IR_EXTRACT_U16:
    case IR_EXTRACT_I16:
    case IR_I2I32:
    case IR_U2U8:
    case IR_U2U16:
    case IR_U2U32: return 1;
    default: return 0;
    }
}

/* The bits of the result that change with the bits `mask` of source `which`. */
static uint32_t reach_of(const struct error_bound_operation *operation, const uint64_t bits[3],
                         unsigned which, uint32_t mask)
{
    uint64_t results[2];
    for (unsigned set = 0; set < 2; set++) {
        uint64_t changed[3] = {bits[0], bits[1], bits[2]};
        changed[which] = set ? changed[which] | mask : changed[which] & ~mask;
        results[set] = ir_evaluate_sized(operation->op, operation->size, 0, changed[0], changed[1],
                                         changed[2]);
    }
    return (uint32_t)(results[0] ^ results[1]);
}

/* Gives the bytes of `reach` at least this unbounded error. */
static void spoil_bytes(struct bounded_word *word, uint32_t reach, float bound)
{
    for (unsigned offset = 0; offset < 4; offset++) {
        struct word_part part = {offset, IR_8_BIT};
        if (!word_part_bits(reach, part))
            continue;
        struct bounded_word byte = packed_bound_extract(*word, part);
        byte.bound = MAX(byte.bound, bound);
        *word = packed_bound_insert(*word, part, byte);
    }
}

static struct bounded_word as_word(enum ir_bit_size size, uint64_t bits, float bound)
{
    return packed_bound_insert((struct bounded_word){0}, (struct word_part){0, size},
                               (struct bounded_word){(uint32_t)bits, bound});
}

static uint32_t doubtful_bits(struct bounded_word word)
{
    uint32_t mask = 0;
    for (unsigned offset = 0; offset < 4; offset++) {
        if (packed_bound_extract(word, (struct word_part){offset, IR_8_BIT}).bound > 0)
            mask |= 0xffu << 8 * offset;
    }
    return mask;
}

/* A half that arrives whole and alone keeps its bound. */
static void move_half(const struct error_bound_operation *operation, const uint64_t bits[3],
                      unsigned which, unsigned offset, struct bounded_word half,
                      struct bounded_word *result)
{
    uint32_t reach = reach_of(operation, bits, which, 0xffffu << 8 * offset);
    struct word_part place = {reach == 0xffff ? 0 : 2, IR_16_BIT};
    struct bounded_word there = packed_bound_extract(*result, place);
    if (reach == 0xffffu << 8 * place.offset && there.bits == half.bits &&
        there.bound == ERROR_BOUND_NONE && operation->op != IR_ISHR && operation->op != IR_IBFE &&
        operation->op != IR_EXTRACT_I8) {
        *result = packed_bound_insert(*result, place, half);
        return;
    }
    for (unsigned byte = 0; reach && byte < 2; byte++) {
        spoil_bytes(result, reach_of(operation, bits, which, 0xffu << 8 * (offset + byte)),
                    byte_of_half(half, byte));
    }
}

static float moved_bound(const struct error_bound_operation *operation, uint32_t result,
                         const uint64_t bits[3], const float bounds[3])
{
    unsigned count = moved_sources(operation->op);
    struct bounded_word moved = {result, ERROR_BOUND_NONE};
    for (unsigned which = 0; which < count; which++) {
        struct bounded_word source = as_word(operation->size, bits[which], bounds[which]);
        uint64_t operands[3] = {bits[0], bits[1], bits[2]};
        /* Bits of the other source that are in doubt cannot be relied on to mask these. */
        if (count == 2) {
            uint32_t doubtful =
                doubtful_bits(as_word(operation->size, bits[!which], bounds[!which]));
            operands[!which] =
                operation->op == IR_IAND ? bits[!which] | doubtful : bits[!which] & ~doubtful;
        }
        for (unsigned offset = 0; offset < 4; offset += 2) {
            struct bounded_word half = half_of_word(source, offset / 2);
            if (half.bound != ERROR_BOUND_NONE)
                move_half(operation, operands, which, offset, half, &moved);
        }
    }
    enum ir_bit_size size = ir_result_size(operation->op, operation->size);
    return packed_bound_extract(moved, (struct word_part){0, size}).bound;
}

bool packed_bound_of_result(const struct error_bound_operation *operation, uint64_t result,
                            const uint64_t bits[3], const float bounds[3], float *bound)
{
    unsigned op = operation->op;
    if (op == IR_PACK_64)
        return packed_bound_join_double(bounds[0], bounds[1], bound);
    if (op == IR_PACK_32) {
        *bound = join_halves(bounds[0], bounds[1]);
        return true;
    }
    if (operation->size == IR_64_BIT) {
        if (op != IR_U2U32 && op != IR_UNPACK_64_Y)
            return false;
        *bound = word_of_double(bits[0], bounds[0], op == IR_U2U32 ? LOW_WORD : HIGH_WORD);
        return true;
    }
    bool has_parts = false;
    unsigned count = moved_sources(op);
    for (unsigned which = 0; which < 3; which++) {
        if (which >= count && bounds[which] != ERROR_BOUND_NONE)
            return false;
        has_parts |= packed_bound_has_parts(bounds[which]) ||
                     (operation->size == IR_16_BIT && bounds[which] != ERROR_BOUND_NONE &&
                      !error_bound_allows_any(bounds[which]));
    }
    if (!has_parts)
        return false;
    if (op == IR_U2U32 || (op == IR_U2U16 && operation->size == IR_32_BIT)) {
        *bound = op == IR_U2U32
                     ? join_halves(bounds[0], ERROR_BOUND_NONE)
                     : half_of_word((struct bounded_word){(uint32_t)bits[0], bounds[0]}, 0).bound;
    } else {
        *bound = moved_bound(operation, (uint32_t)result, bits, bounds);
    }
    return true;
}
