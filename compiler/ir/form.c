/* The tables behind form.h. An opcode without OPERANDS has just its sources, unlabelled. */
#include "ir/form.h"

static const char *const systems[IR_SYSTEM_COUNT + 1] = {
    [IR_FIRST_VERTEX] = "first_vertex",
    [IR_BASE_INSTANCE] = "base_instance",
    [IR_VERTEX_ID] = "vertex_id",
    [IR_INSTANCE_ID] = "instance_id",
    [IR_DRAW_ID] = "draw_id",
    [IR_PRIMITIVE_ID] = "primitive_id",
    [IR_INVOCATION_ID] = "invocation_id",
    [IR_TESS_COORD_X] = "tess_coord_x",
    [IR_TESS_COORD_Y] = "tess_coord_y",
    [IR_TESS_COORD_Z] = "tess_coord_z",
    [IR_PIXEL_X] = "pixel_x",
    [IR_PIXEL_Y] = "pixel_y",
    [IR_PIXEL_DEPTH] = "pixel_depth",
    [IR_PIXEL_W] = "pixel_w",
    [IR_FRONT_FACING] = "front_facing",
    [IR_SAMPLE_ID] = "sample_id",
    [IR_SAMPLE_OFFSET_X] = "sample_offset_x",
    [IR_SAMPLE_OFFSET_Y] = "sample_offset_y",
    [IR_COVERAGE] = "coverage",
    [IR_HELPER_INVOCATION] = "helper_invocation",
    [IR_WORKGROUP_X] = "workgroup_x",
    [IR_WORKGROUP_Y] = "workgroup_y",
    [IR_WORKGROUP_Z] = "workgroup_z",
    [IR_LOCAL_INDEX] = "local_index",
    [IR_SUBGROUP_ID] = "subgroup_id",
    [IR_SUBGROUP_INVOCATION] = "subgroup_invocation",
    [IR_SUBGROUP_SIZE] = "subgroup_size",
};

// clang-format off
static const char *const barycentrics[IR_BARYCENTRIC_COUNT + 1] = {
    "pixel", "centroid", "sample", "linear_pixel", "linear_centroid", "linear_sample"};
static const char *const perspectives[] = {"perspective", "linear", NULL};
static const char *const texture_kinds[IR_TEXTURE_KIND_COUNT + 1] = {
    "sample", "sample_bias", "sample_lod", "sample_gradient", "gather", "fetch", "fetch_sample",
    "query_size", "query_lod", "query_samples"};
static const char *const atomics[IR_ATOMIC_COUNT + 1] = {
    "add", "and", "or", "xor", "imin", "imax", "umin", "umax", "exchange", "compare_exchange",
    "fmin", "fmax"};
static const char *const reductions[IR_REDUCTION_COUNT + 1] = {
    "iadd", "imul", "imin", "imax", "umin", "umax", "iand", "ior", "ixor", "fadd", "fmul", "fmin",
    "fmax"};
static const char *const bit_sizes[IR_BIT_SIZE_COUNT + 1] = {
    [IR_8_BIT] = "8", [IR_16_BIT] = "16", [IR_32_BIT] = "32", [IR_64_BIT] = "64"};
static const char *const types[] = {"void", "float", "int", "uint", "bool", "any", NULL};
static const char *const dimensions[] = {"1d", "2d", "3d", "cube", "rectangle", "buffer", NULL};
static const char *const spacings[] = {"equal", "fractional_even", "fractional_odd", NULL};
static const char *const primitives[] = {
    "points", "lines", "lines_adjacency", "triangles", "triangles_adjacency", "quads", "isolines",
    "line_strip", "triangle_strip", NULL};
const char *const ir_resource_words[] = {
    "uniforms", "uniform_block", "table", "storage", "counters", "shared", "texture", "image",
    "global", NULL};
const char *const ir_symbol_words[] = {"member", "attribute", "target", NULL};

/* The vocabulary of OPERANDS(...) in opcodes.h. */
enum { INDEX = 0, DETAIL = 32 };
#define OPTIONAL .optional = true
#define LABELLED .labelled = true
#define SOURCE(name, number, kind_of_value) \
    .label = (name), .kind = IR_OPERAND_SOURCE, .place = (number), .type = IR_##kind_of_value
#define IMMEDIATE(name, how, lowest, count) \
    .label = (name), .kind = IR_OPERAND_##how, .place = (lowest), .bits = (count)
#define NUMBER(name, word) IMMEDIATE(name, NUMBER, word, 32)
#define WORD(name, word, names) IMMEDIATE(name, WORD, word, 32), .words = (names)
#define LOCATION IMMEDIATE("location", LOCATION, INDEX, 32)

#define RESOURCE {NUMBER("resource", INDEX), LABELLED}
#define ELEMENT(number) {SOURCE("index", number, UINT), OPTIONAL, LABELLED}
#define MORE(name, number) {SOURCE(name, number, ANY), OPTIONAL}
#define DATA(first) {SOURCE("data", first, ANY), LABELLED}
#define OFFSET {SOURCE("offset", IR_MEMORY_OFFSET, UINT), LABELLED}
#define TEXEL {SOURCE("at", 0, INT), LABELLED}, {SOURCE("y", 1, INT), OPTIONAL}, \
              {SOURCE("z", 2, INT), OPTIONAL}
#define ENTRY {LOCATION}, {SOURCE("vertex", IR_ENTRY_VERTEX, UINT), OPTIONAL, LABELLED}
#define SLOTS {SOURCE("slot", IR_ENTRY_SLOT, UINT), OPTIONAL, LABELLED}, \
              {NUMBER("slots", DETAIL), OPTIONAL, LABELLED, .fallback = 1}
#define VARIABLE {NUMBER("variable", INDEX), LABELLED}, {NUMBER("member", DETAIL), LABELLED}, \
             {SOURCE("element", 0, UINT), LABELLED}
#define REDUCTION {WORD("operation", INDEX, reductions)}, {SOURCE("value", 0, ANY)}
#define NAMED(name, number) {SOURCE(name, number, ANY), OPTIONAL, LABELLED}

#define FORM_OPERANDS(...) (const struct ir_operand[]){__VA_ARGS__, {0}}
#define FORM_SOURCES NULL
#define FORM_COMPUTE(expression) NULL
#define FORM_EACH_SIZE(expression) NULL
#define FORM_RESIZE(expression) NULL
#define FORM_DEFINE(term) NULL

static const struct ir_operand *const forms[IR_OP_COUNT] = {
#define X(constant, name, result, sources, properties, meaning, ...) FORM_##meaning,
    IR_OPCODES(X)
#undef X
};

#define FIELD(label, kind, member, ...) \
    {label, IR_FIELD_##kind, offsetof(RECORD, member), __VA_ARGS__}
#define COUNT(label, member, fallback) FIELD(label, NUMBER, member, fallback, NULL)
#define CHOICE(label, member, words) FIELD(label, WORD, member, 0, words)
#define SWITCH(label, member) FIELD(label, BOOL, member, 0, NULL)

#define RECORD struct ir_program
const struct ir_field ir_program_fields[] = {
    SWITCH("vulkan", vulkan),
    SWITCH("lowered_textures", lowered_textures),
    SWITCH("separate", separate),
    SWITCH("keeps_vs_outputs", keeps_outputs[STAGE_VERTEX]),
    SWITCH("keeps_tcs_outputs", keeps_outputs[STAGE_TESS_CONTROL]),
    SWITCH("keeps_tes_outputs", keeps_outputs[STAGE_TESS_EVALUATION]),
    SWITCH("keeps_gs_outputs", keeps_outputs[STAGE_GEOMETRY]),
    SWITCH("keeps_fs_outputs", keeps_outputs[STAGE_FRAGMENT]),
    SWITCH("keeps_cs_outputs", keeps_outputs[STAGE_COMPUTE]),
    SWITCH("robust", robust),
    COUNT("push_constant_offset", push_constant_offset, 0),
    COUNT("view_mask", view_mask, 0),
    COUNT("vs_float_modes", float_modes[STAGE_VERTEX], 0),
    COUNT("tcs_float_modes", float_modes[STAGE_TESS_CONTROL], 0),
    COUNT("tes_float_modes", float_modes[STAGE_TESS_EVALUATION], 0),
    COUNT("gs_float_modes", float_modes[STAGE_GEOMETRY], 0),
    COUNT("fs_float_modes", float_modes[STAGE_FRAGMENT], 0),
    COUNT("cs_float_modes", float_modes[STAGE_COMPUTE], 0),
    COUNT("clip_count", clip_count, 0),
    COUNT("cull_count", cull_count, 0),
    COUNT("patch_vertices", tessellation.output_vertices, 0),
    CHOICE("domain", tessellation.domain, primitives),
    CHOICE("spacing", tessellation.spacing, spacings),
    SWITCH("clockwise", tessellation.clockwise),
    SWITCH("point_mode", tessellation.point_mode),
    CHOICE("input_primitive", geometry.input, primitives),
    CHOICE("output_primitive", geometry.output, primitives),
    COUNT("input_vertices", geometry.input_vertices, 0),
    COUNT("max_vertices", geometry.max_vertices, 0),
    COUNT("invocations", geometry.invocations, 0),
    SWITCH("stream_bits", geometry.stream_bits),
    SWITCH("per_sample", fragment.per_sample),
    SWITCH("early_tests", fragment.early_tests),
    SWITCH("post_depth_coverage", fragment.post_depth_coverage),
    SWITCH("broadcasts_color", fragment.broadcasts_color),
    COUNT("blend_equations", fragment.blend_equations, 0),
    COUNT("local_size_x", local_size[0], 0),
    COUNT("local_size_y", local_size[1], 0),
    COUNT("local_size_z", local_size[2], 0),
    COUNT("subgroup_size", subgroup_size, 0),
    {0},
};
#undef RECORD

#define RECORD struct ir_resource
const struct ir_field ir_resource_fields[] = {
    COUNT("set", set, 0),
    COUNT("binding", binding, 0),
    COUNT("element", element, 0),
    COUNT("array_length", array_length, 1),
    SWITCH("bindless", bindless),
    COUNT("descriptor_count", descriptor_count, 0),
    FIELD("restrict", BIT, access, IR_RESTRICT, NULL),
    FIELD("readonly", BIT, access, IR_READ_ONLY, NULL),
    FIELD("coherent", BIT, access, IR_COHERENT, NULL),
    FIELD("aliased", BIT, access, IR_ALIASED, NULL),
    COUNT("size", size, 0),
    COUNT("open_stride", open_stride, 0),
    CHOICE("dimension", dimension, dimensions),
    SWITCH("arrayed", arrayed),
    SWITCH("multisampled", multisampled),
    CHOICE("type", texel_type, types),
    COUNT("format", format, 0),
    COUNT("surface_format", surface_format, 0),
    {0},
};
#undef RECORD

#define RECORD struct ir_symbol
const struct ir_field ir_symbol_fields[] = {
    CHOICE("type", type, types),
    COUNT("rows", rows, 1),
    COUNT("columns", columns, 1),
    COUNT("array_length", array_length, 1),
    COUNT("resource", resource, 0),
    COUNT("offset", offset, 0),
    COUNT("array_stride", array_stride, 0),
    COUNT("matrix_stride", matrix_stride, 0),
    SWITCH("row_major", row_major),
    CHOICE("bits", bit_size, bit_sizes),
    {0},
};
#undef RECORD
// clang-format on

bool ir_operand_of(unsigned op, unsigned which, struct ir_operand *operand)
{
    if (forms[op]) {
        *operand = forms[op][which];
        return operand->label;
    }
    bool is_list = ir_op_has_list(op);
    if (which >= (is_list ? IR_MAX_SOURCES : ir_ops[op].source_count))
        return false;
    *operand = (struct ir_operand){
        .label = "source", .place = which, .type = ir_source_type(op, which), .optional = is_list};
    return true;
}

static uint32_t mask_of(const struct ir_operand *operand)
{
    return UINT32_MAX >> (32 - operand->bits);
}

uint32_t ir_get_immediate(const struct ir_inst *inst, const struct ir_operand *operand)
{
    uint32_t word = operand->place >= DETAIL ? inst->detail : inst->index;
    uint32_t value = word >> operand->place % 32 & mask_of(operand);
    bool negative = operand->kind == IR_OPERAND_SIGNED && value >> (operand->bits - 1);
    return negative ? value | ~mask_of(operand) : value;
}

void ir_set_immediate(struct ir_inst *inst, const struct ir_operand *operand, uint32_t value)
{
    uint32_t *word = operand->place >= DETAIL ? &inst->detail : &inst->index;
    unsigned shift = operand->place % 32;
    *word = (*word & ~(mask_of(operand) << shift)) | (value & mask_of(operand)) << shift;
}

uint32_t ir_get_field(const void *record, const struct ir_field *field)
{
    const void *member = (const char *)record + field->offset;
    if (field->kind == IR_FIELD_BOOL)
        return *(const bool *)member;
    uint32_t value = *(const uint32_t *)member;
    return field->kind == IR_FIELD_BIT ? (value & field->value) != 0 : value;
}

void ir_set_field(void *record, const struct ir_field *field, uint32_t value)
{
    void *member = (char *)record + field->offset;
    if (field->kind == IR_FIELD_BOOL)
        *(bool *)member = value;
    else if (field->kind == IR_FIELD_BIT)
        *(uint32_t *)member |= value ? field->value : 0;
    else
        *(uint32_t *)member = value;
}

const char *ir_word(const char *const *words, uint32_t value)
{
    for (; *words && value; value--)
        words++;
    return *words;
}
