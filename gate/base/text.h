// Strings. Results live in the arena passed.
#pragma once

#include "base/vec.h"

#include <stdarg.h>
#include <stdbool.h>

// Bytes that may hold NULs. Those made here are followed by one, so text reads as a C string.
typedef struct {
    char *data;
    size_t size;
} Bytes;

NEVER_NULL char *text_copy(Arena *arena, const char *text);
NEVER_NULL char *text_slice(Arena *arena, const char *start, size_t length);
NEVER_NULL PRINTF_LIKE(2, 3) char *text_format(Arena *arena, const char *format, ...);
NEVER_NULL PRINTF_LIKE(2, 0) char *text_vformat(Arena *arena, const char *format, va_list values);
NEVER_NULL char *text_join(Arena *arena, const Strings *parts, const char *separator);
// Joins the first `shown` parts and counts the rest, as in "a, b and 5 more".
NEVER_NULL char *text_join_first(Arena *arena, const Strings *parts, size_t shown);
NEVER_NULL char *text_replace(Arena *arena, const char *text, const char *from, const char *to);

NEVER_NULL const char *text_or_empty(const char *text);

// Returns whether the texts are equal. NULL equals only NULL.
bool text_equal(const char *left, const char *right);
bool text_starts_with(const char *text, const char *prefix);
bool text_ends_with(const char *text, const char *suffix);
bool strings_contain(const Strings *strings, const char *text);
void strings_sort(Strings *strings);

// Cuts white space from both ends, in place.
char *text_trim(char *text);
// Returns the line at *cursor without its LF, in place, and moves on; NULL at the end.
char *text_next_line(char **cursor);
// Returns the start of the last `count` lines of `text`.
const char *text_last_lines(const char *text, size_t count);

// Returns the choice that `word` is probably a misspelling of, or NULL when none is close.
const char *text_nearest(const char *word, const char *const *choices, size_t count);

// Returns `word` as one shell word, quoted only when it has to be.
NEVER_NULL const char *text_shell_quote(Arena *arena, const char *word);

// Returns "" for one, "s" for any other count.
const char *text_plural(size_t count);

// A list of these words, which lasts to the end of the block.
#define WORDS(...)                                                                                 \
    ((Strings){.items = (const char *[]){__VA_ARGS__},                                             \
               .count = sizeof((const char *[]){__VA_ARGS__}) / sizeof(const char *)})
