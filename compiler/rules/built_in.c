/* The rule files, as text within the executable. Editing one costs this file's assembly and a
 * link, and reading them all is a small part of starting the process. */
#include "rules/rule.h"

/* Of two rules that match, the earlier wins. */
#define RULE_FILES(X)    \
    X(logic)             \
    X(integer)           \
    X(resizing)          \
    X(shifts)            \
    X(arithmetic)        \
    X(functions)         \
    X(clamps)            \
    X(comparisons)       \
    X(redundant_selects) \
    X(selects)           \
    X(conversions)       \
    X(narrowing)         \
    X(interpolation)     \
    X(extract_byte)      \
    X(fields)            \
    X(mads)              \
    X(late)

#define PATH(group) "compiler/rules/" #group ".rules"

#define X(group)                                                           \
    __asm__(".pushsection .rodata\n"                                       \
            "rule_text_" #group ": .incbin \"" PATH(group) "\"\n"          \
                                                           ".byte 0\n"     \
                                                           ".popsection"); \
    extern const char rule_text_##group[] __attribute__((visibility("hidden")));
RULE_FILES(X)
#undef X

const char *rule_table_add_built_in(struct arena *arena, struct rule_table *table)
{
    static const struct {
        const char *path, *text;
    } files[] = {
#define X(group) {PATH(group), rule_text_##group},
        RULE_FILES(X)
#undef X
    };
    const char *error = NULL;
    for (unsigned at = 0; at < ARRAY_LENGTH(files) && !error; at++)
        error = rule_table_add_file(arena, table, files[at].path, files[at].text,
                                    strlen(files[at].text));
    return error;
}
