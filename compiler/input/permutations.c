/* Multiplies out the values of varied macros, and names each permutation. A name depends only on
 * the permutation's own values, never on the order of options or on the other values. */
#include "input/permutations.h"

#include <ctype.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/stat.h>

bool input_names_constant(const char *name)
{
    return isdigit((unsigned char)*name);
}

bool input_takes_macros(const char *path)
{
    static const char *const compiled[] = {".spv", ".foz", ".ir"};
    const char *suffix = strrchr(path, '.');
    for (size_t i = 0; suffix && i < ARRAY_LENGTH(compiled); i++)
        if (!strcasecmp(suffix, compiled[i]))
            return false;
    return true;
}

const char *input_settings_value(const struct input_settings *settings, const char *name)
{
    for (uint32_t i = 0; i < settings->macros.count; i++)
        if (!strcmp(settings->macros.items[i].name, name))
            return settings->macros.items[i].value;
    for (uint32_t i = 0; input_names_constant(name) && i < settings->constants.count; i++)
        if (settings->constants.items[i].id == strtoul(name, NULL, 10))
            return settings->constants.items[i].value;
    return NULL;
}

const struct input_axis *input_variation_axis(const struct input_variation *variation,
                                              const char *name)
{
    for (uint32_t i = 0; i < variation->axes.count; i++)
        if (!strcmp(variation->axes.items[i].name, name))
            return &variation->axes.items[i];
    return NULL;
}

/* An undefined constant holds a place until `drop_undefined`, and so does a macro. */
static void assign(struct arena *arena, struct input_settings *settings, const char *name,
                   const char *value)
{
    bool constant = input_names_constant(name), held = constant && !strcmp(value, INPUT_UNDEFINED);
    input_settings_set(arena, settings, constant ? "--constant" : "-D",
                       arena_format(arena, "%s=%s", name, held ? "0" : value));
    for (uint32_t i = 0; held && i < settings->constants.count; i++)
        if (settings->constants.items[i].id == strtoul(name, NULL, 10))
            settings->constants.items[i].value = INPUT_UNDEFINED;
}

static void drop_undefined(struct input_settings *settings)
{
    uint32_t macros = 0, constants = 0;
    for (uint32_t i = 0; i < settings->macros.count; i++)
        if (strcmp(settings->macros.items[i].value, INPUT_UNDEFINED) != 0)
            settings->macros.items[macros++] = settings->macros.items[i];
    for (uint32_t i = 0; i < settings->constants.count; i++)
        if (strcmp(settings->constants.items[i].value, INPUT_UNDEFINED) != 0)
            settings->constants.items[constants++] = settings->constants.items[i];
    settings->macros.count = macros;
    settings->constants.count = constants;
}

static void check_axis(struct arena *arena, struct input_axis axis)
{
    bool named = *axis.name && (*axis.name != '0' || !axis.name[1]);
    for (const char *at = axis.name; *at; at++)
        named &= input_names_constant(axis.name) ? isdigit((unsigned char)*at) != 0
                                                 : isalnum((unsigned char)*at) || *at == '_';
    if (!named)
        refuse(arena, "cannot vary '%s': it is neither a macro's name nor a constant's number",
               axis.name);
    if (axis.values.count > INPUT_PERMUTATION_LIMIT)
        refuse(arena, "%s has %u values, which is over the limit of %d permutations of one file",
               axis.name, axis.values.count, INPUT_PERMUTATION_LIMIT);
    struct input_settings trial = {0};
    for (uint32_t i = 0; i < axis.values.count; i++) {
        assign(arena, &trial, axis.name, axis.values.items[i]);
        for (uint32_t earlier = 0; earlier < i; earlier++)
            if (!strcmp(axis.values.items[earlier], axis.values.items[i]))
                refuse(arena, "%s has the value '%s' twice", axis.name, axis.values.items[i]);
    }
}

void input_variation_vary(struct arena *arena, struct input_variation *variation,
                          struct input_axis axis)
{
    check_axis(arena, axis);
    /* The list is made anew, since copies of a variation share it. */
    struct input_variation old = *variation;
    memset(&variation->axes, 0, sizeof variation->axes);
    for (uint32_t i = 0; i < old.axes.count; i++)
        if (strcmp(old.axes.items[i].name, axis.name) < 0)
            *APPEND(arena, variation->axes) = old.axes.items[i];
    *APPEND(arena, variation->axes) = axis;
    for (uint32_t i = 0; i < old.axes.count; i++)
        if (strcmp(old.axes.items[i].name, axis.name) > 0)
            *APPEND(arena, variation->axes) = old.axes.items[i];
}

static const char *trimmed(struct arena *arena, const char *start, const char *end)
{
    while (start < end && *start == ' ')
        start++;
    while (start < end && end[-1] == ' ')
        end--;
    return arena_string(arena, start, (size_t)(end - start));
}

/* A comma in parentheses, as in vec2(0,1), is part of a value. */
static struct input_axis parse_axis(struct arena *arena, const char *text)
{
    const char *start = strchrnul(text, '=');
    struct input_axis axis = {trimmed(arena, text, start), {0}};
    if (!*start++) {
        *APPEND(arena, axis.values) = INPUT_UNDEFINED;
        *APPEND(arena, axis.values) = "1";
        return axis;
    }
    int depth = 0;
    for (const char *at = start;; at++) {
        depth += (*at == '(') - (*at == ')');
        if (*at && (*at != ',' || depth))
            continue;
        const char *value = *APPEND(arena, axis.values) = trimmed(arena, start, at);
        if (depth)
            refuse(arena, "--vary %s: the parentheses do not match", text);
        if (!*value)
            refuse(arena,
                   "--vary %s: a value is empty; to leave the macro undefined, write the value "
                   "`" INPUT_UNDEFINED "`",
                   text);
        if (!*at)
            return axis;
        start = at + 1;
    }
}

/* `path` is NULL if the variation is for every file. */
static void check_count(struct arena *arena, const struct input_variation *variation,
                        const char *path)
{
    double count = 1;
    for (uint32_t i = 0; i < variation->axes.count; i++)
        count *= variation->axes.items[i].values.count;
    if (count <= INPUT_PERMUTATION_LIMIT)
        return;
    const char *factors = "";
    for (uint32_t i = 0; i < variation->axes.count; i++)
        factors =
            arena_format(arena, "%s%s%u of %s", factors, i ? " x " : "",
                         variation->axes.items[i].values.count, variation->axes.items[i].name);
    refuse(arena, "%s would have %.0f permutations (%s), which is over the limit of %d",
           path ? path : "each program", count, factors, INPUT_PERMUTATION_LIMIT);
}

void input_variation_set(struct arena *arena, struct input_variation *variation, const char *option,
                         const char *value)
{
    if (!strcmp(option, "--vary")) {
        struct input_axis axis = parse_axis(arena, value);
        if (input_variation_axis(variation, axis.name))
            refuse(arena, "--vary names %s twice; give all its values at once", axis.name);
        input_variation_vary(arena, variation, axis);
        check_count(arena, variation, NULL);
    } else {
        input_settings_set(arena, &variation->settings, option, value);
    }
    for (uint32_t i = 0; i < variation->axes.count; i++) {
        const char *name = variation->axes.items[i].name;
        if (input_settings_value(&variation->settings, name))
            refuse(arena, "%s is given both by %s and by --vary; leave one out", name,
                   input_names_constant(name) ? "--constant" : "-D");
    }
}

bool input_variation_take(struct arena *arena, struct input_variation *variation, int code,
                          const char *value)
{
    static const struct option rows[] = {INPUT_VARIATION_GETOPT_ROWS};
    if (code != 'D' && code != 'I' && code < INPUT_LONG_OPTION)
        return false;
    input_variation_set(arena, variation,
                        code < INPUT_LONG_OPTION
                            ? arena_format(arena, "-%c", code)
                            : arena_format(arena, "--%s", rows[code - INPUT_LONG_OPTION].name),
                        value);
    return true;
}

void input_variation_print_help(void)
{
#define X(option, value, meaning) printf("  %-20s %s\n", option " " value, meaning);
    INPUT_VARIATION_OPTIONS(X)
#undef X
}

void input_settings_check_paths(struct arena *arena, const struct input_settings *settings)
{
    struct stat status;
    for (uint32_t i = 0; i < settings->include_folders.count; i++)
        if (stat(settings->include_folders.items[i], &status) < 0 || !S_ISDIR(status.st_mode))
            refuse(arena, "-I %s: there is no such folder", settings->include_folders.items[i]);
    for (uint32_t i = 0; i < settings->links.count; i++)
        if (stat(settings->links.items[i], &status) < 0 || !S_ISREG(status.st_mode))
            refuse(arena, "--link %s: there is no such file", settings->links.items[i]);
}

struct input_variation
input_variation_for(struct arena *arena, const struct input_variation *variation, const char *path)
{
    struct input_variation own = *variation;
    if (!input_takes_macros(path)) {
        own = (struct input_variation){.settings.constants = variation->settings.constants};
        for (uint32_t i = 0; i < variation->axes.count; i++)
            if (input_names_constant(variation->axes.items[i].name))
                *APPEND(arena, own.axes) = variation->axes.items[i];
    }
    check_count(arena, &own, path);
    return own;
}

uint32_t input_permutation_count(const struct input_variation *variation)
{
    uint32_t count = 1;
    for (uint32_t i = 0; i < variation->axes.count; i++)
        count *= variation->axes.items[i].values.count;
    return count;
}

/* Readers of names and logs take them apart at slashes, colons, `#` and spaces. */
static const char *escaped(struct arena *arena, const char *text)
{
    char *result = NEW_ARRAY(arena, char, 3 * strlen(text) + 1), *end = result;
    for (const unsigned char *at = (const unsigned char *)text; *at; at++)
        if (*at <= ' ' || *at > '~' || strchr("/\\:#%", *at))
            end += sprintf(end, "%%%02X", *at);
        else
            *end++ = (char)*at;
    return result;
}

struct input_permutation
input_permutation_at(struct arena *arena, const struct input_variation *variation, uint32_t index)
{
    struct input_permutation permutation = {input_settings_copy(arena, &variation->settings),
                                            .suffix = ""};
    uint32_t stride = input_permutation_count(variation);
    for (uint32_t i = 0; i < variation->axes.count; i++) {
        const struct input_axis *axis = &variation->axes.items[i];
        stride /= axis->values.count;
        const char *value = axis->values.items[index / stride % axis->values.count];
        const char *assignment = arena_format(arena, "%s=%s", axis->name, value);
        assign(arena, &permutation.settings, axis->name, value);
        *APPEND(arena, permutation.assignments) = assignment;
        permutation.suffix =
            arena_format(arena, "%s:%s", permutation.suffix, escaped(arena, assignment));
    }
    drop_undefined(&permutation.settings);
    return permutation;
}
