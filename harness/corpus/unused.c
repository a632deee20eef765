/* Searches the sources for each macro and constant that is set. No compiler is asked, so that the
 * answer comes before any work and is the same for all of them. Where a search cannot tell, as with
 * a constant_id that a macro gives, the setting counts as used. */
#include "harness/corpus/unused.h"

#include "harness/corpus/suffix.h"
#include "harness/system/files.h"
#include "input/input_limits.h"
#include "input/spirv_words.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

static bool is_name_character(char character)
{
    return isalnum((unsigned char)character) || character == '_';
}

static bool mentions_macro(const char *text, const char *name)
{
    for (const char *at = text; (at = strstr(at, name)); at++)
        if ((at == text || !is_name_character(at[-1])) && !is_name_character(at[strlen(name)]))
            return true;
    return false;
}

/* By `constant_id = N`, or `local_size_x_id = N`. */
static bool may_declare_constant(const char *text, unsigned long id)
{
    static const char *const qualifiers[] = {"constant_id", "local_size_x_id", "local_size_y_id",
                                             "local_size_z_id"};
    static const char space[] = " \t\r\n";
    for (size_t i = 0; i < ARRAY_LENGTH(qualifiers); i++) {
        for (const char *at = text; (at = strcasestr(at, qualifiers[i]));) {
            at += strlen(qualifiers[i]);
            char *end;
            unsigned long value = strtoul(at + strspn(at, " \t\r\n="), &end, 0);
            end += strspn(end, space);
            if (value == id || (*end != ',' && *end != ')'))
                return true;
        }
    }
    return false;
}

static bool module_may_have_constant(const uint32_t *words, size_t count, unsigned long id)
{
    if (count < SPIRV_HEADER_WORDS || words[0] != SpvMagicNumber)
        return true;
    for (size_t at = SPIRV_HEADER_WORDS; at + 3 < count; at += MAX(words[at] >> 16, 1))
        if ((words[at] & SpvOpCodeMask) == SpvOpDecorate && words[at + 2] == SpvDecorationSpecId &&
            words[at + 3] == id)
            return true;
    return false;
}

/* Takes out of the list the names that the file may use. */
static void cross_off(struct arena *arena, string_list *names, const char *path)
{
    size_t mark = arena->used, size = 0;
    struct stat status;
    bool readable = stat(path, &status) == 0 && S_ISREG(status.st_mode) &&
                    (size_t)status.st_size <= (size_t)LIMIT_MODULE_MB * INPUT_MEGABYTE;
    const char *text = readable ? file_contents(arena, path, &size) : NULL;
    bool is_text = input_takes_macros(path), searchable = text && strlen(text) == size;
    uint32_t left = 0;
    for (uint32_t i = 0; i < names->count; i++) {
        const char *name = names->items[i];
        unsigned long id = strtoul(name, NULL, 10);
        bool used;
        if (!input_names_constant(name))
            used = is_text && (!searchable || mentions_macro(text, name));
        else if (is_text)
            used = !searchable || may_declare_constant(text, id);
        else
            used = !text || module_may_have_constant((const void *)text, size / 4, id);
        if (!used)
            names->items[left++] = name;
    }
    names->count = left;
    arena_release(arena, mark);
}

static void add_name(struct arena *arena, string_list *names, const char *name)
{
    if (!strings_contain(*names, name))
        *APPEND(arena, *names) = arena_format(arena, "%s", name);
}

static void add_names(struct arena *arena, string_list *names,
                      const struct input_settings *settings)
{
    for (uint32_t i = 0; i < settings->macros.count; i++) {
        const char *name = settings->macros.items[i].name;
        add_name(arena, names,
                 strchr(name, '(') ? arena_string(arena, name, strcspn(name, "(")) : name);
    }
    for (uint32_t i = 0; i < settings->constants.count; i++) {
        char number[16];
        snprintf(number, sizeof number, "%u", settings->constants.items[i].id);
        add_name(arena, names, number);
    }
}

static void check_for_text(struct arena *arena, const struct corpus *corpus)
{
    const struct input_variation *line = &corpus->request.variation;
    uint32_t compiled = 0;
    bool any_text = false, varies_macro = false;
    for (uint32_t i = 0; i < corpus->files.count; i++) {
        bool is_text = input_takes_macros(corpus->files.items[i].file_name);
        any_text |= is_text;
        compiled += !is_text && (!i || corpus->files.items[i].file_name !=
                                           corpus->files.items[i - 1].file_name);
    }
    for (uint32_t i = 0; i < line->axes.count; i++)
        varies_macro |= !input_names_constant(line->axes.items[i].name);
    const char *option = varies_macro                           ? "--vary"
                         : line->settings.macros.count          ? "-D"
                         : line->settings.include_folders.count ? "-I"
                         : line->settings.links.count           ? "--link"
                         : line->settings.stage                 ? "--shader-stage"
                         : line->settings.api                   ? "--api"
                                                                : NULL;
    if (option && !any_text)
        refuse(arena,
               "%s is for GLSL, and these shaders are all SPIR-V; --constant ID=VALUE sets their "
               "specialisation constants, and --vary ID=A,B varies one",
               option);
    if (compiled && (varies_macro || line->settings.macros.count))
        fprintf(stderr, "note: SPIR-V has no macros, so %s leaves %u file%s unchanged\n", option,
                compiled, string_plural(compiled));
}

void unused_check(struct arena *arena, const struct corpus *corpus, const char *project)
{
    check_for_text(arena, corpus);
    const struct input_variation *line = &corpus->request.variation;
    string_list typed = {0}, names = {0};
    add_names(arena, &typed, &line->settings);
    for (uint32_t i = 0; i < line->axes.count; i++)
        add_name(arena, &typed, line->axes.items[i].name);
    strings_extend(arena, &names, typed);
    /* What a part of a project does not use, the rest may. */
    for (uint32_t i = 0; project && !corpus->partial && i < corpus->files.count; i++)
        add_names(arena, &names, corpus->files.items[i].settings);

    for (uint32_t i = 0; names.count && i < corpus->included.count; i++)
        cross_off(arena, &names, corpus->included.items[i]);
    bool has_archive = false;
    for (uint32_t i = 0; names.count && i < corpus->files.count; i++)
        if (suffix_is_archive(corpus->files.items[i].file_name))
            has_archive = true;
        else if (!i || corpus->files.items[i].file_name != corpus->files.items[i - 1].file_name)
            cross_off(arena, &names, corpus->files.items[i].path);

    for (uint32_t i = 0; i < names.count; i++) {
        const char *name = names.items[i];
        const char *origin = strings_contain(typed, name) ? "the command line" : project;
        if (input_names_constant(name) && has_archive)
            fprintf(stderr,
                    "note: the constant %s is set in those pipelines that have it; an archive is "
                    "not searched for one\n",
                    name);
        else if (input_names_constant(name))
            refuse(arena, "%s sets the specialisation constant %s, which no shader has", origin,
                   name);
        else
            fprintf(stderr, "warning: %s sets the macro %s, which no shader mentions\n", origin,
                    name);
    }
}
