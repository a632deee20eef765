/* Follows the #line directives of a text. Of two lines that get one number, the later is kept. */
#include "input/embedded_text.h"

#include "input/glsl/edit.h"

#include <ctype.h>
#include <stdlib.h>

enum { LAST_LINE = 1 << 20 }; /* A directive may name any number, and later lines are left out. */

/* The next line's number, and whether it is of the file in question. */
struct numbering {
    unsigned long line;
    bool is_own;
};

static bool read_directive(const char *text, const char *path, struct numbering *numbering)
{
    text += strspn(text, " \t");
    if (*text++ != '#')
        return false;
    text += strspn(text, " \t");
    if (strncmp(text, "line", strlen("line")) != 0)
        return false;
    text += strlen("line");
    text += strspn(text, " \t");
    if (!isdigit((unsigned char)*text))
        return false;
    char *end;
    numbering->line = strtoul(text, &end, 10);
    end += strspn(end, " \t");
    if (*end != '"')
        return true;
    /* A path from Windows has its backslashes doubled. */
    for (end++; *path && *end == *path; path++)
        end += end[0] == '\\' && end[1] == '\\' ? 2 : 1;
    numbering->is_own = !*path && *end == '"';
    return true;
}

const char *input_number_embedded_text(struct arena *arena, const char *path, const char *text,
                                       size_t length)
{
    LIST(const char *) lines = {0};
    struct numbering numbering = {1, true};
    char *rest = arena_string(arena, text, length);
    for (const char *line; rest && *rest && (line = strsep(&rest, "\n"));) {
        if (read_directive(line, path, &numbering))
            continue;
        if (numbering.is_own && numbering.line - 1 < LAST_LINE) {
            while (lines.count < numbering.line)
                *APPEND(arena, lines) = "";
            lines.items[numbering.line - 1] = line;
        }
        numbering.line++;
    }
    struct glsl_edit numbered = {arena, "", {0}};
    for (uint32_t at = 0; at < lines.count; at++) {
        glsl_edit_append(&numbered, lines.items[at], strcspn(lines.items[at], "\r"));
        glsl_edit_append(&numbered, "\n", 1);
    }
    return glsl_edit_finish(&numbered);
}
