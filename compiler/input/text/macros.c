/* Keeps and expands macros. Expansion rewrites text, and keeps a space wherever the source has a
 * gap, so that a path comes through `#` as it was written. */
#include "input/text/macros.h"

#include "input/glsl/edit.h"
#include "input/input_limits.h"
#include "input/text/lexer.h"

#include <xxhash.h>

enum { BUCKET_COUNT = 1024, MOST_PARAMETERS = 32, DEEPEST_EXPANSION = 64 };

struct text_macro {
    struct text_macro *next;
    const void *scope;
    struct text_span name, rest;
    enum truth defined;
    bool expanding;
};

static struct text_macro **bucket_of(const struct macro_table *table, struct text_span name)
{
    return &table->buckets[XXH3_64bits(name.start, text_length(name)) % BUCKET_COUNT];
}

static struct text_macro *find_in(struct text_macro *macro, const void *scope,
                                  struct text_span name)
{
    while (macro && !(text_equal(macro->name, name) && (!macro->scope || macro->scope == scope)))
        macro = macro->next;
    return macro;
}

static struct text_macro *find(const struct macro_table *table, struct text_span name)
{
    return find_in(*bucket_of(table, name), table->scope, name);
}

static void set(struct macro_table *table, struct text_span name, struct text_span rest,
                enum truth defined)
{
    struct text_macro **bucket = bucket_of(table, name);
    struct text_macro *macro = find_in(*bucket, table->scope, name);
    if (!macro || macro->scope != table->scope) {
        macro = NEW_UNSET(table->arena, struct text_macro, 1);
        *macro = (struct text_macro){.next = *bucket, .scope = table->scope, .name = name};
        *bucket = macro;
    }
    macro->rest = rest;
    macro->defined = defined;
    *APPEND(table->arena, table->changed) = macro;
}

void macros_define(struct macro_table *table, struct text_span name, struct text_span rest)
{
    set(table, name, rest, YES);
}

void macros_undefine(struct macro_table *table, struct text_span name)
{
    set(table, name, (struct text_span){0}, NO);
}

void macros_open(struct macro_table *table, struct arena *arena,
                 const struct input_settings *settings)
{
    static const enum truth vulkan[] = {
        [API_UNSTATED] = MAYBE, [API_OPENGL] = NO, [API_VULKAN] = YES};
    *table = (struct macro_table){.arena = arena,
                                  .buckets = NEW_ARRAY(arena, struct text_macro *, BUCKET_COUNT)};
    set(table, text_span_of("VULKAN"), (struct text_span){0}, vulkan[settings->api]);
    for (uint32_t i = 0; i < settings->macros.count; i++) {
        const struct input_macro *macro = &settings->macros.items[i];
        const char *parameters = strchrnul(macro->name, '(');
        macros_define(table, (struct text_span){macro->name, parameters},
                      text_span_of(arena_format(arena, "%s %s", parameters, macro->value)));
    }
}

/* Other names that begin with "__" are the shader's own, as many include guards are. */
static enum truth defined_by_compiler(struct text_span name)
{
    static const char *const names[] = {"__VERSION__", "__LINE__", "__FILE__"};
    for (size_t i = 0; *name.start == '_' && i < ARRAY_LENGTH(names); i++)
        if (text_equal(name, text_span_of(names[i])))
            return MAYBE;
    return strncmp(name.start, "GL_", strlen("GL_")) ? NO : MAYBE;
}

enum truth macros_is_defined(const struct macro_table *table, struct text_span name)
{
    const struct text_macro *macro = find(table, name);
    return macro ? macro->defined : defined_by_compiler(name);
}

void macros_make_unknown(struct macro_table *table, uint32_t mark)
{
    while (table->changed.count > mark) {
        struct text_macro *macro = table->changed.items[--table->changed.count];
        macro->defined = MAYBE;
        macro->rest = (struct text_span){0};
    }
}

struct output {
    struct macro_table *table;
    struct glsl_edit text;
    uint32_t depth;
};

static struct output nested_output(const struct output *outer)
{
    return (struct output){outer->table, {outer->table->arena, "", {0}}, outer->depth + 1};
}

static bool is_exhausted(const struct output *output)
{
    return output->table->work > LIMIT_EXPANDED_TOKENS || output->depth > DEEPEST_EXPANSION;
}

static void put(struct output *output, const char *text, size_t length)
{
    output->table->work += length;
    glsl_edit_append(&output->text, text, length);
}

static void put_character(struct output *output, char character)
{
    put(output, &character, 1);
}

struct call {
    struct text_span parameters[MOST_PARAMETERS], arguments[MOST_PARAMETERS];
    uint32_t count;
};

/* Takes "(A, B)" off the front of `rest`. Gives the number of items, or 0 if it is no such list. */
static uint32_t take_list(struct text_span *rest, struct text_span *items)
{
    struct text_span after = *rest;
    if (!token_is_sign(token_take(&after), '('))
        return 0;
    uint32_t count = 0;
    struct text_span item = {after.start, after.start};
    for (int depth = 0; count < MOST_PARAMETERS;) {
        struct token token = token_take(&after);
        if (!token.length)
            break;
        bool closes = token_is_sign(token, ')');
        if (depth || (!closes && !token_is_sign(token, ','))) {
            depth += token_is_sign(token, '(') - closes;
            item = (struct text_span){text_length(item) ? item.start : token.text, after.start};
            continue;
        }
        items[count++] = item;
        item.start = item.end;
        if (closes) {
            *rest = after;
            return count;
        }
    }
    return 0;
}

static const struct text_span *argument_named(const struct call *call, struct token token)
{
    for (uint32_t i = 0; token.length && i < call->count; i++)
        if (text_equal(call->parameters[i], token_span(token)))
            return &call->arguments[i];
    return NULL;
}

static bool is_paste(struct token token)
{
    return token_is_sign(token, '#') && token.text[1] == '#';
}

static void expand(struct output *output, struct text_span text);

/* Puts a macro's body with its arguments in place, and with `#` and `##` carried out. */
static void substitute(struct output *output, struct text_span body, const struct call *call)
{
    bool first = true, pasted = false;
    for (const char *previous = body.start; !is_exhausted(output); previous = body.start) {
        struct token token = token_take(&body);
        if (!token.length)
            break;
        if (is_paste(token)) {
            body.start++;
            pasted = true;
            continue;
        }
        if (token.text > previous && !first && !pasted)
            put_character(output, ' ');
        const struct text_span *argument = argument_named(call, token);
        if (token_is_sign(token, '#') && (argument = argument_named(call, token_in(body)))) {
            token_take(&body);
            put_character(output, '"');
            put(output, argument->start, text_length(*argument));
            put_character(output, '"');
        } else if (!argument) {
            put(output, token.text, token.length);
        } else if (pasted || is_paste(token_in(body))) {
            put(output, argument->start, text_length(*argument));
        } else {
            expand(output, *argument);
        }
        first = pasted = false;
    }
}

/* `rest` follows the macro's name, and loses the arguments. */
static void expand_macro(struct output *output, struct text_macro *macro, struct text_span *rest)
{
    struct text_span body = macro->rest;
    struct call call;
    call.count = 0;
    if (text_length(body) && *body.start == '(') {
        call.count = take_list(&body, call.parameters);
        if (!token_is_sign(token_in(*rest), '(')) {
            put(output, macro->name.start, text_length(macro->name));
            return;
        }
        if (!call.count || take_list(rest, call.arguments) != call.count) {
            put_character(output, MACRO_UNKNOWN);
            return;
        }
    }
    struct output replaced = nested_output(output);
    substitute(&replaced, body, &call);
    if (is_exhausted(&replaced))
        put_character(output, MACRO_UNKNOWN);
    macro->expanding = true;
    output->depth++;
    expand(output, text_span_of(glsl_edit_finish(&replaced.text)));
    output->depth--;
    macro->expanding = false;
}

static void expand_defined(struct output *output, struct text_span *rest)
{
    static const char values[] = {[NO] = '0', [MAYBE] = MACRO_UNKNOWN, [YES] = '1'};
    struct token name = token_take(rest);
    bool bracketed = token_is_sign(name, '(');
    if (bracketed)
        name = token_take(rest);
    bool well_formed =
        name.length && token_is_word(name) && (!bracketed || token_is_sign(token_take(rest), ')'));
    put_character(output,
                  values[well_formed ? macros_is_defined(output->table, token_span(name)) : MAYBE]);
}

static void expand(struct output *output, struct text_span text)
{
    for (const char *start = text.start, *previous = start;; previous = text.start) {
        struct token token = token_take(&text);
        if (!token.length)
            return;
        if (is_exhausted(output)) {
            put_character(output, MACRO_UNKNOWN);
            return;
        }
        if (token.text > previous && previous > start)
            put_character(output, ' ');
        output->table->work++;
        struct text_span name = token_span(token);
        struct text_macro *macro = token_is_word(token) ? find(output->table, name) : NULL;
        if (token_is(token, "defined"))
            expand_defined(output, &text);
        else if (macro ? macro->defined == NO || macro->expanding : defined_by_compiler(name) == NO)
            put(output, token.text, token.length);
        else if (macro && macro->rest.start)
            expand_macro(output, macro, &text);
        else
            put_character(output, MACRO_UNKNOWN);
    }
}

const char *macros_expand(struct macro_table *table, struct text_span text)
{
    struct output output = {table, {table->arena, "", {0}}, 0};
    expand(&output, text);
    return glsl_edit_finish(&output.text);
}
