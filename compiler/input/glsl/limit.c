/* glslang has no limits of its own: a few lines of macros can keep it busy for hours, and a deep
 * expression overflows its stack. Both are measured here first. */
#include "input/glsl/dialect.h"
#include "input/glsl/token.h"
#include "input/input_limits.h"

#include <xxhash.h>

enum { MACRO_BUCKETS = 512, TRACKED_PARAMETERS = 16 };

struct macro {
    struct token name, body;
    struct token parameters[TRACKED_PARAMETERS];
    uint32_t parameter_count;
    bool takes_arguments, expanding;
    struct macro *next;
};

/* Walks the text as the preprocessor would, but counts tokens instead of making them, and takes
 * every #if as true. */
struct expansion {
    const struct glsl_unit *unit;
    struct macro *buckets[MACRO_BUCKETS];
    uint64_t tokens;
    uint32_t line, depth;
};

/* The macro whose body is being walked, and how many tokens each of its arguments has. */
struct call {
    const struct macro *macro;
    uint64_t sizes[TRACKED_PARAMETERS];
};

_Noreturn static void refuse_nesting(const struct glsl_unit *unit, uint32_t line)
{
    glsl_refuse(unit, line,
                arena_format(unit->arena, "nested deeper than the limit of %d", LIMIT_NESTING));
}

static struct macro **bucket_of(struct expansion *expansion, struct token name)
{
    return &expansion->buckets[XXH3_64bits(name.text, name.length) % MACRO_BUCKETS];
}

static bool at_end(struct token token, const struct call *call)
{
    return !token.length || (call->macro && token.starts_line);
}

static void count_tokens(struct expansion *expansion, uint64_t count)
{
    expansion->tokens += count;
    if (expansion->tokens > LIMIT_EXPANDED_TOKENS)
        glsl_refuse(expansion->unit, expansion->line,
                    arena_format(expansion->unit->arena,
                                 "macros expand past the limit of %d tokens",
                                 LIMIT_EXPANDED_TOKENS));
}

static struct token expand(struct expansion *expansion, struct token token,
                           const struct call *call);

/* From the "(" of a macro's call to past its ")". */
static struct token read_arguments(struct expansion *expansion, struct token token,
                                   const struct call *outer, struct call *inner)
{
    uint32_t argument = 0, depth = 0;
    for (token = token_next(token); !at_end(token, outer);) {
        if (*token.text == ')' && !depth)
            return token_next(token);
        if (*token.text == ',' && !depth) {
            argument = MIN(argument + 1, TRACKED_PARAMETERS - 1);
            token = token_next(token);
            continue;
        }
        depth += (*token.text == '(') - (*token.text == ')');
        uint64_t before = expansion->tokens;
        token = expand(expansion, token, outer);
        inner->sizes[argument] += expansion->tokens - before;
    }
    return token;
}

/* Counts one token, or the whole call that it begins, and returns what follows. */
static struct token expand(struct expansion *expansion, struct token token, const struct call *call)
{
    struct token next = token_next(token);
    count_tokens(expansion, 1);
    if (!token_is_word(token))
        return next;
    for (uint32_t i = 0; call->macro && i < call->macro->parameter_count; i++)
        if (token_equal(token, call->macro->parameters[i])) {
            count_tokens(expansion, call->sizes[i]);
            return next;
        }
    struct macro *macro = *bucket_of(expansion, token);
    while (macro && !token_equal(macro->name, token))
        macro = macro->next;
    if (!macro || macro->expanding || (macro->takes_arguments && *next.text != '('))
        return next;

    if (++expansion->depth > LIMIT_NESTING)
        refuse_nesting(expansion->unit, expansion->line);
    struct call inner = {.macro = macro};
    if (macro->takes_arguments)
        next = read_arguments(expansion, next, call, &inner);
    macro->expanding = true;
    for (token = macro->body; !at_end(token, &inner);)
        token = expand(expansion, token, &inner);
    macro->expanding = false;
    expansion->depth--;
    return next;
}

/* From a macro's name to the line after its definition. */
static struct token define(struct expansion *expansion, struct token token)
{
    struct macro *macro = NEW(expansion->unit->arena, struct macro);
    struct macro **bucket = bucket_of(expansion, token);
    macro->name = token;
    macro->takes_arguments = token.text[token.length] == '(';
    macro->next = *bucket;
    *bucket = macro;
    for (bool open = macro->takes_arguments; (token = token_next(token)).length && open;) {
        open = *token.text != ')';
        if (token_is_word(token) && macro->parameter_count < TRACKED_PARAMETERS)
            macro->parameters[macro->parameter_count++] = token;
    }
    macro->body = token;
    while (token.length && !token.starts_line)
        token = token_next(token);
    return token;
}

/* The preprocessor evaluates a condition by recursion, as deep as it has operators. */
static void limit_condition(const struct glsl_unit *unit, struct token hash)
{
    uint32_t operators = 0;
    for (struct token token = token_next(hash); token.length && !token.starts_line;
         token = token_next(token))
        if (!token_is_word(token) && ++operators > LIMIT_OPERATORS)
            refuse_nesting(unit, hash.line);
}

void glsl_limit_macros(const struct glsl_unit *unit)
{
    struct expansion expansion = {.unit = unit};
    const struct call outside = {0};
    if (!strchr(unit->section->text, '#'))
        return;
    for (struct token token = token_first(unit->text, 1); token.length;) {
        expansion.line = token.line;
        if (token_is_directive(token, "if") || token_is_directive(token, "elif"))
            limit_condition(unit, token);
        token = token_is_directive(token, "define")
                    ? define(&expansion, token_next(token_next(token)))
                    : expand(&expansion, token, &outside);
    }
}

void glsl_limit_nesting(const struct glsl_unit *unit, const char *preprocessed)
{
    /* Arguments and initialisers are siblings in the syntax tree. Any other operators may nest, one
     * level each. */
    struct {
        bool is_list;
        uint32_t operators;
    } levels[LIMIT_NESTING + 1] = {{true, 0}};
    uint32_t depth = 0, operators = 0;
    struct token before = {.text = ""};
    for (struct token token = token_first(preprocessed, 1); token.length;
         before = token, token = token_next(token)) {
        char character = *token.text;
        if (token_is_word(token))
            continue;
        if (character == '(' || character == '[' || character == '{') {
            if (++depth > LIMIT_NESTING)
                refuse_nesting(unit, token.line);
            levels[depth].is_list =
                character == '{' ? *before.text == '=' || *before.text == ',' || *before.text == '{'
                                 : token_is_word(before) || *before.text == ']';
            levels[depth].operators = operators;
        } else if (character == ')' || character == ']' || character == '}') {
            operators = levels[depth].operators + (character == ']');
            depth -= depth > 0;
        } else if (character == ';' || (character == ',' && levels[depth].is_list)) {
            operators = levels[depth].operators;
        } else if (++operators > LIMIT_OPERATORS) {
            glsl_refuse(unit, token.line,
                        arena_format(unit->arena, "an expression is past the limit of %d operators",
                                     LIMIT_OPERATORS));
        }
    }
}
