/* Instructions as text, close to Intel's assembly syntax. `rN.k` counts k in elements of the
 * operand's type. Messages are spelled out and targets are labels, so that two listings differ
 * only where the code does. */
#include "intel/isa/code.h"
#include "intel/isa/messages.h"

#include <stdarg.h>

enum { OPERAND_COLUMN = 26, OPERAND_WIDTH = 18 };

struct line {
    char *text;
    size_t length;
};

__attribute__((format(printf, 2, 3))) static void add(struct line *line, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int added =
        vsnprintf(line->text + line->length, GEN_TEXT_SIZE - line->length, format, arguments);
    va_end(arguments);
    line->length = MIN(line->length + added, GEN_TEXT_SIZE - 1);
}

static void move_to(struct line *line, size_t column)
{
    add(line, "%*s", (int)(column > line->length ? column - line->length : 1), "");
}

/* A name from a table with gaps. The printer also shows instructions that are not legal. */
#define NAME(table, index) ((index) < ARRAY_LENGTH(table) && (table)[index] ? (table)[index] : "?")

const char *const gen_type_names[16] = {"ud", "d",  "uw", "w",  "ub", "b", "df",
                                        "f",  "uq", "q",  "hf", "uv", "v", "vf"};
const char *const gen_condition_names[16] = {"",   "eq", "ne", "gt", "ge",
                                             "lt", "le", NULL, "ov", "un"};
const char *const gen_predicate_names[16] = {"",        "",        ".anyv",   ".allv",  ".any2h",
                                             ".all2h",  ".any4h",  ".all4h",  ".any8h", ".all8h",
                                             ".any16h", ".all16h", ".any32h", ".all32h"};
const char *const gen_math_names[16] = {NULL,       "inv",       "log",  "exp",   "sqrt", "rsq",
                                        "sin",      "cos",       NULL,   "fdiv",  "pow",  "idiv",
                                        "quotient", "remainder", "invm", "rsqrtm"};
const char *const gen_architecture_names[16] = {"null", "a",  "acc", "f",  "ce",  NULL, NULL,
                                                "sr",   "cr", "n",   "ip", "tdr", "tm"};
static const char *const atomic_names[] = {
    NULL,          "and",       "or",   "xor",      "exchange",
    "increment",   "decrement", "add",  "subtract", "reverse_subtract",
    "imax",        "imin",      "umax", "umin",     "compare_exchange",
    "predecrement"};
static const char *const float_atomic_names[] = {NULL, "fmax", "fmin", "fcompare_exchange"};
static const char *const render_form_names[] = {"simd16", "replicated", "dual_low", "dual_high",
                                                "simd8"};
static const char *const interpolation_names[] = {"shared_offset", "sample", "centroid",
                                                  "channel_offsets"};
static const char *const data0_names[] = {
    [GEN_BLOCK_READ] = "block read",
    [GEN_UNALIGNED_BLOCK_READ] = "unaligned block read",
    [GEN_DWORD_READ] = "dword read",
    [GEN_BYTE_READ] = "byte read",
    [GEN_FENCE] = "fence",
    [GEN_BLOCK_WRITE] = "block write",
    [GEN_DWORD_WRITE] = "dword write",
    [GEN_BYTE_WRITE] = "byte write",
};
static const char *const data1_names[] = {
    [GEN_UNTYPED_READ] = "untyped read",
    [GEN_UNTYPED_ATOMIC] = "untyped atomic",
    [GEN_TYPED_READ] = "typed read",
    [GEN_TYPED_ATOMIC] = "typed atomic",
    [GEN_UNTYPED_WRITE] = "untyped write",
    [GEN_TYPED_WRITE] = "typed write",
    [GEN_UNTYPED_FLOAT_ATOMIC] = "untyped atomic",
    [GEN_A64_BYTE_READ] = "a64 byte read",
    [GEN_A64_UNTYPED_READ] = "a64 untyped read",
    [GEN_A64_ATOMIC] = "a64 atomic",
    [GEN_A64_BLOCK_READ] = "a64 block read",
    [GEN_A64_UNTYPED_WRITE] = "a64 untyped write",
    [GEN_A64_BYTE_WRITE] = "a64 byte write",
    [GEN_A64_FLOAT_ATOMIC] = "a64 atomic",
};

static void add_components(struct line *line, unsigned mask)
{
    for (unsigned i = 0; i < 4; i++)
        if (mask >> i & 1)
            add(line, "%c", "xyzw"[i]);
}

static void add_immediate(struct line *line, const struct gen_inst *inst, struct gen_operand source)
{
    uint32_t bits = source.immediate;
    float value;
    memcpy(&value, &bits, sizeof value);
    if (source.type == GEN_F && value == value)
        add(line, "%.9g", value);
    else if (source.type == GEN_D || source.type == GEN_W)
        add(line, "%d", source.type == GEN_D ? (int32_t)bits : (int16_t)bits);
    else if (gen_type_size(source.type) == 8)
        add(line, "0x%08x%08x", inst->immediate_high, bits);
    else
        add(line, "0x%x", source.type == GEN_UW || source.type == GEN_HF ? bits & 0xFFFF : bits);
}

static void add_register(struct line *line, struct gen_operand operand, bool scalar)
{
    unsigned size = MAX(gen_type_size(operand.type), 1), kind = operand.number >> 4;
    if (operand.indirect) {
        add(line, "r[a0.%u%+d]", operand.address_word, operand.displacement);
        return;
    }
    if (operand.file == GEN_GRF)
        add(line, "r%u", operand.number);
    else if (gen_is_null(operand) || gen_is_arf(operand, GEN_ARF_IP))
        add(line, "%s", gen_architecture_names[kind]);
    else
        add(line, "%s%u", NAME(gen_architecture_names, kind), operand.number & 15);
    if (operand.offset || (scalar && !gen_is_null(operand)))
        add(line, ".%u", operand.offset / size);
    if (operand.offset % size)
        add(line, "+%u", operand.offset % size);
}

/* The two usual regions, packed and scalar, are told apart by `rN` and `rN.k` alone. */
static void add_source(struct line *line, const struct gen_inst *inst, struct gen_operand source)
{
    if (source.file == GEN_IMMEDIATE) {
        add_immediate(line, inst, source);
    } else {
        bool scalar = source.vertical == 0 && source.horizontal == 0;
        bool packed = source.vertical == source.width && source.horizontal == (source.width > 1);
        add(line, "%s%s",
            !source.negate                             ? ""
            : gen_opcodes[inst->op].traits & GEN_LOGIC ? "~"
                                                       : "-",
            source.absolute ? "(abs)" : "");
        add_register(line, source, scalar);
        if (source.vertical == GEN_VXH)
            add(line, "<%u,%u>", source.width, source.horizontal);
        else if (!scalar && (!packed || source.offset || source.indirect))
            add(line, "<%u;%u,%u>", source.vertical, source.width, source.horizontal);
        if (inst->align16 && !scalar && source.swizzle != GEN_XYZW) {
            add(line, ".");
            for (unsigned i = 0; i < 4; i++)
                add_components(line, 1U << (source.swizzle >> 2 * i & 3));
        }
    }
    add(line, ":%s", NAME(gen_type_names, source.type));
}

static void add_operands(struct line *line, const struct gen_inst *inst)
{
    add_register(line, inst->dst, inst->size == 1);
    if (inst->dst.horizontal > 1)
        add(line, "<%u>", inst->dst.horizontal);
    if (inst->masked_components) {
        add(line, ".");
        add_components(line, ~inst->masked_components);
    }
    add(line, ":%s", NAME(gen_type_names, inst->dst.type));
    for (unsigned i = 0; i < gen_source_count(inst); i++) {
        move_to(line, OPERAND_COLUMN + OPERAND_WIDTH * (i + 1));
        add_source(line, inst, inst->src[i]);
    }
}

static void add_surface(struct line *line, uint32_t descriptor)
{
    static const char *const special[] = {"bindless", "scratch", "shared", "stateless"};
    unsigned surface = gen_surface(descriptor);
    if (surface >= GEN_SURFACE_BINDLESS)
        add(line, " %s", special[surface - GEN_SURFACE_BINDLESS]);
    else
        add(line, " surface=%u", surface);
}

static void add_data0_message(struct line *line, const struct gen_inst *inst)
{
    uint32_t descriptor = inst->descriptor;
    unsigned type = gen_port_type(descriptor);
    if (inst->sfid == GEN_SFID_DATA0 && descriptor & GEN_SCRATCH_BLOCK) {
        add(line, "scratch %s offset=%u", descriptor & GEN_SCRATCH_BLOCK_WRITE ? "write" : "read",
            gen_scratch_block_offset(descriptor));
        return;
    }
    add(line, "%s%s", inst->sfid == GEN_SFID_CONSTANT ? "constant " : "", NAME(data0_names, type));
    if (type == GEN_BLOCK_READ || type == GEN_UNALIGNED_BLOCK_READ || type == GEN_BLOCK_WRITE)
        add(line, " bytes=%u", gen_block_bytes(descriptor));
    else if (type == GEN_BYTE_READ || type == GEN_BYTE_WRITE)
        add(line, " bytes=%u", gen_scattered_bytes(descriptor));
    add_surface(line, descriptor);
}

static void add_data1_message(struct line *line, uint32_t descriptor)
{
    unsigned type = gen_port_type(descriptor), operation = gen_atomic_operation(descriptor);
    add(line, "%s ", NAME(data1_names, type));
    if (gen_is_float_atomic(descriptor))
        add(line, "%s", NAME(float_atomic_names, operation));
    else if (type == GEN_UNTYPED_ATOMIC || type == GEN_TYPED_ATOMIC || type == GEN_A64_ATOMIC)
        add(line, "%s", NAME(atomic_names, operation));
    else if (type == GEN_A64_BYTE_READ || type == GEN_A64_BYTE_WRITE)
        add(line, "bytes=%u", gen_scattered_bytes(descriptor));
    else if (type == GEN_A64_BLOCK_READ)
        add(line, "bytes=%u", gen_block_bytes(descriptor));
    else
        add_components(line, gen_port_components(descriptor));
    if (type == GEN_A64_ATOMIC && descriptor & GEN_A64_WIDE_ATOMIC)
        add(line, " bytes=8");
    if (!gen_is_a64(descriptor))
        add_surface(line, descriptor);
}

static void add_message(struct line *line, const struct gen_inst *inst)
{
    uint32_t descriptor = inst->descriptor;
    switch (inst->sfid) {
    case GEN_SFID_SAMPLER: {
        const char *name = gen_sampler_messages[gen_sampler_type(descriptor)].mnemonic;
        add(line, "%s", name ? name : "sampler ?");
        add_surface(line, descriptor);
        add(line, " sampler=%u", gen_sampler_index(descriptor));
        break;
    }
    case GEN_SFID_URB: {
        unsigned operation = gen_urb_operation(descriptor);
        add(line, "urb %s slot=%u%s%s",
            operation == GEN_URB_WRITE  ? "write"
            : operation == GEN_URB_READ ? "read"
                                        : "?",
            gen_urb_slot(descriptor), descriptor & GEN_URB_PER_SLOT ? " per_slot" : "",
            descriptor & GEN_URB_MASKED ? " masked" : "");
        return;
    }
    case GEN_SFID_RENDER:
        if (gen_port_type(descriptor) == GEN_RENDER_WRITE)
            add(line, "render write %s", NAME(render_form_names, gen_render_form(descriptor)));
        else
            add(line, "render %s", gen_port_type(descriptor) == GEN_RENDER_READ ? "read" : "?");
        add(line, " target=%u%s%s", gen_surface(descriptor),
            descriptor & GEN_RENDER_UPPER_HALF ? " upper" : "",
            descriptor & GEN_RENDER_LAST ? " last" : "");
        break;
    case GEN_SFID_CONSTANT:
    case GEN_SFID_DATA0: add_data0_message(line, inst); break;
    case GEN_SFID_DATA1: add_data1_message(line, descriptor); break;
    case GEN_SFID_INTERPOLATOR:
        add(line, "interpolate %s data=0x%02x%s",
            interpolation_names[gen_interpolation_mode(descriptor)], gen_surface(descriptor),
            descriptor & GEN_INTERPOLATE_LINEAR ? " linear" : "");
        break;
    default:
        if (inst->sfid == GEN_SFID_GATEWAY && descriptor == GEN_BARRIER_DESCRIPTOR)
            add(line, "barrier");
        else if (inst->sfid == GEN_SFID_SPAWNER && inst->end_of_thread)
            add(line, "end of thread");
        else
            add(line, "sfid=%u descriptor=0x%08x", inst->sfid, descriptor);
    }
    if (gen_has_header(descriptor))
        add(line, " header");
}

static void add_payload(struct line *line, struct gen_operand operand, unsigned length)
{
    add_register(line, operand, false);
    if (length > 1 && operand.file == GEN_GRF)
        add(line, "-r%u", operand.number + length - 1);
}

static void add_send(struct line *line, const struct gen_inst *inst)
{
    add_payload(line, inst->dst, gen_response_length(inst->descriptor));
    move_to(line, OPERAND_COLUMN + OPERAND_WIDTH);
    add_payload(line, inst->src[0], gen_message_length(inst->descriptor));
    if (gen_source_count(inst) > 1) {
        add(line, ", ");
        add_payload(line, inst->src[1], inst->second_length);
    }
    move_to(line, OPERAND_COLUMN + 2 * OPERAND_WIDTH);
    add_message(line, inst);
    if (inst->descriptor_in_a0)
        add(line, " | a0.0");
    if (inst->extended_in_a0)
        add(line, " extended=a0.%u", inst->extended_descriptor);
    else if (inst->extended_descriptor)
        add(line, " extended=0x%08x", inst->extended_descriptor);
}

static void add_target(struct line *line, const char *field, uint32_t target,
                       const uint32_t *labels)
{
    add(line, "%s=%c%u", field, labels ? 'L' : '@', labels ? labels[target] : target);
}

static void format(struct line *line, const struct gen_inst *inst, const uint32_t *labels)
{
    const struct gen_opcode_info *info = &gen_opcodes[inst->op % GEN_OPCODE_COUNT];
    if (inst->op >= GEN_OPCODE_COUNT || info->form == GEN_FORM_INVALID) {
        add(line, "opcode 0x%02x", inst->op);
        return;
    }
    if (inst->predicate)
        add(line, "(%sf%u.%u%s) ", inst->invert_predicate ? "~" : "", inst->flag / 2,
            inst->flag % 2, NAME(gen_predicate_names, inst->predicate));
    add(line, "%s", info->mnemonic);
    if (info->form == GEN_FORM_BARE)
        return;
    if (inst->op == GEN_MATH)
        add(line, ".%s", NAME(gen_math_names, inst->math));
    if (inst->saturate)
        add(line, ".sat");
    if (inst->condition)
        add(line, ".%s", NAME(gen_condition_names, inst->condition));
    if (gen_writes_flag(inst))
        add(line, ".f%u.%u", inst->flag / 2, inst->flag % 2);
    add(line, " (%u", inst->size);
    if (inst->channel_offset)
        add(line, "|M%u", inst->channel_offset);
    add(line, ")");
    move_to(line, OPERAND_COLUMN);

    if (info->form == GEN_FORM_BRANCH) {
        add_target(line, "jip", inst->jip, labels);
        if (info->traits & GEN_HAS_UIP)
            add_target(line, " uip", inst->uip, labels);
    } else if (gen_is_send(inst)) {
        add_send(line, inst);
    } else {
        add_operands(line, inst);
    }
    add(line, "%s%s%s%s%s%s%s%s", inst->no_mask ? " NoMask" : "",
        inst->align16 && info->form != GEN_FORM_THREE_SOURCE ? " Align16" : "",
        inst->write_accumulator ? " AccWrEn" : "", inst->no_dependency_clear ? " NoDDClr" : "",
        inst->no_dependency_check ? " NoDDChk" : "",
        inst->thread_control == 1 ? " Atomic"
        : inst->thread_control    ? " Switch"
                                  : "",
        inst->breakpoint ? " Breakpoint" : "", inst->end_of_thread ? " EOT" : "");
}

void gen_format(char text[static GEN_TEXT_SIZE], const struct gen_inst *inst)
{
    format(&(struct line){text, 0}, inst, NULL);
}

void gen_format_message(char text[static GEN_TEXT_SIZE], const struct gen_inst *send)
{
    add_message(&(struct line){text, 0}, send);
}

void gen_print(struct arena *arena, FILE *out, struct gen_program program)
{
    size_t mark = arena->used;
    uint32_t *labels = NEW_ARRAY(arena, uint32_t, program.count + 1);
    for (const struct gen_inst *inst = program.insts; inst < program.insts + program.count;
         inst++) {
        if (gen_is_branch(inst))
            labels[inst->jip] = 1;
        if (gen_opcodes[inst->op].traits & GEN_HAS_UIP)
            labels[inst->uip] = 1;
    }
    for (uint32_t i = 0, count = 0; i <= program.count; i++)
        labels[i] = labels[i] ? ++count : 0;

    for (uint32_t i = 0; i <= program.count; i++) {
        if (labels[i])
            fprintf(out, "L%u:\n", labels[i]);
        /* A final nop only pads the code, and comes and goes with every change of its size. */
        if (i == program.count || (i + 1 == program.count && program.insts[i].op == GEN_NOP))
            continue;
        char text[GEN_TEXT_SIZE];
        format(&(struct line){text, 0}, &program.insts[i], labels);
        fprintf(out, "    %s\n", text);
    }
    arena_release(arena, mark);
}
