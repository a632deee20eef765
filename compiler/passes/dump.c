/* Each shader is printed into memory first, since its digest covers its text. */
#include "passes/dump.h"

#include "ir/order.h"

#include <stdlib.h>
#include <xxhash.h>

const char *const pass_dump_kinds[DUMP_KIND_COUNT] = {"lowering", "input", "passes", "final"};

struct memory_file {
    FILE *file;
    char *text;
    size_t length;
};

static FILE *open_memory(struct memory_file *memory)
{
    memory->file = open_memstream(&memory->text, &memory->length);
    if (!memory->file)
        abort();
    return memory->file;
}

static const char *close_memory(struct arena *arena, struct memory_file *memory)
{
    fclose(memory->file);
    const char *text = arena_string(arena, memory->text, memory->length);
    free(memory->text);
    return text;
}

uint32_t pass_text_digest(struct arena *arena, const char *text, size_t length)
{
    char *kept = NEW_UNSET(arena, char, length);
    size_t count = 0;
    bool in_comment = false;
    for (size_t at = 0; at < length; at++) {
        in_comment = text[at] == '#' || (in_comment && text[at] != '\n');
        if (!in_comment && !strchr(" \t\r\n", text[at]))
            kept[count++] = text[at];
    }
    return XXH32(kept, count, 0);
}

static void print_state(FILE *file, const struct ir_shader *shader,
                        const struct pass_stage_state *state)
{
    if (!state->as_written && !state->settled && !pass_state_has_rules(state, shader))
        return;
    fprintf(file, PASS_DIRECTIVE "state%s%s", state->as_written ? " as_written" : "",
            state->settled ? " settled" : "");
    if (pass_state_has_rules(state, shader)) {
        fprintf(file, " rules %s shared", rule_set_names[state->last_rules]);
        for (ir_ref at = 1; at < shader->count; at++) {
            if (state->was_shared[at])
                fprintf(file, " %u", at);
        }
    }
    fputc('\n', file);
}

/* The shader's text, then its directives. `checkpoint` may be NULL. */
static const char *format_shader(struct arena *arena, const struct ir_shader *shader,
                                 unsigned options, const struct pass_checkpoint *checkpoint)
{
    struct memory_file memory;
    FILE *file = open_memory(&memory);
    ir_print_shader(file, shader, options);
    fflush(file);
    fprintf(file, PASS_DIRECTIVE "order %08x", pass_text_digest(arena, memory.text, memory.length));
    ir_print_order(arena, file, shader, options);
    fputc('\n', file);
    if (checkpoint)
        print_state(file, shader, &checkpoint->stages[shader->stage]);
    return close_memory(arena, &memory);
}

static void print_as_context(FILE *file, const char *text)
{
    for (size_t length; *text; text += length) {
        length = strcspn(text, "\n") + 1;
        fprintf(file, "%s%.*s", *text == '#' ? "" : PASS_CONTEXT, (int)length, text);
    }
}

static void print_position(FILE *file, const struct pass_checkpoint *checkpoint)
{
    const struct pass_position *position = &checkpoint->position;
    if (checkpoint->progress == PASS_FINISHED)
        fputs(PASS_DIRECTIVE "finished\n", file);
    else if (checkpoint->progress == PASS_UNDER_WAY)
        fprintf(file, PASS_DIRECTIVE "resume %s %s %s %u\n", stage_name(position->stage),
                pass_table[position->pass].name, pass_steps[position->step].name, position->round);
}

static void dump_program(struct arena *arena, FILE *file, const struct ir_program *program,
                         enum pass_dump_kind kind)
{
    const struct pass_checkpoint *checkpoint = program->checkpoint;
    fprintf(file, PASS_DIRECTIVE "dump %s\n", pass_dump_kinds[kind]);
    if (checkpoint)
        print_position(file, checkpoint);
    ir_print_declarations(file, program);
    size_t mark = arena->used;
    for (unsigned stage = 0; stage < STAGE_COUNT; stage++) {
        if (program->shaders[stage])
            fputs(format_shader(arena, program->shaders[stage],
                                kind == DUMP_FINAL ? IR_PRINT_RENUMBERED : 0, checkpoint),
                  file);
        arena_release(arena, mark);
    }
}

void pass_dump_lowering(struct arena *arena, FILE *file, const struct ir_program *program)
{
    dump_program(arena, file, program, DUMP_LOWERING);
}

void pass_dump_input(struct arena *arena, FILE *file, const struct ir_program *program)
{
    dump_program(arena, file, program, DUMP_INPUT);
}

void pass_dump_final(struct arena *arena, FILE *file, const struct ir_program *program)
{
    dump_program(arena, file, program, DUMP_FINAL);
}

void pass_dump_step(struct arena *arena, FILE *file, struct pass_dump_history *history,
                    const struct ir_program *program, const struct pass_checkpoint *checkpoint)
{
    size_t mark = arena->used;
    if (!history->started) {
        fprintf(file, PASS_DIRECTIVE "dump %s\n", pass_dump_kinds[DUMP_PASSES]);
        struct memory_file memory;
        ir_print_declarations(open_memory(&memory), program);
        print_as_context(file, close_memory(arena, &memory));
        history->started = true;
    }
    const struct pass_position *position = &checkpoint->position;
    const char *changed = "";
    for (unsigned stage = 0; stage < STAGE_COUNT; stage++) {
        if (!program->shaders[stage])
            continue;
        const char *text = format_shader(arena, program->shaders[stage], 0, checkpoint);
        uint64_t hash = XXH3_64bits(text, strlen(text));
        if (stage == position->stage)
            changed = text;
        else if (hash != history->hashes[stage])
            print_as_context(file, text);
        history->hashes[stage] = hash;
    }
    print_position(file, checkpoint);
    fprintf(file, "# %s after %s\n%s", stage_name(position->stage), pass_table[position->pass].name,
            changed);
    arena_release(arena, mark);
}
