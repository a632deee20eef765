/* Carries a wanted result back to the operands of an operation. Where several operands could give
 * it, one is chosen by chance, and the others keep their values. */
#include "check/differential/steer/solver.h"

/* One step, with the operand that is to change as `own`. */
struct inversion {
    struct check_solver *solver;
    unsigned op, which;
    enum ir_bit_size size; /* The operating size. */
    const uint32_t *src;
    uint32_t own, other; /* Steps. `other` is the other of the first two operands. */
};

static uint64_t evaluate(unsigned op, enum ir_bit_size size, uint64_t a, uint64_t b)
{
    return ir_evaluate_sized(op, size, 0, a & ir_all_ones(size), b, 0);
}

/* The solver aims with single precision, whatever the size. */
static float as_float(enum ir_bit_size size, uint64_t bits)
{
    return size == IR_32_BIT ? ir_as_float((uint32_t)bits) : (float)ir_float_value(size, bits);
}

static float float_of(struct check_solver *solver, uint32_t step)
{
    return as_float(step_size(solver, step), check_solver_step_bits(solver, step));
}

static bool want_float(struct check_solver *solver, uint32_t step, float wanted)
{
    enum ir_bit_size size = step_size(solver, step);
    return float_of(solver, step) == wanted ||
           check_solver_want_value(
               solver, step, size == IR_32_BIT ? ir_as_bits(wanted) : ir_float_bits(size, wanted));
}

/* One of a steerable step's steerable operands. */
static unsigned choose_operand(struct check_solver *solver, const uint32_t *src)
{
    unsigned choices[IR_INLINE_SOURCES] = {0}, count = 0;
    for (unsigned which = 0; which < IR_INLINE_SOURCES; which++) {
        if (is_steerable(solver, src[which]))
            choices[count++] = which;
    }
    return choices[solver_choice(solver, MAX(count, 1))];
}

bool check_solver_redraw(struct check_solver *solver, uint32_t step)
{
    while (!solver->steps[step].input)
        step =
            solver->trace->steps[step].src[choose_operand(solver, solver->trace->steps[step].src)];
    unsigned uses = solver->inputs.items[solver->steps[step].input - 1].uses;
    return check_solver_set_input(
        solver, step,
        check_draw(STYLE_ROUND, solver->random, &(struct check_hint){0}, uses) &
            ir_all_ones(step_size(solver, step)));
}

/* A float on one side of `bound`. Short ones keep the arithmetic exact. */
static float float_beside(struct check_solver *solver, float bound, float direction, bool just)
{
    if (!isfinite(bound))
        return 1;
    if (just)
        return bound + direction * (bound == 0 ? 0x1p-8f : ldexpf(1, ilogbf(bound) - 7));
    switch (solver_choice(solver, 4)) {
    case 0: return bound + direction * 0.25f;
    case 1: return bound + direction * fabsf(bound);
    case 2: return bound + direction * MAX(fabsf(bound) / 2, 1);
    default: return float_beside(solver, bound, direction, true);
    }
}

bool check_solver_want_case(struct check_solver *solver, enum ir_type type, uint32_t left,
                            uint32_t right, unsigned wanted)
{
    if (wanted == CASE_ONE || wanted == CASE_ABOVE_ONE)
        return want_float(solver, left, wanted == CASE_ONE ? 1 : 1.5f);
    if (type == IR_BOOL)
        return check_solver_want_value(solver, left, wanted == CASE_EQUAL ? 0 : IR_TRUE);
    bool swapped = choose_operand(solver, (uint32_t[]){left, right, 0});
    uint32_t own = swapped ? right : left;
    enum ir_bit_size size = step_size(solver, own);
    uint64_t bound = check_solver_step_bits(solver, swapped ? left : right);
    if (wanted == CASE_NAN)
        return check_solver_want_value(solver, own, ir_float_bits(size, NAN));
    if (wanted == CASE_EQUAL)
        return check_solver_want_value(solver, own, bound);
    if (wanted == CASE_OTHER_SIGN)
        return check_solver_want_value(solver, own,
                                       (bound & ir_sign_bit(size) ? 1 : -1) *
                                           (int64_t)(1 + solver_choice(solver, 4)));
    int direction = (wanted & (CASE_BELOW | CASE_JUST_BELOW) ? -1 : 1) * (swapped ? -1 : 1);
    if (type != IR_FLOAT)
        return check_solver_want_value(solver, own, bound + direction);
    bool just = wanted & (CASE_JUST_BELOW | CASE_JUST_ABOVE);
    return want_float(solver, own,
                      float_beside(solver, as_float(size, bound), (float)direction, just));
}

static bool want_negative_remainder(struct check_solver *solver, uint32_t left, uint32_t right)
{
    enum ir_bit_size size = step_size(solver, left);
    if (evaluate(IR_IABS, size, check_solver_step_bits(solver, right), 0) < 2 &&
        !check_solver_want_value(solver, right, 4))
        return false;
    uint64_t divisor = evaluate(IR_IABS, size, check_solver_step_bits(solver, right), 0);
    return check_solver_want_value(solver, left, -(divisor * solver_choice(solver, 3) + 1));
}

/* Sets the top bit of one factor, and keeps the other from being zero. The value is a small
 * negative one, which an input can reach through shifts and which keeps a pointer aligned. */
static bool want_sign_to_matter(struct check_solver *solver, uint32_t left, uint32_t right)
{
    bool swapped = choose_operand(solver, (uint32_t[]){left, right, 0});
    uint32_t own = swapped ? right : left, other = swapped ? left : right;
    if (other != own && !check_solver_step_bits(solver, other) &&
        !check_solver_want_value(solver, other, 1))
        return false;
    return check_solver_want_value(
        solver, own, -(uint64_t)BYTE_OFFSET_ALIGNMENT * (1 + solver_choice(solver, 8)));
}

/* `offset` is what `left` is to exceed `right` by. */
static bool want_offset(struct check_solver *solver, uint32_t left, uint32_t right, float offset)
{
    if (choose_operand(solver, (uint32_t[]){left, right, 0}))
        return want_float(solver, right, float_of(solver, left) - offset);
    return want_float(solver, left, float_of(solver, right) + offset);
}

bool check_solver_want_steered_case(struct check_solver *solver, struct check_goal goal,
                                    uint32_t left, uint32_t right)
{
    if (goal.wanted == CASE_NEGATIVE_REMAINDER)
        return want_negative_remainder(solver, left, right);
    if (goal.wanted == CASE_SIGN_MATTERS)
        return want_sign_to_matter(solver, left, right);
    if (goal.wanted == CASE_TOP_BIT)
        return want_float(solver, left, 0x1.8p31f);
    /* The error bounds grow with the operands, and must stay well below the bias. */
    float bias = goal.guard.bias, greatest = bias * 0x1p14f;
    if (fabsf(float_of(solver, right)) > greatest)
        want_float(solver, right, greatest / 2);
    if (fabsf(float_of(solver, left)) > greatest)
        want_float(solver, left, greatest / 2);
    return want_offset(solver, left, right,
                       goal.wanted == CASE_BARELY_BELOW ? -bias / 2 : bias / 2);
}

static bool invert_comparison(struct inversion step, bool wanted)
{
    unsigned op = step.op, either = solver_choice(step.solver, 2) ? CASE_ABOVE : CASE_BELOW;
    unsigned relation;
    if (op == IR_FEQ || op == IR_IEQ || op == IR_FNEU || op == IR_INE) {
        bool equal = wanted == (op == IR_FEQ || op == IR_IEQ);
        relation = equal ? CASE_EQUAL : step.own == step.other ? CASE_NAN : either;
    } else if (wanted == (op == IR_FLT || op == IR_ILT || op == IR_ULT)) {
        relation = CASE_BELOW;
    } else {
        relation = solver_choice(step.solver, 4) ? CASE_ABOVE : CASE_EQUAL;
    }
    return check_solver_want_case(step.solver, ir_source_type(op, 0), step.src[0], step.src[1],
                                  relation);
}

static bool invert_select(struct inversion step, uint64_t wanted)
{
    struct check_solver *solver = step.solver;
    bool condition = check_solver_step_bits(solver, step.src[0]);
    uint32_t taken = step.src[condition ? 1 : 2], spare = step.src[condition ? 2 : 1];
    if (is_steerable(solver, taken) && (step.which || !is_steerable(solver, step.src[0])))
        return check_solver_want_value(solver, taken, wanted);
    if (is_steerable(solver, spare))
        check_solver_want_value(solver, spare, wanted);
    return check_solver_want_value(solver, step.src[0], condition ? 0 : IR_TRUE);
}

static bool want_product(struct check_solver *solver, uint32_t own, uint32_t other, float wanted)
{
    if (own == other)
        return wanted < 0
                   ? false
                   : want_float(solver, own, copysignf(sqrtf(wanted), float_of(solver, own)));
    if (wanted == 0 || !isfinite(wanted))
        return want_float(solver, own, wanted);
    if (float_of(solver, other) == 0 && !want_float(solver, other, 1))
        return false;
    return want_float(solver, own, wanted / float_of(solver, other));
}

/* Terms of one sign may be squares, which cannot cancel, so both may have to shrink. */
static bool shrinks_both(struct check_solver *solver, float a, float b, float wanted)
{
    return a >= 0 && b >= 0 && wanted >= 0 && wanted < MAX(a, b) && solver_choice(solver, 8);
}

static bool invert_sum(struct inversion step, float wanted)
{
    struct check_solver *solver = step.solver;
    if (step.own == step.other)
        return want_float(solver, step.own, wanted / 2);
    if (is_steerable(solver, step.other) && step_op(solver, step.own) != IR_FNEG &&
        !solver->steps[step.own].input &&
        shrinks_both(solver, float_of(solver, step.own), float_of(solver, step.other), wanted))
        want_float(solver, step.other, 0);
    return want_float(solver, step.own, wanted - float_of(solver, step.other));
}

static bool invert_mad(struct inversion step, float wanted)
{
    struct check_solver *solver = step.solver;
    const uint32_t *src = step.src;
    if (src[0] == src[1] && is_steerable(solver, src[0]) && is_steerable(solver, src[2]) &&
        shrinks_both(solver, float_of(solver, src[0]) * float_of(solver, src[1]),
                     float_of(solver, src[2]), wanted))
        want_float(solver, src[step.which == 2 ? 0 : 2], 0);
    if (step.which == 2)
        return want_float(solver, step.own,
                          wanted - float_of(solver, src[0]) * float_of(solver, src[1]));
    return want_product(solver, step.own, step.other, wanted - float_of(solver, src[2]));
}

static bool invert_mix(struct inversion step, float wanted)
{
    struct check_solver *solver = step.solver;
    float a = float_of(solver, step.src[0]), b = float_of(solver, step.src[1]);
    float t = float_of(solver, step.src[2]);
    return want_float(solver, step.own,
                      step.which == 0   ? (wanted - b * t) / (1 - t)
                      : step.which == 1 ? (wanted - a * (1 - t)) / t
                                        : (wanted - a) / (b - a));
}

/* A minimum or maximum: the other operand must not win. */
static bool invert_extreme(struct inversion step, uint64_t wanted)
{
    struct check_solver *solver = step.solver;
    /* Better to lose clearly than to tie, which rounding could undo. */
    if (check_solver_step_bits(solver, step.other) == wanted) {
        bool is_least = step.op == IR_FMIN || step.op == IR_IMIN || step.op == IR_UMIN;
        return check_solver_want_case(solver, ir_source_type(step.op, 0), step.own, step.other,
                                      is_least ? CASE_ABOVE : CASE_BELOW);
    }
    if (evaluate(step.op, step.size, wanted, check_solver_step_bits(solver, step.other)) != wanted)
        check_solver_want_value(solver, step.other, wanted);
    return check_solver_want_value(solver, step.own, wanted);
}

/* To a float, from something else. */
static bool invert_conversion(struct inversion step, float wanted)
{
    struct check_solver *solver = step.solver;
    uint64_t own = check_solver_step_bits(solver, step.own);
    if (step.op == IR_B2F)
        return check_solver_want_value(solver, step.own, wanted > (float)(own != 0) ? IR_TRUE : 0);
    if (step.op == IR_UNPACK_HALF_X || step.op == IR_UNPACK_HALF_Y) {
        return check_solver_want_value(solver, step.own,
                                       ir_float_to_half(ir_as_bits(wanted)) * (uint64_t)0x10001);
    }
    bool is_signed = ir_source_type(step.op, 0) == IR_INT;
    bool rises = wanted > (is_signed ? (float)ir_sign_extend(step.size, own) : (float)own);
    uint32_t whole = ir_as_bits(rises ? ceilf(wanted) : floorf(wanted));
    return check_solver_want_value(solver, step.own,
                                   evaluate(is_signed ? IR_F2I64 : IR_F2U64, IR_32_BIT, whole, 0));
}

static bool invert_float(struct inversion step, float wanted)
{
    struct check_solver *solver = step.solver;
    if (ir_source_type(step.op, 0) != IR_FLOAT)
        return invert_conversion(step, wanted);
    float own = float_of(solver, step.own), other = float_of(solver, step.other);
    switch (step.op) {
    case IR_FADD: return invert_sum(step, wanted);
    case IR_FMUL: return want_product(solver, step.own, step.other, wanted);
    case IR_FFMA: return invert_mad(step, wanted);
    case IR_FLRP: return invert_mix(step, wanted);
    case IR_FNEG: own = -wanted; break;
    case IR_FABS:
        own = copysignf(MAX(wanted, 0), own);
        own = isnan(wanted) ? wanted : own;
        break;
    case IR_FFLOOR:
    case IR_FCEIL:
    case IR_FTRUNC:
    case IR_FROUND_EVEN: own = wanted > own ? ceilf(wanted) : floorf(wanted); break;
    case IR_FFRACT: own = floorf(own) + wanted; break;
    case IR_FRCP: own = 1 / wanted; break;
    case IR_FRSQ: own = 1 / (wanted * wanted); break;
    case IR_FSQRT: own = wanted < 0 ? 0 : wanted * wanted; break;
    case IR_FEXP2: own = wanted > 0 ? log2f(wanted) : -32; break;
    case IR_FLOG2: own = exp2f(wanted); break;
    case IR_FSIN: own = asinf(wanted); break;
    case IR_FCOS: own = acosf(wanted); break;
    case IR_FPOW: own = step.which ? log2f(wanted) / log2f(other) : powf(wanted, 1 / other); break;
    default: own = wanted;
    }
    return want_float(solver, step.own, own);
}

/* With `flip` all ones, an `ior`: that is an `iand` of the complements. */
static bool invert_and(struct inversion step, uint64_t wanted, uint64_t flip)
{
    struct check_solver *solver = step.solver;
    wanted ^= flip;
    uint64_t other = check_solver_step_bits(solver, step.other) ^ flip;
    if (wanted & ~other)
        check_solver_want_value(solver, step.other, (other | wanted) ^ flip);
    other = check_solver_step_bits(solver, step.other) ^ flip;
    return check_solver_want_value(
        solver, step.own,
        (wanted | ((check_solver_step_bits(solver, step.own) ^ flip) & ~other)) ^ flip);
}

static uint32_t with_field(uint32_t word, uint32_t field, uint32_t offset, uint32_t width)
{
    return ir_evaluate(IR_BFI, ir_evaluate(IR_BFM, width, offset, 0), field, word);
}

static bool invert_integer(struct inversion step, uint64_t wanted)
{
    struct check_solver *solver = step.solver;
    uint64_t own = check_solver_step_bits(solver, step.own),
             other = check_solver_step_bits(solver, step.other);
    enum ir_bit_size result_size = ir_result_size(step.op, step.size);
    bool commutes = ir_op_is(step.op, IR_COMMUTATIVE);
    if (step.op == IR_PACK_32 || step.op == IR_PACK_64) {
        return check_solver_want_value(solver, step.src[1], wanted >> ir_bits(step.size)) &&
               check_solver_want_value(solver, step.src[0], wanted);
    }
    if (step.which && !commutes)
        return check_solver_want_value(solver, step.own, solver_choice(solver, 32));
    switch (step.op) {
    case IR_IAND: return invert_and(step, wanted, 0);
    case IR_IOR: return invert_and(step, wanted, ir_all_ones(step.size));
    case IR_IXOR: own = wanted ^ other; break;
    case IR_INOT: own = ~wanted; break;
    case IR_IADD: own = wanted - other; break;
    case IR_INEG: own = -wanted; break;
    case IR_IMUL:
    case IR_IMUL_2X32_64:
    case IR_UMUL_2X32_64:
        if (!other || evaluate(IR_IREM, step.size, wanted, other))
            check_solver_want_value(solver, step.other, 1);
        own = evaluate(IR_IDIV, step.size, wanted, check_solver_step_bits(solver, step.other));
        break;
    case IR_IDIV:
    case IR_UDIV: own = wanted * other; break;
    case IR_ISHL: own = evaluate(IR_ISHR, step.size, wanted, other); break;
    case IR_ISHR:
    case IR_USHR:
        own = evaluate(IR_ISHL, step.size, wanted, other) |
              (own & ~evaluate(IR_ISHL, step.size, UINT64_MAX, other));
        break;
    case IR_UBFE:
    case IR_IBFE:
        own = with_field(own, wanted, other, check_solver_step_bits(solver, step.src[2]));
        break;
    case IR_EXTRACT_U8:
    case IR_EXTRACT_I8: own = with_field(own, wanted, 8 * other, 8); break;
    case IR_EXTRACT_U16:
    case IR_EXTRACT_I16: own = with_field(own, wanted, 16 * other, 16); break;
    case IR_F2I:
    case IR_F2I64:
        own = ir_float_bits(step.size, (double)ir_sign_extend(result_size, wanted));
        break;
    case IR_F2U:
    case IR_F2U64: own = ir_float_bits(step.size, (double)wanted); break;
    case IR_U2U8:
    case IR_U2U16:
    case IR_U2U32: own = wanted | (own & ~ir_all_ones(result_size)); break;
    case IR_UNPACK_64_Y: own = wanted << 32 | (uint32_t)own; break;
    case IR_B2I: own = wanted ? IR_TRUE : 0; break;
    default: own = wanted;
    }
    return check_solver_want_value(solver, step.own, own);
}

bool check_solver_want_value(struct check_solver *solver, uint32_t at, uint64_t bits)
{
    bits &= solver->steps[at].is_sized ? ir_all_ones(step_size(solver, at)) : UINT32_MAX;
    if (check_solver_step_bits(solver, at) == bits)
        return true;
    if (!is_steerable(solver, at) || !solver->fuel)
        return false;
    solver->fuel--;
    solver->work++;
    if (solver->steps[at].input)
        return check_solver_set_input(solver, at, bits);
    const uint32_t *src = solver->trace->steps[at].src;
    unsigned op = step_op(solver, at), which = choose_operand(solver, src);
    struct inversion step = {solver,
                             op,
                             which,
                             step_size(solver, src[op == IR_BCSEL]),
                             src,
                             src[which],
                             src[which ? 0 : 1]};
    if (ir_op_compares(op))
        return invert_comparison(step, bits != 0);
    switch (op) {
    case IR_BCSEL: return invert_select(step, bits);
    case IR_FMIN:
    case IR_FMAX:
    case IR_IMIN:
    case IR_IMAX:
    case IR_UMIN:
    case IR_UMAX: return invert_extreme(step, bits);
    default: break;
    }
    return ir_ops[op].result == IR_FLOAT ? invert_float(step, as_float(step_size(solver, at), bits))
                                         : invert_integer(step, bits);
}
