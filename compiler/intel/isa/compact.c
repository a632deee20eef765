/* The 64-bit form of an instruction: groups of fields are replaced by indices into tables that
 * are fixed in the hardware. A perfect hash finds the index of a value in one step. */
#include "intel/isa/native.h"

/* Each multiplier spreads its table over 128 slots; the compiler warns if two entries collide. */
/* clang-format off */
#define CONTROL_MULTIPLIER 0xD8F16ADFU
#define CONTROL_ENTRIES(X) \
    X(0, 0x2) X(1, 0x4000) X(2, 0x4001) X(3, 0x4002) X(4, 0x4003) X(5, 0x4004) \
    X(6, 0x4005) X(7, 0x4007) X(8, 0x4008) X(9, 0x4009) X(10, 0x400D) X(11, 0x6000) \
    X(12, 0x6001) X(13, 0x6002) X(14, 0x6003) X(15, 0x6004) X(16, 0x6005) X(17, 0x6007) \
    X(18, 0x6009) X(19, 0x600D) X(20, 0x6010) X(21, 0x6100) X(22, 0x8000) X(23, 0x8002) \
    X(24, 0x8004) X(25, 0x8100) X(26, 0x16000) X(27, 0x16010) X(28, 0x18000) X(29, 0x18100) \
    X(30, 0x28000) X(31, 0x28100)

#define TYPE_MULTIPLIER 0x6A8AC4BBU
#define TYPE_ENTRIES(X) \
    X(0, 0x40001) X(1, 0x40040) X(2, 0x40041) X(3, 0x400C1) X(4, 0x4015D) X(5, 0x405DD) \
    X(6, 0x40741) X(7, 0x40745) X(8, 0x4075D) X(9, 0x41041) X(10, 0x43040) X(11, 0x43041) \
    X(12, 0x45145) X(13, 0x47144) X(14, 0x47145) X(15, 0x5C75D) X(16, 0x5D71D) X(17, 0x5D75C) \
    X(18, 0x5D75D) X(19, 0x5F75C) X(20, 0x40C) X(21, 0x4005D) X(22, 0x40145) X(23, 0x41040) \
    X(24, 0x45144) X(25, 0x47104) X(26, 0x49209) X(27, 0x5775D) X(28, 0x5F75D) X(29, 0x4F34C) \
    X(30, 0x49248) X(31, 0x4B248)

#define SUBREGISTER_MULTIPLIER 0xBE3EDC0BU
#define SUBREGISTER_ENTRIES(X) \
    X(0, 0x0) X(1, 0x1) X(2, 0x8) X(3, 0xF) X(4, 0x10) X(5, 0x80) \
    X(6, 0x100) X(7, 0x180) X(8, 0x200) X(9, 0x210) X(10, 0x280) X(11, 0x1000) \
    X(12, 0x1001) X(13, 0x1081) X(14, 0x1082) X(15, 0x1083) X(16, 0x1084) X(17, 0x1087) \
    X(18, 0x1088) X(19, 0x108E) X(20, 0x108F) X(21, 0x1180) X(22, 0x11E8) X(23, 0x2000) \
    X(24, 0x2180) X(25, 0x3000) X(26, 0x3C87) X(27, 0x4000) X(28, 0x5000) X(29, 0x6000) \
    X(30, 0x7000) X(31, 0x701C)

#define SOURCE_MULTIPLIER 0xAB99254BU
#define SOURCE_ENTRIES(X) \
    X(0, 0x0) X(1, 0x2) X(2, 0x10) X(3, 0x12) X(4, 0x18) X(5, 0x20) \
    X(6, 0x28) X(7, 0x48) X(8, 0x50) X(9, 0x70) X(10, 0x78) X(11, 0x300) \
    X(12, 0x302) X(13, 0x308) X(14, 0x310) X(15, 0x312) X(16, 0x320) X(17, 0x328) \
    X(18, 0x338) X(19, 0x340) X(20, 0x342) X(21, 0x348) X(22, 0x350) X(23, 0x360) \
    X(24, 0x368) X(25, 0x370) X(26, 0x371) X(27, 0x378) X(28, 0x468) X(29, 0x469) \
    X(30, 0x46A) X(31, 0x588)

/* clang-format on */

#define SLOT(value, multiplier) ((uint32_t)((value) * (multiplier)) >> 25)

struct table {
    uint32_t values[32];
    uint8_t indices[128];
    uint32_t multiplier;
};

#define VALUE(index, value) [index] = (value),
#define CONTROL_SLOT(index, value) [SLOT(value, CONTROL_MULTIPLIER)] = (index),
#define TYPE_SLOT(index, value) [SLOT(value, TYPE_MULTIPLIER)] = (index),
#define SUBREGISTER_SLOT(index, value) [SLOT(value, SUBREGISTER_MULTIPLIER)] = (index),
#define SOURCE_SLOT(index, value) [SLOT(value, SOURCE_MULTIPLIER)] = (index),
#define TABLE(name)                                                               \
    {                                                                             \
        {name##_ENTRIES(VALUE)}, {name##_ENTRIES(name##_SLOT)}, name##_MULTIPLIER \
    }

static const struct table controls = TABLE(CONTROL), types = TABLE(TYPE),
                          subregisters = TABLE(SUBREGISTER), sources = TABLE(SOURCE);

#define CONTROL_INDEX 12, 8
#define TYPE_INDEX 17, 13
#define SUBREGISTER_INDEX 22, 18
#define COMPACT_WRITE_ACCUMULATOR 23, 23
#define COMPACT_BREAKPOINT 7, 7
#define SRC0_INDEX 34, 30
#define SRC1_INDEX 39, 35
#define COMPACT_DST 47, 40
#define COMPACT_SRC0 55, 48
#define COMPACT_SRC1 63, 56

#define THREE_CONTROL_INDEX 9, 8
#define THREE_SOURCE_INDEX 11, 10
#define THREE_COMPACT_DST 18, 12

/* The three-source tables, as the native bits that each entry stands for. */
#define THREE_CONTROL_BITS (place(~0ULL, 36, 32) | place(~0ULL, 28, 7))
static const uint64_t three_source_controls[4] = {
    0x400600100, /* SIMD8, NoMask */
    0x600100,    /* SIMD8 */
    0x800100,    /* SIMD16 */
    0x802100,    /* SIMD16, channels 16 to 31 */
};
/* Floats, every component written, and at most one source negated. */
static const uint32_t three_source_modifiers[4] = {0xF000, 0xF002, 0xF008, 0xF020};

/* Where each of the three sources has its replicate bit, dword and register. */
static const uint8_t replicate_bits[3] = {28, 32, 33};
enum { THREE_FIRST_DWORD_BIT = 34, THREE_FIRST_NUMBER_BIT = 43 };

static uint64_t compact_three_source(struct native native)
{
    unsigned control = 4, modifiers = 4;
    for (unsigned i = 0; i < 4; i++) {
        control = (native.low & THREE_CONTROL_BITS) == three_source_controls[i] ? i : control;
        modifiers = get(native, 55, 37) == three_source_modifiers[i] ? i : modifiers;
    }
    bool fits = control < 4 && modifiers < 4 && get(native, THREE_DST_NUMBER) < GEN_REGISTER_COUNT;
    uint64_t compact = (native.low & (place(~0ULL, OPCODE) | place(~0ULL, 31, 30))) |
                       place(1, COMPACTED) | place(control, THREE_CONTROL_INDEX) |
                       place(modifiers, THREE_SOURCE_INDEX) |
                       place(get(native, THREE_DST_NUMBER), THREE_COMPACT_DST);
#pragma GCC unroll 3
    for (unsigned i = 0; i < 3; i++) {
        uint64_t source = native.high >> THREE_SOURCE_BITS * i;
        fits &= extract(source, THREE_SWIZZLE) == GEN_XYZW;
        fits &= extract(source, THREE_NUMBER) < GEN_REGISTER_COUNT;
        compact |= (uint64_t)extract(source, THREE_REPLICATE) << replicate_bits[i] |
                   (uint64_t)extract(source, THREE_DWORD) << (THREE_FIRST_DWORD_BIT + 3 * i) |
                   (uint64_t)extract(source, THREE_NUMBER) << (THREE_FIRST_NUMBER_BIT + 7 * i);
    }
    return fits ? compact : 0;
}

static struct native expand_three_source(uint64_t compact)
{
    struct native native = {(compact & (place(~0ULL, OPCODE) | place(~0ULL, 31, 30))) |
                                three_source_controls[extract(compact, THREE_CONTROL_INDEX)],
                            0};
    put(&native, 55, 37, three_source_modifiers[extract(compact, THREE_SOURCE_INDEX)]);
    put(&native, THREE_DST_NUMBER, extract(compact, THREE_COMPACT_DST));
#pragma GCC unroll 3
    for (unsigned i = 0; i < 3; i++) {
        uint64_t source = place(compact >> replicate_bits[i], THREE_REPLICATE) |
                          place(GEN_XYZW, THREE_SWIZZLE) |
                          place(compact >> (THREE_FIRST_DWORD_BIT + 3 * i), THREE_DWORD) |
                          place(compact >> (THREE_FIRST_NUMBER_BIT + 7 * i) & 127, THREE_NUMBER);
        native.high |= source << THREE_SOURCE_BITS * i;
    }
    return native;
}

/* Any difference between the value and the entry found is added to `misses`. */
ALWAYS_INLINE unsigned look_up(const struct table *table, uint32_t value, uint32_t *misses)
{
    unsigned index = table->indices[SLOT(value, table->multiplier)];
    *misses |= table->values[index] ^ value;
    return index;
}

ALWAYS_INLINE bool has_immediate(struct native native)
{
    return get(native, SRC0_FILE) == GEN_IMMEDIATE || get(native, SRC1_FILE) == GEN_IMMEDIATE;
}

/* Restates an instruction whose only source is an immediate in terms that the type table has. */
static struct native restate_immediate(struct native native)
{
    unsigned from = get(native, SRC0_TYPE), to = get(native, DST_TYPE);
    replace(&native, SRC1_TYPE, GEN_UD);
    if (from == IMMEDIATE_F && to == GEN_F && get(native, IMMEDIATE) == 0 &&
        get(native, DST_OFFSET) % 16 == 0) {
        replace(&native, SRC0_TYPE, IMMEDIATE_VF);
    } else if (from == IMMEDIATE_D && to == GEN_D && !get(native, FUNCTION) &&
               !get(native, SATURATE)) {
        replace(&native, SRC0_TYPE, IMMEDIATE_UD);
        replace(&native, DST_TYPE, GEN_UD);
    }
    return native;
}

uint64_t gen_compact(struct native native)
{
    unsigned form = gen_opcodes[get(native, OPCODE)].form;
    if (form == GEN_FORM_THREE_SOURCE)
        return compact_three_source(native);
    if (form != GEN_FORM_ALU)
        return 0;

    uint32_t misses = get(native, NIBBLE) | get(native, DST_DISPLACEMENT_SIGN) |
                      get(native, SRC0_DISPLACEMENT_SIGN);
    uint32_t offsets = get(native, 68, 64) << 5 | get(native, DST_OFFSET);
    uint64_t compact;
    if (has_immediate(native)) {
        uint32_t immediate = get(native, IMMEDIATE);
        if (immediate + 0x1000 >= 0x2000)
            return 0;
        if (get(native, SRC0_FILE) == GEN_IMMEDIATE) {
            if (get(native, SRC0_TYPE) >= IMMEDIATE_UQ)
                return 0;
            native = restate_immediate(native);
        }
        compact = place(immediate >> 8, SRC1_INDEX) | place(immediate, COMPACT_SRC1);
    } else {
        misses |= get(native, 127, 121);
        offsets |= get(native, 100, 96) << 10;
        compact = place(look_up(&sources, get(native, 120, 109), &misses), SRC1_INDEX) |
                  place(get(native, 108, 101), COMPACT_SRC1);
    }
    uint32_t control = get(native, 33, 31) << 16 | get(native, 23, 12) << 4 |
                       get(native, 10, 9) << 2 | get(native, NO_MASK) << 1 | get(native, ALIGN16);
    uint32_t type = get(native, 63, 61) << 18 | get(native, 94, 89) << 12 | get(native, 46, 35);
    compact |= place(look_up(&controls, control, &misses), CONTROL_INDEX);
    compact |= place(look_up(&types, type, &misses), TYPE_INDEX);
    compact |= place(look_up(&subregisters, offsets, &misses), SUBREGISTER_INDEX);
    compact |= place(look_up(&sources, get(native, 88, 77), &misses), SRC0_INDEX);
    compact |= (native.low & (place(~0ULL, OPCODE) | place(~0ULL, FUNCTION))) |
               place(1, COMPACTED) | place(get(native, BREAKPOINT), COMPACT_BREAKPOINT) |
               place(get(native, WRITE_ACCUMULATOR), COMPACT_WRITE_ACCUMULATOR) |
               place(get(native, DST_NUMBER), COMPACT_DST) |
               place(get(native, 76, 69), COMPACT_SRC0);
    return misses ? 0 : compact;
}

struct native gen_expand(uint64_t compact)
{
    if (gen_opcodes[extract(compact, OPCODE)].form == GEN_FORM_THREE_SOURCE)
        return expand_three_source(compact);

    struct native native = {compact & (place(~0ULL, OPCODE) | place(~0ULL, FUNCTION)), 0};
    uint32_t control = controls.values[extract(compact, CONTROL_INDEX)];
    uint32_t type = types.values[extract(compact, TYPE_INDEX)];
    uint32_t offsets = subregisters.values[extract(compact, SUBREGISTER_INDEX)];
    put(&native, 33, 31, control >> 16);
    put(&native, 23, 12, control >> 4);
    put(&native, 10, 9, control >> 2);
    put(&native, NO_MASK, control >> 1);
    put(&native, ALIGN16, control);
    put(&native, 63, 61, type >> 18);
    put(&native, 94, 89, type >> 12);
    put(&native, 46, 35, type);
    put(&native, 68, 64, offsets >> 5);
    put(&native, DST_OFFSET, offsets);
    put(&native, 88, 77, sources.values[extract(compact, SRC0_INDEX)]);
    put(&native, BREAKPOINT, extract(compact, COMPACT_BREAKPOINT));
    put(&native, WRITE_ACCUMULATOR, extract(compact, COMPACT_WRITE_ACCUMULATOR));
    put(&native, DST_NUMBER, extract(compact, COMPACT_DST));
    put(&native, 76, 69, extract(compact, COMPACT_SRC0));

    uint32_t index = extract(compact, SRC1_INDEX), number = extract(compact, COMPACT_SRC1);
    uint32_t immediate = ((index << 8 | number) ^ 0x1000) - 0x1000;
    uint32_t body = sources.values[index] << 13 | number << 5 | offsets >> 10;
    put(&native, IMMEDIATE, has_immediate(native) ? immediate : body);
    return native;
}
