/* Reads and writes input settings as command-line words. */
#include "input/settings.h"

#include "input/stage_kind.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <strings.h>
#include <xxhash.h>

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

static const char *const api_names[] = {[API_OPENGL] = "opengl", [API_VULKAN] = "vulkan"};

/* Opens a gap at `at` in a list, and gives its address. */
#define INSERT(arena, list, at)                                 \
    (APPEND(arena, list),                                       \
     memmove(&(list).items[(at) + 1], &(list).items[at],        \
             ((list).count - 1 - (at)) * sizeof *(list).items), \
     &(list).items[at])

/* Leaves parameters out, since "F" and "F(x)" are one macro. */
static int compare_macro_names(const char *left, const char *right)
{
    size_t left_length = strcspn(left, "("), right_length = strcspn(right, "(");
    int order = memcmp(left, right, MIN(left_length, right_length));
    return order ? order : (int)left_length - (int)right_length;
}

static void set_macro(struct arena *arena, struct input_settings *settings, const char *text)
{
    const char *end = text + strspn(text, NAME_CHARACTERS);
    bool named = end > text && !isdigit((unsigned char)*text);
    if (*end == '(') {
        end += 1 + strspn(end + 1, NAME_CHARACTERS ", ");
        named &= *end == ')';
        end += *end == ')';
    }
    if (!named || (*end && *end != '='))
        refuse(arena, "-D %s: expected NAME or NAME=VALUE, with a name as GLSL spells one", text);
    const char *value = *end ? end + 1 : "1", *comment = strstr(value, "/*");
    /* Each of these would swallow the shader's next line. */
    if (strpbrk(value, "\r\n") || (*value && value[strlen(value) - 1] == '\\') || comment)
        refuse(arena, "-D %.*s: a value is one line, with no comment and no backslash at its end",
               (int)(end - text), text);
    struct input_macro macro = {arena_string(arena, text, (size_t)(end - text)),
                                arena_string(arena, value, strlen(value))};
    uint32_t at = 0, count = settings->macros.count;
    while (at < count && compare_macro_names(settings->macros.items[at].name, macro.name) < 0)
        at++;
    if (at < count && !compare_macro_names(settings->macros.items[at].name, macro.name))
        settings->macros.items[at] = macro;
    else
        *INSERT(arena, settings->macros, at) = macro;
}

static bool is_constant_value(const char *value)
{
    char *end;
    strtod(value, &end);
    return !strcasecmp(value, "true") || !strcasecmp(value, "false") ||
           (end > value && !isspace((unsigned char)*value) && !end[strspn(end, "uUlLfFhH")]);
}

static void set_constant(struct arena *arena, struct input_settings *settings, const char *text)
{
    char *end;
    errno = 0;
    unsigned long long id = strtoull(text, &end, 10);
    if (!isdigit((unsigned char)*text) || *end != '=' || errno || id > UINT32_MAX)
        refuse(arena, "--constant %s: expected ID=VALUE, where ID is the number of a constant_id",
               text);
    if (!is_constant_value(end + 1))
        refuse(arena, "--constant %s: the value is not a number, true or false", text);
    struct input_constant constant = {(uint32_t)id, arena_string(arena, end + 1, strlen(end + 1))};
    uint32_t at = 0, count = settings->constants.count;
    while (at < count && settings->constants.items[at].id < id)
        at++;
    if (at < count && settings->constants.items[at].id == id)
        settings->constants.items[at] = constant;
    else
        *INSERT(arena, settings->constants, at) = constant;
}

static void add_path(struct arena *arena, struct input_words *paths, const char *option,
                     const char *path)
{
    if (!*path)
        refuse(arena, "%s needs a path", option);
    for (uint32_t i = 0; i < paths->count; i++)
        if (!strcmp(paths->items[i], path))
            return;
    *APPEND(arena, *paths) = arena_string(arena, path, strlen(path));
}

static enum input_api api_named(struct arena *arena, const char *name)
{
    for (enum input_api api = API_OPENGL; api <= API_VULKAN; api++)
        if (!strcasecmp(name, api_names[api]))
            return api;
    refuse(arena, "--api %s: expected opengl or vulkan", name);
}

void input_settings_set(struct arena *arena, struct input_settings *settings, const char *option,
                        const char *value)
{
    if (!strcmp(option, "-D")) {
        set_macro(arena, settings, value);
    } else if (!strcmp(option, "-I")) {
        add_path(arena, &settings->include_folders, option, value);
    } else if (!strcmp(option, "--constant")) {
        set_constant(arena, settings, value);
    } else if (!strcmp(option, "--link")) {
        add_path(arena, &settings->links, option, value);
    } else if (!strcmp(option, "--api")) {
        settings->api = api_named(arena, value);
    } else if (!strcmp(option, "--shader-stage")) {
        settings->stage = input_stage_named(value, strlen(value));
        if (!settings->stage)
            refuse(
                arena,
                "--shader-stage %s: expected a stage, such as vert, tesc, tese, geom, frag or comp",
                value);
    } else {
        refuse(arena, "%s is no setting of an input", option);
    }
}

void input_settings_parse(struct arena *arena, struct input_settings *settings,
                          const char *const *words)
{
    while (*words) {
        const char *word = *words++;
        bool is_short = word[0] == '-' && word[1] && word[1] != '-';
        size_t length = is_short ? 2 : strcspn(word, "=");
        const char *value = word[length] ? word + length + !is_short : *words++;
        if (!value)
            refuse(arena, "%s needs a value", word);
        input_settings_set(arena, settings, arena_string(arena, word, length), value);
    }
}

struct input_words input_settings_words(struct arena *arena, const struct input_settings *settings)
{
    struct input_words words = {0};
    for (uint32_t i = 0; i < settings->macros.count; i++)
        *APPEND(arena, words) = arena_format(arena, "-D%s=%s", settings->macros.items[i].name,
                                             settings->macros.items[i].value);
    for (uint32_t i = 0; i < settings->include_folders.count; i++)
        *APPEND(arena, words) = arena_format(arena, "-I%s", settings->include_folders.items[i]);
    for (uint32_t i = 0; i < settings->constants.count; i++)
        *APPEND(arena, words) =
            arena_format(arena, "--constant=%u=%s", settings->constants.items[i].id,
                         settings->constants.items[i].value);
    if (settings->stage)
        *APPEND(arena, words) = arena_format(arena, "--shader-stage=%s", settings->stage->name);
    if (settings->api)
        *APPEND(arena, words) = arena_format(arena, "--api=%s", api_names[settings->api]);
    for (uint32_t i = 0; i < settings->links.count; i++)
        *APPEND(arena, words) = arena_format(arena, "--link=%s", settings->links.items[i]);
    *APPEND(arena, words) = NULL;
    words.count--;
    return words;
}

#define COPY(arena, list)                                                                     \
    ((list).capacity = (list).count,                                                          \
     (list).items = (list).count                                                              \
                        ? arena_copy(arena, (list).items, (list).count, sizeof *(list).items) \
                        : NULL)

struct input_settings input_settings_copy(struct arena *arena,
                                          const struct input_settings *settings)
{
    struct input_settings copy = *settings;
    COPY(arena, copy.macros);
    COPY(arena, copy.include_folders);
    COPY(arena, copy.constants);
    COPY(arena, copy.links);
    return copy;
}

static uint64_t hash_text(uint64_t hash, const char *text)
{
    return XXH3_64bits_withSeed(text, strlen(text) + 1, hash);
}

uint64_t input_settings_hash(const struct input_settings *settings)
{
    uint64_t hash = 0;
    for (uint32_t i = 0; i < settings->macros.count; i++)
        hash = hash_text(hash_text(hash, settings->macros.items[i].name),
                         settings->macros.items[i].value);
    for (uint32_t i = 0; i < settings->constants.count; i++) {
        const struct input_constant *constant = &settings->constants.items[i];
        hash = hash_text(XXH3_64bits_withSeed(&constant->id, sizeof constant->id, hash),
                         constant->value);
    }
    if (settings->stage)
        hash = hash_text(hash, settings->stage->name);
    return settings->api ? hash_text(hash, api_names[settings->api]) : hash;
}
