/* The hardware's rules for the operands of arithmetic: their regions and types, and what each
 * opcode takes. */
#include "intel/isa/rules.h"
#include "intel/isa/timing.h"

#define EACH_SOURCE(source, inst)                                                          \
    for (const struct gen_operand *source = (inst)->src, /* NOLINT: it declares a name. */ \
             *end = (inst)->src + gen_source_count(inst);                                  \
         (source) < end; (source)++)

static bool has_source_type(const struct gen_inst *inst, unsigned type)
{
    EACH_SOURCE(source, inst)
        if (source->type == type)
            return true;
    return false;
}

static bool has_type(const struct gen_inst *inst, unsigned type)
{
    return inst->dst.type == type || has_source_type(inst, type);
}

static unsigned destination_span(const struct gen_inst *inst)
{
    return inst->dst.offset + (inst->size - 1) * destination_stride(inst) +
           gen_type_size(inst->dst.type);
}

/* From the start of the operand's register. */
static unsigned element_offset(const struct gen_operand *source, unsigned channel)
{
    unsigned element =
        channel / source->width * source->vertical + channel % source->width * source->horizontal;
    return source->offset + element * gen_type_size(source->type);
}

static const char *check_operand_fields(const struct intel_device *device,
                                        const struct gen_operand *operand)
{
    REQUIRE(operand->file == GEN_GRF || operand->file == GEN_ARF, "not a register");
    REQUIRE(is_register_type(device, operand->type), "a register cannot have this type");
    REQUIRE(is_one_of(operand->horizontal, 1 | POWERS_TO(4)), "no such horizontal stride");
    if (operand->indirect)
        return operand->file == GEN_GRF ? NULL : "only the GRF can be addressed indirectly";
    REQUIRE(operand->offset < GEN_REGISTER_SIZE, "the offset lies outside the register");
    REQUIRE(operand->offset % gen_type_size(operand->type) == 0, "an operand is not aligned");
    REQUIRE(operand->file != GEN_GRF || operand->number < device->register_count,
            "no such register");
    return NULL;
}

static const char *check_fields(const struct intel_device *device, const struct gen_inst *inst)
{
    const char *broken = check_operand_fields(device, &inst->dst);
    REQUIRE(!inst->dst.negate && !inst->dst.absolute, "a destination takes no modifier");
    EACH_SOURCE(source, inst) {
        if (broken || source->file == GEN_IMMEDIATE)
            continue;
        REQUIRE(!gen_is_null(*source), "a source is null");
        REQUIRE(is_one_of(source->width, POWERS_TO(16)), "no such width");
        REQUIRE(is_one_of(source->vertical, 1 | POWERS_TO(32)) ||
                    (source->vertical == GEN_VXH && source->indirect),
                "no such vertical stride");
        broken = check_operand_fields(device, source);
    }
    return broken;
}

static const char *check_immediates(const struct intel_device *device, const struct gen_inst *inst)
{
    EACH_SOURCE(source, inst) {
        if (source->file != GEN_IMMEDIATE)
            continue;
        REQUIRE(!gen_is_three_source(inst), "a three-source instruction takes no immediate");
        REQUIRE(source + 1 == end, "only the last source can be an immediate");
        REQUIRE(is_one_of(source->type, device->generation->encoding->immediate_types.known_types),
                "an immediate cannot have this type");
        REQUIRE(!source->negate && !source->absolute, "an immediate takes no modifier");
        REQUIRE(gen_type_size(source->type) < 8 || source == inst->src,
                "a 64-bit immediate must be the only source");
        REQUIRE(inst->op != GEN_MATH || source != inst->src, "math needs a register as src0");
        if (gen_type_is_vector(source->type)) {
            REQUIRE(destination_stride(inst) == gen_type_size(source->type),
                    "a vector immediate needs a stride of 2 bytes, or 4 for floats");
            /* Compaction turns a plain 0.0 into a vector wherever it lands. */
            REQUIRE(inst->dst.offset % 16 == 0 || source->immediate == 0,
                    "a vector immediate needs a destination aligned to 16 bytes");
        }
    }
    return NULL;
}

static const char *check_region(const struct gen_inst *inst, const struct gen_operand *source)
{
    unsigned vertical = source->vertical, width = source->width, horizontal = source->horizontal;
    REQUIRE(inst->size >= width, "the width exceeds the execution size");
    REQUIRE(width > 1 || horizontal == 0, "a width of 1 needs a horizontal stride of 0");
    if (vertical == GEN_VXH) {
        REQUIRE(source->address_word + inst->size / width <= 16, "a0 has only 16 words");
        return NULL;
    }
    REQUIRE(inst->size != width || horizontal == 0 || vertical == width * horizontal,
            "a single row needs a vertical stride of width * horizontal stride");
    REQUIRE(inst->size > 1 || vertical == 0, "one channel needs a vertical stride of 0");
    REQUIRE(vertical || horizontal || width == 1, "a scalar needs a width of 1");
    for (unsigned first = 0; first < inst->size && width > 1 && !source->indirect; first += width)
        REQUIRE(element_offset(source, first) / GEN_REGISTER_SIZE ==
                    element_offset(source, first + width - 1) / GEN_REGISTER_SIZE,
                "a row crosses from one register into the next");
    return NULL;
}

static const char *check_regions(const struct gen_inst *inst)
{
    if (inst->align16 || gen_is_three_source(inst))
        return NULL;
    EACH_SOURCE(source, inst) {
        const char *broken = source->file == GEN_IMMEDIATE ? NULL : check_region(inst, source);
        if (broken)
            return broken;
    }
    return NULL;
}

static const char *check_spans(const struct intel_device *device, const struct gen_inst *inst)
{
    if (!inst->dst.indirect && !gen_is_null(inst->dst))
        REQUIRE(destination_span(inst) <= 2 * GEN_REGISTER_SIZE,
                "the destination spans more than two registers");
    unsigned file_bytes = device->register_count * GEN_REGISTER_SIZE;
    if (is_direct_grf(inst->dst))
        REQUIRE(inst->dst.number * GEN_REGISTER_SIZE + destination_span(inst) <= file_bytes,
                "the destination runs past the last register");
    EACH_SOURCE(source, inst) {
        if (!is_direct_grf(*source))
            continue;
        unsigned span = element_offset(source, inst->size - 1) + gen_type_size(source->type);
        REQUIRE(span <= 2 * GEN_REGISTER_SIZE, "a source spans more than two registers");
        if (inst->op == GEN_PLN && source != inst->src)
            span = inst->size * 8;
        REQUIRE(source->number * GEN_REGISTER_SIZE + span <= file_bytes,
                "a source runs past the last register");
    }
    return NULL;
}

/* An instruction that writes two registers runs as two halves, one after the other. */
static const char *check_overlap(const struct gen_inst *inst)
{
    if (!is_direct_grf(inst->dst) || destination_span(inst) <= GEN_REGISTER_SIZE)
        return NULL;
    const char *rule = "the first half overwrites what the second half reads";
    unsigned half = inst->size / 2, stride = destination_stride(inst);
    unsigned start = inst->dst.number * GEN_REGISTER_SIZE + inst->dst.offset;
    if (inst->op == GEN_PLN) {
        unsigned number = inst->dst.number, second = inst->src[1].number + 2;
        return number == inst->src[0].number || number == second || number == second + 1 ? rule
                                                                                         : NULL;
    }
    EACH_SOURCE(source, inst) {
        if (!is_direct_grf(*source) || (unsigned)(inst->dst.number - source->number + 1) > 2)
            continue;
        for (unsigned channel = half; channel < inst->size; channel++) {
            unsigned first = source->number * GEN_REGISTER_SIZE + element_offset(source, channel);
            for (unsigned byte = first; byte < first + gen_type_size(source->type); byte++)
                REQUIRE(byte - start >= half * stride ||
                            (byte - start) % stride >= gen_type_size(inst->dst.type),
                        rule);
        }
    }
    return NULL;
}

/* For a destination of bytes. The sign of the type does not matter. */
static bool is_plain_copy(const struct gen_inst *inst)
{
    return inst->op == GEN_MOV && !inst->saturate && !inst->src[0].negate &&
           !inst->src[0].absolute && gen_type_size(inst->src[0].type) == 1;
}

static const char *check_narrowing(const struct gen_inst *inst)
{
    unsigned size = gen_type_size(inst->dst.type), execution = 2;
    EACH_SOURCE(source, inst) {
        unsigned from = gen_type_size(source->type);
        execution = MAX(execution, from);
        REQUIRE(!(size == 8 && (from == 1 || source->type == GEN_HF)) &&
                    !(from == 8 && (size == 1 || inst->dst.type == GEN_HF)),
                "bytes and half floats do not convert to or from 64-bit types");
    }
    if (inst->size == 1)
        return NULL;
    if (destination_stride(inst) == 1)
        return is_plain_copy(inst) ? NULL : "only a plain copy can write packed bytes";
    /* check_half_floats has the rules for these. */
    if (execution <= size || (inst->dst.type == GEN_HF && has_source_type(inst, GEN_F)) ||
        has_source_type(inst, GEN_HF))
        return NULL;
    REQUIRE((size == 1 && is_plain_copy(inst)) || destination_stride(inst) == execution,
            "a narrow destination needs the stride of the execution type");
    REQUIRE(inst->dst.indirect || inst->dst.offset % execution <= (size == 1),
            "a narrow destination needs the alignment of the execution type");
    return NULL;
}

static const char *check_mixed_source(const struct gen_inst *inst, const struct gen_operand *source)
{
    bool in_accumulator = gen_is_arf(*source, GEN_ARF_ACCUMULATOR) ||
                          gen_opcodes[inst->op].traits & GEN_READS_ACCUMULATOR;
    REQUIRE(!source->indirect, "mixed precision allows no indirect source");
    if (gen_is_three_source(inst) || source->file == GEN_IMMEDIATE)
        return NULL;
    if (inst->align16)
        REQUIRE(source->vertical == 4 && inst->size <= 8 && !in_accumulator,
                "mixed precision in Align16 takes packed registers and at most 8 channels");
    REQUIRE(inst->op != GEN_MATH || source->type != GEN_HF || source->horizontal > 1,
            "mixed precision in math needs strided half floats");
    REQUIRE(!in_accumulator || inst->dst.type != GEN_HF || inst->dst.horizontal == 2,
            "half floats from the accumulator need a stride of 2");
    return NULL;
}

static const char *check_half_floats(const struct gen_inst *inst)
{
    if (!has_type(inst, GEN_HF))
        return NULL;
    bool to_half = inst->dst.type == GEN_HF, mixed = has_type(inst, GEN_F);
    unsigned stride = destination_stride(inst);
    EACH_SOURCE(source, inst) {
        if (to_half ? !gen_type_is_float(source->type)
                    : source->type == GEN_HF && !gen_type_is_float(inst->dst.type))
            REQUIRE(stride == 4 && inst->dst.offset % 4 == 0,
                    "between integers and half floats the destination takes whole dwords");
        if (mixed)
            PASS(check_mixed_source(inst, source));
    }
    if (to_half && mixed)
        REQUIRE(stride == 4 || (stride == 2 && inst->dst.offset % 16 == 0 && inst->size <= 8),
                "packed half floats from floats need 16-byte alignment and at most 8 channels");
    if (mixed && inst->op != GEN_MOV && (inst->dst.type == GEN_F || stride == 2))
        REQUIRE(inst->size <= 8, "mixed precision is limited to 8 channels");
    return NULL;
}

static const char *check_three_source(const struct gen_inst *inst)
{
    if (!gen_is_three_source(inst))
        return NULL;
    REQUIRE(is_direct_grf(inst->dst), "three-source operands must be direct GRF registers");
    REQUIRE(inst->dst.horizontal <= 1, "a three-source destination must be packed");
    REQUIRE(inst->dst.offset % 16 == 0, "a three-source destination must be aligned to 16 bytes");
    REQUIRE(inst->size < 32 || !inst->condition, "32 channels allow no condition here");
    unsigned type = inst->src[0].type;
    bool single_or_half = type == GEN_F || type == GEN_HF;
    EACH_SOURCE(source, inst) {
        REQUIRE(is_direct_grf(*source), "three-source operands must be direct GRF registers");
        if (gen_is_scalar(*source)) {
            REQUIRE(source->type != GEN_DF && source->offset % 4 == 0,
                    "only a dword can be replicated");
        } else {
            REQUIRE(source->vertical == source->width && source->horizontal == (source->width > 1),
                    "a three-source operand must be packed or scalar");
            REQUIRE(source->offset % 16 == 0,
                    "a packed three-source operand must be aligned to 16 bytes");
        }
        REQUIRE(single_or_half ? source->type == GEN_F || source->type == GEN_HF
                               : source->type == type,
                "the three sources must have one type");
    }
    if (inst->op == GEN_BFE || inst->op == GEN_BFI2)
        REQUIRE(gen_type_is_dword(type) && gen_type_is_dword(inst->dst.type),
                "bit fields need dwords");
    else
        REQUIRE(gen_type_is_float(inst->dst.type), "the destination must be a float");
    if (inst->op == GEN_LRP || inst->op == GEN_CSEL)
        REQUIRE(!has_type(inst, GEN_HF) && !has_type(inst, GEN_DF), "this opcode needs floats");
    if (inst->op == GEN_CSEL)
        REQUIRE(inst->condition && !inst->predicate, "csel needs a condition and no predicate");
    if (inst->op == GEN_BFI2) {
        REQUIRE(!inst->condition && !inst->saturate, "bfi2 takes no condition or saturation");
        REQUIRE(type == inst->dst.type, "the sources of bfi2 need its destination's type");
    }
    return NULL;
}

static const char *check_align16(const struct gen_inst *inst)
{
    if (!inst->align16 || gen_is_three_source(inst))
        return NULL;
    REQUIRE(inst->dst.horizontal <= 1, "Align16 needs a packed destination");
    REQUIRE(inst->dst.indirect || inst->dst.offset % 16 == 0, "Align16 offsets are 0 or 16 bytes");
    EACH_SOURCE(source, inst) {
        if (gen_type_size(inst->dst.type) == 8 && gen_type_size(source->type) < 8)
            REQUIRE(inst->size <= 2, "Align16 widens to 64 bits for at most 2 channels");
        if (source->file == GEN_IMMEDIATE)
            continue;
        REQUIRE(is_one_of(source->vertical, 1 | 1 << 2 | 1 << 4),
                "Align16 needs a vertical stride of 0, 2 or 4");
        REQUIRE(source->indirect || source->offset % 16 == 0, "Align16 offsets are 0 or 16 bytes");
    }
    return NULL;
}

static const char *check_math(const struct gen_inst *inst)
{
    if (inst->op != GEN_MATH)
        return NULL;
    REQUIRE(is_one_of(inst->math, 0xFEFE), "no such math function");
    REQUIRE(inst->dst.file == GEN_GRF && inst->dst.horizontal <= 1,
            "math needs a packed GRF destination");
    REQUIRE(inst->dst.indirect || destination_span(inst) <= GEN_REGISTER_SIZE ||
                destination_span(inst) - GEN_REGISTER_SIZE ==
                    (unsigned)GEN_REGISTER_SIZE - inst->dst.offset,
            "math must split its destination evenly between two registers");
    bool divides = gen_math_divides_integers(inst->math);
    REQUIRE(inst->size <= (divides || has_type(inst, GEN_HF) ? 8 : 16),
            "too many channels for this math function");
    EACH_SOURCE(source, inst) {
        REQUIRE(divides ? gen_type_is_dword(source->type) && source->type == inst->dst.type
                        : gen_type_is_float(source->type) && gen_type_is_float(inst->dst.type),
                "the wrong type for this function");
        REQUIRE(!divides || (!source->negate && !source->absolute),
                "integer division takes no source modifier");
    }
    return NULL;
}

static const char *check_multiply(const struct gen_inst *inst)
{
    if (inst->op == GEN_MACH || (inst->op == GEN_MUL && gen_type_is_dword(inst->dst.type) &&
                                 gen_is_arf(inst->dst, GEN_ARF_ACCUMULATOR)))
        REQUIRE(inst->size <= 8, "the accumulator holds 8 integer products");
    if (inst->op != GEN_MUL || gen_type_is_float(inst->src[0].type))
        return NULL;
    bool dword = gen_type_is_dword(inst->src[0].type) || gen_type_is_dword(inst->src[1].type);
    REQUIRE(!dword || gen_type_size(inst->src[0].type) >= 4,
            "of mixed widths, the dword must be src0");
    EACH_SOURCE(source, inst)
        REQUIRE(!gen_is_arf(*source, GEN_ARF_ACCUMULATOR),
                "an integer multiply cannot read the accumulator");
    REQUIRE(!gen_type_is_float(inst->dst.type), "a product of integers cannot become a float");
    REQUIRE(gen_execution_type_size(inst) < 8, "qwords cannot be multiplied");
    REQUIRE(!dword || gen_type_size(inst->dst.type) == 8 || (!inst->saturate && !inst->condition),
            "a dword multiply takes no saturation or condition");
    return NULL;
}

static const char *check_opcode(const struct gen_inst *inst)
{
    unsigned traits = gen_opcodes[inst->op].traits;
    REQUIRE(inst->no_mask || inst->size >= 4, "fewer than 4 channels need NoMask");
    if (inst->op == GEN_CMP || inst->op == GEN_CMPN)
        REQUIRE(inst->condition, "cmp needs a condition");
    if (inst->op == GEN_SEL)
        REQUIRE(!inst->predicate != !inst->condition, "sel needs a predicate or a condition");
    if (inst->op == GEN_PLN)
        REQUIRE((inst->size == 8 || inst->size == 16) && is_direct_grf(inst->src[0]) &&
                    is_direct_grf(inst->src[1]) && inst->src[0].offset % 16 == 0 &&
                    inst->src[1].offset == 0,
                "pln needs 8 or 16 channels, an aligned plane and whole registers");
    if (traits & GEN_LOGIC)
        REQUIRE(inst->condition < GEN_OVERFLOW, "a logic operation cannot take this condition");
    EACH_SOURCE(source, inst) {
        bool is_float = gen_type_is_float(source->type);
        REQUIRE(!(traits & GEN_INTEGER_ONLY) || !is_float, "this opcode needs integers");
        REQUIRE(!(traits & GEN_FLOAT_ONLY) || is_float, "this opcode needs floats");
        if (inst->op == GEN_ADD || inst->op == GEN_MUL)
            REQUIRE(is_float == gen_type_is_float(inst->src[0].type),
                    "floats and integers cannot be mixed");
        if (traits & GEN_LOGIC)
            REQUIRE(!source->absolute &&
                        !(source->negate && gen_is_arf(*source, GEN_ARF_ACCUMULATOR)),
                    "a logic operation cannot take this modifier");
        else
            REQUIRE(!inst->condition || !source->negate || source->type != GEN_UD,
                    "a negated unsigned source allows no condition");
    }
    return NULL;
}

static bool is_control(const struct gen_operand *operand)
{
    return gen_is_arf(*operand, GEN_ARF_CONTROL);
}

static const char *check_sizes(const struct gen_inst *inst)
{
    unsigned traits = gen_opcodes[inst->op].traits;
    EACH_SOURCE(source, inst) {
        bool is_qword = gen_type_size(source->type) == 8;
        REQUIRE(!is_qword || traits & GEN_TAKES_QWORDS, "this opcode takes no 64-bit type");
        REQUIRE(source->type != GEN_HF || traits & GEN_TAKES_HALVES,
                "this opcode takes no half floats");
        REQUIRE(!is_qword || inst->size <= 8, "64-bit types are limited to 8 channels");
        REQUIRE(inst->op == GEN_MOV || (source->type == GEN_DF) == has_type(inst, GEN_DF),
                "only a mov converts to or from doubles");
    }
    return NULL;
}

static const char *check_special_registers(const struct gen_inst *inst)
{
    bool uses_control = is_control(&inst->dst);
    EACH_SOURCE(source, inst) {
        uses_control |= is_control(source);
        REQUIRE(source == inst->src || !source->indirect || source->vertical != GEN_VXH,
                "only src0 can have an address for each row");
    }
    REQUIRE(!uses_control || inst->thread_control == GEN_THREAD_SWITCH,
            "an instruction that names cr0 must switch threads");
    return NULL;
}

const char *gen_check_alu(const struct intel_device *device, const struct gen_inst *inst)
{
    PASS(check_fields(device, inst));
    PASS(check_immediates(device, inst));
    PASS(check_three_source(inst));
    PASS(check_align16(inst));
    PASS(check_regions(inst));
    PASS(check_spans(device, inst));
    PASS(check_opcode(inst));
    PASS(check_math(inst));
    PASS(check_half_floats(inst));
    PASS(check_narrowing(inst));
    PASS(check_sizes(inst));
    PASS(check_special_registers(inst));
    PASS(check_overlap(inst));
    return check_multiply(inst);
}
