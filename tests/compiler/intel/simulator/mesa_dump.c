#include "tests/compiler/intel/simulator/mesa_dump.h"

#include <stdlib.h>

enum { MOST_SLOTS = 32, MOST_PUSHED_GEOMETRY_REGISTERS = 24 };

/* Each place that follows `marker`. */
#define EACH_MATCH(at, text, marker) \
    for (const char *at = (text); ((at) = after(at, marker));) /* NOLINT: it declares a name. */

static const char *after(const char *text, const char *marker)
{
    const char *found = strstr(text, marker);
    return found ? found + strlen(marker) : NULL;
}

static bool starts_with(const char *text, const char *start)
{
    return !strncmp(text, start, strlen(start));
}

static const char *in_line(const char *line, const char *marker)
{
    const char *found = after(line, marker);
    return found && found <= strchrnul(line, '\n') ? found : NULL;
}

static unsigned number_at(const char *text)
{
    assert(text);
    return strtoul(text, NULL, 0);
}

static uint16_t *add_slot(struct arena *arena, struct gen_entry *entry, unsigned slot)
{
    if (!entry->slots)
        entry->locations = NEW_ARRAY(arena, uint16_t, 4 * MOST_SLOTS);
    uint16_t *locations = entry->locations + 4 * entry->slots++;
    for (unsigned i = 0; i < 4; i++)
        locations[i] = slot < IR_SLOT_COUNT ? 4 * slot + i : GEN_NO_LOCATION;
    return locations;
}

static unsigned slot_named(const char *name)
{
    static const struct {
        const char *name;
        unsigned slot;
    } slots[] = {{"PSIZ", IR_SLOT_HEADER}, {"POS", IR_SLOT_POSITION},   {"CLIP_DIST", IR_SLOT_CLIP},
                 {"VAR", IR_SLOT_GENERIC}, {"PATCH", IR_PATCH_GENERIC}, {"GENERIC", 0}};
    for (size_t i = 0; name && i < ARRAY_LENGTH(slots); i++)
        if (starts_with(name, slots[i].name))
            return slots[i].slot + number_at(name + strlen(slots[i].name));
    return IR_SLOT_COUNT;
}

/* The lines "  [1] VARYING_SLOT_POS" under a heading. The first `leading` go to `patch`. */
static void read_map(struct arena *arena, const char *heading, unsigned leading,
                     struct gen_entry *patch, struct gen_entry *vertex)
{
    unsigned index = 0;
    for (const char *line = heading; starts_with(line = after(line, "\n"), "  ["); index++)
        add_slot(arena, index < leading ? patch : vertex,
                 slot_named(in_line(line, "VARYING_SLOT_")));
}

static void read_patch_map(struct arena *arena, const char *heading, enum ir_primitive domain,
                           struct gen_entry *patch, struct gen_entry *vertex)
{
    enum { NONE = GEN_NO_LOCATION, OUTER = 4 * IR_PATCH_OUTER, INNER = 4 * IR_PATCH_INNER };
    static const uint16_t headers[][8] = {
        {NONE, NONE, NONE, NONE, INNER, OUTER + 2, OUTER + 1, OUTER},
        {NONE, NONE, INNER + 1, INNER, OUTER + 3, OUTER + 2, OUTER + 1, OUTER},
        {NONE, NONE, NONE, NONE, NONE, NONE, OUTER, OUTER + 1},
    };
    read_map(arena, heading, number_at(after(heading, "slots, ")), patch, vertex);
    memcpy(patch->locations, headers[(domain == IR_QUADS) + 2 * (domain == IR_ISOLINES)],
           sizeof *headers);
}

static void read_attributes(struct arena *arena, const char *nir, struct gen_layout *layout)
{
    EACH_MATCH(name, nir, "(VERT_ATTRIB_")
    add_slot(arena, &layout->inputs, slot_named(name));
    if (!strstr(nir, "dest_type=invalid"))
        return;
    uint16_t *locations = add_slot(arena, &layout->inputs, 0);
    for (unsigned i = 0; i < 4; i++)
        locations[i] = GEN_SYSTEM_LOCATION + IR_FIRST_VERTEX + i;
}

static unsigned read_geometry(struct arena *arena, const char *nir, struct gen_layout *layout)
{
    unsigned vertices = number_at(after(nir, "vertices in: "));
    unsigned bits_each = number_at(after(nir, "active_stream_mask: ")) > 1
                             ? 2
                             : number_at(after(nir, "uses_end_primitive: "));
    unsigned control_bits = bits_each * number_at(after(nir, "vertices out: "));
    layout->pushed_slots =
        2 * MIN((layout->inputs.slots + 1) / 2, MOST_PUSHED_GEOMETRY_REGISTERS / vertices / 8);
    layout->geometry.primitive_id = strstr(nir, "load_primitive_id");
    layout->geometry.control_slots = (control_bits + 255) / 256 * 2;
    layout->geometry.vertex_slots = (layout->outputs.slots + 1) / 2 * 2;
    const char *count = after(nir, "set_vertex_and_primitive_count (");
    const char *constant =
        after(nir, arena_format(arena, " %.*s = load_const (", (int)strcspn(count, ","), count));
    layout->geometry.static_count = constant ? (int32_t)number_at(constant) : -1;
    return 2 + layout->geometry.primitive_id + vertices;
}

static unsigned read_fragment(struct arena *arena, const char *nir, unsigned width,
                              struct gen_layout *layout)
{
    EACH_MATCH(line, nir, "decl_var shader_in ")
    {
        layout->fragment.flat_slots |= !!in_line(line, "_FLAT") << layout->inputs.slots;
        add_slot(arena, &layout->inputs, slot_named(in_line(line, "VARYING_SLOT_")));
    }
    /* The driver gives a shader that has no inputs one that it does not read. */
    if (!layout->inputs.slots)
        add_slot(arena, &layout->inputs, IR_SLOT_COUNT);
    layout->fragment.vertex = layout->inputs;
    EACH_MATCH(line, nir, "intrinsic load_barycentric_pixel")
    layout->fragment.barycentrics |=
        1 << (in_line(line, "interp_mode=3") ? IR_LINEAR_PIXEL : IR_PERSPECTIVE_PIXEL);
    EACH_MATCH(target, nir, "(FRAG_RESULT_DATA")
    {
        uint8_t *written = layout->fragment.written_components;
        layout->fragment.dual_source = written[number_at(target)];
        written[layout->fragment.dual_source ? IR_SLOT_SECOND_SOURCE : number_at(target)] = 15;
    }
    layout->fragment.writes_depth = strstr(nir, "FRAG_RESULT_DEPTH");
    layout->fragment.writes_stencil = strstr(nir, "FRAG_RESULT_STENCIL");
    layout->fragment.depth = layout->fragment.w = strstr(nir, "load_frag_coord");
    unsigned pairs = __builtin_popcount(layout->fragment.barycentrics) + layout->fragment.depth;
    return 2 + width / 32 + 2 * pairs * width / 8;
}

static uint32_t resource_bound(const struct ir_program *program, enum ir_resource_kind kind,
                               unsigned binding)
{
    for (uint32_t i = 0; i < program->resources.count; i++) {
        const struct ir_resource *resource = &program->resources.items[i];
        if (resource->kind == kind && resource->binding + resource->element == binding)
            return i;
    }
    return SIMULATOR_NO_RESOURCE;
}

/* The scale and the offset of y, which Mesa keeps first in its own block. */
static struct gen_push window_transform(const struct ir_program *program, unsigned dword)
{
    for (uint32_t i = 0; i < program->symbols.count && dword < 2; i++)
        if (!strcmp(program->symbols.items[i].name, "gl_FragCoordTransform"))
            return (struct gen_push){IR_DEFAULT_UNIFORMS,
                                     program->symbols.items[i].offset + 4 * dword};
    return (struct gen_push){GEN_PUSH_PADDING, 0};
}

/* The registers that loads at constant offsets touch. */
static void read_constants(struct arena *arena, const char *nir, const struct ir_program *program,
                           struct gen_layout *layout)
{
    unsigned first = UINT32_MAX, end = 0;
    EACH_MATCH(line, nir, "intrinsic load_ubo")
    {
        const char *offset = in_line(line, "align_mul=1073741824, align_offset=");
        if (offset) {
            first = MIN(first, number_at(offset) / GEN_REGISTER_SIZE);
            end = MAX(end, number_at(offset) / GEN_REGISTER_SIZE + 1);
        }
    }
    layout->push_count = end ? 8 * (end - first) : 0;
    struct gen_push *push = NEW_ARRAY(arena, struct gen_push, layout->push_count);
    for (unsigned i = 0; i < layout->push_count; i++)
        push[i] = strstr(nir, "gl_FbWposYTransform")
                      ? window_transform(program, i)
                      : (struct gen_push){resource_bound(program, IR_RESOURCE_UNIFORM_BLOCK, 0),
                                          first * GEN_REGISTER_SIZE + 4 * i};
    layout->push = push;
}

static struct gen_layout read_layout(struct arena *arena, const char *dump,
                                     const struct ir_shader *shader, unsigned width)
{
    const struct ir_program *program = shader->program;
    const char *nir = after(dump, "NIR (final form)"), *map;
    struct gen_layout layout = {.push_register = 5, .scratch_bytes = 4096};
    if ((map = after(nir, "Input VUE map")))
        read_map(arena, map, 0, NULL, &layout.inputs);
    if ((map = after(nir, "Output VUE map")))
        read_map(arena, map, 0, NULL, &layout.outputs);
    switch (shader->stage) {
    case STAGE_VERTEX:
        read_attributes(arena, nir, &layout);
        layout.push_register = 2;
        break;
    case STAGE_TESS_CONTROL:
        read_patch_map(arena, after(nir, "PUE map"), IR_TRIANGLES, &layout.patch, &layout.outputs);
        layout.threads = (program->tessellation.output_vertices + 7) / 8;
        break;
    case STAGE_TESS_EVALUATION:
        read_patch_map(arena, after(nir, "PUE map"), program->tessellation.domain, &layout.patch,
                       &layout.inputs);
        layout.pushed_slots = MOST_SLOTS;
        break;
    case STAGE_GEOMETRY: layout.push_register = read_geometry(arena, nir, &layout); break;
    case STAGE_FRAGMENT: layout.push_register = read_fragment(arena, nir, width, &layout); break;
    default:
        layout.push_register = 1;
        layout.threads =
            (program->local_size[0] * program->local_size[1] * program->local_size[2] + width - 1) /
            width;
    }
    if (shader->stage != STAGE_COMPUTE)
        read_constants(arena, nir, program, &layout);
    layout.input_register = layout.push_register + layout.push_count / 8;
    return layout;
}

/* An instruction's line begins with its bytes. */
/* ANV pushes the application's constants, then its own. Those are all 0 for the one thread of a
 * dispatch that has no base. */
static struct gen_layout vulkan_layout(struct arena *arena)
{
    enum { OWN_DWORDS = 32, REGISTERS = 32 };
    struct gen_push *push = NEW_UNSET(arena, struct gen_push, 8 * REGISTERS);
    for (uint32_t at = 0; at < 8 * REGISTERS; at++)
        push[at] = at < OWN_DWORDS ? (struct gen_push){IR_DEFAULT_UNIFORMS, 4 * at}
                                   : (struct gen_push){GEN_PUSH_IMMEDIATE, 0};
    return (struct gen_layout){.push_register = 1,
                               .input_register = 1 + REGISTERS,
                               .push_count = 8 * REGISTERS,
                               .push = push,
                               .threads = 1};
}

static void read_code(struct arena *arena, const char *listing, struct gen_binary *binary)
{
    LIST(uint8_t) bytes = {0};
    const char *end = strstr(listing, "Native code for ");
    for (const char *line = listing; line && (!end || line < end); line = after(line, "\n"))
        for (; strspn(line, "0123456789abcdef") == 2 && line[2] == ' '; line += 3)
            *APPEND(arena, bytes) = strtoul(line, NULL, 16);
    binary->code = bytes.items;
    binary->size = bytes.count;
}

unsigned mesa_binaries(struct arena *arena, const char *dump, const struct ir_shader *shader,
                       struct gen_binary binaries[3])
{
    unsigned count = 0;
    EACH_MATCH(listing, dump, "Native code for ")
    {
        assert(count < 3);
        struct gen_binary *binary = &binaries[count++];
        unsigned width = number_at(after(listing, "SIMD"));
        *binary = (struct gen_binary){.device = INTEL_DEFAULT_DEVICE,
                                      .stage = shader->stage,
                                      .width = width,
                                      .layout = shader->program->vulkan
                                                    ? vulkan_layout(arena)
                                                    : read_layout(arena, dump, shader, width)};
        read_code(arena, listing, binary);
        struct gen_counts *counts = &binary->counts;
        const char *figures = after(listing, " shader: ");
        counts->instructions = number_at(figures);
        counts->loops = number_at(after(figures, "instructions. "));
        counts->cycles = number_at(after(figures, "loops. "));
        counts->spills = number_at(after(figures, "cycles. "));
        counts->fills = number_at(after(figures, ":"));
        counts->sends = number_at(after(figures, "fills, "));
    }
    return count;
}

void mesa_bind(const char *dump, const struct ir_program *program, struct simulator *simulator)
{
    static const struct {
        const char *name;
        enum ir_resource_kind kind;
        unsigned first; /* Block 0 has Mesa's own uniforms. */
    } groups[] = {{"] texture #", IR_RESOURCE_TEXTURE, 0},
                  {"] image #", IR_RESOURCE_IMAGE, 0},
                  {"] ubo #", IR_RESOURCE_UNIFORM_BLOCK, 1},
                  {"] ssbo #", IR_RESOURCE_STORAGE, 0}};
    if (program->vulkan)
        return;
    memset(simulator->resources, SIMULATOR_NO_RESOURCE, sizeof simulator->resources);
    for (const char *line = dump; starts_with(line = after(line, "\n"), "  [");) {
        for (size_t i = 0; i < ARRAY_LENGTH(groups); i++) {
            const char *number = in_line(line, groups[i].name);
            if (number)
                simulator->resources[number_at(line + strlen("  ["))] =
                    resource_bound(program, groups[i].kind, number_at(number) - groups[i].first);
        }
    }
}
