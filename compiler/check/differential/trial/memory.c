/* Makes, finds and draws the lines of a trial's memory. */
#include "check/differential/trial/trial.h"

enum { SLOT_COUNT = 1 << 17, NO_LINE = MOST_LINES };

/* Neighbours may be merged across the end of the offsets, so no buffer comes near it. */
#define LARGEST_BUFFER 0xffffff00u

/* `readonly` is no promise that other blocks leave the memory alone; only `restrict` is. */
static bool may_alias(const struct ir_resource *a, const struct ir_resource *b)
{
    if (a->kind != b->kind || (a->access | b->access) & IR_RESTRICT)
        return false;
    return a->kind == IR_RESOURCE_STORAGE ||
           (a->kind == IR_RESOURCE_IMAGE && a->dimension == b->dimension &&
            a->arrayed == b->arrayed && a->multisampled == b->multisampled &&
            a->texel_type == b->texel_type && a->format == b->format);
}

static uint32_t size_of(const struct check_trial *trial, uint32_t index)
{
    const struct check_program_pair *pair = trial->pair;
    const struct ir_resource *resource = &pair->program->resources.items[index];
    bool is_measured = false;
    for (uint32_t stage = 0; stage < pair->stage_count; stage++)
        is_measured |= pair->stages[stage].interfaces[FORM_SOURCE]->asks_size[index];
    if (has_short_buffer(trial, index))
        return check_short_size(trial, index);
    if (!resource->open_stride)
        return (resource->size + 3) & ~3u;
    return is_measured ? 4 * pair->analysis->resources[index].word_count : LARGEST_BUFFER;
}

static bool needs_lines(const struct check_program_pair *pair)
{
    for (uint32_t at = 0; at < pair->program->resources.count; at++) {
        const struct ir_resource *resource = &pair->program->resources.items[at];
        if (is_writable(resource) || resource->bindless)
            return true;
    }
    return false;
}

struct check_memory *check_start_memory(const struct check_trial *trial)
{
    if (!needs_lines(trial->pair))
        return NULL;
    struct arena *arena = trial->pair->arena;
    const struct ir_resource *resources = trial->pair->program->resources.items;
    uint32_t count = trial->pair->program->resources.count;
    struct check_memory *memory = NEW(arena, struct check_memory);
    *memory = (struct check_memory){.slots = NEW_ARRAY(arena, uint16_t, SLOT_COUNT),
                                    .aliases = NEW_UNSET(arena, uint8_t, count),
                                    .sizes = NEW_ARRAY(arena, uint32_t, count),
                                    .lines = NEW_UNSET(arena, struct check_line, MOST_LINES),
                                    .words = NEW_UNSET(arena, uint32_t, MOST_LINES * LINE_WORDS)};
    for (uint32_t at = 0; at < count; at++) {
        uint32_t first = 0;
        while (first < at &&
               !(resources[first].kind == IR_RESOURCE_GLOBAL &&
                 resources[at].kind == IR_RESOURCE_GLOBAL) &&
               !(has_aliases(trial->spec->seed) && may_alias(&resources[first], &resources[at])))
            first++;
        memory->aliases[at] = first;
        memory->sizes[first] = MAX(memory->sizes[first], size_of(trial, at));
    }
    for (uint32_t at = 0; at < count; at++)
        memory->sizes[at] = memory->sizes[memory->aliases[at]];
    return memory;
}

static bool is_known(const struct check_trial *trial, uint32_t descriptor)
{
    return world_resource(descriptor) < trial->pair->program->resources.count;
}

static uint32_t first_alias(const struct check_trial *trial, uint32_t descriptor)
{
    if (descriptor == WORLD_GLOBAL)
        return descriptor;
    return world_descriptor(trial->memory->aliases[world_resource(descriptor)],
                            world_element(descriptor));
}

static struct check_line line_around(const struct check_trial *trial, uint32_t descriptor,
                                     uint64_t offset)
{
    return (struct check_line){.descriptor = first_alias(trial, descriptor),
                               .at = {(uint32_t)offset & -LINE_BYTES, offset >> 32}};
}

static uint64_t key_of(const struct check_line *line)
{
    return mix(mix(line->descriptor | (uint64_t)line->at[2] << 32, 0), check_line_offset(line));
}

/* The slot that has the line, or is free for it. */
static uint16_t *find_slot(const struct check_memory *memory, const struct check_line *wanted)
{
    for (uint64_t key = key_of(wanted);; key++) {
        uint16_t *slot = &memory->slots[key % SLOT_COUNT];
        if (!*slot || (memory->lines[*slot - 1].descriptor == wanted->descriptor &&
                       !memcmp(memory->lines[*slot - 1].at, wanted->at, sizeof wanted->at)))
            return slot;
    }
}

static void set_byte(uint32_t *words, unsigned byte, uint32_t bits)
{
    words[byte / 4] ^= ((words[byte / 4] >> byte % 4 * 8 ^ bits) & 0xff) << byte % 4 * 8;
}

static void fill_buffer_line(const struct check_trial *trial, struct check_line *line,
                             uint32_t *words)
{
    uint64_t key = mix(key_of(line), trial->seed);
    for (unsigned word = 0; word < LINE_WORDS; word++)
        words[word] = check_draw_filler(mix(key, word));
    line->undrawn = UINT16_MAX;
    for (const struct check_fixed_input *fixed = trial->spec->fixed;
         fixed < trial->spec->fixed + trial->spec->fixed_count; fixed++) {
        struct interpreter_origin origin = fixed->origin;
        if (origin.kind != ORIGIN_BYTES || first_alias(trial, origin.index) != line->descriptor)
            continue;
        for (unsigned byte = 0; byte < ir_bits(origin.size) / 8; byte++) {
            uint64_t place = origin.detail + byte - check_line_offset(line);
            if (place < LINE_BYTES) {
                set_byte(words, (unsigned)place, (uint32_t)(fixed->bits >> 8 * byte));
                line->undrawn &= ~(1u << place);
            }
        }
    }
}

/* Makes the line if it is new, and brings the run's copy up to it. */
static uint32_t find_line(struct check_run *run, struct check_line wanted, bool is_texel)
{
    const struct check_trial *trial = run->batch->trial;
    struct check_memory *memory = trial->memory;
    uint16_t *slot = find_slot(memory, &wanted);
    if (!*slot && memory->line_count == MOST_LINES) {
        run->overflowed = true;
        return NO_LINE;
    }
    if (!*slot) {
        uint32_t *words = &memory->words[(size_t)memory->line_count * LINE_WORDS];
        for (unsigned component = 0; is_texel && component < LINE_WORDS; component++) {
            words[component] = check_draw_texel(trial, world_resource(wanted.descriptor),
                                                key_of(&wanted), component);
        }
        if (!is_texel)
            fill_buffer_line(trial, &wanted, words);
        memory->lines[memory->line_count] = wanted;
        *slot = ++memory->line_count;
    }
    if (run->memory.line_count < *slot) {
        size_t first = (size_t)run->memory.line_count * LINE_WORDS;
        memcpy(&run->memory.words[first], &memory->words[first],
               (size_t)(*slot - run->memory.line_count) * LINE_BYTES);
        run->memory.line_count = *slot;
    }
    return *slot - 1;
}

uint32_t check_buffer_size(struct world *world, uint32_t descriptor)
{
    const struct check_trial *trial = ((struct check_run *)world)->batch->trial;
    if (!is_known(trial, descriptor))
        return 0;
    const struct ir_resource *resource =
        &world->program->resources.items[world_resource(descriptor)];
    if (resource->kind == IR_RESOURCE_IMAGE || resource->kind == IR_RESOURCE_TEXTURE)
        return 0;
    if (!is_writable(resource) && !world_element(descriptor))
        return world->buffers[descriptor].size;
    return trial->memory->sizes[world_resource(descriptor)];
}

static bool has_memory(struct world *world, uint32_t descriptor, uint64_t offset)
{
    if (descriptor == WORLD_GLOBAL)
        return is_allocated(offset) && ((struct check_run *)world)->batch->trial->pair->global;
    return offset < check_buffer_size(world, descriptor);
}

uint32_t *check_find_word(struct world *world, uint32_t descriptor, uint64_t offset)
{
    struct check_run *run = (struct check_run *)world;
    if (!has_memory(world, descriptor, offset))
        return NULL;
    uint32_t line = find_line(run, line_around(run->batch->trial, descriptor, offset), false);
    return line == NO_LINE
               ? NULL
               : &run->memory.words[(size_t)line * LINE_WORDS + offset / 4 % LINE_WORDS];
}

uint32_t check_texel_word(struct world *world, uint32_t descriptor, const uint32_t at[3])
{
    struct check_run *run = (struct check_run *)world;
    struct check_line wanted = {.descriptor = first_alias(run->batch->trial, descriptor),
                                .at = {at[0], at[1], at[2]}};
    uint32_t line = find_line(run, wanted, true);
    return line == NO_LINE ? 0 : line * LINE_WORDS;
}

void check_touch(struct world *world, uint32_t descriptor, uint64_t offset, ir_ref at,
                 unsigned component)
{
    struct check_run *run = (struct check_run *)world;
    const struct check_trial *trial = run->batch->trial;
    const struct ir_shader *shader = run->batch->paired->shaders[trial->drawing_form];
    const struct ir_inst *inst = &shader->insts[at];
    if ((inst->op == IR_LOAD_UBO && !world_element(descriptor)) ||
        !has_memory(world, descriptor, offset))
        return;
    enum ir_bit_size size = ir_access_size(shader, inst);
    for (unsigned done = 0, bytes = ir_bits(size) / 8; done < bytes;) {
        uint32_t number = find_line(run, line_around(trial, descriptor, offset + done), false);
        if (number == NO_LINE)
            return;
        struct check_line *line = &trial->memory->lines[number];
        unsigned first = (offset + done) % LINE_BYTES,
                 count = MIN(bytes - done, LINE_BYTES - first);
        unsigned undrawn = line->undrawn & ((1u << count) - 1) << first;
        line->undrawn &= ~undrawn;
        if (undrawn && inst->op != IR_STORE_MEMORY && number >= run->memory.first_own_line) {
            uint64_t bits = check_draw_loaded(run->batch, at, component, line->descriptor, offset);
            for (; undrawn; undrawn &= undrawn - 1) {
                unsigned byte = __builtin_ctz(undrawn);
                uint32_t value = (uint32_t)(bits >> 8 * (byte - first + done));
                set_byte(&trial->memory->words[(size_t)number * LINE_WORDS], byte, value);
                set_byte(&run->memory.words[(size_t)number * LINE_WORDS], byte, value);
            }
        }
        done += count;
    }
}

uint32_t check_resource_of_word(const struct check_trial *trial, uint32_t word)
{
    uint32_t descriptor = trial->memory->lines[word / LINE_WORDS].descriptor;
    return descriptor == WORLD_GLOBAL ? trial->pair->global : world_resource(descriptor);
}

uint32_t check_word_after(const struct check_run *run, uint32_t word)
{
    return word / LINE_WORDS < run->memory.line_count ? run->memory.words[word]
                                                      : run->batch->trial->memory->words[word];
}
