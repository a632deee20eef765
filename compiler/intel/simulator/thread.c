/* One hardware thread: its instruction pointer, and which of its channels run.
 * A channel either runs or is parked at an address, and wakes when the thread arrives exactly
 * there. A wrong jump target therefore loses channels, as it would on the hardware. */
#include "intel/simulator/message.h"

#include <stdarg.h>

enum { NOWHERE = UINT32_MAX };

void thread_start(struct thread *thread, uint32_t first_invocation, uint32_t channels)
{
    struct machine *machine = thread->machine;
    struct cell *scratch = thread->scratch;
    memset(thread, 0, sizeof *thread);
    memset(thread->undefined, 0xFF, (FLAG_REGISTERS + 1) * sizeof *thread->undefined);
    memset(scratch, 0, machine->layout->scratch_bytes / 4 * sizeof *scratch);
    thread->machine = machine;
    thread->scratch = scratch;
    thread->first_invocation = first_invocation;
    thread->dispatched = thread->running = channels;
    thread->next_rejoin = NOWHERE;
    thread->undefined_flags = UINT64_MAX;
    thread->undefined_accumulator = UINT32_MAX;
    thread->words[STATE_REGISTER * REGISTER_WORDS + 2] = channels;
    thread->words[STATE_REGISTER * REGISTER_WORDS + 3] = channels;
}

void thread_fault(struct thread *thread, const char *format, ...)
{
    struct machine *machine = thread->machine;
    struct gen_program program = machine->simulator->program;
    char cause[SIMULATOR_MESSAGE_SIZE - GEN_TEXT_SIZE - 32], text[GEN_TEXT_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    if (thread->steps && thread->state != THREAD_ENDED && thread->ip < program.count) {
        gen_format(text, &program.insts[thread->ip]);
        snprintf(machine->fault, sizeof machine->fault, "instruction %u: %s: %s", thread->ip, cause,
                 text);
    } else {
        snprintf(machine->fault, sizeof machine->fault, "%s", cause);
    }
    machine->result.end = SIMULATION_FAULT;
    machine->result.fault = machine->fault;
    longjmp(machine->stop, 1);
}

void machine_note_undefined(struct machine *machine, enum simulation_undefined where,
                            uint32_t cause)
{
    if (!machine->result.undefined) {
        char text[GEN_TEXT_SIZE];
        gen_format(text, &machine->simulator->program.insts[cause - 1]);
        snprintf(machine->undefined_read, sizeof machine->undefined_read,
                 "instruction %u reads what nothing wrote, and that reaches %s: %s", cause - 1,
                 where == UNDEFINED_OUTPUT   ? "an output"
                 : where == UNDEFINED_MEMORY ? "memory"
                                             : "a branch or a predicate",
                 text);
        machine->result.undefined_read = machine->undefined_read;
    }
    machine->result.undefined |= where;
}

static void park(struct thread *thread, uint32_t channels, uint32_t address)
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

static void go_to(struct thread *thread, uint32_t address)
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

static void branch(struct thread *thread, const struct gen_inst *inst, struct channels channels)
{
    if (channels.uncertain & channels.enabled)
        machine_note_undefined(thread->machine, UNDEFINED_CONTROL, thread->cause);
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
    default: thread_fault(thread, "this opcode is not simulated");
    }
    go_to(thread, thread->running ? next : inst->jip);
}

static void wait_for_barrier(struct thread *thread)
{
    if (!thread->barrier_signalled)
        thread_fault(thread, "waits without having sent a barrier message");
    thread->barrier_signalled = false;
    thread->state = THREAD_AT_BARRIER;
}

void thread_run(struct thread *thread)
{
    struct machine *machine = thread->machine;
    struct gen_program program = machine->simulator->program;
    bool *reached = machine->simulator->reached;
    thread->state = THREAD_RUNNING;
    while (thread->state == THREAD_RUNNING) {
        if (thread->ip == thread->next_rejoin)
            go_to(thread, thread->ip);
        if (thread->ip >= program.count)
            thread_fault(thread, "the thread runs past its last instruction");
        if (thread->steps++ == machine->step_limit) {
            machine->result.end = SIMULATION_OUT_OF_STEPS;
            longjmp(machine->stop, 1);
        }
        machine->result.steps++;

        const struct gen_inst *inst = &program.insts[thread->ip];
        uint32_t all = first_channels(inst->size);
        struct channels channels = {
            inst->no_mask ? all : thread->running >> inst->channel_offset & all, all, 0};
        thread->cause = 0;
        if (inst->predicate)
            evaluate_predicate(thread, inst, &channels);
        reached[thread->ip] |= channels.enabled != 0;

        if (gen_is_branch(inst)) {
            reached[thread->ip] = true;
            branch(thread, inst, channels);
            continue;
        }
        if (gen_is_send(inst))
            execute_send(thread, inst, channels);
        else if (inst->op == GEN_WAIT)
            wait_for_barrier(thread);
        else if (inst->op != GEN_NOP && channels.enabled)
            execute_alu(thread, inst, channels);

        if (inst->end_of_thread) {
            if (thread->parked_count)
                thread_fault(thread, "the thread ends while channels wait at instruction %u",
                             thread->parked[0].address);
            thread->state = THREAD_ENDED;
        }
        thread->ip++;
    }
}
