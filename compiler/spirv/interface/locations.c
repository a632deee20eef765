/* Gives each scalar of the entry point's inputs and outputs a location. Those with no Location
 * decoration get the slots after the last that has one, and match the next stage's by name. */
#include "spirv/interface/interface.h"
#include "spirv/module/ssa.h"

enum { ATTRIBUTE_SLOTS = 64, MAX_IO_SCALARS = 1 << 16 };

struct placement {
    struct spirv_translator *translator;
    struct spirv_variable *variable;
    struct spirv_stage_link *link; /* NULL for attributes and render targets. */
    uint32_t first_generic, slot_count;
    struct spirv_io_scalar *next;
    uint32_t slot; /* The next, counted from `first_generic`. */
    bool generic;  /* Some scalar has taken a slot. */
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
    for (size_t at = 0; placement->link && at < ARRAY_LENGTH(varyings); at++) {
        if (!strcmp(name, varyings[at].name))
            return 4 * varyings[at].slot;
    }
    if (placement->link || placement->variable->storage == SpvStorageClassInput)
        return ABSENT;
    if (!strncmp(name, "SecondaryFrag", strlen("SecondaryFrag")))
        return 4 * IR_SLOT_SECOND_SOURCE;
    return !strcmp(name, "FragDepthEXT") ? IR_LOCATION_DEPTH : 0;
}

/* The location of a built-in that travels as a varying does, and how many scalars it may have. */
static uint32_t built_in_location(const struct placement *placement, SpvBuiltIn built_in,
                                  uint32_t *room)
{
    const struct spirv_translator *translator = placement->translator;
    bool output = placement->variable->storage == SpvStorageClassOutput;
    *room = 1;
    if (!placement->link) {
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
    case SpvBuiltInClipDistance: *room = placement->link->clip_count; return 4 * IR_SLOT_CLIP;
    case SpvBuiltInCullDistance:
        *room = placement->link->cull_count;
        return 4 * IR_SLOT_CLIP + placement->link->clip_count;
    case SpvBuiltInPrimitiveId:
        return output || translator->stage == STAGE_FRAGMENT ? 4 * IR_SLOT_PRIMITIVE_ID : ABSENT;
    default: return ABSENT;
    }
}

static void place_built_in(struct placement *placement, const struct spirv_type *type,
                           const struct spirv_decorations *own, uint32_t flags)
{
    uint32_t room, location = built_in_location(placement, own->built_in, &room);
    for (uint32_t at = 0; at < type->scalars; at++) {
        struct spirv_io_scalar io = {own->built_in, at, flags, type->scalar, type->bit_size};
        /* Distances that the stage before does not have read as zero. */
        if (location != ABSENT && at < room) {
            require(placement->translator, type->bit_size != IR_64_BIT, "a built-in has 64 bits");
            io.built_in = ABSENT;
            io.location = location + at;
        }
        if (type->scalar != IR_FLOAT)
            io.flags |= DECORATED_FLAT;
        *placement->next++ = io;
    }
}

static void place_named(struct placement *placement, const struct spirv_type *type,
                        uint32_t location, uint32_t flags)
{
    uint32_t room = location == 4 * IR_SLOT_TEXTURE_COORD || !location ? 4 * IR_TARGET_COUNT : 4;
    for (uint32_t at = 0; at < type->scalars; at++)
        *placement->next++ = (struct spirv_io_scalar){
            ABSENT, at < room ? location + at : NO_LOCATION, flags, type->scalar, IR_32_BIT};
}

/* Whether it is made of vectors of three or four wide scalars. */
static bool takes_two_slots(const struct spirv_type *type)
{
    while (type->kind == TYPE_ARRAY || type->kind == TYPE_MATRIX)
        type = type->element;
    return type->kind == TYPE_VECTOR && type->bit_size == IR_64_BIT && type->length > 2;
}

static void place(struct placement *placement, const struct spirv_type *type,
                  const struct spirv_decorations *own, uint32_t flags);

static void place_generic(struct placement *placement, const struct spirv_type *type,
                          uint32_t component, uint32_t flags)
{
    count_work(placement->translator, 1);
    if (type->kind == TYPE_STRUCT) {
        for (uint32_t at = 0; at < type->length; at++)
            place(placement, type->fields[at].type, &type->fields[at].decorations, flags);
    } else if (type->kind == TYPE_ARRAY || type->kind == TYPE_MATRIX) {
        for (uint32_t at = 0; at < type->length; at++)
            place_generic(placement, type->element, component, flags);
    } else {
        uint32_t step = words_in(type->bit_size), slots = 1 + takes_two_slots(type);
        uint64_t slot = (uint64_t)placement->first_generic + placement->slot;
        placement->slot += slots;
        if (type->scalar != IR_FLOAT || type->bit_size == IR_64_BIT)
            flags |= DECORATED_FLAT;
        for (uint32_t at = 0; at < type->scalars; at++) {
            uint64_t within = (uint64_t)component + at * step;
            bool fits = slot + within / 4 < placement->slot_count && within < 4 * slots &&
                        within % step == 0;
            *placement->next++ =
                (struct spirv_io_scalar){ABSENT, fits ? 4 * slot + within : NO_LOCATION, flags,
                                         type->scalar, type->bit_size};
        }
        placement->generic = true;
    }
}

/* What an input or output means for the whole stage, wherever and whether its uses run. */
static void note_effects(const struct placement *placement, uint32_t built_in, uint32_t flags)
{
    struct spirv_translator *translator = placement->translator;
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

static void place(struct placement *placement, const struct spirv_type *type,
                  const struct spirv_decorations *own, uint32_t flags)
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
    struct spirv_variable *variable;
    const struct spirv_type *type; /* For one vertex. */
    struct spirv_decorations own;
    bool patch, located;
};

static bool is_patch_built_in(uint32_t built_in)
{
    return built_in == SpvBuiltInTessLevelOuter || built_in == SpvBuiltInTessLevelInner;
}

static struct declaration describe(struct spirv_translator *translator,
                                   struct spirv_variable *variable)
{
    struct declaration declaration = {
        variable, variable->type, .own = spirv_decorations_of(translator, variable->id, NULL, 0)};
    const struct spirv_type *block = spirv_innermost_element(variable->type);
    const struct spirv_decorations *first = block->kind == TYPE_STRUCT && block->length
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

static void note_distances(const struct spirv_translator *translator, struct spirv_stage_link *link,
                           const struct spirv_type *type, const struct spirv_decorations *own)
{
    /* glslang declares both in every block of built-ins, but their capabilities only if used. */
    if (own->built_in == SpvBuiltInClipDistance && translator->clips)
        link->clip_count = type->scalars;
    if (own->built_in == SpvBuiltInCullDistance && translator->culls)
        link->cull_count = type->scalars;
}

static void count_distances(struct spirv_translator *translator, struct spirv_stage_link *link,
                            const struct declaration *declaration)
{
    const struct spirv_type *type = declaration->type;
    note_distances(translator, link, type, &declaration->own);
    for (uint32_t at = 0; type->kind == TYPE_STRUCT && at < type->length; at++)
        note_distances(translator, link, type->fields[at].type, &type->fields[at].decorations);
    if (link->clip_count + link->cull_count > LIMIT_DISTANCES)
        refuse(translator->arena, "the %s is over the limit of %d clip and cull distances",
               stage_name(translator->stage), LIMIT_DISTANCES);
}

/* Gives each scalar of the variable its location, from `slot` on unless it has a location. */
static struct placement place_variable(struct spirv_translator *translator,
                                       struct spirv_stage_link *link,
                                       const struct declaration *declaration, uint32_t slot)
{
    struct spirv_variable *variable = declaration->variable;
    struct placement placement = {translator, variable, link, .next = variable->io, .slot = slot};
    if (link) {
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

static const struct spirv_varying *find_varying(struct spirv_translator *translator,
                                                const struct spirv_stage_link *link,
                                                const char *name, bool patch)
{
    for (uint32_t at = 0; at < link->varyings.count && *name; at++) {
        const struct spirv_varying *varying = &link->varyings.items[at];
        if (varying->patch == patch && !strcmp(varying->name, name))
            return varying;
    }
    count_work(translator, link->varyings.count);
    return NULL;
}

static void place_varying(struct spirv_translator *translator, struct spirv_stage_link *link,
                          const struct declaration *declaration)
{
    const struct spirv_type *block = spirv_innermost_element(declaration->type);
    const char *name = block->is_block ? block->name : declaration->own.name;
    bool output = declaration->variable->storage == SpvStorageClassOutput;
    uint32_t *next = &link->next_slot[declaration->patch];
    const struct spirv_varying *known =
        output || declaration->located ? NULL
                                       : find_varying(translator, link, name, declaration->patch);
    uint32_t first = declaration->own.location != ABSENT ? declaration->own.location
                     : known                             ? known->slot
                                                         : *next;
    struct placement placement = place_variable(translator, link, declaration, first);
    *next = MAX(*next, MIN(placement.slot, IR_SLOT_COUNT));
    if (output && placement.generic && first < IR_SLOT_COUNT)
        *APPEND(translator->arena, link->varyings) =
            (struct spirv_varying){name, first, declaration->patch};
}

/* For a vertex shader's input or a fragment shader's output. */
static void add_io_symbol(struct spirv_translator *translator,
                          const struct spirv_variable *variable, const char *name)
{
    const struct spirv_type *leaf = spirv_innermost_element(variable->type);
    if (leaf->kind > TYPE_MATRIX || variable->io->built_in != ABSENT ||
        variable->io->location == NO_LOCATION)
        return;
    struct ir_symbol symbol = spirv_symbol_of(
        variable->storage == SpvStorageClassInput ? IR_SYMBOL_ATTRIBUTE : IR_SYMBOL_TARGET, name,
        leaf, variable->type->scalars / leaf->scalars);
    symbol.offset = variable->io->location;
    uint32_t column = takes_two_slots(leaf) ? 8 : 4;
    symbol.array_stride = leaf == variable->type ? 0 : column * symbol.columns;
    symbol.matrix_stride = leaf->kind == TYPE_MATRIX ? column : 0;
    *APPEND(translator->arena, translator->program->symbols) = symbol;
}

/* An attribute or render target with no location takes the lowest slots that are free. */
static void place_attribute_or_target(struct spirv_translator *translator, uint64_t *taken,
                                      const struct declaration *declaration)
{
    struct spirv_variable *variable = declaration->variable;
    struct placement placement = place_variable(translator, NULL, declaration, 0);
    if (placement.generic && !declaration->located && !declaration->own.index) {
        uint64_t needed = placement.slot < 64 ? (1ull << placement.slot) - 1 : UINT64_MAX;
        uint32_t first = 0;
        while (first < ATTRIBUTE_SLOTS && *taken >> first & needed)
            first++;
        if (first)
            place_variable(translator, NULL, declaration, first);
    }
    for (uint32_t at = 0; at < variable->io_count; at++) {
        if (variable->io[at].built_in == ABSENT && variable->io[at].location < 4 * ATTRIBUTE_SLOTS)
            *taken |= 1ull << variable->io[at].location / 4;
    }
    if (variable->io_count)
        add_io_symbol(translator, variable, declaration->own.name);
    if (!strcmp(declaration->own.name, "gl_FragColor"))
        translator->program->fragment.broadcasts_color = true;
}

static void allocate_storage(struct spirv_translator *translator,
                             const struct declaration *declaration)
{
    struct spirv_variable *variable = declaration->variable;
    require(translator, !declaration->type->has_handles, "an input or output is an image");
    if (declaration->type->scalars > MAX_IO_SCALARS)
        spirv_refuse_slots(translator);
    variable->io_count = declaration->type->scalars;
    count_work(translator, variable->io_count);
    variable->io = NEW_UNSET(translator->arena, struct spirv_io_scalar, variable->io_count);
    variable->space = SPACE_IO;
    if (variable->storage == SpvStorageClassOutput && translator->stage != STAGE_TESS_CONTROL) {
        variable->space = SPACE_SSA;
        variable->first = spirv_new_typed_vars(translator, declaration->type);
    }
    if (variable->storage == SpvStorageClassOutput)
        *APPEND(translator->arena, translator->outputs) = variable;
}

/* In OpenGL, an attribute's vector has one location even if it takes two slots. So those after it
 * move up. */
static void spread_attributes(struct declaration *declarations, uint32_t count)
{
    uint64_t doubled = 0;
    for (uint32_t at = 0; at < count; at++) {
        const struct spirv_type *type = declarations[at].type,
                                *leaf = spirv_innermost_element(type);
        if (!takes_two_slots(type))
            continue;
        uint32_t first = declarations[at].own.location;
        uint32_t vectors =
            type->scalars / (leaf->kind == TYPE_MATRIX ? leaf->element : leaf)->scalars;
        for (uint32_t location = first; location < ATTRIBUTE_SLOTS && location < first + vectors;
             location++)
            doubled |= 1ull << location;
    }
    for (uint32_t at = 0; at < count; at++) {
        uint32_t *location = &declarations[at].own.location;
        if (*location < ATTRIBUTE_SLOTS)
            *location += __builtin_popcountll(doubled & ((1ull << *location) - 1));
    }
}

static void declare_side(struct spirv_translator *translator, SpvStorageClass storage,
                         struct spirv_stage_link *link)
{
    spirv_instruction words = translator->entry_point;
    uint32_t first = 4 + strlen(spirv_string_at(translator, words, 3)) / 4, count = 0;
    struct declaration *declarations =
        NEW_UNSET(translator->arena, struct declaration, length_of(words) - first);
    for (uint32_t at = first; at < length_of(words); at++) {
        spirv_instruction definition = definition_of(translator, words[at]);
        if (opcode_of(definition) != SpvOpVariable || definition[3] != storage ||
            translator->ids[words[at]].kind == ID_POINTER)
            continue;
        struct spirv_variable *variable = spirv_new_variable(translator, definition);
        if (variable->type->unsupported)
            continue;
        declarations[count] = describe(translator, variable);
        allocate_storage(translator, &declarations[count]);
        if (link && !link->has_producer)
            count_distances(translator, link, &declarations[count]);
        count++;
    }
    if (!link && storage == SpvStorageClassInput && !translator->program->vulkan)
        spread_attributes(declarations, count);
    uint64_t taken = 0;
    for (unsigned round = 0; round < 2; round++) {
        for (uint32_t at = 0; at < count; at++) {
            if (declarations[at].located == round)
                continue;
            if (link)
                place_varying(translator, link, &declarations[at]);
            else
                place_attribute_or_target(translator, &taken, &declarations[at]);
        }
    }
}

void spirv_declare_interface(struct spirv_translator *translator)
{
    struct spirv_linker *linker = translator->linker;
    enum stage stage = translator->stage;
    linker->inputs = linker->outputs;
    linker->outputs = (struct spirv_stage_link){0};
    bool has_varyings = stage != STAGE_VERTEX && stage != STAGE_COMPUTE;
    declare_side(translator, SpvStorageClassInput, has_varyings ? &linker->inputs : NULL);
    declare_side(translator, SpvStorageClassOutput,
                 stage < STAGE_FRAGMENT ? &linker->outputs : NULL);
    linker->outputs.has_producer = true;
    if (stage < STAGE_FRAGMENT || (stage == STAGE_FRAGMENT && !linker->inputs.has_producer)) {
        const struct spirv_stage_link *last =
            stage < STAGE_FRAGMENT ? &linker->outputs : &linker->inputs;
        translator->program->clip_count = last->clip_count;
        translator->program->cull_count = last->cull_count;
    }
}
