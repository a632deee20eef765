/* The operations of the atomic messages, on buffers and images alike. */
#include "intel/simulator/message.h"
#include "ir/evaluate.h"

static uint32_t combine_floats(const struct sim_message *message, uint32_t old, uint32_t a,
                               uint32_t b)
{
    switch (gen_atomic_operation(message->descriptor)) {
    case GEN_ATOMIC_FMAX: return ir_evaluate(IR_FMAX, old, a, 0);
    case GEN_ATOMIC_FMIN: return ir_evaluate(IR_FMIN, old, a, 0);
    case GEN_ATOMIC_FCOMPARE_EXCHANGE: return ir_evaluate(IR_FEQ, old, a, 0) ? b : old;
    default: sim_fault(message->thread, "no such atomic operation");
    }
}

static uint64_t combine_integers(const struct sim_message *message, uint64_t old, uint64_t a,
                                 uint64_t b)
{
    bool old_is_less =
        is_wide_atomic(message->descriptor) ? (int64_t)old < (int64_t)a : (int32_t)old < (int32_t)a;
    switch (gen_atomic_operation(message->descriptor)) {
    case GEN_ATOMIC_AND: return old & a;
    case GEN_ATOMIC_OR: return old | a;
    case GEN_ATOMIC_XOR: return old ^ a;
    case GEN_ATOMIC_EXCHANGE: return a;
    case GEN_ATOMIC_INCREMENT: return old + 1;
    case GEN_ATOMIC_DECREMENT:
    case GEN_ATOMIC_PREDECREMENT: return old - 1;
    case GEN_ATOMIC_ADD: return old + a;
    case GEN_ATOMIC_SUBTRACT: return old - a;
    case GEN_ATOMIC_REVERSE_SUBTRACT: return a - old;
    case GEN_ATOMIC_IMAX: return old_is_less ? a : old;
    case GEN_ATOMIC_IMIN: return old_is_less ? old : a;
    case GEN_ATOMIC_UMAX: return MAX(old, a);
    case GEN_ATOMIC_UMIN: return MIN(old, a);
    case GEN_ATOMIC_COMPARE_EXCHANGE: return old == a ? b : old;
    default: sim_fault(message->thread, "no such atomic operation");
    }
}

uint64_t sim_apply_atomic(const struct sim_message *message, unsigned first, unsigned channel,
                          uint64_t old, uint32_t *cause)
{
    uint32_t descriptor = message->descriptor, address_cause = *cause;
    bool wide = is_wide_atomic(descriptor);
    uint64_t operands[2] = {0};
    for (unsigned i = 0; i < gen_atomic_operand_count(descriptor); i++)
        operands[i] = wide ? sim_payload_quadword(message, first + 2 * i, channel, cause)
                           : sim_payload_value(message, first + i, channel, cause);
    uint64_t combined = gen_is_float_atomic(descriptor)
                            ? combine_floats(message, old, operands[0], operands[1])
                            : combine_integers(message, old, operands[0], operands[1]);
    uint64_t result = gen_atomic_operation(descriptor) == GEN_ATOMIC_PREDECREMENT ? combined : old;
    for (unsigned half = 0; half <= wide && descriptor & GEN_ATOMIC_RETURNS; half++)
        sim_respond(message, 0, (channel << wide) + half, result >> 32 * half, address_cause);
    return combined;
}
