/* The state of one stage's translation, and what the files of this folder offer one another.
 *
 * A module is indexed once. Its types, constants and resources are then worked out when they are
 * first used, so what a shader only declares costs nothing and is never refused. Every word and
 * id is checked as it is read: glslang's modules do not pass through the validator. */
#ifndef SPIRV_TRANSLATOR_H
#define SPIRV_TRANSLATOR_H

#include "ir/builder.h"
#include "spirv/spirv.h"
#include "spirv/spirv_limits.h"

#include <spirv/unified1/spirv.h>

#define ABSENT UINT32_MAX

/* Words in a module, from one that holds the opcode and the length. */
typedef const uint32_t *instruction;

enum decoration_flag {
    DECORATED_BLOCK = 1 << 0,
    DECORATED_BUFFER_BLOCK = 1 << 1,
    DECORATED_ROW_MAJOR = 1 << 2,
    DECORATED_FLAT = 1 << 3,
    DECORATED_LINEAR = 1 << 4,
    DECORATED_CENTROID = 1 << 5,
    DECORATED_SAMPLE = 1 << 6,
    DECORATED_PATCH = 1 << 7,
    DECORATED_INVARIANT = 1 << 8,
    DECORATED_RESTRICT = 1 << 9,
    DECORATED_VOLATILE = 1 << 10,
    DECORATED_COHERENT = 1 << 11,
    DECORATED_READ_ONLY = 1 << 12,
    DECORATED_PER_VERTEX = 1 << 13,
    DECORATED_PRECISE = 1 << 14, /* See input/glsl/precise.c. */
    DECORATED_ALIASED = 1 << 15,
};

struct decorations {
    const char *name; /* Empty if there is none. */
    uint32_t flags;
    uint32_t location, built_in, specialization; /* Or ABSENT. */
    uint32_t component, index, set, binding, offset, array_stride, matrix_stride;
};

enum type_kind {
    TYPE_VOID,
    TYPE_SCALAR,
    TYPE_VECTOR,
    TYPE_MATRIX,
    TYPE_ARRAY,
    TYPE_STRUCT,
    TYPE_IMAGE,
    TYPE_SAMPLER,
    TYPE_SAMPLED_IMAGE,
    TYPE_POINTER,
};

/* The scalars that stand for an image or a sampler: the constant number of the first of its
 * array, and its index there. A sampled image is an image, then a sampler. */
enum { HANDLE_FIRST, HANDLE_INDEX, HANDLE_SCALARS };

struct field {
    const struct type *type;
    uint32_t first_scalar, first_member;
    struct decorations decorations;
};

struct type {
    enum type_kind kind;
    enum ir_type scalar;        /* Of a scalar, vector, matrix or texel. */
    uint32_t length;            /* Components, columns, elements or fields; 0 if open. */
    uint32_t scalars;           /* In a value. Stops growing past LIMIT_SCALARS. */
    uint32_t members;           /* As in struct ir_variable. */
    uint32_t depth;             /* Of the types within it. */
    const struct type *element; /* Also what a pointer points to, or a sampled image's image. */
    const struct field *fields;
    const char *name;
    uint32_t flags, array_stride;
    bool has_handles, has_numbers;
    bool is_block;           /* Or an array of blocks. */
    const char *unsupported; /* What it is or holds that we cannot translate. */
    SpvDim dimension;
    bool arrayed, multisampled, storage;
    uint32_t format;
};

struct value {
    const struct type *type;
    const ir_ref *scalars;
};

/* The operands of an operation on each component. A scalar serves them all. */
struct operands {
    uint32_t count;
    const ir_ref *scalars[4];
    uint32_t steps[4];
};

enum space {
    SPACE_UNDECLARED,
    SPACE_CELLS,    /* SSA values: see cells.h. Outputs, too, until they are handed on. */
    SPACE_LOCAL,    /* An IR variable. */
    SPACE_CONSTANT, /* Only ever holds one constant. */
    SPACE_PORTS,    /* An input, or an output of a tessellation control shader. */
    SPACE_UNIFORM,  /* From here on, offsets are in bytes. */
    SPACE_MEMORY,
};

enum { NO_LOCATION = UINT16_MAX };

/* One scalar of an input or output. */
struct port {
    uint32_t built_in; /* A SpvBuiltIn that has no location, or ABSENT. */
    uint16_t location; /* Or the component of that built-in. */
    uint16_t flags;    /* enum decoration_flag */
};

struct variable {
    enum space space;
    uint32_t id;
    SpvStorageClass storage;
    const struct type *type;
    uint32_t flags;
    uint32_t first;  /* Its first cell, IR variable, resource, or its constant's id. */
    uint32_t offset; /* In its resource. */
    bool has_layout; /* Offsets and strides are decorated. Otherwise scalars are packed. */
    bool per_vertex; /* The outermost array is over vertices, and `ports` describes one. */
    bool of_patch;
    struct port *ports;
    uint32_t port_count;
    uint32_t *handles; /* By member: the number of the first resource or sampler. */
};

/* A dynamic index that no address can express, so that each place it may name is tried. */
struct choice {
    const struct choice *outer;
    ir_ref index;
    uint32_t length, stride;
};

/* A constant plus a value, which may be IR_NONE. */
struct sum {
    uint32_t constant;
    ir_ref dynamic;
};

struct pointer {
    struct variable *variable;
    const struct type *type;
    struct sum offset;  /* In scalars or bytes. For ports, the dynamic part is in slots. */
    struct sum element; /* Within the member, or within an array of resources. */
    uint32_t member;
    uint32_t further_slots; /* How far `offset.dynamic` may lead. */
    uint32_t column_stride, component_stride;
    uint32_t flags;
    ir_ref vertex;
    const struct choice *choices;
    instruction texel; /* The OpImageTexelPointer that made it, if one did. */
};

enum id_kind { ID_UNKNOWN, ID_VALUE, ID_POINTER, ID_TYPE, ID_BLOCK, ID_FUNCTION };

struct id {
    uint32_t at;          /* Where its instruction is; 0 if there is none. */
    uint32_t annotations; /* The latest of its list, from 1. */
    uint32_t root;        /* A pointer's variable or parameter. */
    union {
        uint32_t stored;     /* A variable's only value, or ABSENT if it may have several. */
        uint32_t first_cell; /* Of a phi. */
    };
    uint32_t seen; /* For making sets. A constant's table, once it has one. */
    uint32_t home; /* A local variable's: see homes.c. 0 or ABSENT if it has none. */
    ir_ref scope;  /* Where a value was made. */
    uint8_t kind;  /* enum id_kind */
    bool exact;
    bool is_read; /* A variable that some instruction of the module loads or indexes. */
    union {
        struct value value;
        const struct pointer *pointer;
        const struct type *type;
        struct block *block;
        struct function *function;
    };
};

struct annotation {
    uint32_t at, next;
};

/* Varyings that were given slots by name, between two stages. */
struct varying {
    const char *name;
    uint32_t slot;
    bool patch;
};

struct boundary {
    LIST(struct varying) varyings;
    uint32_t next_slot[2]; /* Of a vertex, and of a patch. */
    uint32_t clip_count, cull_count;
    bool has_producer, has_layer;
};

struct loose_uniform {
    const char *name;
    uint32_t offset, size;
};

/* What the stages share. */
struct linker {
    const struct input_program *input;
    struct ir_program *program;
    struct boundary inputs, outputs; /* Of the current stage. */
    LIST(struct loose_uniform) uniforms;
    uint32_t *uniform_table, uniform_mask; /* A hash table of them, from 1. */
    LIST(uint32_t) initial_values;
    uint32_t driver_offsets[IR_DRIVER_UNIFORM_COUNT]; /* Plus 1; 0 until it is used. */
    uint32_t shared_resource;
    bool volatile_images[IR_MAX_RESOURCES]; /* By the first resource of their array. */
    uint64_t work;
};

struct cell {
    ir_ref value; /* IR_NONE until it is written. */
    uint32_t era; /* In which its earlier value was last put on the trail. */
    uint32_t column;
    uint32_t depth; /* Of its variable's home, once it is written there; or 0. */
};

struct change {
    uint32_t cell, era;
    ir_ref value;
};

/* A value that is used outside its scope, by way of an IR variable. */
struct escape {
    ir_ref value;
    uint32_t variable;
};

struct translator {
    struct ir_builder builder;
    struct arena *arena;
    const struct ir_features *features;
    struct linker *linker;
    struct ir_program *program;
    const struct input_stage *input;
    enum stage stage;
    struct spirv_place *place;
    uint32_t depth;

    const uint32_t *words;
    struct id *ids;
    uint32_t id_count, first_function, set_count;
    LIST(struct annotation) annotations;
    LIST(instruction) modes;
    LIST(uint32_t) globals;
    instruction entry_point;
    uint32_t workgroup_size; /* The id of the constant that overrides the mode, or 0. */
    uint32_t glsl_set, trinary_set;
    bool clips, culls, discards, ends_primitives, has_streams, flushes_halves;
    bool has_quads;    /* Each four channels are two rows of two, for derivatives. */
    bool square_quads; /* In a compute shader, they are so in the workgroup too. */
    bool upper_left, integer_centres, all_exact, has_invariants, indexes_freely;

    LIST(struct cell) cells;
    LIST(struct change) trail;
    uint32_t era, era_count;
    LIST(struct escape) escapes;

    struct frame *frame;
    uint32_t result_cell, result_count; /* What the current function returns. */
    uint32_t state_cell, state_count;   /* Whether discarded; or vertices emitted, control data. */
    LIST(struct variable *) outputs;
    LIST(ir_ref) invariants;        /* Values that are invariant or precise. */
    const struct product *products; /* The latest. */
    instruction interpolation;      /* The interpolateAt that the current load is for, if any. */
    uint32_t sampler_count;
};

/* module.c */
void index_module(struct translator *translator);
struct decorations decorations_of(struct translator *translator, uint32_t id, struct field *fields,
                                  uint32_t field_count);
const char *string_at(struct translator *translator, instruction words, uint32_t first);
_Noreturn void malformed(struct translator *translator, const char *what);
_Noreturn void unsupported(struct translator *translator, const char *what);
_Noreturn void unsupported_instruction(struct translator *translator, instruction words);
_Noreturn void refuse_size(struct translator *translator);
void descend(struct translator *translator);

/* features.c. Gives the enumerant or mask that word `which` holds or names, if it is a known one.
 */
enum feature_kind {
    FEATURE_CAPABILITY,
    FEATURE_ADDRESSING_MODEL,
    FEATURE_MEMORY_MODEL,
    FEATURE_EXECUTION_MODE,
    FEATURE_DECORATION,
    FEATURE_MEMORY_OPERANDS, /* From here on, masks. */
    FEATURE_IMAGE_OPERANDS,
    FEATURE_FUNCTION_CONTROL,
    FEATURE_SELECTION_CONTROL,
    FEATURE_LOOP_CONTROL,
    FEATURE_MEMORY_SEMANTICS,
};
uint32_t spirv_require_feature(struct translator *translator, enum feature_kind kind,
                               instruction words, uint32_t which);

/* types.c */
const struct type *type_of(struct translator *translator, uint32_t id);
const struct type *usable_type(struct translator *translator, uint32_t id);
const struct type *innermost_element(const struct type *type);
uint32_t *member_lengths(struct translator *translator, const struct type *type);

/* values.c */
struct value fetch_value(struct translator *translator, uint32_t id);
ir_ref *new_scalars(struct translator *translator, uint32_t count);
ir_ref *define_result(struct translator *translator, instruction words);
uint32_t constant_of(struct translator *translator, uint32_t id);
ir_ref in_scope(struct translator *translator, ir_ref value);
void store_escapes(struct translator *translator);
bool translate_composite(struct translator *translator, instruction words);

/* instructions.c, arithmetic.c, extended.c, matrices.c */
void translate_instruction(struct translator *translator, instruction words);
bool translate_arithmetic(struct translator *translator, instruction words);
void read_operands(struct translator *translator, instruction words, uint32_t first, uint32_t count,
                   uint32_t components, struct operands *operands);
void translate_extended(struct translator *translator, instruction words);
void translate_product(struct translator *translator, instruction words);
void translate_transpose(struct translator *translator, instruction words);
void translate_inverse(struct translator *translator, instruction words, bool only_determinant);

/* variables.c */
void declare_globals(struct translator *translator);
struct variable *declare_variable(struct translator *translator, uint32_t id);
void initialize_variable(struct translator *translator, uint32_t id);
void declare_local(struct translator *translator, instruction words);
const struct pointer *pointer_of(struct translator *translator, uint32_t id);
const struct pointer *qualified_pointer(struct translator *translator, uint32_t id, uint32_t flags);
void define_pointer(struct translator *translator, uint32_t id, const struct pointer *pointer);

/* pointers.c */
void step_into(struct translator *translator, struct pointer *pointer, struct sum index);
void translate_access_chain(struct translator *translator, instruction words);
void load(struct translator *translator, const struct pointer *pointer, ir_ref *scalars);
void store(struct translator *translator, const struct pointer *pointer, struct value value);
ir_ref total(struct translator *translator, struct sum sum);

/* buffers.c */
void load_buffer(struct translator *translator, const struct pointer *pointer, ir_ref *scalars);
void store_buffer(struct translator *translator, const struct pointer *pointer,
                  const ir_ref *scalars);
void translate_atomic(struct translator *translator, instruction words);
void translate_array_length(struct translator *translator, instruction words);
void translate_barrier(struct translator *translator, instruction words);

void emit_access(struct translator *translator, struct ir_inst inst, const ir_ref *sources,
                 ir_ref *results);

/* resources.c */
void declare_resource(struct translator *translator, struct variable *variable,
                      uint32_t initializer);
void allow_writes(struct translator *translator, uint32_t resource);
void make_coherent(struct translator *translator, uint32_t resource);
bool attachments_have_layers(const struct translator *translator);
uint32_t constant_table(struct translator *translator, uint32_t constant);
ir_ref driver_uniform(struct translator *translator, enum ir_driver_uniform which,
                      unsigned component);
void start_uniforms(struct arena *arena, struct linker *linker);
void finish_uniforms(struct arena *arena, struct linker *linker);

/* symbols.c */
void name_buffer_members(struct translator *translator, const struct variable *variable,
                         const char *name);
void name_port(struct translator *translator, const struct variable *variable, const char *name);
const char *join_names(struct arena *arena, const char *outer, const char *inner);
const char *element_name(struct arena *arena, const char *array, uint32_t element);

/* interface.c */
void declare_interface(struct translator *translator);

/* ports.c */
void load_ports(struct translator *translator, const struct pointer *pointer, ir_ref *scalars);
void store_ports(struct translator *translator, const struct pointer *pointer,
                 const ir_ref *scalars);
void translate_interpolation(struct translator *translator, instruction words);
void write_outputs(struct translator *translator);
_Noreturn void refuse_slots(struct translator *translator);

/* built_ins.c */
ir_ref load_built_in(struct translator *translator, SpvBuiltIn built_in, unsigned component);
ir_ref flip_vertically(struct translator *translator, ir_ref distance);
_Noreturn void refuse_built_in(struct translator *translator, SpvBuiltIn built_in);

/* geometry.c */
void start_geometry(struct translator *translator);
void translate_geometry(struct translator *translator, instruction words);
void finish_geometry(struct translator *translator);

/* textures.c, images.c */
void translate_texture(struct translator *translator, instruction words);
void translate_query(struct translator *translator, instruction words);
void translate_image_access(struct translator *translator, instruction words);
ir_ref image_atomic(struct translator *translator, instruction texel, enum ir_atomic operation,
                    const ir_ref data[2]);

/* flow.c */
void run_function(struct translator *translator, uint32_t id, instruction call);
void discard_if(struct translator *translator, ir_ref condition);

/* invariance.c */
void note_invariant(struct translator *translator, struct value value);
void mark_invariants(struct translator *translator);

static inline SpvOp opcode_of(instruction words)
{
    return (SpvOp)(words[0] & SpvOpCodeMask);
}

static inline uint32_t length_of(instruction words)
{
    return words[0] >> SpvWordCountShift;
}

static inline void require(struct translator *translator, bool holds, const char *otherwise)
{
    if (!holds)
        malformed(translator, otherwise);
}

static inline uint32_t word(struct translator *translator, instruction words, uint32_t which)
{
    require(translator, which < length_of(words), "an instruction is too short");
    return words[which];
}

static inline struct id *id_at(struct translator *translator, uint32_t id)
{
    require(translator, id < translator->id_count, "an id is past the module's bound");
    return &translator->ids[id];
}

static inline instruction definition_of(struct translator *translator, uint32_t id)
{
    uint32_t at = id_at(translator, id)->at;
    require(translator, at, "an id has no definition");
    return translator->words + at;
}

/* Counts towards the limit on a program's size once it is inlined. */
static inline void spend(struct translator *translator, uint64_t work)
{
    translator->linker->work += work;
    if (translator->linker->work > LIMIT_INLINED_WORK)
        refuse_size(translator);
}

static inline void ascend(struct translator *translator)
{
    translator->depth--;
}

static inline void define_value(struct translator *translator, uint32_t id, struct value value)
{
    struct id *entry = id_at(translator, id);
    entry->kind = ID_VALUE;
    entry->scope = translator->builder.scope;
    entry->value = value;
}

static inline struct value value_of(struct translator *translator, uint32_t id)
{
    const struct id *entry = id_at(translator, id);
    if (entry->kind == ID_VALUE && (!entry->scope || entry->scope == translator->builder.scope))
        return entry->value;
    return fetch_value(translator, id);
}

static inline struct value operand(struct translator *translator, instruction words, uint32_t which)
{
    return value_of(translator, word(translator, words, which));
}

/* The scalars of a value that must have at least `count`. */
static inline const ir_ref *vector_of(struct translator *translator, uint32_t id, uint32_t count)
{
    struct value value = value_of(translator, id);
    require(translator, value.type->scalars >= count, "an operand has too few components");
    return value.scalars;
}

static inline const ir_ref *scalars_of(struct translator *translator, instruction words,
                                       uint32_t which, uint32_t count)
{
    return vector_of(translator, word(translator, words, which), count);
}

static inline ir_ref scalar_of(struct translator *translator, instruction words, uint32_t which)
{
    return scalars_of(translator, words, which, 1)[0];
}

static inline void take_component(const struct operands *operands, uint32_t which, ir_ref *scalars)
{
    for (uint32_t at = 0; at < operands->count; at++)
        scalars[at] = operands->scalars[at][(size_t)which * operands->steps[at]];
}

static inline const struct type *result_type(struct translator *translator, instruction words)
{
    return usable_type(translator, word(translator, words, 1));
}

static inline const struct ir_inst *inst_at(const struct translator *translator, ir_ref value)
{
    return &translator->builder.shader->insts[value];
}

#endif
