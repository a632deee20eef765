/* Collects rules, from files and from the command line, under names that are unique. */
#include "rules/syntax.h"

#include <xxhash.h>

enum { NAME_SLOTS = 2 * RULE_MAX_COUNT };

struct addition {
    struct arena *arena;
    struct rule_table *table;
    const char *path, *text;
    size_t length;
};

static uint16_t *name_slot(const struct rule_table *table, const char *name)
{
    for (uint64_t place = XXH3_64bits(name, strlen(name));; place++) {
        uint16_t *slot = &table->by_name[place % NAME_SLOTS];
        if (!*slot || !strcmp(table->rules.items[*slot - 1].name, name))
            return slot;
    }
}

/* Returns the rule that has the name already, if one does; the table is then unchanged. */
static struct rule *try_to_enter(const struct rule_reader *reader, struct rule_table *table,
                                 const struct rule_syntax *written, const struct rule *rule)
{
    if (table->rules.count >= RULE_MAX_COUNT - 1)
        rule_reject(reader, written->start, "over the limit of %d rules", RULE_MAX_COUNT - 1);
    if (!table->by_name)
        table->by_name = NEW_ARRAY(reader->arena, uint16_t, NAME_SLOTS);
    uint16_t *slot = name_slot(table, rule->name);
    if (*slot)
        return &table->rules.items[*slot - 1];
    *APPEND(reader->arena, table->rules) = *rule;
    *slot = table->rules.count;
    return NULL;
}

static struct rule make_rule(const struct rule_reader *reader, const struct rule_syntax *written,
                             const char *group, unsigned sets, bool from_user)
{
    struct arena *arena = reader->arena;
    const struct rule_token *name = &written->name;
    struct rule rule = {
        .name = name->length ? arena_string(arena, name->start, name->length) : "rule",
        .group = group,
        .text = arena_string(arena, written->start, written->end - written->start),
        .line = written->line,
        .sets = sets,
        .inexact = written->inexact,
        .from_user = from_user,
    };
    rule_resolve(reader, written, &rule);
    return rule;
}

static void add_file(void *argument)
{
    const struct addition *addition = argument;
    const char *slash = strrchr(addition->path, '/');
    const char *file = slash ? slash + 1 : addition->path;
    const char *group = arena_string(addition->arena, file, strcspn(file, "."));
    struct rule_reader reader;
    rule_reader_start(&reader, addition->arena, addition->path,
                      arena_string(addition->arena, addition->text, addition->length),
                      addition->length);
    unsigned sets = 1u << RULES_MAIN;
    while (reader.token.kind != TOKEN_END) {
        if (reader.token.kind == TOKEN_OPEN_SETS) {
            sets = rule_read_sets(&reader);
            continue;
        }
        struct rule_syntax written = rule_read(&reader);
        if (!written.name.length)
            rule_reject(&reader, written.start, "a rule starts with its name and a `:`");
        struct rule rule = make_rule(&reader, &written, group, sets, false);
        const struct rule *other = try_to_enter(&reader, addition->table, &written, &rule);
        if (other)
            rule_reject(&reader, written.name.start, "line %u of %s has this name already",
                        other->line, other->group);
    }
}

static void add_user_rule(void *argument)
{
    const struct addition *addition = argument;
    struct rule_table *table = addition->table;
    struct rule_reader reader;
    rule_reader_start(&reader, addition->arena, addition->path, addition->text, addition->length);
    unsigned sets = reader.token.kind == TOKEN_OPEN_SETS ? rule_read_sets(&reader)
                                                         : 1u << RULES_MAIN | 1u << RULES_LATE;
    struct rule_syntax written = rule_read(&reader);
    if (reader.token.kind != TOKEN_END)
        rule_reject(&reader, reader.token.start, "expected one rule only");
    struct rule rule = make_rule(&reader, &written, RULE_USER_GROUP, sets, true);
    struct rule *other = try_to_enter(&reader, table, &written, &rule);
    if (!other)
        return;
    if (other->from_user)
        rule_reject(&reader, written.start, "another of your rules is called `%s`", rule.name);
    other->name = arena_format(addition->arena, "built_in_%s", other->name);
    try_to_enter(&reader, table, &written, &rule);
}

static const char *attempt(void (*work)(void *), struct addition addition)
{
    const char *error = arena_attempt(addition.arena, work, &addition);
    return error ? arena_string(addition.arena, error, strlen(error)) : NULL;
}

const char *rule_table_add_file(struct arena *arena, struct rule_table *table, const char *path,
                                const char *text, size_t length)
{
    return attempt(add_file, (struct addition){arena, table, path, text, length});
}

const char *rule_table_add_user(struct arena *arena, struct rule_table *table, const char *text)
{
    return attempt(add_user_rule, (struct addition){arena, table, "rule", text, strlen(text)});
}

bool rule_answers_to(const struct rule *rule, const char *name)
{
    return !strcmp(name, rule->name) || !strcmp(name, rule->group) ||
           !strcmp(name, RULE_EVERY_GROUP);
}

bool rule_table_has_name(const struct rule_table *table, const char *name)
{
    for (uint32_t number = 0; number < table->rules.count; number++) {
        if (rule_answers_to(&table->rules.items[number], name))
            return true;
    }
    return false;
}

const char **rule_table_names(struct arena *arena, const struct rule_table *table)
{
    const char **names = NEW_UNSET(arena, const char *, table->rules.count);
    for (uint32_t number = 0; number < table->rules.count; number++)
        names[number] = table->rules.items[number].name;
    return names;
}
