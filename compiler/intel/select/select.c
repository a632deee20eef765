/* Walks the IR once, and turns its control flow and phis into branches and copies.
 *
 * Each source of a phi is copied, at the end of its edge, into a value of its own; the branch
 * there lists those values, and the branch at the join lists the phis. `phi` then tells the
 * coalescer that they are one. An `if` with no `else` has the copies of its second edge before it.
 */
#include "intel/select/select.h"
#include "intel/select/arithmetic.h"
#include "intel/select/emit.h"
#include "intel/select/message.h"
#include "intel/select/stages.h"
#include "intel/select/subgroups.h"

/* An `if` or a loop that is open. */
struct construct {
    ir_ref opening, closing;
    uint32_t outer_scope, breaks, start;
    struct select_flag_file flags;
};

struct walk {
    struct selector selector;
    LIST(struct construct) open;
    LIST(mir_ref) defs, uses;
    mir_ref *phi_values; /* By IR value. */
};

/* A byte is kept as a word. */
static struct select_source phi_place(struct walk *walk, ir_ref phi)
{
    struct selector *selector = &walk->selector;
    enum gen_type type = gen_integer_type(MAX(bytes_of(selector, phi), 2), false);
    if (!walk->phi_values[phi])
        walk->phi_values[phi] = select_new_place(selector, phi, type).value;
    return select_runs_once(selector, phi) ? element(walk->phi_values[phi], 0, type)
                                           : whole(walk->phi_values[phi], type);
}

static struct select_source copy_for_phi(struct selector *selector, ir_ref phi,
                                         struct select_source source)
{
    return select_runs_once(selector, phi) ? select_copy_scalar(selector, source)
                                           : select_copy_vector(selector, source);
}

static void copy_edge(struct walk *walk, ir_ref marker, unsigned edge)
{
    struct selector *selector = &walk->selector;
    const struct ir_shader *shader = selector->shader;
    uint32_t of_branch = selector->location;
    bool goes_back = edge && shader->insts[marker].op == IR_LOOP;
    for (ir_ref phi = ir_next_phi(shader, marker); phi; phi = ir_next_phi(shader, phi)) {
        ir_ref value = ir_source(shader, &shader->insts[phi], edge);
        if (!value || shader->insts[value].op == IR_UNDEF)
            continue;
        /* A loop's phi has the location of its first value, which is outside the loop. */
        selector->location = goes_back ? of_branch : location_of(selector, phi);
        struct select_source source =
            select_read_plain(selector, value, gen_integer_type(bytes_of(selector, phi), false));
        struct select_source joined = phi_place(walk, phi);
        mir_ref copy = copy_for_phi(selector, phi, source).value;
        for (unsigned slice = 0; slice < select_count_slices(selector, joined); slice++) {
            value_of(selector, copy + slice)->phi = joined.value + slice;
            *APPEND(selector->arena, walk->uses) = copy + slice;
        }
    }
    selector->location = of_branch;
}

/* Ends the block. The phis that follow `marker`, if any, are defined here. */
static void emit_branch(struct walk *walk, struct gen_inst native, ir_ref marker)
{
    struct selector *selector = &walk->selector;
    const struct ir_shader *shader = selector->shader;
    for (ir_ref phi = marker ? ir_next_phi(shader, marker) : 0; phi;
         phi = ir_next_phi(shader, phi)) {
        struct select_source place =
            set_cached(selector, &selector->sources[phi], phi_place(walk, phi));
        for (unsigned slice = 0; slice < select_count_slices(selector, place); slice++) {
            value_of(selector, place.value + slice)->def = position(selector);
            *APPEND(selector->arena, walk->defs) = place.value + slice;
        }
    }
    native.size = native.no_mask ? 1 : selector->width;
    struct mir_inst *inst =
        select_emit_one(selector, native, no_source(), no_source(), no_source(), no_source());
    inst->role = native.op == GEN_NOP ? MIR_ROLE_LOOP : MIR_ROLE_BRANCH;
    mir_set_lists(selector->machine, inst, (struct mir_span){walk->defs.items, walk->defs.count},
                  (struct mir_span){walk->uses.items, walk->uses.count});
    walk->defs.count = walk->uses.count = 0;
    selector->block_start = position(selector);
}

static void open_scope(struct selector *selector)
{
    selector->scope = selector->scope_is_open.count;
    *APPEND(selector->arena, selector->scope_is_open) = true;
}

static void close_scope(struct selector *selector, const struct construct *construct)
{
    selector->scope_is_open.items[selector->scope] = false;
    selector->scope = construct->outer_scope;
}

static void open_construct(struct walk *walk, ir_ref opening, ir_ref closing)
{
    struct selector *selector = &walk->selector;
    *APPEND(selector->arena, walk->open) = (struct construct){.opening = opening,
                                                              .closing = closing,
                                                              .outer_scope = selector->scope,
                                                              .start = position(selector),
                                                              .flags = selector->flags};
    selector->divergent_depth += selector->plan->analysis.divergent[opening];
    open_scope(selector);
}

static struct construct *innermost(struct walk *walk)
{
    return &walk->open.items[walk->open.count - 1];
}

static void close_construct(struct walk *walk)
{
    struct selector *selector = &walk->selector;
    selector->divergent_depth -= selector->plan->analysis.divergent[innermost(walk)->opening];
    walk->open.count--;
}

/* Goes back to what the flags held at `construct`, but for those that have been written since. For
 * the `second_arm`, a write that the first made under its own execution mask does not count. */
static void restore_flags(struct selector *selector, const struct construct *construct,
                          bool second_arm)
{
    for (unsigned flag = 0; flag < FLAG_COUNT; flag++) {
        struct select_flag_state *state = &selector->flags.states[flag];
        const struct select_flag_state *before = &construct->flags.states[flag];
        uint32_t written =
            second_arm && !before->once ? selector->unmasked_writes[flag] : state->written;
        state->holds = written < construct->start ? before->holds : IR_NONE;
        state->inverted = before->inverted;
        state->once = before->once;
    }
}

/* late/predicate.c is likely to make such an `if` a predicate, which is better than a jump. */
static bool guards_one_access(const struct ir_shader *shader, ir_ref at, ir_ref end)
{
    enum { MOST_INSTRUCTIONS = 5 };
    unsigned count = 0, stores = 0;
    while (++at < end && count <= MOST_INSTRUCTIONS) {
        unsigned op = shader->insts[at].op;
        if (ir_op_is(op, IR_MARKER))
            return false;
        count += !ir_op_is(op, IR_FLOATING | IR_INLINE | IR_MODIFIER);
        stores += ir_op_is(op, IR_MUTABLE) && ir_op_is(op, IR_EFFECT);
    }
    return stores && count <= MOST_INSTRUCTIONS;
}

static void select_if(struct walk *walk, ir_ref at)
{
    struct selector *selector = &walk->selector;
    const ir_ref *partners = selector->plan->analysis.partners;
    bool has_else = inst_of(selector, partners[at])->op == IR_ELSE;
    ir_ref end = has_else ? partners[partners[at]] : partners[at];
    if (!has_else)
        copy_edge(walk, end, 1);
    ir_ref condition = inst_of(selector, at)->src[0];
    struct select_predicate predicate;
    bool jumps = !selector->plan->analysis.divergent[at] &&
                 !guards_one_access(selector->shader, at, end) &&
                 select_use_uniform_condition(selector, condition, &predicate);
    struct gen_inst native =
        predicated(GEN_IF, jumps ? predicate : select_use_condition(selector, condition));
    native.no_mask = jumps;
    emit_branch(walk, native, IR_NONE);
    open_construct(walk, at, end);
}

static void select_else(struct walk *walk)
{
    struct selector *selector = &walk->selector;
    struct construct *construct = innermost(walk);
    copy_edge(walk, construct->closing, 0);
    emit_branch(walk, (struct gen_inst){.op = GEN_ELSE}, IR_NONE);
    close_scope(selector, construct);
    open_scope(selector);
    restore_flags(selector, construct, true);
}

static void select_end_if(struct walk *walk, ir_ref at)
{
    struct selector *selector = &walk->selector;
    const struct construct *construct = innermost(walk);
    copy_edge(walk, at, selector->plan->analysis.partners[construct->opening] != at);
    close_scope(selector, construct);
    emit_branch(walk, (struct gen_inst){.op = GEN_ENDIF}, at);
    restore_flags(selector, construct, false);
    close_construct(walk);
}

static void forget_flags(struct selector *selector)
{
    for (unsigned flag = 0; flag < FLAG_COUNT; flag++)
        selector->flags.states[flag].holds = IR_NONE;
}

static void select_loop(struct walk *walk, ir_ref at)
{
    struct selector *selector = &walk->selector;
    const struct ir_shader *shader = selector->shader;
    copy_edge(walk, at, 0);
    emit_branch(walk, (struct gen_inst){.op = GEN_NOP}, at);
    open_construct(walk, at, selector->plan->analysis.partners[at]);
    forget_flags(selector);
    /* The body reads a copy of each phi. Otherwise the moves on the back edge could overwrite a phi
     * that another of them still reads, as when two phis swap. */
    for (ir_ref phi = ir_next_phi(shader, at); phi; phi = ir_next_phi(shader, phi)) {
        struct select_cached *known = &selector->sources[phi];
        set_cached(selector, known, copy_for_phi(selector, phi, known->source));
    }
}

static void select_break(struct walk *walk, ir_ref at)
{
    struct selector *selector = &walk->selector;
    struct construct *loop = innermost(walk);
    while (loop->opening != selector->plan->analysis.partners[at])
        loop--;
    copy_edge(walk, loop->closing, loop->breaks++);
    ir_ref condition = inst_of(selector, at)->src[0];
    if (ir_is_bits(selector->shader, condition, IR_TRUE))
        emit_branch(walk, (struct gen_inst){.op = GEN_BREAK}, IR_NONE);
    else
        emit_branch(walk, predicated(GEN_BREAK, select_use_condition(selector, condition)),
                    IR_NONE);
}

static void select_end_loop(struct walk *walk, ir_ref at)
{
    struct selector *selector = &walk->selector;
    copy_edge(walk, innermost(walk)->opening, 1);
    close_scope(selector, innermost(walk));
    emit_branch(walk, (struct gen_inst){.op = GEN_WHILE}, at);
    forget_flags(selector);
    close_construct(walk);
}

static void mask_surplus_channels(struct walk *walk)
{
    struct selector *selector = &walk->selector;
    struct select_source invocation = select_read_system(selector, IR_INVOCATION_ID);
    enum gen_type type = invocation.operand.type;
    struct gen_inst test = {
        .op = GEN_CMP, .condition = GEN_LT, .flag = select_allocate_flag(selector)};
    select_emit(selector, test, null_source(type), invocation,
                immediate(type, selector->shader->program->tessellation.output_vertices),
                no_source());
    emit_branch(walk, predicated(GEN_IF, (struct select_predicate){test.flag, false}), IR_NONE);
}

static void select_end(struct walk *walk)
{
    struct selector *selector = &walk->selector;
    switch (selector->shader->stage) {
    case STAGE_TESS_CONTROL:
        if (select_masks_surplus_channels(selector))
            emit_branch(walk, (struct gen_inst){.op = GEN_ENDIF}, IR_NONE);
        select_end_tess_control(selector);
        break;
    case STAGE_GEOMETRY: break;
    case STAGE_FRAGMENT: select_end_fragment(selector); break;
    case STAGE_COMPUTE: select_end_compute(selector); break;
    default: select_end_vertex(selector);
    }
}

static void select_clock(struct selector *selector, ir_ref at)
{
    mir_ref time = select_new_registers(selector, 1);
    struct gen_operand counter = gen_register(GEN_ARF, GEN_ARF_TIMESTAMP, 0, GEN_UD);
    select_emit_one(selector, (struct gen_inst){.op = GEN_MOV, .size = 2, .no_mask = true},
                    whole(time, GEN_UD), (struct select_source){0, gen_region(counter, 2, 2, 1)},
                    no_source(), no_source())
        ->role = MIR_ROLE_WRITES_MEMORY;
    selector->results[at] = NEW_UNSET(selector->arena, struct select_source, 2);
    for (unsigned word = 0; word < 2; word++)
        selector->results[at][word] = element(time, 4 * word, GEN_UD);
}

static void select_one(struct walk *walk, ir_ref at)
{
    struct selector *selector = &walk->selector;
    const struct ir_inst *inst = inst_of(selector, at);
    if (ir_op_is(inst->op, IR_PURE) &&
        (ir_op_is(inst->op, IR_FLOATING) || selector->info[at].deferred ||
         !selector->plan->analysis.uses[at]))
        return;
    selector->location = inst->location;
    if (ir_op_is(inst->op, IR_ARITHMETIC)) {
        select_arithmetic(selector, at);
        return;
    }
    if (ir_op_is(inst->op, IR_SUBGROUP)) {
        select_subgroup(selector, at);
        return;
    }
    switch (inst->op) {
    case IR_NOP:
    case IR_PHI: break;
    case IR_COMPONENT:
        set_cached(selector, &selector->sources[at], selector->results[inst->src[0]][inst->index]);
        break;
    case IR_SHADER_CLOCK: select_clock(selector, at); break;
    case IR_TEXTURE: select_texture(selector, at); break;
    case IR_LOAD_VARIABLE:
    case IR_STORE_VARIABLE: select_variable(selector, at); break;
    case IR_OUTPUT: *APPEND(selector->arena, selector->outputs) = at; break;
    case IR_LOAD_INPUT:
    case IR_LOAD_OUTPUT: select_urb_load(selector, at); break;
    case IR_STORE_OUTPUT: select_patch_store(selector, at); break;
    case IR_EMIT_VERTEX: select_emit_vertex(selector, at); break;
    case IR_END_VERTICES: select_end_vertices(selector); break;
    case IR_IF: select_if(walk, at); break;
    case IR_ELSE: select_else(walk); break;
    case IR_END_IF: select_end_if(walk, at); break;
    case IR_LOOP: select_loop(walk, at); break;
    case IR_BREAK_IF: select_break(walk, at); break;
    case IR_END_LOOP: select_end_loop(walk, at); break;
    case IR_END: select_end(walk); break;
    default:
        if (ir_op_is(inst->op, IR_BUFFER | IR_IMAGE | IR_FENCE))
            select_memory(selector, at);
        else
            select_fragment(selector, at);
    }
}

/* The pushed constants are all known only now, and the inputs come after them. */
static void place_areas(struct selector *selector)
{
    struct mir_shader *machine = selector->machine;
    struct gen_layout *layout = &machine->layout;
    select_close_push(selector->plan->push, layout);
    if (selector->device->generation->workarounds.fragment_needs_input &&
        machine->stage == STAGE_FRAGMENT && !layout->push_count && !layout->inputs.slots) {
        layout->inputs.slots = 1;
        selector->input_registers = 2;
    }
    layout->input_register = layout->push_register + layout->push_count / 8;
    layout->payload_registers = layout->input_register + selector->input_registers;
    machine->area_start[MIR_AREA_PUSH] = layout->push_register;
    machine->area_start[MIR_AREA_INPUT] = layout->input_register;
}

void select_instructions(struct mir_shader *machine, const struct select_plan *plan)
{
    struct arena *arena = machine->arena;
    const struct ir_shader *shader = plan->shader;
    mir_start(machine, (shader->count + 32) * (machine->width == 32 ? 3 : 2));
    struct walk *walk = NEW(arena, struct walk);
    struct selector *selector = &walk->selector;
    machine->float_modes = ir_float_modes(shader);
    selector->machine = machine;
    selector->arena = arena;
    selector->device = machine->options->device;
    selector->plan = plan;
    selector->shader = shader;
    selector->info = plan->analysis.values;
    selector->width = machine->width;
    selector->lanes = MIN(machine->width, 16);
    selector->sources = NEW_ARRAY(arena, struct select_cached, shader->count);
    selector->results = NEW_UNSET(arena, struct select_source *, shader->count);
    selector->placements = NEW_ARRAY(arena, struct select_placement, shader->count);
    selector->last_copies = NEW_ARRAY(arena, mir_ref, 2 * (size_t)shader->count);
    selector->conditions_left = NEW_UNSET(arena, uint16_t, shader->count);
    for (ir_ref at = 0; at < shader->count; at++)
        selector->conditions_left[at] = selector->info[at].condition_uses;
    /* Thirty-two channels need both halves of a flag register. */
    selector->usable_flags = machine->width == 32 ? 1 << GEN_F0_0 | 1 << GEN_F1_0 : 0xf;
    selector->block_start = 1;
    walk->phi_values = NEW_ARRAY(arena, mir_ref, shader->count);
    *APPEND(arena, selector->scope_is_open) = false;
    open_scope(selector);

    select_plan_payload(selector);
    select_plan_scratch(selector);
    if (shader->stage == STAGE_FRAGMENT)
        select_start_fragment(selector);
    if (select_masks_surplus_channels(selector))
        mask_surplus_channels(walk);
    for (ir_ref at = 1; at < shader->count; at++) {
        selector->current = at;
        selector->depth = walk->open.count;
        select_one(walk, at);
    }
    place_areas(selector);
}
