/* When glslang folds `a == b` for constant vectors, matrices, arrays or structs, it stores the one
 * boolean in as many components as the operands had. Compared again, as in `(a == b) == true`, it
 * then equals nothing. Any other operator trims it, so each comparison that may be constant is
 * written `!!(a == b)`. */
#include "input/glsl/dialect.h"
#include "input/glsl/edit.h"
#include "input/glsl/variables.h"

#include <stdlib.h>

/* The expression being read, at one depth of brackets, among operators that bind as tightly as
 * `==` or more so. */
struct level {
    const char *start;
    struct glsl_variable_count count; /* At its start. */
    bool compares;
    bool is_heading; /* The brackets are those of an `if` or its like, and a statement follows. */
};

struct insertion {
    const char *place, *text;
};

struct scan {
    struct arena *arena;
    struct glsl_variable_count count;
    LIST(struct level) levels;
    LIST(struct insertion) insertions;
};

static bool is_any(struct token token, const char *const *words)
{
    while (*words && !token_is(token, *words))
        words++;
    return *words;
}

#define IS_ANY(token, ...) is_any(token, (const char *const[]){__VA_ARGS__, NULL})

static bool ends_expression(struct token token)
{
    return strchr(",;?:&|^", *token.text) || token_is_assignment(token) ||
           IS_ANY(token, "return", "case", "else", "do");
}

static struct level *innermost(const struct scan *scan)
{
    return &scan->levels.items[scan->levels.count - 1];
}

static void end_comparison(struct scan *scan, struct token end)
{
    struct level *level = innermost(scan);
    if (level->compares && glsl_may_be_constant(&level->count, &scan->count)) {
        *APPEND(scan->arena, scan->insertions) = (struct insertion){level->start, " !!("};
        *APPEND(scan->arena, scan->insertions) = (struct insertion){end.text, ")"};
    }
    level->compares = false;
}

static void start_after(struct scan *scan, struct token token)
{
    innermost(scan)->start = token_next(token).text;
    innermost(scan)->count = scan->count;
}

static int compare_places(const void *left, const void *right)
{
    const struct insertion *a = left, *b = right;
    return (a->place > b->place) - (a->place < b->place);
}

const char *glsl_trim_constant_comparisons(struct arena *arena, const char *text)
{
    if (!strstr(text, "==") && !strstr(text, "!="))
        return text;
    struct scan scan = {arena, .count = glsl_start_counting_variables(arena)};
    *APPEND(arena, scan.levels) = (struct level){.start = text};
    for (struct token token = token_first(text, 1), before = {.text = ""}; token.length;
         before = token, token = token_next(token)) {
        glsl_count_variable(&scan.count, before, token);
        if (*token.text == '#') {
            token = token_last_of_line(token);
            if (innermost(&scan)->start >= before.text + before.length)
                start_after(&scan, token);
        } else if (token_bracket_step(token) > 0) {
            *APPEND(arena, scan.levels) = (struct level){
                .is_heading = *token.text == '{' || IS_ANY(before, "if", "for", "while")};
            start_after(&scan, token);
        } else if (token_bracket_step(token) < 0 && scan.levels.count > 1) {
            end_comparison(&scan, token);
            if (scan.levels.items[--scan.levels.count].is_heading)
                start_after(&scan, token);
        } else if (strchr("=!", *token.text) && token.text[1] == '=') {
            end_comparison(&scan, token);
            innermost(&scan)->compares = true;
        } else if (ends_expression(token)) {
            end_comparison(&scan, token);
            start_after(&scan, token);
        }
    }
    if (scan.insertions.count)
        qsort(scan.insertions.items, scan.insertions.count, sizeof(struct insertion),
              compare_places);
    struct glsl_edit edit = {arena, text, {0}};
    for (uint32_t i = 0; i < scan.insertions.count; i++)
        glsl_edit_replace(&edit, scan.insertions.items[i].place, 0, scan.insertions.items[i].text);
    return glsl_edit_finish(&edit);
}
