/* glslang builds a constant array anew at each dynamic index into it, and version 12 finds each of
 * its elements by searching all constants so far: the time is uses times length squared. So a long
 * table is hidden from it. The declaration
 *
 *     const vec2 a[] = vec2[](vec2(1, 2), ...);    becomes    vec2 a[300];
 *
 * and the values are put into the SPIR-V afterwards, as the variable's initialiser. The translator
 * treats a variable that only ever holds one constant as that constant, so the code is the same.
 *
 * The original stays, under another name, if other constants are made from it. It also stays if its
 * elements are not plain numbers, and the variable is then initialised from it, once. If the table
 * is needed as a constant anywhere else, glslang refuses the text, and is given the original. */
#include "input/glsl/dialect.h"
#include "input/glsl/edit.h"
#include "input/spirv_words.h"

#include <ctype.h>
#include <stdlib.h>

#define CONSTANT_PREFIX "shaderstat_constant_"

enum {
    SHORTEST_TABLE = 128, /* In commas. glslang takes little time over less. */
    MOST_TABLES = 256,    /* Each costs a pass over the text. */
    LONGEST_COMPOSITE = 0xffff - 3,
};

struct glsl_hidden_table {
    const char *name;
    char kind; /* 'f', 'i' or 'u'. */
    uint32_t element_size;
    LIST(uint32_t) words;
};

/* const [PRECISION] TYPE [[N]] NAME [[N]] = VALUE; */
struct declaration {
    struct token keyword, type, name, equals, end;
    struct token length; /* The "[" of its only dimension, if it has exactly one. */
    bool feeds_constants;
};

static bool read_declaration(struct token keyword, struct declaration *declaration)
{
    *declaration = (struct declaration){.keyword = keyword};
    struct token token = token_next(keyword);
    uint32_t dimensions = 0, commas = 0;
    for (; token_is_word(token) || *token.text == '['; token = token_next(token)) {
        if (token_is_word(token)) {
            declaration->type = declaration->name;
            declaration->name = token;
            continue;
        }
        declaration->length = dimensions++ ? (struct token){0} : token;
        token = token_closing_bracket(token);
    }
    declaration->equals = token;
    if (*token.text != '=' || !declaration->type.length || !dimensions)
        return false;
    for (int depth = 0; token.length && *token.text != ';'; token = token_next(token)) {
        depth += token_bracket_step(token);
        commas += *token.text == ',';
        if (*token.text == ',' && depth <= 0)
            return false;
    }
    declaration->end = token;
    return token.length && commas >= SHORTEST_TABLE;
}

/* Follows a walk over the text, to tell where a constant is being declared. */
struct context {
    bool in_constant;
    int braces; /* Open outside that declaration. */
};

/* From GLSL 4.20 on, a local `const` may be made from variables. */
static bool needs_constant(const struct glsl_unit *unit, struct context *context,
                           struct token token)
{
    context->in_constant = token_is_in_constant(context->in_constant, token);
    if (!context->in_constant)
        context->braces += (*token.text == '{') - (*token.text == '}');
    bool locals_are_free = unit->lenient || (!unit->es && unit->version >= 420);
    return context->in_constant && !(context->braces && locals_are_free);
}

/* Whether every other mention of the name reads an element of this table, or its length. A copy of
 * a whole variable would be made at run time, and a second declaration would take scopes to follow.
 */
static bool is_only_indexed(const struct glsl_unit *unit, struct declaration *declaration)
{
    struct token before = {.text = ""};
    struct context context = {0};
    int depth = 0; /* Of parentheses, where the head of a `for` counts as none. */
    for (struct token token = token_first(unit->text, 1); token.length;
         before = token, token = token_next(token)) {
        bool in_constant = needs_constant(unit, &context, token);
        depth += *token.text == '(' && !token_is(before, "for");
        depth -= *token.text == ')' && depth;
        if (!token_equal(token, declaration->name) || token.text == declaration->name.text ||
            *before.text == '.')
            continue;
        char after = *token_next(token).text;
        if (token.text < declaration->end.text || token_is_type(before) ||
            (*before.text == ',' && !depth) || (after != '[' && after != '.' && !in_constant))
            return false;
        declaration->feeds_constants |= in_constant;
    }
    return true;
}

/* A number with its sign, converted as a constructor would. Leaves `token` after it. */
static bool read_number(struct token *token, char kind, uint32_t *word)
{
    bool negative = *token->text == '-';
    const char *start = negative || *token->text == '+' ? token_next(*token).text : token->text;
    if (!isdigit((unsigned char)start[*start == '.']))
        return false;
    char *end;
    uint64_t integer = strtoull(start, &end, 0);
    bool is_float = *end == '.' || tolower((unsigned char)*end) == 'e';
    double value = is_float ? strtod(start, &end) : 0;
    bool has_suffix = tolower((unsigned char)*end) == (is_float ? 'f' : 'u');
    end += has_suffix;
    if (isalnum((unsigned char)*end) || *end == '.' || (is_float ? kind != 'f' : integer >> 32))
        return false;
    *word = negative ? -(uint32_t)integer : (uint32_t)integer;
    if (kind == 'f') {
        float single = is_float     ? (float)(negative ? -value : value)
                       : has_suffix ? (float)*word
                                    : (float)(int32_t)*word;
        memcpy(word, &single, sizeof single);
    }
    token->length = (size_t)(end - token->text);
    *token = token_next(*token);
    return true;
}

static bool accept(struct token *token, char character)
{
    if (*token->text != character)
        return false;
    *token = token_next(*token);
    return true;
}

/* A number, or TYPE(NUMBERS) or {NUMBERS}, where one number may stand for all. */
static bool read_element(struct arena *arena, struct token *token, struct token type,
                         struct glsl_hidden_table *table)
{
    bool is_constructor = token_equal(*token, type);
    if (is_constructor)
        *token = token_next(*token);
    bool bracketed = accept(token, is_constructor ? '(' : '{');
    uint32_t count = 0, word;
    do {
        if (!read_number(token, table->kind, &word))
            return false;
        *APPEND(arena, table->words) = word;
        count++;
    } while (bracketed && accept(token, ','));
    if (is_constructor && count == 1)
        for (; count < table->element_size; count++)
            *APPEND(arena, table->words) = word;
    return count == table->element_size &&
           (!bracketed || accept(token, is_constructor ? ')' : '}'));
}

static bool read_element_type(struct token type, struct glsl_hidden_table *table)
{
    static const char *const names[][4] = {
        {"float", "vec2", "vec3", "vec4"},
        {"int", "ivec2", "ivec3", "ivec4"},
        {"uint", "uvec2", "uvec3", "uvec4"},
    };
    for (size_t kind = 0; kind < ARRAY_LENGTH(names); kind++)
        for (uint32_t size = 1; size <= ARRAY_LENGTH(names[kind]); size++)
            if (token_is(type, names[kind][size - 1])) {
                table->kind = *names[kind][0];
                table->element_size = size;
                return true;
            }
    return false;
}

/* Whether the value is a list of plain numbers or vectors. */
static bool read_values(struct arena *arena, const struct declaration *declaration,
                        struct glsl_hidden_table *table)
{
    if (!declaration->length.length || !read_element_type(declaration->type, table))
        return false;
    struct token token = token_next(declaration->equals);
    bool is_constructor = token_equal(token, declaration->type) && *token_next(token).text == '[';
    if (is_constructor)
        token = token_next(token_closing_bracket(token_next(token)));
    if (!accept(&token, is_constructor ? '(' : '{'))
        return false;
    do {
        if (!read_element(arena, &token, declaration->type, table))
            return false;
    } while (accept(&token, ',') && *token.text != '}');
    return accept(&token, is_constructor ? ')' : '}') && token.text == declaration->end.text;
}

/* Appends the variable's declaration, on one line. `length` fills an empty dimension. */
static void declare_variable(struct glsl_edit *edit, const struct declaration *declaration,
                             uint32_t length)
{
    for (struct token token = token_next(declaration->keyword);
         token.text < declaration->equals.text;) {
        struct token next = token_next(token);
        glsl_edit_append(edit, token.text, token.length);
        const char *gap = length && *token.text == '[' && *next.text == ']'
                              ? arena_format(edit->arena, "%u", length)
                          : next.text > token.text + token.length ? " "
                                                                  : "";
        glsl_edit_append(edit, gap, strlen(gap));
        token = next;
    }
}

/* Gives the text with the table hidden, or NULL if it must stay as it is. */
static const char *hide_table(struct glsl_unit *unit, const struct declaration *declaration,
                              bool may_be_skipped, struct glsl_hidden_tables *tables)
{
    struct arena *arena = unit->arena;
    struct glsl_hidden_table table = {0};
    bool is_plain = read_values(arena, declaration, &table);
    if (!is_plain && may_be_skipped)
        return NULL;
    uint32_t length = is_plain ? table.words.count / table.element_size : 0;
    if (length > LONGEST_COMPOSITE)
        glsl_refuse(unit, declaration->name.line,
                    "a constant or list is past SPIR-V's limit of 65535 words");
    const char *name = arena_string(arena, declaration->name.text, declaration->name.length);

    struct glsl_edit edit = {arena, unit->text, {0}};
    const char *start = declaration->keyword.text, *end = declaration->end.text + 1;
    if (is_plain && !declaration->feeds_constants) {
        glsl_edit_replace(&edit, start, (size_t)(end - start), "");
        for (const char *at = start; at < end; at++)
            glsl_edit_append(&edit, "\n", *at == '\n');
    } else {
        glsl_edit_replace(&edit, declaration->name.text, 0, CONSTANT_PREFIX);
        glsl_edit_replace(&edit, end, 0, " ");
    }
    declare_variable(&edit, declaration, length);
    glsl_edit_replace(&edit, end, 0,
                      is_plain ? ";" : arena_format(arena, " = " CONSTANT_PREFIX "%s;", name));

    struct context context = {0};
    for (struct token token = token_first(unit->text, 1), before = token;
         declaration->feeds_constants && token.length; before = token, token = token_next(token))
        if (needs_constant(unit, &context, token) && token.text >= end &&
            token_equal(token, declaration->name) && *before.text != '.')
            glsl_edit_replace(&edit, token.text, 0, CONSTANT_PREFIX);
    table.name = glsl_original_name(name);
    if (is_plain)
        *APPEND(arena, *tables) = table;
    return glsl_edit_finish(&edit);
}

bool glsl_hide_tables(struct glsl_unit *unit, struct glsl_hidden_tables *tables)
{
    const char *original = unit->text;
    struct token before = {.text = ";"};
    /* A jump to a `case` may pass the initialisation of a variable. */
    bool after_switch = false;
    int depth = 0;
    uint32_t count = 0;
    for (struct token token = token_first(unit->text, 1); token.length && count < MOST_TABLES;
         before = token, token = token_next(token)) {
        depth += token_bracket_step(token);
        after_switch = depth && (after_switch || token_is(token, "switch"));
        struct declaration declaration;
        if (!token_is(token, "const") || (depth && !strchr(";{}", *before.text)) ||
            !read_declaration(token, &declaration))
            continue;
        count++;
        const char *text = is_only_indexed(unit, &declaration)
                               ? hide_table(unit, &declaration, after_switch, tables)
                               : NULL;
        if (text) {
            /* The walk goes on in the new text, where a word stands in the same place. */
            token = token_first(text + (token.text - unit->text), token.line);
            unit->text = text;
        }
    }
    return unit->text != original;
}

/* The instruction that defines an id, among those that have it as word `position`. */
static const uint32_t *find(const struct input_stage *module, SpvOp opcode, uint32_t position,
                            uint32_t id)
{
    for (const uint32_t *at = NULL; (at = next_instruction(module, at));)
        if (instruction_opcode(at) == opcode && at[position] == id)
            return at;
    return NULL;
}

static const uint32_t *find_variable(const struct input_stage *module, const char *name)
{
    for (const uint32_t *at = NULL; (at = next_instruction(module, at));) {
        if (instruction_opcode(at) != SpvOpName || strcmp(instruction_string(at, 2), name) != 0)
            continue;
        const uint32_t *variable = find(module, SpvOpVariable, 2, at[1]);
        const uint32_t *pointer = variable ? find(module, SpvOpTypePointer, 1, variable[1]) : NULL;
        /* glslang's own temporaries have names that a user may choose too, such as "param". */
        if (pointer && find(module, SpvOpTypeArray, 1, pointer[3]))
            return variable;
    }
    return NULL;
}

/* Writes the table's constants, with ids from `*bound` on. The last is the whole table. */
static uint32_t *write_constants(uint32_t *to, const struct glsl_hidden_table *table,
                                 const uint32_t types[static 3], uint32_t *bound)
{
    uint32_t first = *bound, count = table->words.count;
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t words[] = {4 << SpvWordCountShift | SpvOpConstant, types[0], (*bound)++,
                                  table->words.items[i]};
        to = mempcpy(to, words, sizeof words);
    }
    for (unsigned level = table->element_size > 1 ? 1 : 2; level < 3; level++) {
        uint32_t size = level == 1 ? table->element_size : count, parts = first;
        first = *bound;
        count /= size;
        for (uint32_t i = 0; i < count; i++) {
            *to++ = (3 + size) << SpvWordCountShift | SpvOpConstantComposite;
            *to++ = types[level];
            *to++ = (*bound)++;
            for (uint32_t part = 0; part < size; part++)
                *to++ = parts++;
        }
    }
    return to;
}

static bool fill_table(struct arena *arena, const struct glsl_hidden_table *table,
                       struct input_stage *module)
{
    const uint32_t *variable = find_variable(module, table->name);
    if (!variable)
        return true; /* glslang leaves out what is never used. */
    const uint32_t *array =
        find(module, SpvOpTypeArray, 1, find(module, SpvOpTypePointer, 1, variable[1])[3]);
    const uint32_t *length = find(module, SpvOpConstant, 2, array[3]);
    const uint32_t *vector = find(module, SpvOpTypeVector, 1, array[2]);
    if (!length || length[3] != table->words.count / table->element_size)
        return false;

    /* The constants go before the variable, or before all functions if it is within one. */
    const uint32_t *from = module->words, *place = NULL, *after = variable + 4;
    do
        place = next_instruction(module, place);
    while (place != variable && instruction_opcode(place) != SpvOpFunction);
    uint32_t *words = NEW_UNSET(arena, uint32_t, module->word_count + 8 * table->words.count + 4);
    uint32_t *to = mempcpy(words, from, (size_t)(place - from) * sizeof *words);
    const uint32_t types[] = {vector ? vector[2] : array[2], array[2], array[1]};
    to = write_constants(to, table, types, &words[SPIRV_BOUND_WORD]);
    to = mempcpy(to, place, (size_t)(after - place) * sizeof *words);
    to[-4] = 5 << SpvWordCountShift | SpvOpVariable;
    *to++ = words[SPIRV_BOUND_WORD] - 1;
    to = mempcpy(to, after, (size_t)(from + module->word_count - after) * sizeof *words);
    module->words = words;
    module->word_count = (uint32_t)(to - words);
    return true;
}

bool glsl_fill_tables(struct arena *arena, const struct glsl_hidden_tables *tables,
                      struct input_stage *module)
{
    for (uint32_t i = 0; i < tables->count; i++)
        if (!fill_table(arena, &tables->items[i], module))
            return false;
    return true;
}
