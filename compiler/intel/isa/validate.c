/* Checks a program against the hardware's rules, which no assembler enforces in full. Those for
 * arithmetic are in validate_alu.c. */
#include "intel/isa/messages.h"
#include "intel/isa/rules.h"

enum { MOST_REPORTED = 20 };

static const char *check_controls(const struct gen_inst *inst)
{
    REQUIRE(is_one_of(inst->size, POWERS_TO(32)), "no such execution size");
    REQUIRE(inst->channel_offset % 4 == 0 && inst->channel_offset + inst->size <= 32,
            "no such channel offset");
    REQUIRE(inst->no_mask || inst->channel_offset % inst->size == 0,
            "the channel offset must be a multiple of the execution size");
    REQUIRE(inst->predicate < GEN_PREDICATE_COUNT && inst->flag <= GEN_F1_1, "no such predicate");
    REQUIRE(inst->condition <= GEN_UNORDERED && inst->condition != GEN_LE + 1, "no such condition");
    if (inst->predicate || gen_writes_flag(inst))
        REQUIRE(inst->flag % 2 * 16 + inst->channel_offset + inst->size <= 32,
                "the channels run past the end of the flag register");
    if (inst->op == GEN_MATH || gen_is_send(inst) || gen_is_branch(inst))
        REQUIRE(!inst->condition, "this opcode takes no condition");
    else
        REQUIRE(!inst->math, "this opcode takes no function");
    REQUIRE(!inst->end_of_thread || gen_is_send(inst), "only a send can end the thread");
    return NULL;
}

static bool ranges_overlap(unsigned a, unsigned a_length, unsigned b, unsigned b_length)
{
    return a_length && b_length && a < b + b_length && b < a + a_length;
}

static const char *check_a64_message(const struct gen_inst *inst)
{
    uint32_t descriptor = inst->descriptor;
    unsigned type = gen_port_type(descriptor), surface = gen_surface(descriptor);
    REQUIRE(surface == GEN_SURFACE_SCRATCH || surface == GEN_SURFACE_STATELESS,
            "an A64 message is stateless");
    REQUIRE(gen_has_header(descriptor) == (type == GEN_A64_BLOCK_READ),
            "of the A64 messages, just those for blocks have a header");
    REQUIRE(inst->size <= 8 || (type != GEN_A64_ATOMIC && type != GEN_A64_FLOAT_ATOMIC),
            "an A64 atomic has at most 8 channels");
    return NULL;
}

static const char *check_surface(const struct gen_inst *inst)
{
    uint32_t descriptor = inst->descriptor;
    bool cached = inst->sfid == GEN_SFID_DATA0 || inst->sfid == GEN_SFID_CONSTANT;
    if (inst->sfid == GEN_SFID_DATA1 && gen_is_a64(descriptor))
        return check_a64_message(inst);
    if (cached ? descriptor & GEN_SCRATCH_BLOCK
               : inst->sfid != GEN_SFID_DATA1 && inst->sfid != GEN_SFID_SAMPLER)
        return NULL;
    REQUIRE(!cached || gen_port_type(descriptor) > GEN_UNALIGNED_BLOCK_READ ||
                gen_surface(descriptor) != GEN_SURFACE_SHARED,
            "shared memory has no block read");
    REQUIRE(!inst->extended_in_a0 || inst->descriptor_in_a0 ||
                gen_surface(descriptor) == GEN_SURFACE_BINDLESS,
            "only a bindless surface has a handle");
    return NULL;
}

static const char *check_send(const struct intel_device *device, const struct gen_inst *inst)
{
    const struct gen_operand *first = &inst->src[0], *second = &inst->src[1], *dst = &inst->dst;
    unsigned length = gen_message_length(inst->descriptor), extra = inst->second_length;
    unsigned response = gen_response_length(inst->descriptor);
    bool split = gen_source_count(inst) > 1;
    REQUIRE(inst->sfid < 16 && inst->descriptor <= INT32_MAX &&
                is_register_type(device, dst->type) && is_register_type(device, first->type),
            "a field of the send is out of range");
    REQUIRE(!inst->saturate, "a send cannot saturate");
    REQUIRE(is_direct_grf(*first) && first->offset == 0, "a payload is whole GRF registers");
    REQUIRE(length > 0 || inst->descriptor_in_a0, "the message is empty");
    REQUIRE(extra <= (split ? GEN_MAX_MESSAGE_LENGTH : 0), "the second payload is too long");
    REQUIRE(!extra || (is_direct_grf(*second) && second->offset == 0),
            "a payload is whole GRF registers");
    REQUIRE(response <= GEN_MAX_RESPONSE_LENGTH, "the response is too long");
    REQUIRE(gen_is_null(*dst) || (is_direct_grf(*dst) && dst->offset == 0),
            "a response is whole GRF registers");
    REQUIRE(first->number + length <= device->register_count &&
                second->number + extra <= device->register_count &&
                dst->number + response <= device->register_count,
            "the message runs past the last register");
    REQUIRE(!ranges_overlap(first->number, length, second->number, extra),
            "the two payloads overlap");
    if (inst->sfid == GEN_SFID_SAMPLER)
        REQUIRE(length + extra <= GEN_MAX_SAMPLER_LENGTH, "the sampler takes at most 11 registers");
    if (inst->end_of_thread) {
        REQUIRE(first->number >= device->first_eot_register &&
                    (!extra || second->number >= device->first_eot_register),
                "a message that ends the thread must lie at the top of the register file");
        REQUIRE(response == 0, "a message that ends the thread has no response");
    }
    if (device->generation->workarounds.no_overlap_in_last_register && !split &&
        dst->file == GEN_GRF && dst->number + response == device->register_count)
        REQUIRE(!ranges_overlap(first->number, length, dst->number, response),
                "a response that overlaps its payload must not reach the last register");
    return check_surface(inst);
}

static const char *check_branch(struct gen_program program, uint32_t at)
{
    const struct gen_inst *inst = &program.insts[at];
    bool has_uip = gen_opcodes[inst->op].traits & GEN_HAS_UIP;
    REQUIRE(inst->jip < program.count && (!has_uip || inst->uip < program.count),
            "the branch leaves the program");
    if (inst->op == GEN_JMPI)
        REQUIRE(inst->size == 1 && inst->no_mask, "jmpi needs one channel and NoMask");
    if (inst->op == GEN_WHILE)
        REQUIRE(inst->jip <= at, "while must jump backwards");
    else if (gen_opcodes[inst->op].traits & GEN_JUMPS_FORWARD)
        REQUIRE(inst->jip > at && (!has_uip || inst->uip >= inst->jip),
                "JIP must lie ahead, and not beyond UIP");
    if (inst->op == GEN_IF || inst->op == GEN_ELSE)
        REQUIRE(program.insts[inst->uip].op == GEN_ENDIF, "UIP must be the endif");
    if (inst->op == GEN_BREAK || inst->op == GEN_CONT)
        REQUIRE(program.insts[inst->uip].op == GEN_WHILE && program.insts[inst->uip].jip <= at,
                "UIP must be the while of an enclosing loop");
    if (inst->op == GEN_HALT) {
        const struct gen_inst *closing = &program.insts[inst->uip - 1];
        REQUIRE(closing->op == GEN_HALT && !closing->predicate && closing->uip == inst->uip,
                "UIP must follow a closing halt that every channel takes");
    }
    return NULL;
}

static const char *check_instruction(const struct intel_device *device, struct gen_program program,
                                     uint32_t at)
{
    const struct gen_inst *inst = &program.insts[at];
    REQUIRE(inst->op < GEN_OPCODE_COUNT && gen_has_opcode(device, inst->op), "no such opcode");
    if (inst->op == GEN_NOP)
        return NULL;
    const char *broken = check_controls(inst);
    if (broken)
        return broken;
    if (gen_is_branch(inst))
        return check_branch(program, at);
    if (gen_is_send(inst))
        return check_send(device, inst);
    broken = gen_check_alu(device, inst);
    if (!broken && device->generation->workarounds.nop_after_pow && at > 0 &&
        inst[-1].op == GEN_MATH && gen_math_is_pow_or_fdiv(inst[-1].math))
        REQUIRE(inst->size * destination_stride(inst) <= GEN_REGISTER_SIZE,
                "two registers cannot be written directly after pow or fdiv");
    return broken;
}

const char *gen_validate(struct arena *arena, const struct intel_device *device,
                         struct gen_program program)
{
    const char *report = NULL;
    bool ends = false;
    for (uint32_t at = 0, reported = 0; at < program.count; at++) {
        ends |= program.insts[at].end_of_thread;
        const char *broken = check_instruction(device, program, at);
        if (!broken || reported++ >= MOST_REPORTED)
            continue;
        char text[GEN_TEXT_SIZE];
        gen_format(text, &program.insts[at]);
        report = arena_format(arena, "%s%sinstruction %u: %s: %s", report ? report : "",
                              report ? "\n" : "", at, broken, text);
    }
    return report || ends ? report : "no instruction ends the thread";
}
