/* What orders threads and their accesses: fences, barriers and the pixel interlock. Also the end of
 * a compute shader's thread. */
#include "intel/select/emit.h"
#include "intel/select/message.h"

enum { BARRIER_AGE = 128, FURTHEST_ACCESS = 1024 };

/* One cache serves all of memory in order, so later accesses need not wait for the response. */
static mir_ref send_fence(struct selector *selector, unsigned op)
{
    struct gen_inst native = {.op = op,
                              .size = 1,
                              .no_mask = true,
                              .sfid = GEN_SFID_DATA0,
                              .descriptor = GEN_FENCE_DESCRIPTOR};
    mir_ref done = select_new_registers(selector, 1);
    select_send_registers(selector, native, selector->machine->thread_header, done,
                          MIR_ROLE_WRITES_MEMORY);
    return done;
}

/* The next thread on these pixels starts when this one ends, so its writes must have landed.
 * Reading the fence's response is what waits for them. */
static void end_interlock(struct selector *selector)
{
    mir_ref done = send_fence(selector, GEN_SEND);
    select_emit_one(selector, (struct gen_inst){.op = GEN_MOV, .size = 1, .no_mask = true},
                    null_source(GEN_UW), element(done, 0, GEN_UW), no_source(), no_source())
        ->role = MIR_ROLE_WRITES_MEMORY;
}

/* Whether the shader has the means to meet other workgroups in memory. */
static bool meets_other_workgroups(const struct ir_shader *shader)
{
    for (const struct ir_inst *inst = shader->insts, *end = inst + shader->count; inst < end;
         inst++) {
        if (!ir_op_is(inst->op, IR_MUTABLE))
            continue;
        const struct ir_resource *resource = &shader->program->resources.items[inst->index];
        if (resource->kind != IR_RESOURCE_SHARED &&
            (resource->access & IR_COHERENT || inst->flags & IR_VOLATILE || inst->op == IR_ATOMIC ||
             inst->op == IR_IMAGE_ATOMIC))
            return true;
    }
    return false;
}

/* A thread's own accesses stay in order, and what nothing writes needs none. */
static bool needs_ordering(const struct selector *selector, const struct ir_inst *inst)
{
    if (!ir_op_is(inst->op, IR_MUTABLE))
        return inst->op == IR_STORE_OUTPUT || inst->op == IR_LOAD_OUTPUT;
    const struct ir_program *program = selector->shader->program;
    if (program->resources.items[inst->index].kind == IR_RESOURCE_SHARED)
        return selector->machine->layout.threads > 1;
    return select_may_be_written(program, inst->index);
}

/* Whether the fence at `at` has nothing to order, since an earlier fence or the start. */
static bool is_idle_fence(const struct selector *selector, ir_ref at)
{
    const struct ir_shader *shader = selector->shader;
    if (selector->is_on_its_own)
        return true;
    bool in_block = true;
    unsigned closed_loops = 0;
    for (unsigned left = FURTHEST_ACCESS; --at; left--) {
        const struct ir_inst *inst = &shader->insts[at];
        if (inst->op == IR_MEMORY_BARRIER && in_block)
            return true;
        if (inst->op == IR_LOOP && !closed_loops--)
            return false;
        closed_loops += inst->op == IR_END_LOOP;
        in_block &= !ir_op_is(inst->op, IR_MARKER);
        if (!left || needs_ordering(selector, inst))
            return false;
    }
    return true;
}

/* Only dword 2 matters. */
static mir_ref make_barrier_payload(struct selector *selector)
{
    mir_ref payload = select_new_registers(selector, 1);
    struct select_source thread = element(selector->machine->thread_header, 8, GEN_UD);
    struct select_source barrier = element(payload, 8, GEN_UD);
    bool compute = selector->shader->stage == STAGE_COMPUTE;
    select_emit_unmasked(selector, GEN_AND, 8, whole(payload, GEN_UD), thread,
                         immediate(GEN_UD, compute ? 0x8f000000u : 0xfu << 13));
    if (!compute) {
        select_emit_op(selector, GEN_SHL, barrier, barrier, immediate(GEN_UD, 11));
        select_emit_op(selector, GEN_OR, barrier, barrier,
                       immediate(GEN_UD, 1u << 15 | selector->machine->layout.threads << 9));
    }
    return payload;
}

static void select_barrier(struct selector *selector)
{
    /* One thread is always in step with itself. */
    if (selector->machine->layout.threads == 1)
        return;
    /* No sampler's header has this key. */
    struct select_cached *known =
        select_find_cached(selector, &selector->headers, UINT64_MAX, BARRIER_AGE);
    if (!is_cached(selector, known))
        set_cached(selector, known, whole(make_barrier_payload(selector), GEN_UD));
    struct gen_inst native = {
        .size = 8, .no_mask = true, .sfid = GEN_SFID_GATEWAY, .descriptor = GEN_BARRIER_DESCRIPTOR};
    select_send_registers(selector, native, known->source.value, 0, MIR_ROLE_WRITES_MEMORY);
}

void select_plan_ordering(struct selector *selector)
{
    selector->is_on_its_own = selector->shader->stage == STAGE_COMPUTE &&
                              selector->machine->layout.threads == 1 &&
                              !meets_other_workgroups(selector->shader);
}

void select_ordering(struct selector *selector, ir_ref at)
{
    switch (inst_of(selector, at)->op) {
    case IR_BARRIER: select_barrier(selector); break;
    /* `sendc` waits for the earlier threads on the same pixels to end. */
    case IR_BEGIN_INTERLOCK: send_fence(selector, GEN_SENDC); break;
    case IR_END_INTERLOCK: end_interlock(selector); break;
    default:
        if (!is_idle_fence(selector, at))
            send_fence(selector, GEN_SEND);
    }
}

void select_end_compute(struct selector *selector)
{
    struct gen_inst native = {.size = 8,
                              .no_mask = true,
                              .end_of_thread = true,
                              .sfid = GEN_SFID_SPAWNER,
                              .descriptor = GEN_END_COMPUTE_DESCRIPTOR};
    select_send_registers(selector, native, select_copy_thread_header(selector), 0, MIR_ROLE_END);
}
