/* Sampler messages. The order of each one's parameters comes from the table of messages. */
#include "intel/isa/encoding.h"
#include "intel/select/emit.h"
#include "intel/select/message.h"

enum { HEADER_AGE = 256 };

static bool is_zero(const struct selector *selector, ir_ref value)
{
    return !value || ir_is_bits(selector->shader, value, 0);
}

static enum gen_sampler_message choose_type(const struct selector *selector, unsigned kind,
                                            const ir_ref *sources)
{
    bool compares = sources[IR_TEXTURE_REFERENCE];
    bool level_zero = is_zero(selector, sources[IR_TEXTURE_LOD]);
    switch (kind) {
    case IR_SAMPLE: return compares ? GEN_SAMPLE_C : GEN_SAMPLE;
    case IR_SAMPLE_BIAS: return compares ? GEN_SAMPLE_B_C : GEN_SAMPLE_B;
    case IR_SAMPLE_LOD:
        if (level_zero && gen_has_sampler_message(selector->device, GEN_SAMPLE_LZ))
            return compares ? GEN_SAMPLE_C_LZ : GEN_SAMPLE_LZ;
        return compares ? GEN_SAMPLE_L_C : GEN_SAMPLE_L;
    case IR_SAMPLE_GRADIENT: return compares ? GEN_SAMPLE_D_C : GEN_SAMPLE_D;
    case IR_GATHER:
        if (sources[IR_TEXTURE_DDX])
            return compares ? GEN_GATHER4_PO_C : GEN_GATHER4_PO;
        return compares ? GEN_GATHER4_C : GEN_GATHER4;
    case IR_FETCH:
        return level_zero && gen_has_sampler_message(selector->device, GEN_LD_LZ) ? GEN_LD_LZ
                                                                                  : GEN_LD;
    case IR_FETCH_SAMPLE: return GEN_LD2DMS_W;
    case IR_QUERY_SIZE: return GEN_RESINFO;
    case IR_QUERY_LOD: return GEN_LOD;
    default: return GEN_SAMPLEINFO;
    }
}

/* The IR source for each letter of the table, but for the multisample control words. */
static unsigned source_of(char letter)
{
    static const uint8_t sources[128] = {
        ['u'] = 0,
        ['v'] = 1,
        ['r'] = 2,
        ['a'] = 3,
        ['b'] = IR_TEXTURE_LOD,
        ['l'] = IR_TEXTURE_LOD,
        ['s'] = IR_TEXTURE_LOD,
        ['c'] = IR_TEXTURE_REFERENCE,
        ['x'] = IR_TEXTURE_DDX,
        ['y'] = IR_TEXTURE_DDX + 1,
        ['z'] = IR_TEXTURE_DDX + 2,
        ['X'] = IR_TEXTURE_DDY,
        ['Y'] = IR_TEXTURE_DDY + 1,
        ['Z'] = IR_TEXTURE_DDY + 2,
        ['o'] = IR_TEXTURE_DDX,
        ['p'] = IR_TEXTURE_DDX + 1,
        ['L'] = IR_TEXTURE_MIN_LOD,
    };
    return sources[(unsigned char)letter];
}

static void add_parameters(struct selector *selector, struct select_message *message,
                           enum gen_sampler_message type, const ir_ref *sources,
                           const struct select_source *control)
{
    message->count = 0;
    unsigned needed = 0;
    for (const char *letter = gen_sampler_messages[type].parameters; *letter; letter++) {
        if (*letter == 'm' || *letter == 'n') {
            select_add_source(message, control[*letter - 'm']);
        } else if (sources[source_of(*letter)]) {
            select_add_parameter(selector, message, sources[source_of(*letter)]);
        } else {
            select_add_source(message, immediate(GEN_UD, 0));
        }
        struct select_source *added = &message->parameters[message->count - 1].source;
        if (!is_present(*added))
            *added = immediate(GEN_UD, 0);
        /* Parameters that are left off the end read as zero. */
        if (!needed || !is_immediate(*added) || added->operand.immediate)
            needed = message->count;
    }
    message->count = needed;
}

static void set_sampler_group(struct selector *selector, mir_ref header, struct select_source bytes)
{
    select_emit_unmasked(selector, GEN_ADD, 1, element(header, 12, GEN_UD),
                         element(selector->machine->thread_header, 12, GEN_UD), bytes);
}

static mir_ref make_header(struct selector *selector, uint32_t settings, unsigned sampler)
{
    enum stage stage = selector->shader->stage;
    mir_ref header = select_copy_thread_header(selector);
    if (settings || (stage != STAGE_VERTEX && stage != STAGE_FRAGMENT))
        select_emit_unmasked(selector, GEN_MOV, 1, element(header, 8, GEN_UD),
                             immediate(GEN_UD, settings), no_source());
    if (sampler >= GEN_SAMPLERS_IN_GROUP)
        set_sampler_group(
            selector, header,
            immediate(GEN_UD, sampler / GEN_SAMPLERS_IN_GROUP * GEN_SAMPLER_GROUP_BYTES));
    return header;
}

static void add_offsets(struct selector *selector, mir_ref header, uint32_t settings,
                        ir_ref offsets)
{
    struct select_source place = element(header, 8, GEN_UD);
    struct select_source fields = select_emit_op(
        selector, GEN_AND, select_new_scalar(selector, GEN_UD),
        select_read_uniform_index(selector, offsets), immediate(GEN_UD, GEN_SAMPLER_OFFSETS));
    select_emit_unmasked(selector, GEN_OR, 1, place, fields, immediate(GEN_UD, settings));
}

static mir_ref shared_header(struct selector *selector, uint32_t settings, unsigned sampler)
{
    enum stage stage = selector->shader->stage;
    if (!settings && sampler < GEN_SAMPLERS_IN_GROUP &&
        (stage == STAGE_VERTEX || stage == STAGE_FRAGMENT))
        return selector->machine->thread_header;
    uint64_t key = (uint64_t)(sampler / GEN_SAMPLERS_IN_GROUP) << 32 | settings;
    struct select_cached *known = select_find_cached(selector, &selector->headers, key, HEADER_AGE);
    if (!is_cached(selector, known))
        set_cached(selector, known, whole(make_header(selector, settings, sampler), GEN_UD));
    return known->source.value;
}

/* The low bits of the sampler's number go in the descriptor, the high ones in the header. */
static void address_sampler(struct selector *selector, struct select_message *message,
                            unsigned surface, struct select_source sampler, uint32_t settings)
{
    struct select_source group = element(select_new_registers(selector, 1), 0, GEN_UD);
    select_emit_op(selector, GEN_AND, group, sampler, immediate(GEN_UD, 0xf0));
    select_emit_op(selector, GEN_SHL, group, group, immediate(GEN_UD, 4));
    message->header = make_header(selector, settings, 0);
    set_sampler_group(selector, message->header, group);

    select_emit_op(selector, GEN_AND, sampler, sampler,
                   immediate(GEN_UD, GEN_SAMPLERS_IN_GROUP - 1));
    select_emit_op(selector, GEN_SHL, sampler, sampler, immediate(GEN_UD, 8));
    select_emit_op(selector, GEN_OR, sampler, sampler,
                   message->variable_descriptor ? element(message->variable_descriptor, 0, GEN_UD)
                                                : immediate(GEN_UD, surface));
    message->variable_descriptor = sampler.value;
}

/* Whether one index picks both the surface and a sampler of the first group, as it does in GLSL. */
static bool indexes_both(const struct selector *selector, const struct ir_inst *inst,
                         const ir_ref *sources)
{
    const struct ir_resource *resource = &selector->shader->program->resources.items[inst->index];
    union ir_texture texture = {.bits = inst->detail};
    unsigned sampler = texture.sampler;
    return !resource->bindless && !texture.bindless_sampler && sources[IR_TEXTURE_SAMPLER] &&
           sources[IR_TEXTURE_SAMPLER] == sources[IR_TEXTURE_RESOURCE] &&
           sampler + resource->array_length - resource->element <= GEN_SAMPLERS_IN_GROUP;
}

static void address_both(struct selector *selector, struct select_message *message,
                         const struct ir_inst *inst, ir_ref index)
{
    unsigned sampler = (union ir_texture){.bits = inst->detail}.sampler;
    struct select_source number = select_read_uniform_index(selector, index);
    struct select_source fields = element(select_new_registers(selector, 1), 0, GEN_UD);
    select_emit_op(selector, GEN_MUL, fields, number, immediate(GEN_UW, 0x101));
    select_emit_op(selector, GEN_ADD, fields, fields,
                   immediate(GEN_UD, sampler << 8 | (GEN_FIRST_RESOURCE + inst->index)));
    message->variable_descriptor =
        select_emit_op(selector, GEN_AND, fields, fields, immediate(GEN_UD, 0xfff)).value;
}

static void send_to_sampler(struct selector *selector, struct select_message *message,
                            enum gen_sampler_message type, unsigned surface, unsigned sampler)
{
    bool narrow = type == GEN_SAMPLE_D || type == GEN_SAMPLE_D_C ||
                  2 * message->count + !!message->header > GEN_MAX_SAMPLER_LENGTH;
    unsigned lanes = narrow ? 8 : selector->lanes;
    if (!gen_has_sampler_message(selector->device, type))
        refuse(selector->arena, "%s has no %s message", selector->device->full_name,
               gen_sampler_messages[type].mnemonic);
    if (message->count + !!message->header > GEN_MAX_SAMPLER_LENGTH)
        refuse(selector->arena,
               "a texture look-up has more than the sampler's limit of %d "
               "registers of parameters",
               GEN_MAX_SAMPLER_LENGTH);
    message->native.descriptor = gen_sampler_descriptor(type, surface, sampler, lanes) |
                                 (message->header ? GEN_HEADER_PRESENT : 0);
    for (unsigned first = 0; first < selector->width; first += lanes)
        select_send_message(selector, message, first, lanes);
}

void select_texture(struct selector *selector, ir_ref at)
{
    const struct ir_inst *inst = inst_of(selector, at);
    union ir_texture texture = {.bits = inst->detail};
    ir_ref sources[IR_TEXTURE_SOURCE_COUNT];
    for (unsigned which = 0; which < ARRAY_LENGTH(sources); which++)
        sources[which] = ir_source(selector->shader, inst, which);
    enum gen_sampler_message type = choose_type(selector, texture.kind, sources);
    bool filters = texture.kind <= IR_GATHER || texture.kind == IR_QUERY_LOD;
    unsigned sampler = filters ? texture.sampler : 0;

    struct select_message message = {.native.sfid = GEN_SFID_SAMPLER};
    unsigned surface = 0;
    if (filters && indexes_both(selector, inst, sources)) {
        address_both(selector, &message, inst, sources[IR_TEXTURE_RESOURCE]);
        sources[IR_TEXTURE_SAMPLER] = sampler = 0;
    } else {
        surface =
            select_address_resource(selector, &message, inst->index, sources[IR_TEXTURE_RESOURCE]);
    }
    /* With a header, the response has just the components that the header asks for. */
    unsigned used = selector->info[at].components;
    unsigned wanted = texture.kind == IR_GATHER ? 0xf : MAX(used & 0xf, 1);
    uint32_t settings = gen_sampler_header(texture.offset_u, texture.offset_v, texture.offset_r,
                                           ~wanted & 0xf, texture.gather_component);
    bool sparse = used >> IR_RESIDENCY & 1;
    settings |= sparse ? GEN_SAMPLER_RESIDENCY : 0;
    ir_ref offsets = sources[IR_TEXTURE_OFFSETS];
    if (offsets && ir_is_const(selector->shader, offsets)) {
        settings |= inst_of(selector, offsets)->index & GEN_SAMPLER_OFFSETS;
        offsets = IR_NONE;
    }
    if (filters && sources[IR_TEXTURE_SAMPLER] && texture.bindless_sampler) {
        message.header = make_header(selector, settings, 0);
        select_address_bindless_sampler(selector, element(message.header, 12, GEN_UD), sampler,
                                        sources[IR_TEXTURE_SAMPLER]);
        sampler = 0;
    } else if (filters && sources[IR_TEXTURE_SAMPLER]) {
        address_sampler(selector, &message, surface,
                        select_uniform_sum(selector, sources[IR_TEXTURE_SAMPLER], sampler),
                        settings);
        /* The listing and the validator see only the constant part of a descriptor. */
        surface = message.handle.value ? surface : 0;
        sampler = 0;
    } else if (offsets) {
        message.header = make_header(selector, 0, sampler);
    } else if (sparse || settings & GEN_SAMPLER_OFFSETS || sampler >= GEN_SAMPLERS_IN_GROUP ||
               texture.kind == IR_GATHER || type == GEN_SAMPLEINFO) {
        message.header = shared_header(selector, settings, sampler);
    }
    if (offsets)
        add_offsets(selector, message.header, settings, offsets);

    /* A compressed multisample surface says first where each of a pixel's samples is kept. */
    const struct select_source *control = NULL;
    if (type == GEN_LD2DMS_W) {
        struct select_source words[2] = {select_new_vector(selector, GEN_UD),
                                         select_new_vector(selector, GEN_UD)};
        struct select_message query = message;
        query.header = 0;
        query.results = words;
        query.result_count = 2;
        add_parameters(selector, &query, GEN_LD_MCS, sources, NULL);
        send_to_sampler(selector, &query, GEN_LD_MCS, surface, 0);
        control = arena_copy(selector->arena, words, 2, sizeof *words);
    }
    add_parameters(selector, &message, type, sources, control);
    if (texture.kind == IR_GATHER)
        select_expect_results(selector, &message, at, 4);
    else if (message.header)
        select_expect_chosen_results(selector, &message, at, wanted);
    else
        select_expect_used_results(selector, &message, at);
    if (sparse)
        message.residency = selector->results[at][IR_RESIDENCY] =
            select_new_vector(selector, GEN_UD);
    send_to_sampler(selector, &message, type, surface, sampler);
}
