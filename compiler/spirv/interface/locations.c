/* Gives each scalar of the entry point's inputs and outputs a location. Those with no Location
 * decoration get the slots after the last that has one, and match the next stage's by name. */
#include "spirv/cells.h"

enum { ATTRIBUTE_SLOTS = 64, MOST_PORTS = 1 << 16 };

struct placement {
    struct translator *translator;
    struct variable *variable;
    struct boundary *boundary; /* NULL for attributes and render targets. */
    uint32_t first_generic, slot_count;
    struct port *next;
    uint32_t slot; /* The next, counted from `first_generic`. */
    bool generic;  /* Some port has taken a slot. */
};

/* The compatibility profile's built-ins, which glslang only names. */
static uint32_t named_location(const struct placement *placement, const char *name)
{
    static const struct {
        const char *name;
        uint32_t slot;
    } varyings[] = {
        {"Color", IR_SLOT_COLOR},
        {"FrontColor", IR_SLOT_COLOR},
        {"BackColor", IR_SLOT_BACK_COLOR},
        {"SecondaryColor", IR_SLOT_SECONDARY_COLOR},
        {"FrontSecondaryColor", IR_SLOT_SECONDARY_COLOR},
        {"BackSecondaryColor", IR_SLOT_BACK_SECONDARY_COLOR},
        {"ClipVertex", IR_SLOT_CLIP_VERTEX},
        {"FogFragCoord", IR_SLOT_FOG},
        {"TexCoord", IR_SLOT_TEXTURE_COORD},
    };
    if (strncmp(name, "gl_", 3) != 0)
        return ABSENT;
    name += 3;
    for (size_t at = 0; placement->boundary && at < ARRAY_LENGTH(varyings); at++) {
        if (!strcmp(name, varyings[at].name))
            return 4 * varyings[at].slot;
    }
    if (placement->boundary || placement->variable->storage == SpvStorageClassInput)
        return ABSENT;
    if (!strncmp(name, "SecondaryFrag", strlen("SecondaryFrag")))
        return 4 * IR_SLOT_SECOND_SOURCE;
    return !strcmp(name, "FragDepthEXT") ? IR_LOCATION_DEPTH : 0;
}

/* The location of a built-in that travels as a varying does, and how many scalars it may have. */
static uint32_t built_in_location(const struct placement *placement, SpvBuiltIn built_in,
                                  uint32_t *room)
{
    const struct translator *translator = placement->translator;
    bool output = placement->variable->storage == SpvStorageClassOutput;
    *room = 1;
    if (!placement->boundary) {
        if (output && built_in == SpvBuiltInFragDepth)
            return IR_LOCATION_DEPTH;
        if (output && built_in == SpvBuiltInFragStencilRefEXT)
            return IR_LOCATION_STENCIL;
        return output && built_in == SpvBuiltInSampleMask ? IR_LOCATION_SAMPLE_MASK : ABSENT;
    }
    switch (built_in) {
    case SpvBuiltInLayer: return 4 * IR_SLOT_HEADER + 1;
    case SpvBuiltInViewportIndex: return 4 * IR_SLOT_HEADER + 2;
    case SpvBuiltInPointSize: return 4 * IR_SLOT_HEADER + 3;
    case SpvBuiltInPosition: *room = 4; return 4 * IR_SLOT_POSITION;
    case SpvBuiltInTessLevelOuter: *room = 4; return 4 * IR_PATCH_OUTER;
    case SpvBuiltInTessLevelInner: *room = 2; return 4 * IR_PATCH_INNER;
    case SpvBuiltInClipDistance: *room = placement->boundary->clip_count; return 4 * IR_SLOT_CLIP;
    case SpvBuiltInCullDistance:
        *room = placement->boundary->cull_count;
        return 4 * IR_SLOT_CLIP + placement->boundary->clip_count;
    case SpvBuiltInPrimitiveId:
        return output || translator->stage == STAGE_FRAGMENT ? 4 * IR_SLOT_PRIMITIVE_ID : ABSENT;
    default: return ABSENT;
    }
}

static void place_built_in(struct placement *placement, const struct type *type,
                           const struct decorations *own, uint32_t flags)
{
    uint32_t room, location = built_in_location(placement, own->built_in, &room);
    for (uint32_t at = 0; at < type->scalars; at++) {
        struct port port = {own->built_in, at, flags};
        /* Distances that the stage before does not have read as zero. */
        if (location != ABSENT && at < room)
            port = (struct port){ABSENT, location + at, flags};
        if (type->scalar != IR_FLOAT)
            port.flags |= DECORATED_FLAT;
        *placement->next++ = port;
    }
}

static void place_named(struct placement *placement, const struct type *type, uint32_t location,
                        uint32_t flags)
{
    uint32_t room = location == 4 * IR_SLOT_TEXTURE_COORD || !location ? 4 * IR_TARGET_COUNT : 4;
    for (uint32_t at = 0; at < type->scalars; at++)
        *placement->next++ = (struct port){ABSENT, at < room ? location + at : NO_LOCATION, flags};
}

static void place(struct placement *placement, const struct type *type,
                  const struct decorations *own, uint32_t flags);

static void place_generic(struct placement *placement, const struct type *type, uint32_t component,
                          uint32_t flags)
{
    spend(placement->translator, 1);
    if (type->kind == TYPE_STRUCT) {
        for (uint32_t at = 0; at < type->length; at++)
            place(placement, type->fields[at].type, &type->fields[at].decorations, flags);
    } else if (type->kind == TYPE_ARRAY || type->kind == TYPE_MATRIX) {
        for (uint32_t at = 0; at < type->length; at++)
            place_generic(placement, type->element, component, flags);
    } else {
        uint64_t slot = (uint64_t)placement->first_generic + placement->slot++;
        if (type->scalar != IR_FLOAT)
            flags |= DECORATED_FLAT;
        for (uint32_t at = 0; at < type->scalars; at++) {
            bool fits = slot < placement->slot_count && (uint64_t)component + at < 4;
            *placement->next++ =
                (struct port){ABSENT, fits ? 4 * slot + component + at : NO_LOCATION, flags};
        }
        placement->generic = true;
    }
}

/* What an input or output means for the whole stage, wherever and whether its uses run. */
static void note_effects(const struct placement *placement, uint32_t built_in, uint32_t flags)
{
    struct translator *translator = placement->translator;
    if (placement->variable->storage == SpvStorageClassOutput) {
        translator->has_invariants |= !!(flags & DECORATED_INVARIANT);
        translator->linker->outputs.has_layer |= built_in == SpvBuiltInLayer;
    } else if (translator->stage == STAGE_FRAGMENT &&
               translator->ids[placement->variable->id].is_read) {
        translator->program->fragment.per_sample |= flags & DECORATED_SAMPLE ||
                                                    built_in == SpvBuiltInSampleId ||
                                                    built_in == SpvBuiltInSamplePosition;
    }
}

static void place(struct placement *placement, const struct type *type,
                  const struct decorations *own, uint32_t flags)
{
    flags |= own->flags;
    note_effects(placement, own->built_in, flags);
    if (own->built_in != ABSENT) {
        place_built_in(placement, type, own, flags);
        return;
    }
    uint32_t named = named_location(placement, own->name);
    if (named != ABSENT) {
        place_named(placement, type, named, flags);
        return;
    }
    if (own->location != ABSENT)
        placement->slot = MIN(own->location, IR_SLOT_COUNT);
    place_generic(placement, type, own->component, flags);
}

struct declaration {
    struct variable *variable;
    const struct type *type; /* For one vertex. */
    struct decorations own;
    bool patch, located;
};

static bool is_patch_built_in(uint32_t built_in)
{
    return built_in == SpvBuiltInTessLevelOuter || built_in == SpvBuiltInTessLevelInner;
}

static struct declaration describe(struct translator *translator, struct variable *variable)
{
    struct declaration declaration = {variable, variable->type,
                                      .own = decorations_of(translator, variable->id, NULL, 0)};
    const struct type *block = innermost_element(variable->type);
    const struct decorations *first = block->kind == TYPE_STRUCT && block->length
                                          ? &block->fields->decorations
                                          : &declaration.own;
    declaration.patch = (declaration.own.flags | first->flags) & DECORATED_PATCH ||
                        is_patch_built_in(declaration.own.built_in) ||
                        is_patch_built_in(first->built_in);
    declaration.located = declaration.own.location != ABSENT || first->location != ABSENT;
    enum stage stage = translator->stage;
    bool of_vertices = stage == STAGE_TESS_CONTROL ||
                       (variable->storage == SpvStorageClassInput &&
                        (stage == STAGE_TESS_EVALUATION || stage == STAGE_GEOMETRY));
    declaration.patch &=
        of_vertices && stage != STAGE_GEOMETRY &&
        (stage != STAGE_TESS_CONTROL || variable->storage == SpvStorageClassOutput);
    variable->per_vertex = of_vertices && !declaration.patch && variable->type->kind == TYPE_ARRAY;
    if (variable->per_vertex)
        declaration.type = variable->type->element;
    variable->of_patch = declaration.patch;
    return declaration;
}

static void note_distances(const struct translator *translator, struct boundary *boundary,
                           const struct type *type, const struct decorations *own)
{
    /* glslang declares both in every block of built-ins, but their capabilities only if used. */
    if (own->built_in == SpvBuiltInClipDistance && translator->clips)
        boundary->clip_count = type->scalars;
    if (own->built_in == SpvBuiltInCullDistance && translator->culls)
        boundary->cull_count = type->scalars;
}

static void count_distances(struct translator *translator, struct boundary *boundary,
                            const struct declaration *declaration)
{
    const struct type *type = declaration->type;
    note_distances(translator, boundary, type, &declaration->own);
    for (uint32_t at = 0; type->kind == TYPE_STRUCT && at < type->length; at++)
        note_distances(translator, boundary, type->fields[at].type, &type->fields[at].decorations);
    if (boundary->clip_count + boundary->cull_count > LIMIT_DISTANCES)
        refuse(translator->arena, "the %s is over the limit of %d clip and cull distances",
               stage_name(translator->stage), LIMIT_DISTANCES);
}

/* Fills the variable's ports, from `slot` on unless it has a location. */
static struct placement place_variable(struct translator *translator, struct boundary *boundary,
                                       const struct declaration *declaration, uint32_t slot)
{
    struct variable *variable = declaration->variable;
    struct placement placement = {translator, variable, boundary, .next = variable->ports,
                                  .slot = slot};
    if (boundary) {
        placement.first_generic = declaration->patch ? IR_PATCH_GENERIC : IR_SLOT_GENERIC;
        placement.slot_count = IR_SLOT_COUNT;
    } else if (variable->storage == SpvStorageClassInput) {
        placement.slot_count = ATTRIBUTE_SLOTS;
    } else {
        placement.first_generic = declaration->own.index ? IR_SLOT_SECOND_SOURCE : 0;
        placement.slot_count = declaration->own.index ? IR_SLOT_SECOND_SOURCE + 1 : IR_TARGET_COUNT;
    }
    place(&placement, declaration->type, &declaration->own, 0);
    return placement;
}

static const struct varying *find_varying(struct translator *translator,
                                          const struct boundary *boundary, const char *name,
                                          bool patch)
{
    for (uint32_t at = 0; at < boundary->varyings.count && *name; at++) {
        const struct varying *varying = &boundary->varyings.items[at];
        if (varying->patch == patch && !strcmp(varying->name, name))
            return varying;
    }
    spend(translator, boundary->varyings.count);
    return NULL;
}

static void place_varying(struct translator *translator, struct boundary *boundary,
                          const struct declaration *declaration)
{
    const struct type *block = innermost_element(declaration->type);
    const char *name = block->is_block ? block->name : declaration->own.name;
    bool output = declaration->variable->storage == SpvStorageClassOutput;
    uint32_t *next = &boundary->next_slot[declaration->patch];
    const struct varying *known =
        output || declaration->located
            ? NULL
            : find_varying(translator, boundary, name, declaration->patch);
    uint32_t first = declaration->own.location != ABSENT ? declaration->own.location
                     : known                             ? known->slot
                                                         : *next;
    struct placement placement = place_variable(translator, boundary, declaration, first);
    *next = MAX(*next, MIN(placement.slot, IR_SLOT_COUNT));
    if (output && placement.generic && first < IR_SLOT_COUNT)
        *APPEND(translator->arena, boundary->varyings) =
            (struct varying){name, first, declaration->patch};
}

/* An attribute or render target with no location takes the lowest slots that are free. */
static void place_at_end(struct translator *translator, uint64_t *taken,
                         const struct declaration *declaration)
{
    struct variable *variable = declaration->variable;
    struct placement placement = place_variable(translator, NULL, declaration, 0);
    if (placement.generic && !declaration->located && !declaration->own.index) {
        uint64_t needed = placement.slot < 64 ? (1ull << placement.slot) - 1 : UINT64_MAX;
        uint32_t first = 0;
        while (first < ATTRIBUTE_SLOTS && *taken >> first & needed)
            first++;
        if (first)
            place_variable(translator, NULL, declaration, first);
    }
    for (uint32_t at = 0; at < variable->port_count; at++) {
        if (variable->ports[at].built_in == ABSENT &&
            variable->ports[at].location < 4 * ATTRIBUTE_SLOTS)
            *taken |= 1ull << variable->ports[at].location / 4;
    }
    if (variable->port_count)
        name_port(translator, variable, declaration->own.name);
    if (!strcmp(declaration->own.name, "gl_FragColor"))
        translator->program->fragment.broadcasts_color = true;
}

static void give_space(struct translator *translator, const struct declaration *declaration)
{
    struct variable *variable = declaration->variable;
    require(translator, !declaration->type->has_handles, "an input or output is an image");
    if (declaration->type->scalars > MOST_PORTS)
        refuse_slots(translator);
    variable->port_count = declaration->type->scalars;
    spend(translator, variable->port_count);
    variable->ports = NEW_UNSET(translator->arena, struct port, variable->port_count);
    variable->space = SPACE_PORTS;
    if (variable->storage == SpvStorageClassOutput && translator->stage != STAGE_TESS_CONTROL) {
        variable->space = SPACE_CELLS;
        variable->first = new_cells(translator, variable->port_count);
        *APPEND(translator->arena, translator->outputs) = variable;
    }
}

static void declare_side(struct translator *translator, SpvStorageClass storage,
                         struct boundary *boundary)
{
    instruction words = translator->entry_point;
    uint32_t first = 4 + strlen(string_at(translator, words, 3)) / 4, count = 0;
    struct declaration *declarations =
        NEW_UNSET(translator->arena, struct declaration, length_of(words) - first);
    for (uint32_t at = first; at < length_of(words); at++) {
        instruction definition = definition_of(translator, words[at]);
        if (opcode_of(definition) != SpvOpVariable || definition[3] != storage ||
            translator->ids[words[at]].kind == ID_POINTER)
            continue;
        struct variable *variable = declare_variable(translator, words[at]);
        if (variable->type->unsupported)
            continue;
        declarations[count] = describe(translator, variable);
        give_space(translator, &declarations[count]);
        if (boundary && !boundary->has_producer)
            count_distances(translator, boundary, &declarations[count]);
        count++;
    }
    uint64_t taken = 0;
    for (unsigned round = 0; round < 2; round++) {
        for (uint32_t at = 0; at < count; at++) {
            if (declarations[at].located == round)
                continue;
            if (boundary)
                place_varying(translator, boundary, &declarations[at]);
            else
                place_at_end(translator, &taken, &declarations[at]);
        }
    }
    for (uint32_t at = 0; at < count && storage == SpvStorageClassOutput; at++)
        initialize_variable(translator, declarations[at].variable->id);
}

void declare_interface(struct translator *translator)
{
    struct linker *linker = translator->linker;
    enum stage stage = translator->stage;
    linker->inputs = linker->outputs;
    linker->outputs = (struct boundary){0};
    bool has_varyings = stage != STAGE_VERTEX && stage != STAGE_COMPUTE;
    declare_side(translator, SpvStorageClassInput, has_varyings ? &linker->inputs : NULL);
    declare_side(translator, SpvStorageClassOutput,
                 stage < STAGE_FRAGMENT ? &linker->outputs : NULL);
    linker->outputs.has_producer = true;
    if (stage < STAGE_FRAGMENT || (stage == STAGE_FRAGMENT && !linker->inputs.has_producer)) {
        const struct boundary *last = stage < STAGE_FRAGMENT ? &linker->outputs : &linker->inputs;
        translator->program->clip_count = last->clip_count;
        translator->program->cull_count = last->cull_count;
    }
}
