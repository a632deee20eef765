/* A dump is a history: a shader is printed again after each pass that changes it, between lines
 * that are no IR at all. Opening a file finds, for each program, the last text of its declarations
 * and of each stage. Loading parses those, with every other line blanked so that lines keep their
 * numbers. The text alone says what a shader computes; the directives only add the order of its
 * instructions and the optimiser's state, and are dropped for a shader whose text was edited. */
#include "passes/ir_file.h"

#include "input/source.h"
#include "ir/locations.h"
#include "ir/order.h"
#include "ir/validate.h"
#include "passes/dump.h"
#include "passes/passes.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdlib.h>
#include <strings.h>
#include <xxhash.h>

enum { LIMIT_MB = 256 };

struct line {
    const char *text; /* Ends in a newline. NULL stands for no line. */
    uint32_t number;
};

/* The IR lines of one shader, or those that come before any shader. */
struct block {
    LIST(struct line) lines;
    struct line order, state;
};

struct ir_file_program {
    const char *suffix;
    bool is_dump;
    enum pass_dump_kind kind;
    struct line position;
    struct block preamble, shaders[STAGE_COUNT];
};

struct splitter {
    struct arena *arena;
    const char *path;
    LIST(struct ir_file_program) programs;
    struct ir_file_program *program; /* The one being read; NULL after a log line. */
    struct block *block;
    bool in_machine_code;
};

__attribute__((format(printf, 4, 5))) static _Noreturn void
fail(struct arena *arena, const char *path, uint32_t line, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    refuse_at_line(arena, path, line, format, arguments);
}

/* What follows `prefix`, or NULL if the text does not start with it. */
static const char *after(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) ? NULL : text + strlen(prefix);
}

static bool starts_with_word(const char *text, const char *word)
{
    const char *rest = after(text, word);
    return rest && strchr(" \t\n#", *rest);
}

/* STAGE_COUNT if the first word is no stage. */
static enum stage leading_stage(const char *text)
{
    enum stage stage = 0;
    while (stage < STAGE_COUNT && !starts_with_word(text, stage_name(stage)))
        stage++;
    return stage;
}

/* As in `a.frag - FS SIMD8 shader: 12 inst, ...`. IR has such text only in comments and names. */
static bool is_log_line(const char *text)
{
    size_t length = strcspn(text, "\n");
    const char *dash = memmem(text, length, " - ", 3);
    const char *end = dash ? memmem(dash, text + length - dash, " shader: ", 9) : NULL;
    return end && *text != '#' && isdigit((unsigned char)end[9]) &&
           memmem(end, text + length - end, " inst, ", 7);
}

/* `== FS SIMD8` heads assembly, and `# FS SIMD8 after ...` machine IR. */
static bool heads_machine_code(const char *text)
{
    const char *rest = after(text, "== ") ?: after(text, "# ");
    if (!rest || leading_stage(rest) == STAGE_COUNT)
        return false;
    rest = after(rest + strlen(stage_name(leading_stage(rest))), " SIMD");
    return rest && (*text == '=' || after(rest + strspn(rest, "0123456789"), " after ") ||
                    after(rest + strspn(rest, "0123456789"), " unchanged by "));
}

static int by_number(const void *left, const void *right)
{
    uint32_t a = ((const struct line *)left)->number, b = ((const struct line *)right)->number;
    return (a > b) - (a < b);
}

/* The lines of the blocks in the file's order, with an empty line for each that lies between. */
static const char *join_blocks(struct arena *arena, const struct block *const *blocks,
                               unsigned count, uint32_t *first_line)
{
    LIST(struct line) lines = {0};
    size_t size = 1;
    for (unsigned which = 0; which < count; which++) {
        for (uint32_t at = 0; at < blocks[which]->lines.count; at++) {
            *APPEND(arena, lines) = blocks[which]->lines.items[at];
            size += strcspn(blocks[which]->lines.items[at].text, "\n");
        }
    }
    *first_line = 1;
    if (!lines.count)
        return "";
    qsort(lines.items, lines.count, sizeof *lines.items, by_number);
    uint32_t number = *first_line = lines.items[0].number;
    char *text = NEW_ARRAY(arena, char, size + lines.items[lines.count - 1].number - number);
    char *to = text;
    for (const struct line *line = lines.items; line < lines.items + lines.count; line++) {
        for (; number < line->number; number++)
            *to++ = '\n';
        to = mempcpy(to, line->text, strcspn(line->text, "\n"));
    }
    return text;
}

static bool was_edited(struct arena *arena, const struct block *block)
{
    size_t mark = arena->used;
    const char *text = join_blocks(arena, &block, 1, &(uint32_t){0});
    bool edited =
        strtoul(block->order.text, NULL, 16) != pass_text_digest(arena, text, strlen(text));
    arena_release(arena, mark);
    return edited;
}

/* Forgets a shader that a later dump replaces. An edit to it would be lost without a word. */
static void supersede(const struct splitter *splitter, struct block *block)
{
    if (block->order.text && block->lines.count && was_edited(splitter->arena, block))
        fail(splitter->arena, splitter->path, block->lines.items[0].number,
             "this shader was edited, but a later dump replaces it; delete the dumps after it");
    *block = (struct block){0};
}

/* As in `# FS after unroll`. */
static bool heads_pass_dump(const char *text)
{
    const char *rest = after(text, "# ");
    return rest && leading_stage(rest) < STAGE_COUNT &&
           after(rest + strlen(stage_name(leading_stage(rest))), " after ");
}

static void start_program(struct splitter *splitter, bool replaces_current)
{
    for (unsigned stage = 0; replaces_current && stage < STAGE_COUNT; stage++)
        supersede(splitter, &splitter->program->shaders[stage]);
    if (!replaces_current)
        splitter->program = APPEND(splitter->arena, splitter->programs);
    *splitter->program = (struct ir_file_program){.suffix = ""};
    splitter->block = &splitter->program->preamble;
}

/* A later dump of the same compilation replaces an earlier one. A program that was refused has no
 * log line to end it, so a dump that cannot follow the one before begins the next program. */
static void start_dump(struct splitter *splitter, struct line line)
{
    enum pass_dump_kind kind = 0;
    while (kind < DUMP_KIND_COUNT && !starts_with_word(line.text, pass_dump_kinds[kind]))
        kind++;
    if (kind == DUMP_KIND_COUNT)
        fail(splitter->arena, splitter->path, line.number, "there is no such kind of dump");
    const struct ir_file_program *last = splitter->program;
    start_program(splitter, last && (kind > last->kind || last->kind == DUMP_LOWERING));
    splitter->program->is_dump = true;
    splitter->program->kind = kind;
}

static void split_directive(struct splitter *splitter, struct line line)
{
    const char *rest;
    splitter->in_machine_code = false;
    if ((rest = after(line.text, "dump "))) {
        start_dump(splitter, (struct line){rest, line.number});
        return;
    }
    if (!splitter->program)
        start_program(splitter, false);
    if (starts_with_word(line.text, "resume") || starts_with_word(line.text, "finished"))
        splitter->program->position = line;
    else if ((rest = after(line.text, "order ")))
        splitter->block->order = (struct line){rest, line.number};
    else if ((rest = after(line.text, "state ")))
        splitter->block->state = (struct line){rest, line.number};
    else
        fail(splitter->arena, splitter->path, line.number, "there is no directive `%.*s`",
             (int)MIN(strcspn(line.text, " \n"), 64), line.text);
}

static void split_ir(struct splitter *splitter, struct line line)
{
    if (!splitter->program)
        start_program(splitter, false);
    struct ir_file_program *program = splitter->program;
    const char *rest = starts_with_word(line.text, "shader") ? line.text + strlen("shader") : NULL;
    enum stage stage = rest ? leading_stage(rest + strspn(rest, " \t")) : STAGE_COUNT;
    if (stage < STAGE_COUNT) {
        splitter->block = &program->shaders[stage];
        /* Anywhere else, the parser refuses the second shader of a stage. */
        if (program->kind == DUMP_PASSES)
            supersede(splitter, splitter->block);
    }
    *APPEND(splitter->arena, splitter->block->lines) = line;
}

static void split_line(struct splitter *splitter, const char *text, uint32_t number)
{
    const char *rest;
    text += strspn(text, " \t");
    if ((rest = after(text, PASS_CONTEXT))) {
        split_ir(splitter, (struct line){rest, number});
    } else if ((rest = after(text, PASS_DIRECTIVE))) {
        split_directive(splitter, (struct line){rest, number});
    } else if (is_log_line(text)) {
        splitter->program = NULL;
        splitter->in_machine_code = false;
    } else if (heads_machine_code(text)) {
        splitter->in_machine_code = true;
    } else if (heads_pass_dump(text) && !(splitter->program && splitter->program->is_dump)) {
        fail(splitter->arena, splitter->path, number,
             "this dump has lost its `#:` lines, which hold the declarations and the other stages; "
             "dump it again, or delete this line to compile the shader alone");
    } else if (!splitter->in_machine_code && *text != '#' && *text != '\n' &&
               !after(text, "rule ")) {
        split_ir(splitter, (struct line){text, number});
    }
}

bool ir_file_has_suffix(const char *path)
{
    const char *suffix = strrchr(path, '.');
    return suffix && !strcasecmp(suffix, ".ir");
}

const struct ir_file *ir_file_open_bytes(struct arena *arena, const char *path, const void *bytes,
                                         size_t size)
{
    struct input_bytes text = input_clean_text(arena, path, (struct input_bytes){bytes, size});
    struct splitter splitter = {.arena = arena, .path = arena_string(arena, path, strlen(path))};
    uint32_t number = 1;
    for (const char *line = text.data; *line; line = strchr(line, '\n') + 1)
        split_line(&splitter, line, number++);
    if (!splitter.programs.count)
        refuse(arena,
               "%s: the file holds no IR; a pass that changes nothing dumps none, and machine IR "
               "and assembly cannot be compiled",
               path);
    for (uint32_t at = 0; splitter.programs.count > 1 && at < splitter.programs.count; at++)
        splitter.programs.items[at].suffix = arena_format(arena, ":%u", at + 1);
    struct ir_file file = {splitter.path, splitter.programs.count,
                           XXH3_64bits(text.data, text.size), splitter.programs.items};
    return arena_copy(arena, &file, 1, sizeof file);
}

const struct ir_file *ir_file_open(struct arena *arena, const char *path)
{
    struct input_bytes bytes = input_read_bytes(arena, path, LIMIT_MB);
    return ir_file_open_bytes(arena, path, bytes.data, bytes.size);
}

const char *ir_file_suffix(const struct ir_file *file, uint32_t index)
{
    return file->programs[index].suffix;
}

struct loader {
    struct arena *arena;
    const char *path;
    const struct ir_file_program *source;
    struct ir_program *program;
    struct ir_source_map map;
    struct pass_checkpoint *checkpoint;
};

#define FAIL(loader, line, ...) fail((loader)->arena, (loader)->path, line, __VA_ARGS__)

static char *words_of(const struct loader *loader, struct line line)
{
    return arena_string(loader->arena, line.text, strcspn(line.text, "\n"));
}

static const char *next_word(char **words)
{
    return strsep(words, " ") ?: "";
}

/* `limit` if the word is no number below it. */
static uint32_t number_below(const char *word, uint32_t limit)
{
    char *end;
    unsigned long number = strtoul(word, &end, 10);
    return end > word && !*end && number < limit ? number : limit;
}

static void read_state(struct loader *loader, const struct ir_shader *shader, struct line line)
{
    struct pass_stage_state *state = &loader->checkpoint->stages[shader->stage];
    state->was_shared = NEW_ARRAY(loader->arena, bool, shader->count);
    state->count = shader->count;
    for (char *words = line.text ? words_of(loader, line) : NULL; words;) {
        const char *word = next_word(&words);
        if (!strcmp(word, "as_written")) {
            state->as_written = true;
        } else if (!strcmp(word, "settled")) {
            state->settled = true;
        } else if (!strcmp(word, "rules")) {
            word = next_word(&words);
            for (enum rule_set set = 0; set < RULE_SET_COUNT; set++)
                state->last_rules = strcmp(word, rule_set_names[set]) ? state->last_rules : set;
            if (state->last_rules == RULES_NONE || strcmp(next_word(&words), "shared") != 0)
                FAIL(loader, line.number, "expected a set of rules, and then `shared`");
        } else if (number_below(word, shader->count) < shader->count) {
            state->was_shared[number_below(word, shader->count)] = true;
        } else {
            FAIL(loader, line.number, "`%.64s` is no state of this shader", word);
        }
    }
}

static void restore_shader(struct loader *loader, struct ir_shader *shader)
{
    const struct block *block = &loader->source->shaders[shader->stage];
    struct pass_stage_state *state = &loader->checkpoint->stages[shader->stage];
    *state = (struct pass_stage_state){.as_written = true, .last_rules = RULES_NONE};
    if (!block->order.text || was_edited(loader->arena, block))
        return;
    char *words = words_of(loader, block->order);
    next_word(&words); /* The digest. */
    if (!ir_apply_order(loader->arena, shader, &loader->map, words))
        FAIL(loader, block->order.number, "this order does not fit the %s above it",
             stage_name(shader->stage));
    state->as_written = false;
    read_state(loader, shader, block->state);
}

static void read_position(struct loader *loader)
{
    struct line line = loader->source->position;
    struct pass_checkpoint *checkpoint = loader->checkpoint;
    if (loader->source->kind == DUMP_FINAL || (line.text && after(line.text, "finished"))) {
        checkpoint->progress = PASS_FINISHED;
        return;
    }
    if (!line.text)
        return;
    char *words = words_of(loader, line);
    next_word(&words);
    enum stage stage = leading_stage(next_word(&words));
    const char *name = next_word(&words), *step_name = next_word(&words);
    int pass = pass_find(name);
    unsigned step = 0;
    while (step < PASS_STEP_COUNT && strcmp(step_name, pass_steps[step].name) != 0)
        step++;
    if (stage == STAGE_COUNT || !loader->program->shaders[stage])
        FAIL(loader, line.number, "cannot resume: the program has no such stage");
    if (pass < 0 || step == PASS_STEP_COUNT || pass_table[pass].phase != pass_steps[step].phase)
        FAIL(loader, line.number,
             "cannot resume: this compiler has no pass `%.64s` in a step `%.64s`", name, step_name);
    unsigned rounds = pass_steps[step].phase == PHASE_LOOP ? PASS_MAX_ROUNDS : 1;
    unsigned round = number_below(next_word(&words), rounds);
    if (round == rounds)
        FAIL(loader, line.number, "cannot resume: the round must be below %u", rounds);
    checkpoint->progress = PASS_UNDER_WAY;
    checkpoint->position = (struct pass_position){stage, step, round, (unsigned)pass};
}

/* The validator calls values by their places. This gives them the names that they have in the
 * file. */
static const char *with_written_names(const struct loader *loader, struct ir_fault fault)
{
    const struct ir_shader *shader = loader->program->shaders[fault.stage];
    const struct ir_origin *origins = loader->map.origins[fault.stage].items;
    const char *done = "", *rest = fault.message;
    for (const char *sign; (sign = strchr(rest, '%'));) {
        char *end, constant[IR_CONSTANT_TEXT_SIZE];
        unsigned long at = strtoul(sign + 1, &end, 10);
        const struct ir_inst *inst = &shader->insts[at < shader->count ? at : IR_NONE];
        const char *name = origins[inst - shader->insts].name;
        if (!name && inst->op == IR_COMPONENT && inst->index < IR_MAX_WIDTH &&
            origins[inst->src[0]].name)
            name = arena_format(loader->arena, "%s.%c", origins[inst->src[0]].name,
                                IR_COMPONENT_LETTERS[inst->index]);
        if (!name)
            name = inst->op == IR_CONST ? ir_format_sized_constant(constant, inst->bit_size,
                                                                   ir_constant(inst), IR_ANY)
                                        : ir_ops[inst->op].name;
        done = arena_format(loader->arena, "%s%.*s%s", done, (int)(sign - rest), rest, name);
        rest = end;
    }
    return arena_format(loader->arena, "%s%s", done, rest);
}

static void validate(const struct loader *loader, const struct ir_features *features,
                     uint32_t first_line)
{
    const struct ir_source_map *map = &loader->map;
    struct ir_fault fault = ir_find_fault(loader->arena, loader->program);
    if (!fault.message)
        fault = ir_find_settings_fault(loader->arena, features, loader->program);
    if (!fault.message)
        return;
    uint32_t line = first_line;
    if (fault.part == IR_FAULT_IN_RESOURCE) {
        line = map->resource_lines.items[fault.number];
    } else if (fault.part == IR_FAULT_IN_SYMBOL) {
        line = map->symbol_lines.items[fault.number];
    } else if (fault.part == IR_FAULT_IN_SHADER) {
        line = map->origins[fault.stage].items[fault.number].line ?: map->shader_lines[fault.stage];
        fault.message = with_written_names(loader, fault);
    }
    FAIL(loader, line, "%s", fault.message);
}

static void locate_instructions(const struct loader *loader, const char *path)
{
    struct ir_program *program = loader->program;
    program->locations = ir_new_locations(loader->arena, path);
    for (unsigned stage = 0; stage < STAGE_COUNT; stage++) {
        struct ir_shader *shader = program->shaders[stage];
        for (ir_ref at = 1; shader && at + 1 < shader->count; at++) {
            struct ir_origin origin = loader->map.origins[stage].items[at];
            shader->insts[at].location =
                ir_add_location(loader->arena, program->locations,
                                (struct ir_location){.line = origin.line, .variable = origin.name});
        }
    }
}

struct ir_program *ir_file_load(struct arena *arena, const struct ir_features *features,
                                const struct ir_file *file, uint32_t index, bool wants_locations)
{
    struct loader loader = {arena, file->path, &file->programs[index],
                            .checkpoint = NEW(arena, struct pass_checkpoint)};
    const struct block *blocks[1 + STAGE_COUNT] = {&loader.source->preamble};
    for (unsigned stage = 0; stage < STAGE_COUNT; stage++)
        blocks[1 + stage] = &loader.source->shaders[stage];
    uint32_t first_line;
    const char *text = join_blocks(arena, blocks, ARRAY_LENGTH(blocks), &first_line);
    loader.program = ir_parse_with_map(arena, file->path, first_line, text, &loader.map);
    for (unsigned stage = 0; stage < STAGE_COUNT; stage++) {
        if (loader.program->shaders[stage])
            restore_shader(&loader, loader.program->shaders[stage]);
    }
    validate(&loader, features, first_line);
    read_position(&loader);
    if (wants_locations)
        locate_instructions(&loader, file->path);
    loader.program->checkpoint = loader.checkpoint;
    return loader.program;
}
