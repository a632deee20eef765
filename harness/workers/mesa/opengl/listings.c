/* Headings and closing statistics are not kept. They hold counts, and names that depend on what was
 * compiled before, and the same code must give the same listing. */
#include "harness/workers/mesa/opengl/listings.h"

#define NATIVE_CODE "Native code for "
#define FINAL_NIR "NIR (final form) for "
#define LOG_PREFIX "MESA: info: "

static const char *after_line(const char *text)
{
    text += strcspn(text, "\n");
    return text + (*text != '\0');
}

static bool starts_with(const char *text, const char *start)
{
    return !strncmp(text, start, strlen(start));
}

/* The last occurrence of `words` that begins before `end`, or NULL. */
static const char *find_last(const char *text, const char *end, const char *words)
{
    const char *last = NULL;
    for (; (text = strstr(text, words)) && text < end; text++)
        last = text;
    return last;
}

static struct listing between(const char *start, const char *end)
{
    return (struct listing){start, end ? (size_t)(end - start) : strlen(start), 0};
}

/* The functions of the first shader that nir_print_shader printed in `text`. Only the brace that
 * closes a function stands at the start of a line. */
static struct listing nir_functions(const char *text)
{
    const char *start = text ? strstr(text, "\nimpl ") : NULL, *end = NULL;
    for (const char *next = start; next && (next = strstr(next, "\n}\n"));) {
        end = next += strlen("\n}\n");
        next += strspn(next, "\n");
        if (!starts_with(next, "decl_function ") && !starts_with(next, "impl "))
            break;
    }
    return end ? between(start + 1, end) : (struct listing){0};
}

static const char *last_nir(const char *text)
{
    return find_last(text, strchr(text, '\0'), "shader: MESA_SHADER_");
}

/* The listings of all a stage's widths come before the report of the first. Each ends at the first
 * empty line that is not before a label, and begins with two lines such as these:
 *
 *     Native code for unnamed fragment shader GLSL1 (sha1 0e6e...)
 *     SIMD16 shader: 249 instructions. 0 loops. ...
 */
void opengl_find_intel_listings(struct arena *arena, struct opengl_printout printout,
                                enum stage stage, struct shader_result *shader)
{
    static const char *const stage_words[STAGE_COUNT] = {
        "vertex",  "tessellation control", "tessellation evaluation", "geometry", "fragment",
        "compute",
    };
    const char *kind = arena_format(arena, "%s shader", stage_words[stage]);
    const char *width = arena_format(arena, "%s shader: ", shader->variant);
    for (char *heading = printout.whole; (heading = strstr(heading, NATIVE_CODE)); heading++) {
        const char *code = after_line(after_line(heading));
        size_t length = (size_t)(code - heading);
        if (!memmem(heading, length, kind, strlen(kind)) ||
            !memmem(heading, length, width, strlen(width)))
            continue;
        memset(heading, ' ', length);
        const char *end = strstr(code, "\n\n");
        while (end && starts_with(end + 2, "LABEL"))
            end = strstr(end + 2, "\n\n");
        shader->assembly = between(code, end ? end + 1 : NULL);
        shader->ir = nir_functions(
            find_last(printout.whole, heading, arena_format(arena, FINAL_NIR "%s", kind)));
        return;
    }
}

/* Its assembly comes in messages, with the statistics. A geometry shader's NIR may be followed by
 * that of the vertex shader which copies its results. */
void opengl_find_radeonsi_listings(struct arena *arena, struct opengl_printout printout,
                                   enum stage stage, struct shader_result *shader)
{
    static const char *const stage_words[STAGE_COUNT] = {
        "VERTEX", "TESS_CTRL", "TESS_EVAL", "GEOMETRY", "FRAGMENT", "COMPUTE",
    };
    shader->ir = nir_functions(
        find_last(printout.recent, strchr(printout.recent, '\0'),
                  arena_format(arena, "shader: MESA_SHADER_%s\n", stage_words[stage])));
}

/* Each line has the prefix of Mesa's log. The variant for binning is printed before the ordinary
 * one is reported, so the headings tell them apart: "Native code for unnamed BVERT shader ...". */
void opengl_find_ir3_listings(struct arena *arena, struct opengl_printout printout,
                              enum stage stage, struct shader_result *shader)
{
    (void)stage;
    char *text = printout.whole, *out = text;
    for (const char *line = text, *next; *line; line = next) {
        next = after_line(line);
        line += starts_with(line, LOG_PREFIX) ? strlen(LOG_PREFIX) : 0;
        out = (char *)memmove(out, line, next - line) + (next - line);
    }
    *out = '\0';
    const char *kind = arena_format(arena, " %s shader ", shader->stage);
    for (char *heading = text; (heading = strstr(heading, NATIVE_CODE)); heading++) {
        const char *code = after_line(heading);
        if (!memmem(heading, code - heading, kind, strlen(kind)))
            continue;
        memset(heading, ' ', code - heading - 1);
        code = starts_with(code, "SIMD") ? after_line(code) : code;
        const char *end = strstr(code, arena_format(arena, "\n; %s prog ", shader->stage));
        shader->assembly = between(code, end ? end + 1 : NULL);
        shader->ir =
            nir_functions(find_last(text, heading, arena_format(arena, FINAL_NIR "%s", kind + 1)));
        return;
    }
}

/* The NIR is followed by several dumps of the back end's IR, and by lines such as
 * "  1e: 7e018a098000   mov r0, u5". Without the address and bytes, a diff shows only what changed.
 */
void opengl_find_asahi_listings(struct arena *arena, struct opengl_printout printout,
                                enum stage stage, struct shader_result *shader)
{
    (void)stage;
    static const char hex_digits[] = "0123456789abcdef";
    const char *nir = last_nir(printout.recent);
    if (!nir)
        return;
    shader->ir = nir_functions(nir);
    const char *rest = shader->ir.size ? (const char *)shader->ir.data + shader->ir.size : nir;
    char *code = NEW_UNSET(arena, char, strlen(rest)), *out = code;
    for (const char *line = rest; *line; line = after_line(line)) {
        const char *address = line + strspn(line, " "), *at = address + strspn(address, hex_digits);
        size_t digits = at > address && starts_with(at, ": ") ? strspn(at + 2, hex_digits) : 0;
        if (!digits)
            continue;
        at += 2 + digits;
        at += strspn(at, " ");
        out = mempcpy(out, at, after_line(at) - at);
    }
    shader->assembly = between(code, out);
}
