/* An order lists the instructions between the first nop and `end`, as they lie in the array:
 *
 *     7  7-12  7~     the seventh instruction line; a run of lines; a line with its sources swapped
 *     =3f800000       a constant
 *     7.y             a component of the seventh line
 *     undef  nop
 *     :16             the bit size of the constant or undef just before, if not 32
 *     !1              the flags of the constant, undef or component just before
 *     @1=23           source 1 of the line just before is instruction 23
 *
 * A constant, undef or component in a line means the latest such instruction before that line, so
 * `@` is needed only by phis. For `%1 = input 0`, `%3 = fadd %1, 1.0`, `output 0, %3`, the order is
 * `1 =3f800000 2-3`. */
#include "ir/order.h"

#include "ir/builder.h"

#include <inttypes.h>
#include <stdlib.h>

typedef unsigned __int128 identity;

/* From the identity of a value that has no line to its latest instruction. */
struct latest {
    struct latest_entry {
        identity identity;
        ir_ref at;
    } * entries;
    uint32_t mask;
};

static struct latest make_latest(struct arena *arena, uint32_t count)
{
    uint32_t size = 16;
    while (size < 2 * count)
        size *= 2;
    return (struct latest){NEW_ARRAY(arena, struct latest_entry, size), size - 1};
}

static struct latest_entry *find_latest(const struct latest *latest, identity wanted)
{
    for (uint32_t place = (uint64_t)(wanted ^ wanted >> 64) * 0x9e3779b97f4a7c15u >> 32;; place++) {
        struct latest_entry *entry = &latest->entries[place & latest->mask];
        if (!entry->at || entry->identity == wanted)
            return entry;
    }
}

/* Equal for two instructions that the text spells alike. `vector` is a component's source. */
static identity identity_of(const struct ir_inst *inst, ir_ref vector)
{
    return (identity)((uint32_t)inst->op << 24 | inst->bit_size << 21 | vector) << 64 |
           ir_constant(inst);
}

static void note_latest(struct latest *latest, const struct ir_inst *insts, ir_ref at)
{
    identity own = identity_of(&insts[at], insts[at].src[0]);
    *find_latest(latest, own) = (struct latest_entry){own, at};
}

struct order_printer {
    FILE *file;
    const struct ir_shader *shader;
    const struct ir_line *lines;
    uint32_t *line_of; /* By instruction, from 1; 0 if it has none. */
    struct latest latest;
};

static void print_unlisted(struct order_printer *printer, ir_ref at)
{
    const struct ir_inst *inst = &printer->shader->insts[at];
    if (inst->op == IR_CONST)
        fprintf(printer->file, " =%" PRIx64, ir_constant(inst));
    else if (inst->op == IR_COMPONENT)
        fprintf(printer->file, " %u.%c", printer->line_of[inst->src[0]],
                IR_COMPONENT_LETTERS[inst->index]);
    else
        fprintf(printer->file, " %s", ir_ops[inst->op].name);
    if (inst->bit_size != IR_32_BIT && inst->op != IR_COMPONENT)
        fprintf(printer->file, " :%u", ir_bits(inst->bit_size));
    if (inst->flags)
        fprintf(printer->file, " !%u", inst->flags);
    note_latest(&printer->latest, printer->shader->insts, at);
}

static bool is_implied(const struct order_printer *printer, ir_ref source)
{
    const struct ir_inst *inst = &printer->shader->insts[source];
    return !source || printer->line_of[source] ||
           find_latest(&printer->latest, identity_of(inst, inst->src[0]))->at == source;
}

/* Whether its number says all about the line at `at`. */
static bool is_plain_line(const struct order_printer *printer, ir_ref at)
{
    const struct ir_inst *inst = &printer->shader->insts[at];
    bool plain = printer->line_of[at] && !printer->lines[printer->line_of[at] - 1].swapped;
    for (unsigned which = 0; plain && which < inst->count; which++)
        plain = is_implied(printer, ir_source(printer->shader, inst, which));
    return plain;
}

/* Returns the last instruction of the run of lines that starts at `at`. */
static ir_ref print_lines(const struct order_printer *printer, ir_ref at)
{
    const uint32_t *line_of = printer->line_of;
    fprintf(printer->file, " %u%s", line_of[at],
            printer->lines[line_of[at] - 1].swapped ? "~" : "");
    const struct ir_inst *inst = &printer->shader->insts[at];
    for (unsigned which = 0; which < inst->count; which++) {
        ir_ref source = ir_source(printer->shader, inst, which);
        if (!is_implied(printer, source))
            fprintf(printer->file, " @%u=%u", which, source);
    }
    ir_ref last = at;
    while (is_plain_line(printer, last) && line_of[last + 1] == line_of[last] + 1 &&
           is_plain_line(printer, last + 1))
        last++;
    if (last > at)
        fprintf(printer->file, "-%u", line_of[last]);
    return last;
}

void ir_print_order(struct arena *arena, FILE *file, const struct ir_shader *shader,
                    unsigned options)
{
    struct ir_line *lines;
    uint32_t line_count = ir_list_lines(arena, shader, options, &lines);
    struct order_printer printer = {file, shader, lines, NEW_ARRAY(arena, uint32_t, shader->count),
                                    make_latest(arena, shader->count)};
    for (uint32_t line = 0; line < line_count; line++)
        printer.line_of[lines[line].at] = line + 1;
    for (ir_ref at = 1; at + 1 < shader->count; at++) {
        if (printer.line_of[at])
            at = print_lines(&printer, at);
        else
            print_unlisted(&printer, at);
    }
}

struct chosen_source {
    ir_ref user, value;
    uint32_t which;
};

struct order_reader {
    struct arena *arena;
    const struct ir_shader *parsed;
    const struct ir_origin *parsed_origins;
    LIST(ir_ref) lines; /* The parsed instruction of each. */
    ir_ref *moved_to;   /* By parsed instruction that has a line. */
    LIST(struct ir_inst) insts;
    LIST(struct ir_origin) origins;
    LIST(struct chosen_source) chosen;
};

static bool place(struct order_reader *reader, struct ir_inst inst, struct ir_origin origin)
{
    *APPEND(reader->arena, reader->insts) = inst;
    *APPEND(reader->arena, reader->origins) = origin;
    return reader->insts.count <= IR_MAX_INSTRUCTIONS;
}

/* The parsed instruction of a line, or IR_NONE. */
static ir_ref line_at(const struct order_reader *reader, unsigned long line)
{
    return line - 1 < reader->lines.count ? reader->lines.items[line - 1] : IR_NONE;
}

static bool place_lines(struct order_reader *reader, unsigned long first, unsigned long last)
{
    for (unsigned long line = first; line <= last; line++) {
        ir_ref at = line_at(reader, line);
        if (!at || reader->moved_to[at])
            return false;
        reader->moved_to[at] = reader->insts.count;
        if (!place(reader, reader->parsed->insts[at], reader->parsed_origins[at]))
            return false;
    }
    return first <= last;
}

static bool swap_sources(struct ir_inst *inst)
{
    ir_ref first = inst->src[0];
    inst->src[0] = inst->src[1];
    inst->src[1] = first;
    return ir_op_is(inst->op, IR_COMMUTATIVE);
}

static bool place_component(struct order_reader *reader, unsigned long line, char letter)
{
    ir_ref vector = line_at(reader, line);
    uint32_t which = strcspn(IR_COMPONENT_LETTERS, (char[]){letter, '\0'});
    struct ir_inst inst = {.op = IR_COMPONENT,
                           .count = 1,
                           .bit_size = reader->parsed->insts[vector].bit_size,
                           .index = which,
                           .src = {reader->moved_to[vector]}};
    return inst.src[0] && which < reader->parsed->insts[vector].width &&
           place(reader, inst, (struct ir_origin){0});
}

static bool read_word(struct order_reader *reader, const char *word)
{
    if (!strcmp(word, "nop") || !strcmp(word, "undef"))
        return place(reader, (struct ir_inst){.op = *word == 'n' ? IR_NOP : IR_UNDEF},
                     (struct ir_origin){0});
    ir_ref last = reader->insts.count - 1;
    char *end;
    uint64_t bits = strtoull(word + !!strchr("=!@:", *word), &end, *word == '=' ? 16 : 10);
    uint32_t number = (uint32_t)bits;
    switch (*word) {
    case ':':
        reader->insts.items[last].bit_size = ir_bit_size_with(number);
        return !*end && !reader->origins.items[last].line;
    case '=':
        return !*end &&
               place(reader,
                     (struct ir_inst){.op = IR_CONST, .index = number, .detail = bits >> 32},
                     (struct ir_origin){0});
    case '!':
        reader->insts.items[last].flags = number;
        return !*end && !reader->origins.items[last].line;
    case '@':
        if (*end != '=' || !reader->origins.items[last].line)
            return false;
        *APPEND(reader->arena, reader->chosen) =
            (struct chosen_source){last, strtoul(end + 1, &end, 10), number};
        return !*end;
    default: break;
    }
    if (*end == '.')
        return end[1] && !end[2] && place_component(reader, number, end[1]);
    if (!strcmp(end, "~"))
        return place_lines(reader, number, number) && swap_sources(&reader->insts.items[last + 1]);
    unsigned long until = *end == '-' ? strtoul(end + 1, &end, 10) : number;
    return !*end && place_lines(reader, number, until);
}

/* Turns a source from its parsed number into its new one. IR_NONE if the order lacks it. */
static ir_ref find_source(const struct order_reader *reader, const struct latest *latest,
                          ir_ref parsed, const struct chosen_source *chosen)
{
    if (reader->parsed_origins[parsed].line)
        return chosen ? IR_NONE : reader->moved_to[parsed];
    const struct ir_inst *inst = &reader->parsed->insts[parsed];
    identity wanted = identity_of(inst, reader->moved_to[inst->src[0]]);
    if (!chosen)
        return find_latest(latest, wanted)->at;
    if (chosen->value >= reader->insts.count || reader->origins.items[chosen->value].line)
        return IR_NONE;
    inst = &reader->insts.items[chosen->value];
    return identity_of(inst, inst->src[0]) == wanted ? chosen->value : IR_NONE;
}

static bool connect_sources(const struct order_reader *reader, struct ir_shader *shader)
{
    struct latest latest = make_latest(reader->arena, shader->count);
    uint32_t next = 0;
    for (ir_ref at = 1; at < shader->count; at++) {
        if (!reader->origins.items[at].line) {
            note_latest(&latest, shader->insts, at);
            continue;
        }
        ir_ref *sources = ir_sources(shader, &shader->insts[at]);
        for (unsigned which = 0; which < shader->insts[at].count; which++) {
            if (!sources[which])
                continue;
            bool is_chosen = next < reader->chosen.count && reader->chosen.items[next].user == at &&
                             reader->chosen.items[next].which == which;
            sources[which] = find_source(reader, &latest, sources[which],
                                         is_chosen ? &reader->chosen.items[next++] : NULL);
            if (!sources[which])
                return false;
        }
    }
    return next == reader->chosen.count;
}

bool ir_apply_order(struct arena *arena, struct ir_shader *shader, struct ir_source_map *map,
                    char *words)
{
    struct order_reader reader = {arena, shader, map->origins[shader->stage].items,
                                  .moved_to = NEW_ARRAY(arena, ir_ref, shader->count)};
    for (ir_ref at = 1; at < shader->count; at++) {
        if (reader.parsed_origins[at].line)
            *APPEND(arena, reader.lines) = at;
    }
    bool fits = place(&reader, (struct ir_inst){.op = IR_NOP}, (struct ir_origin){0});
    for (char *word; fits && (word = strsep(&words, " \r"));)
        fits = !*word || read_word(&reader, word);
    for (uint32_t line = 0; fits && line < reader.lines.count; line++)
        fits = reader.moved_to[reader.lines.items[line]];
    if (!fits || !place(&reader, (struct ir_inst){.op = IR_END}, (struct ir_origin){0}))
        return false;

    struct ir_shader ordered = *shader;
    ordered.insts = reader.insts.items;
    ordered.count = reader.insts.count;
    ordered.lists.items =
        arena_copy(arena, shader->lists.items, shader->lists.count, sizeof(ir_ref));
    ordered.lists.capacity = ordered.lists.count;
    if (!connect_sources(&reader, &ordered))
        return false;
    *shader = ordered;
    map->origins[shader->stage].items = reader.origins.items;
    map->origins[shader->stage].count = map->origins[shader->stage].capacity = ordered.count;
    return true;
}
