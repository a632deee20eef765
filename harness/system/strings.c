/* Strings, and lists of them. */
#include "harness/system/strings.h"

#include <stdlib.h>

string_list strings_of(struct arena *arena, const char *const *until_null)
{
    string_list list = {0};
    for (; *until_null; until_null++)
        *APPEND(arena, list) = *until_null;
    return list;
}

string_list strings_from(string_list list, uint32_t start)
{
    return (string_list){list.items + start, list.count - start, list.count - start};
}

void strings_extend(struct arena *arena, string_list *list, string_list more)
{
    for (uint32_t i = 0; i < more.count; i++)
        *APPEND(arena, *list) = more.items[i];
}

bool strings_contain(string_list list, const char *text)
{
    for (uint32_t i = 0; i < list.count; i++)
        if (!strcmp(list.items[i], text))
            return true;
    return false;
}

static int by_text(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

void strings_sort(string_list list)
{
    if (list.count)
        qsort(list.items, list.count, sizeof *list.items, by_text);
}

bool strings_sorted_contain(string_list sorted, const char *text)
{
    return sorted.count && bsearch(&text, sorted.items, sorted.count, sizeof text, by_text);
}

string_list strings_split_lines(struct arena *arena, const char *text)
{
    string_list lines = {0};
    while (*text) {
        size_t length = strcspn(text, "\n");
        *APPEND(arena, lines) = arena_string(arena, text, length);
        text += length + (text[length] == '\n');
    }
    return lines;
}

const char *strings_join(struct arena *arena, string_list list, const char *separator)
{
    size_t size = 1;
    for (uint32_t i = 0; i < list.count; i++)
        size += strlen(list.items[i]) + strlen(separator);
    char *joined = NEW_ARRAY(arena, char, size);
    char *end = joined;
    for (uint32_t i = 0; i < list.count; i++)
        end = stpcpy(stpcpy(end, i ? separator : ""), list.items[i]);
    return joined;
}

const char *string_shell_quoted(struct arena *arena, const char *word)
{
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=/.,:@%";
    if (*word && !word[strspn(word, plain)])
        return word;
    char *quoted = NEW_ARRAY(arena, char, 4 * strlen(word) + 3);
    char *end = stpcpy(quoted, "'");
    for (; *word; word++)
        end = *word == '\'' ? stpcpy(end, "'\\''") : mempcpy(end, word, 1);
    *end = '\'';
    return quoted;
}

const char *strings_shell_command(struct arena *arena, string_list words)
{
    string_list quoted = {0};
    for (uint32_t i = 0; i < words.count; i++)
        *APPEND(arena, quoted) = string_shell_quoted(arena, words.items[i]);
    return strings_join(arena, quoted, " ");
}

bool string_starts_with(const char *text, const char *prefix)
{
    return !strncmp(text, prefix, strlen(prefix));
}

bool string_ends_with(const char *text, const char *suffix)
{
    size_t length = strlen(text), suffix_length = strlen(suffix);
    return length >= suffix_length && !strcmp(text + length - suffix_length, suffix);
}

const char *string_plural(long count)
{
    return count == 1 ? "" : "s";
}
