/* Draws the content of buffers, by how the program uses each word. */
#include "check/differential/trial/trial.h"

const struct check_hint *check_word_hint(const struct check_program_pair *pair, uint32_t index,
                                         uint64_t word, const struct check_hint *of_load,
                                         unsigned *uses)
{
    const struct ir_resource *resource = &pair->program->resources.items[index];
    const struct check_resource_uses *analysis =
        &pair->analysis->resources[index - resource->element];
    const struct check_resource_uses *own = &pair->analysis->resources[index];
    const struct check_hint *hint = NULL;
    unsigned declared = 0;
    if (word < MIN(own->word_count, analysis->word_count)) {
        hint = own->words[word] ?: analysis->words[word];
        declared = own->declared[word] | analysis->declared[word];
    }
    bool is_vague = !hint && !of_load;
    hint = hint ?: of_load ?: &analysis->anywhere;
    *uses = hint->uses | (of_load ? of_load->uses : 0);
    if (is_vague && declared)
        *uses &= ~(USED_AS_FLOAT | USED_AS_INTEGER | USED_AS_BOOLEAN);
    else if (*uses & (USED_AS_FLOAT | USED_AS_INTEGER))
        declared &= USED_AS_SWITCH;
    *uses |= declared;
    return hint;
}

static uint32_t draw_word(const struct check_trial *trial, uint32_t descriptor, uint64_t offset,
                          const struct check_hint *hint, unsigned uses)
{
    uint32_t bits = check_draw(trial->seed, mix(descriptor, offset << 6), hint, uses);
    if (trial->spec->shape == SHAPE_DRAWN)
        return bits;
    return check_apply_shape(trial->spec, mix(descriptor, offset / 16 << 8), uses, bits);
}

uint32_t check_short_size(const struct check_trial *trial, uint32_t resource)
{
    uint32_t words = trial->pair->analysis->resources[resource].word_count;
    uint64_t random = mix(mix(trial->seed, 0), resource);
    /* Most indices are small, and the end is of interest where it lies among them. */
    uint32_t most = (const uint32_t[]){3, 8, 24}[trial->seed / STYLE_COUNT % 3];
    return 4 * (uint32_t)((random >> 8) % (MIN(most, words) + 1));
}

struct world_buffer check_draw_buffer(const struct check_trial *trial, uint32_t resource)
{
    const struct check_program_pair *pair = trial->pair;
    const struct check_trial_spec *spec = trial->spec;
    const struct ir_resource *declaration = &pair->program->resources.items[resource];
    if (declaration->kind == IR_RESOURCE_TABLE)
        return (struct world_buffer){(uint32_t *)declaration->data, declaration->size};
    uint32_t count = has_short_buffer(trial, resource)
                         ? check_short_size(trial, resource) / 4
                         : pair->analysis->resources[resource].word_count;
    uint32_t *words = NEW_UNSET(pair->arena, uint32_t, count);
    for (uint32_t word = 0; word < count; word++) {
        unsigned uses;
        const struct check_hint *hint = check_word_hint(pair, resource, word, NULL, &uses);
        words[word] = draw_word(trial, resource, 4 * (uint64_t)word, hint, uses);
    }
    for (const struct check_fixed_input *fixed = spec->fixed;
         fixed < spec->fixed + spec->fixed_count; fixed++) {
        struct interpreter_origin origin = fixed->origin;
        if (origin.kind == ORIGIN_BYTES && origin.index == resource && origin.detail / 4 < count)
            words[origin.detail / 4] = (uint32_t)fixed->bits;
    }
    return (struct world_buffer){words, 4 * count};
}

static const struct check_hint *loaded_hint(const struct check_batch *batch, enum check_form form,
                                            ir_ref at, unsigned component, uint32_t descriptor,
                                            uint64_t offset, unsigned *uses)
{
    static const struct check_hint unused = {.uses = USED_AS_INTEGER};
    const struct check_program_pair *pair = batch->trial->pair;
    const struct ir_inst *load = &batch->paired->shaders[form]->insts[at];
    const struct check_hint *hints =
        pair->analysis->loads[batch->paired->stage][form == FORM_OPTIMISED][at];
    const struct check_hint *hint = hints ? &hints[component] : &unused;
    *uses = hint->uses;
    if (load->bit_size != IR_32_BIT || descriptor == WORLD_GLOBAL)
        return hint;
    return check_word_hint(pair, load->index, offset / 4, hint, uses);
}

uint64_t check_draw_loaded(const struct check_batch *batch, ir_ref at, unsigned component,
                           uint32_t descriptor, uint64_t offset)
{
    enum ir_bit_size size = batch->paired->shaders[batch->trial->drawing_form]->insts[at].bit_size;
    unsigned uses;
    const struct check_hint *hint =
        loaded_hint(batch, batch->trial->drawing_form, at, component, descriptor, offset, &uses);
    unsigned count_bits = batch->trial->spec->count_bits;
    uint64_t random = mix(mix(descriptor, offset << 6), batch->trial->seed);
    if (count_bits && size == IR_32_BIT && uses & (USED_IN_INDEX | USED_IN_LOOP) && random % 4 &&
        !(uses &
          (USED_AS_FLOAT | USED_AS_BOOLEAN | USED_AS_SHIFT | USED_AS_BYTE_OFFSET | SIZED_USES)))
        return random >> (64 - count_bits);
    /* Narrow values with no other use are most often halves, or fields of bits. */
    if (size == IR_16_BIT && !(uses & USED_AS_INTEGER))
        uses |= USED_AS_HALVES;
    if (size != IR_32_BIT)
        uses = (uses & ~USED_AS_FLOAT) | USED_AS_INTEGER | USED_AS_BITS;
    uint64_t bits = draw_word(batch->trial, descriptor, offset, hint,
                              size == IR_64_BIT ? uses & ~HIGH_WORD_USES : uses);
    if (size == IR_64_BIT) {
        uses = (uses & ~LOW_WORD_USES) | USED_AS_HIGH_WORD;
        bits |=
            (uint64_t)draw_word(batch->trial, descriptor, offset + 4, &(struct check_hint){0}, uses)
            << 32;
    }
    return bits;
}

unsigned check_uses_of_bytes(const struct check_batch *batch, enum check_form form,
                             const struct interpreter_trace_step *step)
{
    const struct ir_inst *inst = &batch->paired->shaders[form]->insts[step->at];
    struct interpreter_origin origin = step->origin;
    unsigned uses;
    if (inst->op == IR_COMPONENT &&
        batch->paired->shaders[form]->insts[inst->src[0]].op != IR_LOAD_UBO)
        loaded_hint(batch, form, inst->src[0], inst->index, origin.index, origin.detail, &uses);
    else
        check_word_hint(batch->trial->pair, world_resource(origin.index), origin.detail / 4, NULL,
                        &uses);
    return origin.size == IR_32_BIT ? uses : (uses & ~USED_AS_FLOAT) | USED_AS_INTEGER;
}
