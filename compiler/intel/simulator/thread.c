/* One hardware thread: its instruction pointer, and which of its channels run.
 * A channel either runs or is parked at an address, and wakes when the thread arrives exactly
 * there. A wrong jump target therefore loses channels, as it would on the hardware. */
#include "intel/simulator/message.h"

#include <stdarg.h>

enum { NOWHERE = UINT32_MAX };

void sim_start_thread(struct sim_thread *thread, uint32_t first_invocation, uint32_t channels)
{
    struct sim_gpu *gpu = thread->gpu;
    struct sim_cell *scratch = thread->scratch;
    memset(thread, 0, sizeof *thread);
    memset(thread->undefined, 0xFF, (FLAG_REGISTERS + 1) * sizeof *thread->undefined);
    memset(scratch, 0, gpu->layout->scratch_bytes / 4 * sizeof *scratch);
    thread->gpu = gpu;
    thread->scratch = scratch;
    thread->first_invocation = first_invocation;
    thread->dispatched = thread->running = channels;
    thread->next_rejoin = NOWHERE;
    thread->undefined_flags = UINT64_MAX;
    thread->undefined_accumulator = UINT32_MAX;
    thread->words[STATE_REGISTER * REGISTER_WORDS + 2] = channels;
    thread->words[STATE_REGISTER * REGISTER_WORDS + 3] = channels;
}

void sim_fault(struct sim_thread *thread, const char *format, ...)
{
    struct sim_gpu *gpu = thread->gpu;
    struct gen_program program = gpu->simulator->program;
    char cause[SIMULATOR_MESSAGE_SIZE - GEN_TEXT_SIZE - 32], text[GEN_TEXT_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    if (thread->steps && thread->state != THREAD_ENDED && thread->ip < program.count) {
        gen_format(text, &program.insts[thread->ip]);
        snprintf(gpu->fault, sizeof gpu->fault, "instruction %u: %s: %s", thread->ip, cause, text);
    } else {
        snprintf(gpu->fault, sizeof gpu->fault, "%s", cause);
    }
    gpu->result.end = SIMULATION_FAULT;
    gpu->result.fault = gpu->fault;
    longjmp(gpu->stop, 1);
}

void sim_note_undefined(struct sim_gpu *gpu, enum simulation_undefined where, uint32_t cause)
{
    if (!gpu->result.undefined) {
        char text[GEN_TEXT_SIZE];
        gen_format(text, &gpu->simulator->program.insts[cause - 1]);
        snprintf(gpu->undefined_read, sizeof gpu->undefined_read,
                 "instruction %u reads what nothing wrote, and that reaches %s: %s", cause - 1,
                 where == UNDEFINED_OUTPUT   ? "an output"
                 : where == UNDEFINED_MEMORY ? "memory"
                                             : "a branch or a predicate",
                 text);
        gpu->result.undefined_read = gpu->undefined_read;
    }
    gpu->result.undefined |= where;
}

static void park(struct sim_thread *thread, uint32_t channels, uint32_t address)
{
    if (!channels)
        return;
    thread->running &= ~channels;
    unsigned i = 0;
    while (i < thread->parked_count && thread->parked[i].address != address)
        i++;
    if (i == thread->parked_count) {
        thread->parked[thread->parked_count].address = address;
        thread->parked[thread->parked_count++].channels = 0;
    }
    thread->parked[i].channels |= channels;
}

static void go_to(struct sim_thread *thread, uint32_t address)
{
    thread->ip = address;
    thread->next_rejoin = NOWHERE;
    for (unsigned i = thread->parked_count; i-- > 0;) {
        if (thread->parked[i].address == address) {
            thread->running |= thread->parked[i].channels;
            thread->parked[i] = thread->parked[--thread->parked_count];
        } else if (thread->parked[i].address > address) {
            thread->next_rejoin = MIN(thread->next_rejoin, thread->parked[i].address);
        }
    }
}

static void branch(struct sim_thread *thread, const struct gen_inst *inst,
                   struct sim_channels channels)
{
    if (channels.uncertain & channels.enabled)
        sim_note_undefined(thread->gpu, UNDEFINED_CONTROL, thread->cause);
    uint32_t covered = thread->running & channels.enabled << inst->channel_offset;
    uint32_t passing = covered & channels.passing << inst->channel_offset, next = thread->ip + 1;
    switch (inst->op) {
    case GEN_JMPI: go_to(thread, channels.passing & 1 ? inst->jip : next); return;
    case GEN_WHILE:
        park(thread, covered & ~passing, next);
        go_to(thread, passing ? inst->jip : next);
        return;
    case GEN_ELSE:
        park(thread, covered, inst->jip);
        go_to(thread, next);
        if (!thread->running)
            go_to(thread, inst->jip);
        return;
    case GEN_IF: park(thread, covered & ~passing, inst->jip); break;
    case GEN_ENDIF: break;
    case GEN_BREAK: park(thread, passing, inst->uip + 1); break;
    case GEN_CONT:
    case GEN_HALT: park(thread, passing, inst->uip); break;
    default: sim_fault(thread, "this opcode is not simulated");
    }
    go_to(thread, thread->running ? next : inst->jip);
}

static void wait_for_barrier(struct sim_thread *thread)
{
    if (!thread->barrier_signalled)
        sim_fault(thread, "waits without having sent a barrier message");
    thread->barrier_signalled = false;
    thread->state = THREAD_AT_BARRIER;
}

void sim_run_thread(struct sim_thread *thread)
{
    struct sim_gpu *gpu = thread->gpu;
    struct gen_program program = gpu->simulator->program;
    bool *reached = gpu->simulator->reached;
    thread->state = THREAD_RUNNING;
    while (thread->state == THREAD_RUNNING) {
        if (thread->ip == thread->next_rejoin)
            go_to(thread, thread->ip);
        if (thread->ip >= program.count)
            sim_fault(thread, "the thread runs past its last instruction");
        if (thread->steps++ == gpu->step_limit) {
            gpu->result.end = SIMULATION_OUT_OF_STEPS;
            longjmp(gpu->stop, 1);
        }
        gpu->result.steps++;

        const struct gen_inst *inst = &program.insts[thread->ip];
        uint32_t all = first_channels(inst->size);
        struct sim_channels channels = {
            inst->no_mask ? all : thread->running >> inst->channel_offset & all, all, 0};
        thread->cause = 0;
        if (inst->predicate)
            sim_evaluate_predicate(thread, inst, &channels);
        reached[thread->ip] |= channels.enabled != 0;

        if (gen_is_branch(inst)) {
            reached[thread->ip] = true;
            branch(thread, inst, channels);
            continue;
        }
        if (gen_is_send(inst))
            sim_execute_send(thread, inst, channels);
        else if (inst->op == GEN_WAIT)
            wait_for_barrier(thread);
        else if (inst->op != GEN_NOP && channels.enabled)
            sim_execute_alu(thread, inst, channels);

        if (inst->end_of_thread) {
            if (thread->parked_count)
                sim_fault(thread, "the thread ends while channels wait at instruction %u",
                          thread->parked[0].address);
            thread->state = THREAD_ENDED;
        }
        thread->ip++;
    }
}
