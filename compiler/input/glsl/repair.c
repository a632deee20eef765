/* Rewrites two constructs that glslang silently miscompiles. */
#include "input/glsl/dialect.h"
#include "input/glsl/edit.h"

#include <ctype.h>

/* The body of a `do` is a scope even without braces, but glslang lets a declaration there reach the
 * condition: in `do int i = 0; while (i < n);` the two are different variables. */
const char *glsl_scope_do_bodies(struct arena *arena, const char *text)
{
    static const char *const compounds[] = {"{", "if", "for", "while", "do", "switch", "["};
    struct glsl_edit edit = {arena, text, {0}};
    bool is_open = false;
    for (struct token token = token_first(text, 1); token.length; token = token_next(token)) {
        if (*token.text == '#') {
            token = token_last_of_line(token);
        } else if (*token.text == '{' && is_open) {
            token = token_closing_bracket(token);
        } else if (*token.text == ';' && is_open) {
            glsl_edit_token(&edit, token, ";}");
            is_open = false;
        } else if (token_is(token, "do")) {
            is_open = true;
            for (size_t i = 0; i < ARRAY_LENGTH(compounds); i++)
                is_open &= !token_is(token_next(token), compounds[i]);
            if (is_open)
                glsl_edit_token(&edit, token, "do {");
        }
    }
    return glsl_edit_finish(&edit);
}

struct user_function {
    struct token name;
    uint64_t integer_outputs; /* A bit for each parameter that is `out` and of an integer type. */
};

struct pinning {
    const struct glsl_unit *unit;
    struct glsl_edit edit;
    LIST(struct user_function) functions; /* Overloads share an entry. */
    uint32_t count;                       /* Of temporaries. */
};

static struct user_function *find_function(const struct pinning *pinning, struct token name)
{
    for (uint32_t i = 0; i < pinning->functions.count; i++)
        if (token_equal(pinning->functions.items[i].name, name))
            return &pinning->functions.items[i];
    return NULL;
}

static uint64_t parameter_bit(uint32_t position)
{
    return (uint64_t)1 << MIN(position, 63);
}

static void note_function(struct pinning *pinning, struct token name)
{
    struct user_function *function = find_function(pinning, name);
    if (!function) {
        function = APPEND(pinning->unit->arena, pinning->functions);
        *function = (struct user_function){name, 0};
    }
    const char *end = token_closing_bracket(token_next(name)).text;
    bool is_output = false;
    uint32_t position = 0;
    for (struct token token = name; token.text < end; token = token_next(token)) {
        position += *token.text == ',';
        is_output = token_is(token, "out") || (is_output && *token.text != ',');
        if (is_output && (token_is(token, "int") || token_is(token, "uint") ||
                          !strncmp(token.text, "ivec", 4) || !strncmp(token.text, "uvec", 4)))
            function->integer_outputs |= parameter_bit(position);
    }
}

/* Whether evaluating the text from `token` up to `end` may change a variable. */
static bool has_effects(const struct pinning *pinning, struct token token, const char *end)
{
    for (; token.text < end; token = token_next(token)) {
        const char *at = token.text;
        if (token_is_assignment(token) || !strncmp(at, "++", 2) || !strncmp(at, "--", 2) ||
            (token_is_word(token) && find_function(pinning, token)) || token_is(token, "modf") ||
            token_is(token, "frexp") || !strncmp(at, "atomic", 6) ||
            !strncmp(at, "imageAtomic", 11))
            return true;
    }
    return false;
}

static const char *temporary(const struct pinning *pinning, uint32_t number)
{
    return arena_format(pinning->unit->arena, "shaderstat_index_%u_%u",
                        pinning->unit->section->line, number);
}

/* A number cannot change. Nor can gl_InvocationID, which must be written as the index of gl_out. */
static bool is_fixed(struct token open)
{
    struct token index = token_next(open);
    return *token_next(index).text == ']' &&
           (isdigit((unsigned char)*index.text) || token_is(index, "gl_InvocationID"));
}

static const char *on_one_line(struct arena *arena, const char *start, const char *end)
{
    char *text = arena_string(arena, start, (size_t)(end - start));
    for (char *at = text; (at = strchr(at, '\n'));)
        *at = ' ';
    return text;
}

/* Finds the "[" of each index into an integer output of the call, and returns their number. */
static uint32_t find_indices(struct pinning *pinning, struct token name, struct token **indices)
{
    LIST(struct token) found = {0};
    uint64_t outputs = find_function(pinning, name)->integer_outputs;
    struct token open = token_next(name);
    const char *end = token_closing_bracket(open).text;
    uint32_t position = 0;
    int depth = 0;
    for (struct token token = token_next(open); token.text < end; token = token_next(token)) {
        depth += token_bracket_step(token);
        position += *token.text == ',' && !depth;
        if (*token.text != '[' || !(outputs & parameter_bit(position)))
            continue;
        if (!is_fixed(token))
            *APPEND(pinning->unit->arena, found) = token;
        token = token_closing_bracket(token);
        depth--;
    }
    *indices = found.items;
    return found.count;
}

/* Turns `f(i, v[i])` into `(t = int(i), f(i, v[t]))`. Returns the last token that it dealt with,
 * and the call's ")" in `close`, which is still to be doubled. */
static struct token pin_call(struct pinning *pinning, struct token name, const char **close)
{
    struct arena *arena = pinning->unit->arena;
    struct token *indices;
    uint32_t count = find_indices(pinning, name, &indices);
    *close = count ? token_closing_bracket(token_next(name)).text : NULL;
    if (!count)
        return name;
    struct token last = token_closing_bracket(indices[count - 1]);
    if (has_effects(pinning, token_next(name), last.text))
        glsl_refuse(pinning->unit, name.line,
                    "converted `out` arguments are not supported where an index into one has side "
                    "effects, or follows them");
    glsl_edit_replace(&pinning->edit, name.text, 0, "(");
    for (uint32_t i = 0; i < count; i++)
        glsl_edit_replace(&pinning->edit, name.text, 0,
                          arena_format(arena, "%s = int(%s), ",
                                       temporary(pinning, pinning->count + i),
                                       on_one_line(arena, indices[i].text + 1,
                                                   token_closing_bracket(indices[i]).text)));
    for (uint32_t i = 0; i < count; i++) {
        glsl_edit_replace(&pinning->edit, indices[i].text + 1, 0,
                          temporary(pinning, pinning->count++));
        for (struct token token = token_next(indices[i]), end = token_closing_bracket(indices[i]);
             token.text < end.text; token = token_next(token))
            glsl_edit_token(&pinning->edit, token, "");
    }
    return last;
}

/* Arguments are evaluated before a call, but where an `out` argument needs a conversion, glslang
 * evaluates it afterwards, when the call may have changed an index. Only integers convert, to the
 * types that are supported. The temporaries are global, as GLSL has no recursion. */
void glsl_pin_output_indices(struct glsl_unit *unit)
{
    struct pinning pinning = {unit, .edit = {unit->arena, unit->text, {0}}};
    LIST(const char *) closes = {0};
    struct token before = {.text = ""};
    for (struct token token = token_first(unit->text, 1); token.length;
         before = token, token = token_next(token)) {
        if (closes.count && token.text == closes.items[closes.count - 1]) {
            glsl_edit_token(&pinning.edit, token, "))");
            closes.count--;
        }
        if (!token_is_word(token) || *token_next(token).text != '(')
            continue;
        const char *close = NULL;
        if (token_is_type(before) && !token_is(token, "layout"))
            note_function(&pinning, token);
        else if (find_function(&pinning, token))
            token = pin_call(&pinning, token, &close);
        if (close)
            *APPEND(unit->arena, closes) = close;
    }
    unit->text = glsl_edit_finish(&pinning.edit);
    struct glsl_edit preamble = {unit->arena, unit->preamble, {0}};
    for (uint32_t i = 0; i < pinning.count; i++)
        glsl_edit_replace(&preamble, unit->preamble, 0,
                          arena_format(unit->arena, "int %s;\n", temporary(&pinning, i)));
    unit->preamble = glsl_edit_finish(&preamble);
}
