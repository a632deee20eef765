/* Finds the directives that decide what a shader is made of. */
#include "input/stage_kind.h"
#include "input/text/lexer.h"

static const char *const keywords[] = {
    [DIRECTIVE_IF] = "if",           [DIRECTIVE_IFDEF] = "ifdef",
    [DIRECTIVE_IFNDEF] = "ifndef",   [DIRECTIVE_ELIF] = "elif",
    [DIRECTIVE_ELSE] = "else",       [DIRECTIVE_ENDIF] = "endif",
    [DIRECTIVE_DEFINE] = "define",   [DIRECTIVE_UNDEF] = "undef",
    [DIRECTIVE_INCLUDE] = "include", [DIRECTIVE_VERSION] = "version",
    [DIRECTIVE_STAGE] = "stage",     [DIRECTIVE_PLACEHOLDER] = "VERSION_DEFINES",
};

/* Gives the last token of the directive that `hash` begins. */
static struct token last_token(struct token hash)
{
    struct token last = hash;
    bool is_list = token_begins_versions(hash);
    for (struct token next;
         (next = token_next(last)).length && (!next.starts_line || (is_list && *next.text != '#'));)
        last = *next.text == '<' && token_is(last, "include") ? token_enclosed(next, '>')
                                                              : token_with_string(next);
    return last;
}

static void take_operands(struct directive *directive, enum directive_kind kind,
                          struct text_span rest)
{
    struct token first = token_in(rest);
    if (kind == DIRECTIVE_STAGE && (token_is_sign(first, ':') || token_is_sign(first, '(')))
        first = token_in((struct text_span){first.text + 1, rest.end});
    if (kind == DIRECTIVE_INCLUDE && token_is_sign(first, '<'))
        first = token_enclosed(first, '>');
    directive->kind = kind;
    directive->operands = (struct text_span){first.text, rest.end};
    directive->name = token_span(first);
}

static bool is_only_a_stage(struct text_span rest)
{
    struct token word = token_take(&rest), after = token_take(&rest);
    return word.length && input_stage_named(word.text, word.length) &&
           (!after.length || token_is_sign(after, ']'));
}

static bool read_pragma(struct text_outline *outline, struct directive *directive,
                        struct text_span rest)
{
    struct text_span operands = rest;
    struct token word = token_take(&operands);
    if (!word.length)
        return false;
    outline->pragma_once |= token_is(word, "once");
    if (token_is(word, "include")) {
        take_operands(directive, DIRECTIVE_INCLUDE, operands);
        return text_is_quoted(directive->name);
    }
    bool says_stage = token_is(word, "stage") || token_is(word, "shader_stage");
    take_operands(directive, DIRECTIVE_STAGE, says_stage ? operands : rest);
    return says_stage || is_only_a_stage(rest);
}

/* Returns false for a directive that is the compiler's alone. */
static bool read_directive(struct text_outline *outline, struct directive *directive)
{
    struct text_span rest = {directive->whole.start + 1, directive->whole.end};
    struct token keyword = token_take(&rest);
    if (!keyword.length)
        return false;
    for (size_t kind = 0; kind < ARRAY_LENGTH(keywords); kind++) {
        if (token_is(keyword, keywords[kind])) {
            take_operands(directive, (enum directive_kind)kind, rest);
            return true;
        }
    }
    if (token_begins_versions(token_in(directive->whole))) {
        directive->kind = DIRECTIVE_PLACEHOLDER;
        return true;
    }
    if (token_is(keyword, "pragma"))
        return read_pragma(outline, directive, rest);
    take_operands(directive, DIRECTIVE_STAGE, rest);
    return (token_is(keyword, "type") || token_is(keyword, "shader") || token_is(keyword, "[")) &&
           is_only_a_stage(rest);
}

static bool opens_conditional(const struct directive *directive)
{
    return directive->kind == DIRECTIVE_IF || directive->kind == DIRECTIVE_IFDEF ||
           directive->kind == DIRECTIVE_IFNDEF;
}

static bool begins_branch(const struct directive *directive)
{
    return directive->kind == DIRECTIVE_ELSE || directive->kind == DIRECTIVE_ELIF;
}

/* At an #endif. Most conditionals hold only code, and need not be evaluated for any permutation. */
static void drop_empty_conditional(struct text_outline *outline)
{
    const struct directive *directives = outline->directives.items;
    uint32_t start = outline->directives.count - 1;
    while (start && begins_branch(&directives[start - 1]))
        start--;
    if (start && opens_conditional(&directives[start - 1]))
        outline->directives.count = start - 1;
}

static struct text_span find_guard(const struct text_outline *outline, const char *text)
{
    const struct directive *first = outline->directives.items;
    if (!first || first->kind != DIRECTIVE_IFNDEF ||
        token_first(text, 1).text != first->whole.start)
        return (struct text_span){0};
    int depth = 0;
    for (const struct directive *at = first; at < first + outline->directives.count; at++) {
        depth += opens_conditional(at);
        if (depth == 1 && begins_branch(at))
            break;
        if (at->kind == DIRECTIVE_ENDIF && !--depth)
            return token_first(at->whole.end, 1).length ? (struct text_span){0} : first->name;
    }
    return (struct text_span){0};
}

const struct text_outline *text_outline_of(struct text_file *file)
{
    if (file->outline)
        return file->outline;
    struct text_outline *outline = NEW(file->arena, struct text_outline);
    for (struct token token = token_first(file->text, file->first_line); token.length;
         token = token_next(token)) {
        if (*token.text != '#' || !token.starts_line)
            continue;
        struct token last = last_token(token);
        struct directive directive = {.line = token.line,
                                      .last_line = last.line,
                                      .whole = {token.text, last.text + last.length}};
        token = last;
        if (!read_directive(outline, &directive))
            continue;
        *APPEND(file->arena, outline->directives) = directive;
        if (directive.kind == DIRECTIVE_INCLUDE && text_is_quoted(directive.name))
            *APPEND(file->arena, outline->include_names) = directive.name;
        else
            outline->includes_by_macro |= directive.kind == DIRECTIVE_INCLUDE;
        outline->has_version |= directive.kind == DIRECTIVE_VERSION;
        outline->has_stage |= directive.kind == DIRECTIVE_STAGE;
        if (directive.kind == DIRECTIVE_ENDIF && !file->outlines_every_if)
            drop_empty_conditional(outline);
    }
    outline->guard = find_guard(outline, file->text);
    return file->outline = outline;
}
