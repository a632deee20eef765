/* Gen9 (Skylake, Kaby Lake) as tables: its opcodes, types, fields, compaction and timing. */
#include "intel/isa/decoder.h"
#include "intel/isa/encoder.h"
#include "intel/isa/timing.h"

// clang-format off
#define OPCODES(X) \
    X(MOV, 0x01) X(SEL, 0x02) X(MOVI, 0x03) X(NOT, 0x04) X(AND, 0x05) \
    X(OR, 0x06) X(XOR, 0x07) X(SHR, 0x08) X(SHL, 0x09) X(SMOV, 0x0A) \
    X(ASR, 0x0C) X(CMP, 0x10) X(CMPN, 0x11) X(CSEL, 0x12) X(BFREV, 0x17) \
    X(BFE, 0x18) X(BFI1, 0x19) X(BFI2, 0x1A) X(JMPI, 0x20) X(BRD, 0x21) \
    X(IF, 0x22) X(BRC, 0x23) X(ELSE, 0x24) X(ENDIF, 0x25) X(WHILE, 0x27) \
    X(BREAK, 0x28) X(CONT, 0x29) X(HALT, 0x2A) X(CALLA, 0x2B) X(CALL, 0x2C) \
    X(RET, 0x2D) X(GOTO, 0x2E) X(JOIN, 0x2F) X(WAIT, 0x30) X(SEND, 0x31) \
    X(SENDC, 0x32) X(SENDS, 0x33) X(SENDSC, 0x34) X(MATH, 0x38) X(ADD, 0x40) \
    X(MUL, 0x41) X(AVG, 0x42) X(FRC, 0x43) X(RNDU, 0x44) X(RNDD, 0x45) \
    X(RNDE, 0x46) X(RNDZ, 0x47) X(MAC, 0x48) X(MACH, 0x49) X(LZD, 0x4A) \
    X(FBH, 0x4B) X(FBL, 0x4C) X(CBIT, 0x4D) X(ADDC, 0x4E) X(SUBB, 0x4F) \
    X(SAD2, 0x50) X(SADA2, 0x51) X(DP4, 0x54) X(DPH, 0x55) X(DP3, 0x56) \
    X(DP2, 0x57) X(LINE, 0x59) X(PLN, 0x5A) X(MAD, 0x5B) X(LRP, 0x5C) \
    X(NOP, 0x7E)

#define REGISTER_TYPES(X) \
    X(UD, 0) X(D, 1) X(UW, 2) X(W, 3) X(UB, 4) X(B, 5) X(DF, 6) X(F, 7) X(UQ, 8) X(Q, 9) X(HF, 10)
#define IMMEDIATE_TYPES(X) \
    X(UD, 0) X(D, 1) X(UW, 2) X(W, 3) X(UV, 4) X(VF, 5) X(V, 6) X(F, 7) X(UQ, 8) X(Q, 9) \
    X(DF, 10) X(HF, 11)
#define THREE_SOURCE_TYPES(X) X(F, 0) X(D, 1) X(UD, 2) X(DF, 3) X(HF, 4)

#define CONTROL_ENTRIES(X, M) \
    X(M, 0, 0x2) X(M, 1, 0x4000) X(M, 2, 0x4001) X(M, 3, 0x4002) \
    X(M, 4, 0x4003) X(M, 5, 0x4004) X(M, 6, 0x4005) X(M, 7, 0x4007) \
    X(M, 8, 0x4008) X(M, 9, 0x4009) X(M, 10, 0x400D) X(M, 11, 0x6000) \
    X(M, 12, 0x6001) X(M, 13, 0x6002) X(M, 14, 0x6003) X(M, 15, 0x6004) \
    X(M, 16, 0x6005) X(M, 17, 0x6007) X(M, 18, 0x6009) X(M, 19, 0x600D) \
    X(M, 20, 0x6010) X(M, 21, 0x6100) X(M, 22, 0x8000) X(M, 23, 0x8002) \
    X(M, 24, 0x8004) X(M, 25, 0x8100) X(M, 26, 0x16000) X(M, 27, 0x16010) \
    X(M, 28, 0x18000) X(M, 29, 0x18100) X(M, 30, 0x28000) X(M, 31, 0x28100)

#define TYPE_ENTRIES(X, M) \
    X(M, 0, 0x40001) X(M, 1, 0x40040) X(M, 2, 0x40041) X(M, 3, 0x400C1) \
    X(M, 4, 0x4015D) X(M, 5, 0x405DD) X(M, 6, 0x40741) X(M, 7, 0x40745) \
    X(M, 8, 0x4075D) X(M, 9, 0x41041) X(M, 10, 0x43040) X(M, 11, 0x43041) \
    X(M, 12, 0x45145) X(M, 13, 0x47144) X(M, 14, 0x47145) X(M, 15, 0x5C75D) \
    X(M, 16, 0x5D71D) X(M, 17, 0x5D75C) X(M, 18, 0x5D75D) X(M, 19, 0x5F75C) \
    X(M, 20, 0x40C) X(M, 21, 0x4005D) X(M, 22, 0x40145) X(M, 23, 0x41040) \
    X(M, 24, 0x45144) X(M, 25, 0x47104) X(M, 26, 0x49209) X(M, 27, 0x5775D) \
    X(M, 28, 0x5F75D) X(M, 29, 0x4F34C) X(M, 30, 0x49248) X(M, 31, 0x4B248)

#define SUBREGISTER_ENTRIES(X, M) \
    X(M, 0, 0x0) X(M, 1, 0x1) X(M, 2, 0x8) X(M, 3, 0xF) \
    X(M, 4, 0x10) X(M, 5, 0x80) X(M, 6, 0x100) X(M, 7, 0x180) \
    X(M, 8, 0x200) X(M, 9, 0x210) X(M, 10, 0x280) X(M, 11, 0x1000) \
    X(M, 12, 0x1001) X(M, 13, 0x1081) X(M, 14, 0x1082) X(M, 15, 0x1083) \
    X(M, 16, 0x1084) X(M, 17, 0x1087) X(M, 18, 0x1088) X(M, 19, 0x108E) \
    X(M, 20, 0x108F) X(M, 21, 0x1180) X(M, 22, 0x11E8) X(M, 23, 0x2000) \
    X(M, 24, 0x2180) X(M, 25, 0x3000) X(M, 26, 0x3C87) X(M, 27, 0x4000) \
    X(M, 28, 0x5000) X(M, 29, 0x6000) X(M, 30, 0x7000) X(M, 31, 0x701C)

#define SOURCE_ENTRIES(X, M) \
    X(M, 0, 0x0) X(M, 1, 0x2) X(M, 2, 0x10) X(M, 3, 0x12) \
    X(M, 4, 0x18) X(M, 5, 0x20) X(M, 6, 0x28) X(M, 7, 0x48) \
    X(M, 8, 0x50) X(M, 9, 0x70) X(M, 10, 0x78) X(M, 11, 0x300) \
    X(M, 12, 0x302) X(M, 13, 0x308) X(M, 14, 0x310) X(M, 15, 0x312) \
    X(M, 16, 0x320) X(M, 17, 0x328) X(M, 18, 0x338) X(M, 19, 0x340) \
    X(M, 20, 0x342) X(M, 21, 0x348) X(M, 22, 0x350) X(M, 23, 0x360) \
    X(M, 24, 0x368) X(M, 25, 0x370) X(M, 26, 0x371) X(M, 27, 0x378) \
    X(M, 28, 0x468) X(M, 29, 0x469) X(M, 30, 0x46A) X(M, 31, 0x588)

/* SIMD8 with NoMask, SIMD8, SIMD16, and SIMD16 for channels 16 to 31. */
#define THREE_CONTROL_ENTRIES(X, M) \
    X(M, 0, 0x100C002) X(M, 1, 0xC002) X(M, 2, 0x10002) X(M, 3, 0x10042)

/* Floats, every component written, and at most one source negated. */
#define THREE_MODIFIER_ENTRIES(X, M) X(M, 0, 0xF000) X(M, 1, 0xF002) X(M, 2, 0xF008) X(M, 3, 0xF020)

static const struct gen_index_table
    controls        = GEN_INDEX_TABLE(CONTROL_ENTRIES, 0xD8F16ADFU),
    types           = GEN_INDEX_TABLE(TYPE_ENTRIES, 0x6A8AC4BBU),
    subregisters    = GEN_INDEX_TABLE(SUBREGISTER_ENTRIES, 0xBE3EDC0BU),
    sources         = GEN_INDEX_TABLE(SOURCE_ENTRIES, 0xAB99254BU),
    three_controls  = GEN_INDEX_TABLE(THREE_CONTROL_ENTRIES, 0xD8F16ADFU),
    three_modifiers = GEN_INDEX_TABLE(THREE_MODIFIER_ENTRIES, 0xD8F16ADFU);

#define BITS(high, low) {{{high, low}}, 1}
#define BIT(at) BITS(at, at)
#define PIECES(...) {{__VA_ARGS__}, ARRAY_LENGTH(((struct gen_bit_range[]){__VA_ARGS__}))}

static struct gen_code encode(struct arena *arena, const struct intel_device *device,
                              struct gen_program program)
{
    return gen_encode_with(&gen9_encoding, arena, device, program);
}

static struct gen_program decode(struct arena *arena, const struct intel_device *device,
                                 struct gen_code code)
{
    return gen_decode_with(&gen9_encoding, arena, device, code);
}

const struct gen_encoding gen9_encoding = {
    .encode = encode,
    .decode = decode,
    .opcodes = GEN_OPCODE_CODES(OPCODES),
    .register_types = GEN_TYPE_CODES(REGISTER_TYPES),
    .immediate_types = GEN_TYPE_CODES(IMMEDIATE_TYPES),
    .three_source_types = GEN_TYPE_CODES(THREE_SOURCE_TYPES),
    .sampler_messages =
        1U << GEN_SAMPLE | 1U << GEN_SAMPLE_B | 1U << GEN_SAMPLE_L | 1U << GEN_SAMPLE_C |
        1U << GEN_SAMPLE_D | 1U << GEN_SAMPLE_B_C | 1U << GEN_SAMPLE_L_C | 1U << GEN_SAMPLE_D_C |
        1U << GEN_SAMPLE_LZ | 1U << GEN_SAMPLE_C_LZ | 1U << GEN_LD | 1U << GEN_LD_LZ |
        1U << GEN_LD2DMS_W | 1U << GEN_LD_MCS | 1U << GEN_GATHER4 | 1U << GEN_GATHER4_C |
        1U << GEN_GATHER4_PO | 1U << GEN_GATHER4_PO_C | 1U << GEN_LOD | 1U << GEN_RESINFO |
        1U << GEN_SAMPLEINFO,

    .opcode = BITS(6, 0),
    .align16 = BIT(8),
    .no_dependency_clear = BIT(9),
    .no_dependency_check = BIT(10),
    .channel_group = BITS(13, 11),
    .thread_control = BITS(15, 14),
    .predicate = BITS(19, 16),
    .invert_predicate = BIT(20),
    .execution_size = BITS(23, 21),
    .condition = BITS(27, 24),
    .math = BITS(27, 24),
    .write_accumulator = BIT(28),
    .compacted = BIT(29),
    .breakpoint = BIT(30),
    .saturate = BIT(31),
    .flag = BITS(33, 32),
    .no_mask = BIT(34),

    .dst = {
        .file = BITS(36, 35), .type = BITS(40, 37), .offset = BITS(52, 48), .number = BITS(60, 53),
        .horizontal = BITS(62, 61), .components = BITS(51, 48), .indirect = BIT(63),
        .address_word = BITS(60, 57), .displacement = PIECES({56, 48}, {47, 47}),
    },
    .src = {{
        .file = BITS(42, 41), .type = BITS(46, 43), .offset = BITS(68, 64), .number = BITS(76, 69),
        .absolute = BIT(77), .negate = BIT(78),
        .horizontal = BITS(81, 80), .width = BITS(84, 82), .vertical = BITS(88, 85),
        .components = PIECES({67, 64}, {83, 80}), .indirect = BIT(79),
        .address_word = BITS(76, 73), .displacement = PIECES({72, 64}, {95, 95}),
    }, {
        .file = BITS(90, 89), .type = BITS(94, 91), .offset = BITS(100, 96),
        .number = BITS(108, 101), .absolute = BIT(109), .negate = BIT(110),
        .horizontal = BITS(113, 112), .width = BITS(116, 114), .vertical = BITS(120, 117),
        .components = PIECES({99, 96}, {115, 112}), .indirect = BIT(111),
        .address_word = BITS(108, 105), .displacement = PIECES({104, 96}, {121, 121}),
    }},
    .immediate = BITS(127, 96),
    .immediate64_low = BITS(95, 64),
    .immediate64_high = BITS(127, 96),

    .three_source = {
        .source_type = BITS(45, 43), .dst_type = BITS(48, 46), .write_mask = BITS(52, 49),
        .dst_dword = BITS(55, 53), .dst_number = BITS(63, 56),
        .src = {
            {.absolute = BIT(37), .negate = BIT(38), .replicate = BIT(64),
             .swizzle = BITS(72, 65), .dword = BITS(75, 73), .number = BITS(83, 76)},
            {.absolute = BIT(39), .negate = BIT(40), .replicate = BIT(85), .is_half = BIT(36),
             .swizzle = BITS(93, 86), .dword = BITS(96, 94), .number = BITS(104, 97)},
            {.absolute = BIT(41), .negate = BIT(42), .replicate = BIT(106), .is_half = BIT(35),
             .swizzle = BITS(114, 107), .dword = BITS(117, 115), .number = BITS(125, 118)},
        },
    },
    .send = {
        .sfid = BITS(27, 24), .descriptor = BITS(126, 96), .end_of_thread = BIT(127),
        .extended = PIECES({67, 64}, {83, 80}, {88, 85}, {94, 91}),
    },
    .split_send = {
        .dst_is_grf = BIT(35), .src1_is_grf = BIT(36), .src1_number = BITS(51, 44),
        .src1_length = BITS(67, 64), .descriptor_in_a0 = BIT(77), .extended_in_a0 = BIT(61),
        .extended_dword = BITS(82, 80), .extended = BITS(95, 80),
    },
    .jip = BITS(127, 96),
    .uip = BITS(95, 64),

    .compact = {
        .common = {
            .fixed = {{BIT(11), 0}, {BIT(47), 0}, {BIT(95), 0}},
            .copied = {{BITS(6, 0), BITS(6, 0)}, {BITS(27, 24), BITS(27, 24)}, {BIT(28), BIT(23)},
                       {BIT(30), BIT(7)}, {BITS(60, 53), BITS(47, 40)},
                       {BITS(76, 69), BITS(55, 48)}},
            .indexed = {
                {PIECES({8, 8}, {34, 34}, {10, 9}, {23, 12}, {33, 31}), BITS(12, 8), &controls},
                {PIECES({46, 35}, {94, 89}, {63, 61}), BITS(17, 13), &types},
                {BITS(88, 77), BITS(34, 30), &sources},
            },
        },
        .with_register = {
            .fixed = {{BITS(127, 121), 0}},
            .copied = {{BITS(108, 101), BITS(63, 56)}},
            .indexed = {{PIECES({52, 48}, {68, 64}, {100, 96}), BITS(22, 18), &subregisters},
                        {BITS(120, 109), BITS(39, 35), &sources}},
        },
        .with_immediate = {
            .indexed = {{PIECES({52, 48}, {68, 64}), BITS(22, 18), &subregisters}},
        },
        .immediate = PIECES({63, 56}, {39, 35}),
        .three_source = {
            .fixed = {{BITS(72, 65), GEN_XYZW}, {BITS(93, 86), GEN_XYZW},
                      {BITS(114, 107), GEN_XYZW},
                      {PIECES({63, 63}, {83, 83}, {104, 104}, {125, 125}), 0}},
            .copied = {{BITS(6, 0), BITS(6, 0)}, {BITS(31, 30), BITS(31, 30)},
                       {BITS(62, 56), BITS(18, 12)},
                       /* Each source's replicate bit, dword and register. */
                       {BIT(64), BIT(28)}, {BITS(75, 73), BITS(36, 34)},
                       {BITS(82, 76), BITS(49, 43)},
                       {BIT(85), BIT(32)}, {BITS(96, 94), BITS(39, 37)},
                       {BITS(103, 97), BITS(56, 50)},
                       {BIT(106), BIT(33)}, {BITS(117, 115), BITS(42, 40)},
                       {BITS(124, 118), BITS(63, 57)}},
            .indexed = {{PIECES({28, 7}, {36, 32}), BITS(9, 8), &three_controls},
                        {BITS(55, 37), BITS(11, 10), &three_modifiers}},
        },
    },
};

const struct gen_timing_table gen9_timing = {
    .bank_bits = 0x41,
    .costs = {
        [GEN_COST_BRANCH] = {GEN_UNIT_NONE, .issue = {8, 0}},
        [GEN_COST_ALU] = {GEN_UNIT_FPU, .issue = {0, 2}, .busy = {0, 2}, .result = {8, 0},
                          .accumulator = 4, .flag = 12},
        [GEN_COST_ALU_64] = {GEN_UNIT_FPU, .issue = {0, 4}, .busy = {0, 4}, .result = {12, 0},
                             .accumulator = 8, .flag = 16},
        [GEN_COST_DWORD_MULTIPLY] = {GEN_UNIT_FPU, .issue = {0, 4}, .busy = {0, 4},
                                     .result = {12, 0}, .accumulator = 8, .flag = 16},
        [GEN_COST_PLANE] = {GEN_UNIT_FPU, .issue = {0, 4}, .busy = {0, 4}, .result = {12, 0},
                            .accumulator = 8, .flag = 16},
        [GEN_COST_DOT_PRODUCT] = {GEN_UNIT_FPU, .issue = {0, 2}, .busy = {0, 2},
                                  .result = {12, 0}, .accumulator = 8, .flag = 16},
        [GEN_COST_GATHER] = {GEN_UNIT_FPU, .issue = {22, 0}, .busy = {42, 0}, .result = {8, 0},
                             .accumulator = 4, .flag = 12},
        [GEN_COST_CONTROL] = {GEN_UNIT_FPU, .issue = {20, 0}, .busy = {4, 0}},
        [GEN_COST_MATH] = {GEN_UNIT_MATH, .issue = {-2, 4}, .busy = {0, 4}, .result = {16, 0}},
        [GEN_COST_POW] = {GEN_UNIT_MATH, .issue = {-2, 4}, .busy = {0, 8}, .result = {24, 0}},
        [GEN_COST_DIVIDE] = {GEN_UNIT_MATH, .issue = {2, 0}, .busy = {26, 0}, .result = {28, 0}},
        [GEN_COST_SAMPLER] = {GEN_UNIT_SAMPLER, .issue = {2, 0}, .busy = {0, 16},
                              .result = {750, 2}, .read = {8, 2}},
        [GEN_COST_URB] = {GEN_UNIT_URB, .issue = {2, 0}, .busy = {0, 6}, .result = {200, 0},
                          .read = {32, 0}},
        [GEN_COST_RENDER] = {GEN_UNIT_RENDER, .issue = {2, 0}, .busy = {0, 450},
                             .result = {300, 0}, .read = {10, 0}},
        [GEN_COST_CONSTANT] = {GEN_UNIT_CONSTANT, .issue = {2, 0}, .busy = {0, 16},
                               .result = {100, 0}, .read = {10, 0}},
        [GEN_COST_DATA] = {GEN_UNIT_DATA, .issue = {2, 0}, .busy = {0, 20}, .result = {100, 0},
                           .read = {10, 0}},
        [GEN_COST_ATOMIC] = {GEN_UNIT_DATA, .issue = {2, 0}, .busy = {30, 400},
                             .result = {100, 0}, .read = {10, 0}, .result_per_response = 400},
        [GEN_COST_FENCE] = {GEN_UNIT_DATA, .issue = {2, 0}, .busy = {30, 0}, .result = {100, 0},
                            .read = {10, 0}},
        [GEN_COST_INTERPOLATOR] = {GEN_UNIT_INTERPOLATOR, .issue = {2, 0}, .busy = {14, 0},
                                   .result = {90, 0}},
        [GEN_COST_BARRIER] = {GEN_UNIT_GATEWAY, .issue = {90, 0}},
        [GEN_COST_SPAWNER] = {GEN_UNIT_SPAWNER, .issue = {2, 0}, .read = {10, 0}},
    },
};
// clang-format on
