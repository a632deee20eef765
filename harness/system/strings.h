/* Strings, and lists of them. */
#ifndef HARNESS_SYSTEM_STRINGS_H
#define HARNESS_SYSTEM_STRINGS_H

#include "support/arena.h"

#include <stdbool.h>

typedef LIST(const char *) string_list;

/* A list of the given strings. */
#define STRINGS(arena, ...) strings_of(arena, (const char *const[]){__VA_ARGS__, NULL})
#define ADD_STRINGS(arena, list, ...) strings_extend(arena, list, STRINGS(arena, __VA_ARGS__))

string_list strings_of(struct arena *arena, const char *const *until_null);
string_list strings_from(string_list list, uint32_t start);
void strings_extend(struct arena *arena, string_list *list, string_list more);
bool strings_contain(string_list list, const char *text);
void strings_sort(string_list list);
bool strings_sorted_contain(string_list sorted, const char *text);
string_list strings_split_lines(struct arena *arena, const char *text);
const char *strings_join(struct arena *arena, string_list list, const char *separator);

/* The word as it would be typed in a shell. */
const char *string_shell_quoted(struct arena *arena, const char *word);

/* The words as a line that a shell would divide into them again. */
const char *strings_shell_command(struct arena *arena, string_list words);

bool string_starts_with(const char *text, const char *prefix);
bool string_ends_with(const char *text, const char *suffix);

/* "s" unless there is exactly one. */
const char *string_plural(long count);

#endif
