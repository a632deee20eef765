/* The state of one stage's translation, and the module's ids, types and values. Every other folder
 * of the translator builds on this one.
 *
 * A module is indexed once. Its types, constants and resources are then worked out when they are
 * first used, so what a shader only declares costs nothing and is never refused. Every word and
 * id is checked as it is read: glslang's modules do not pass through the validator. */
#ifndef SPIRV_MODULE_MODULE_H
#define SPIRV_MODULE_MODULE_H

#include "input/input.h"
#include "input/newer_spirv.h"
#include "ir/builder.h"
#include "ir/features.h"
#include "spirv/module/spirv_limits.h"

#include <spirv/unified1/spirv.h>

#define ABSENT UINT32_MAX

/* Words in a module, from one that holds the opcode and the length. */
typedef const uint32_t *spirv_instruction;

enum spirv_decoration_flag {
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
    DECORATED_PRECISE = 1 << 14, /* See input/glsl/exactness.c. */
    DECORATED_ALIASED = 1 << 15,
};

struct spirv_decorations {
    const char *name; /* Empty if there is none. */
    uint32_t flags;
    uint32_t location, built_in, specialization, rounding; /* Or ABSENT. */
    uint32_t component, index, set, binding, offset, array_stride, matrix_stride;
};

enum spirv_type_kind {
    TYPE_VOID,
    TYPE_POINTER,
    TYPE_SCALAR,
    TYPE_VECTOR,
    TYPE_MATRIX,
    TYPE_ARRAY,
    TYPE_STRUCT,
    TYPE_IMAGE,
    TYPE_SAMPLER,
    TYPE_SAMPLED_IMAGE,
};

/* The scalars that stand for an image or a sampler: the constant number of the first of its
 * array, and its index there. A sampled image is an image, then a sampler. */
enum { HANDLE_FIRST, HANDLE_INDEX, HANDLE_SCALARS };

/* The scalars that stand for a pointer into a storage buffer or shared memory: the same two for its
 * resource, and a byte offset. A device address is one scalar of 64 bits. */
enum { POINTER_OFFSET = HANDLE_SCALARS, POINTER_SCALARS };

struct spirv_field {
    const struct spirv_type *type;
    uint32_t first_scalar, first_member;
    uint32_t packed_offset;
    struct spirv_decorations decorations;
};

struct spirv_type {
    enum spirv_type_kind kind;
    enum ir_type scalar;       /* Of a scalar, vector, matrix or texel. */
    enum ir_bit_size bit_size; /* Of the same. */
    uint32_t length;           /* Components, columns, elements or fields; 0 if open. */
    uint32_t scalars;          /* In a value. Stops growing past LIMIT_SCALARS. */
    uint32_t members;          /* As in struct ir_variable. */
    uint32_t depth;            /* Of the types within it. */
    /* In bytes, where no decorations lay it out: shared memory, loose uniforms and tables. */
    uint32_t packed_size, packed_alignment;
    const struct spirv_type *element; /* Also a sampled image's image. */
    uint32_t pointee;                 /* The id of what a pointer points to; 0 if it is untyped. */
    SpvStorageClass storage_class;    /* Of a pointer. */
    const struct spirv_field *fields;
    const char *name;
    uint32_t flags, array_stride;
    bool has_handles, has_numbers;
    bool has_sizes;          /* Some scalar has other than 32 bits. */
    bool is_block;           /* Or an array of blocks. */
    const char *unsupported; /* What it is or holds that we cannot translate. */
    SpvDim dimension;
    bool arrayed, multisampled, storage;
    uint32_t format;
};

struct spirv_value {
    const struct spirv_type *type;
    const ir_ref *scalars;
};

enum spirv_id_kind { ID_UNKNOWN, ID_VALUE, ID_POINTER, ID_TYPE, ID_BLOCK, ID_FUNCTION };

struct spirv_id {
    uint32_t at;          /* Where its instruction is; 0 if there is none. */
    uint32_t annotations; /* The head of its list in `annotations`, plus 1. */
    uint32_t root;        /* A pointer's variable or parameter. */
    union {
        uint32_t stored;    /* A variable's only value, or ABSENT if it may have several. */
        uint32_t first_var; /* Of a phi. */
    };
    /* Of a variable, the last set that it was put in. Of a constant, its table resource or 0. */
    uint32_t seen;
    /* A local variable's: see control_flow/scopes.c. 0 or ABSENT if it has none. */
    uint32_t lexical_scope;
    ir_ref scope; /* Where a value was made. */
    uint8_t kind; /* enum id_kind */
    bool exact;
    bool is_read; /* A variable that some instruction of the module loads or indexes. */
    union {
        struct spirv_value value;
        const struct spirv_pointer *pointer;
        const struct spirv_type *type;
        struct spirv_block *block;
        struct spirv_function *function;
    };
};

struct spirv_annotation {
    uint32_t at, next;
};

/* A value that is used after the construct that defines it. An IR variable carries it there. */
struct spirv_escape {
    ir_ref value;
    uint32_t variable;
};

struct spirv_translator {
    struct ir_builder builder;
    struct arena *arena;
    const struct ir_features *features;
    struct spirv_linker *linker;
    struct ir_program *program;
    const struct input_stage *input;
    enum stage stage;
    uint32_t *position;        /* Kept at the offset of the current instruction, for refusals. */
    struct spirv_debug *debug; /* See debug_info.h. */
    uint32_t depth;            /* Of nested constructs, calls, types and constants. */
    uint64_t work;             /* Of the whole program so far. */
    /* A specialisation constant may be any arithmetic, which a later folder translates. */
    bool (*fold_arithmetic)(struct spirv_translator *translator, spirv_instruction words);
    /* Likewise, the scalars that stand for the pointer or variable `id`. */
    struct spirv_value (*pointer_as_value)(struct spirv_translator *translator, uint32_t id);

    const uint32_t *words;
    struct spirv_id *ids;
    uint32_t id_count, first_function, set_count;
    LIST(struct spirv_annotation) annotations;
    LIST(spirv_instruction) modes;
    LIST(uint32_t) globals;
    spirv_instruction entry_point;
    uint32_t workgroup_size; /* The id of the constant that overrides the mode, or 0. */
    uint32_t glsl_set, trinary_set;
    bool clips, culls, ends_primitives, has_streams;
    bool terminates, demotes;
    bool has_shared_blocks; /* Shared memory has an explicit layout. */
    bool is_unvalidated;    /* The module is of a kind that the validator cannot read. */
    bool has_quads;         /* Each four channels are two rows of two, for derivatives. */
    bool square_quads;      /* In a compute shader, they are so in the workgroup too. */
    bool upper_left, integer_centres, has_invariants;
    uint8_t exact_sizes; /* A bit for each enum ir_bit_size whose floats are all exact. */
    LIST(uint32_t) non_uniform_ids; /* Those that are decorated so. */
    bool has_non_uniform;           /* The entry point uses one of them. */

    /* See ssa.h. */
    LIST(struct spirv_ssa_var) vars;
    LIST(struct spirv_undo_entry) undo_log;
    uint32_t epoch, epoch_count;
    LIST(struct spirv_escape) escapes;

    struct spirv_frame *frame;
    uint32_t result_var, result_count; /* What the current function returns. */
    /* SSA variables that the source lacks. A fragment shader has whether it has discarded, and if
     * it can both demote and terminate, whether it has terminated. A geometry shader has its count
     * of vertices, then its control data. */
    uint32_t state_var, state_count;
    LIST(struct spirv_variable *) outputs;
    LIST(ir_ref) invariants;              /* Values that are invariant or precise. */
    const struct spirv_product *products; /* Matrix products, the latest first. */
    spirv_instruction interpolation; /* The interpolateAt that the current load is for, if any. */
    uint32_t sampler_count;
    bool bindless_samplers[IR_MAX_SAMPLERS]; /* By the number of their array. */
    /* The storage buffers that a variable pointer may lead into, once one is followed. */
    LIST(uint32_t) pointer_targets;
    uint32_t pointer_qualifiers; /* The volatile and coherent flags that any of them has had. */
};

/* index.c */
void spirv_index_module(struct spirv_translator *translator);
struct spirv_decorations spirv_decorations_of(struct spirv_translator *translator, uint32_t id,
                                              struct spirv_field *fields, uint32_t field_count);
const char *spirv_string_at(struct spirv_translator *translator, spirv_instruction words,
                            uint32_t first);
_Noreturn void spirv_malformed(struct spirv_translator *translator, const char *what);
_Noreturn void spirv_unsupported(struct spirv_translator *translator, const char *what);
_Noreturn void spirv_unsupported_instruction(struct spirv_translator *translator,
                                             spirv_instruction words);
_Noreturn void spirv_refuse_size(struct spirv_translator *translator);
void spirv_enter_nesting(struct spirv_translator *translator);

/* Whether the bits of FPFastMathMode allow all that an inexact rule may do. */
bool spirv_allows_fast_math(uint32_t mask);

/* features.c. Gives the enumerant or mask that word `which` holds or names, if it is a known one.
 */
enum spirv_feature_kind {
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
uint32_t spirv_require_feature(struct spirv_translator *translator, enum spirv_feature_kind kind,
                               spirv_instruction words, uint32_t which);

/* types.c */
const struct spirv_type *spirv_make_type(struct spirv_translator *translator, uint32_t id);
const struct spirv_type *spirv_pointee_of(struct spirv_translator *translator,
                                          const struct spirv_type *pointer);
enum ir_bit_size spirv_scalar_size(const struct spirv_type *type, uint32_t which);
const struct spirv_type *spirv_innermost_element(const struct spirv_type *type);
struct ir_symbol spirv_symbol_of(enum ir_symbol_kind kind, const char *name,
                                 const struct spirv_type *type, uint32_t array_length);
uint32_t *spirv_member_lengths(struct spirv_translator *translator, const struct spirv_type *type);

/* uses.c */
const bool *spirv_find_used_ids(struct spirv_translator *translator);
bool spirv_uses_non_uniform(struct spirv_translator *translator);

/* sizes.c. `type` says how a scalar is converted. */
ir_ref spirv_convert(struct ir_builder *builder, ir_ref value, enum ir_type type,
                     enum ir_bit_size size);
/* The same bits as scalars of `size`, the lowest first. There must be a whole number of them. */
void spirv_recast(struct ir_builder *builder, const ir_ref *from, uint32_t count,
                  enum ir_bit_size size, ir_ref *to);
/* Shifts by `count` modulo the value's size. The hardware does so anyway and the mask is optimised
 * away, but without it the checker would take a larger count for undefined behaviour. */
ir_ref spirv_shift_modulo(struct ir_builder *builder, unsigned op, ir_ref value, ir_ref count);
/* The narrow scalar that lies `byte` bytes into a word. */
ir_ref spirv_part_of_word(struct ir_builder *builder, ir_ref bits, uint32_t byte,
                          enum ir_bit_size size);
/* For storage that only has words: a narrow scalar takes one, and a wide one two. */
uint32_t spirv_to_words(struct ir_builder *builder, ir_ref value, enum ir_type type,
                        ir_ref words[2]);
ir_ref spirv_from_words(struct ir_builder *builder, const ir_ref words[2], enum ir_type type,
                        enum ir_bit_size size);
/* The scalars of a value that must have at least `count`, converted to 32 bits. */
const ir_ref *spirv_words_of(struct spirv_translator *translator, uint32_t id, uint32_t count);
/* A constant's bytes in the packed layout, into words that are clear. */
void spirv_pack_constant(struct spirv_translator *translator, struct spirv_value value,
                         uint32_t *words);

/* escapes.c */
ir_ref spirv_bring_into_scope(struct spirv_translator *translator, ir_ref value);
void spirv_store_escapes(struct spirv_translator *translator);

/* values.c */
struct spirv_value spirv_fetch_value(struct spirv_translator *translator, uint32_t id);
ir_ref *spirv_new_scalars(struct spirv_translator *translator, uint32_t count);
ir_ref *spirv_define_result(struct spirv_translator *translator, spirv_instruction words);
uint32_t spirv_constant_of(struct spirv_translator *translator, uint32_t id);
void spirv_note_invariant(struct spirv_translator *translator, struct spirv_value value);
void spirv_translate_cast(struct spirv_translator *translator, spirv_instruction words,
                          uint32_t which);
bool spirv_translate_composite(struct spirv_translator *translator, spirv_instruction words);

/* An SpvOp, or an enum newer_opcode. */
static inline uint32_t opcode_of(spirv_instruction words)
{
    return words[0] & SpvOpCodeMask;
}

static inline uint32_t length_of(spirv_instruction words)
{
    return words[0] >> SpvWordCountShift;
}

static inline bool is_variable(spirv_instruction words)
{
    return opcode_of(words) == SpvOpVariable || opcode_of(words) == OP_UNTYPED_VARIABLE;
}

/* The id of a variable's initial value, or 0. */
static inline uint32_t initializer_of(spirv_instruction words)
{
    uint32_t at = opcode_of(words) == SpvOpVariable ? 4 : 5;
    return at < length_of(words) ? words[at] : 0;
}

static inline uint32_t bytes_in(enum ir_bit_size size)
{
    return ir_bits(size) / 8;
}

static inline uint32_t words_in(enum ir_bit_size size)
{
    return size == IR_64_BIT ? 2 : 1;
}

static inline uint64_t align_up(uint64_t offset, uint32_t alignment)
{
    return (offset + alignment - 1) / alignment * alignment;
}

static inline void require(struct spirv_translator *translator, bool holds, const char *otherwise)
{
    if (!holds)
        spirv_malformed(translator, otherwise);
}

static inline uint32_t word(struct spirv_translator *translator, spirv_instruction words,
                            uint32_t which)
{
    require(translator, which < length_of(words), "an instruction is too short");
    return words[which];
}

static inline struct spirv_id *id_at(struct spirv_translator *translator, uint32_t id)
{
    require(translator, id < translator->id_count, "an id is past the module's bound");
    return &translator->ids[id];
}

static inline spirv_instruction definition_of(struct spirv_translator *translator, uint32_t id)
{
    uint32_t at = id_at(translator, id)->at;
    require(translator, at, "an id has no definition");
    return translator->words + at;
}

static inline const struct spirv_type *spirv_type_of(struct spirv_translator *translator,
                                                     uint32_t id)
{
    const struct spirv_id *entry = id_at(translator, id);
    return entry->kind == ID_TYPE ? entry->type : spirv_make_type(translator, id);
}

/* Counts towards the limit on a program's size once it is inlined. */
static inline void count_work(struct spirv_translator *translator, uint64_t work)
{
    translator->work += work;
    if (translator->work > LIMIT_INLINED_WORK)
        spirv_refuse_size(translator);
}

static inline void leave_nesting(struct spirv_translator *translator)
{
    translator->depth--;
}

static inline void define_value(struct spirv_translator *translator, uint32_t id,
                                struct spirv_value value)
{
    struct spirv_id *entry = id_at(translator, id);
    entry->kind = ID_VALUE;
    entry->scope = translator->builder.scope;
    entry->value = value;
}

static inline struct spirv_value value_of(struct spirv_translator *translator, uint32_t id)
{
    const struct spirv_id *entry = id_at(translator, id);
    if (entry->kind == ID_VALUE && (!entry->scope || entry->scope == translator->builder.scope))
        return entry->value;
    return spirv_fetch_value(translator, id);
}

static inline struct spirv_value operand(struct spirv_translator *translator,
                                         spirv_instruction words, uint32_t which)
{
    return value_of(translator, word(translator, words, which));
}

/* The scalars of a value that must have at least `count`. */
static inline const ir_ref *vector_of(struct spirv_translator *translator, uint32_t id,
                                      uint32_t count)
{
    struct spirv_value value = value_of(translator, id);
    require(translator, value.type->scalars >= count, "an operand has too few components");
    return value.scalars;
}

static inline const ir_ref *scalars_of(struct spirv_translator *translator, spirv_instruction words,
                                       uint32_t which, uint32_t count)
{
    return vector_of(translator, word(translator, words, which), count);
}

static inline ir_ref scalar_of(struct spirv_translator *translator, spirv_instruction words,
                               uint32_t which)
{
    return scalars_of(translator, words, which, 1)[0];
}

/* A scalar operand that counts or names something, as a word whatever its type. */
static inline ir_ref word_operand(struct spirv_translator *translator, spirv_instruction words,
                                  uint32_t which)
{
    return *spirv_words_of(translator, word(translator, words, which), 1);
}

static inline const struct spirv_type *result_type(struct spirv_translator *translator,
                                                   spirv_instruction words)
{
    const struct spirv_type *type = spirv_type_of(translator, word(translator, words, 1));
    if (type->unsupported)
        spirv_unsupported(translator, type->unsupported);
    return type;
}

static inline const struct ir_inst *inst_at(const struct spirv_translator *translator, ir_ref value)
{
    return &translator->builder.shader->insts[value];
}

static inline enum ir_bit_size size_of(const struct ir_builder *builder, ir_ref value)
{
    return ir_bit_size_of(builder->shader, value);
}

#endif
