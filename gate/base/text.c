#include "base/text.h"

#include "base/buffer.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

char *text_copy(Arena *arena, const char *text) {
    return text_slice(arena, text, strlen(text));
}

char *text_slice(Arena *arena, const char *start, size_t length) {
    char *copy = arena_alloc(arena, length + 1, 1);
    return length ? memcpy(copy, start, length) : copy;
}

char *text_vformat(Arena *arena, const char *format, va_list values) {
    char *formatted;
    const int length = vasprintf(&formatted, format, values);
    if (length < 0)
        out_of_memory();
    char *text = text_slice(arena, formatted, (size_t)length);
    free(formatted);
    return text;
}

char *text_format(Arena *arena, const char *format, ...) {
    va_list values;
    va_start(values, format);
    char *text = text_vformat(arena, format, values);
    va_end(values);
    return text;
}

char *text_join(Arena *arena, const Strings *parts, const char *separator) {
    Buffer out = {.arena = arena};
    for (size_t i = 0; i < parts->count; i++) {
        buffer_add(&out, i ? separator : "");
        buffer_add(&out, parts->items[i]);
    }
    return buffer_text(&out);
}

char *text_join_first(Arena *arena, const Strings *parts, size_t shown) {
    if (parts->count <= shown)
        return text_join(arena, parts, ", ");
    const Strings first = {parts->items, shown, shown};
    return text_format(arena, "%s and %zu more", text_join(arena, &first, ", "),
                       parts->count - shown);
}

char *text_replace(Arena *arena, const char *text, const char *from, const char *to) {
    Buffer out = {.arena = arena};
    const char *found;
    while (*from && (found = strstr(text, from))) {
        buffer_add_bytes(&out, text, (size_t)(found - text));
        buffer_add(&out, to);
        text = found + strlen(from);
    }
    buffer_add(&out, text);
    return buffer_text(&out);
}

const char *text_or_empty(const char *text) {
    return text ? text : "";
}

bool text_equal(const char *left, const char *right) {
    return left == right || (left && right && strcmp(left, right) == 0);
}

bool text_starts_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool text_ends_with(const char *text, const char *suffix) {
    size_t length = strlen(text), suffix_length = strlen(suffix);
    return length >= suffix_length && strcmp(text + length - suffix_length, suffix) == 0;
}

bool strings_contain(const Strings *strings, const char *text) {
    VEC_EACH (item, strings)
        if (text_equal(*item, text))
            return true;
    return false;
}

static int compare_strings(const void *left, const void *right) {
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

void strings_sort(Strings *strings) {
    if (strings->count > 1)
        qsort(strings->items, strings->count, sizeof *strings->items, compare_strings);
}

char *text_trim(char *text) {
    while (isspace((unsigned char)*text))
        text++;
    size_t length = strlen(text);
    while (length && isspace((unsigned char)text[length - 1]))
        text[--length] = '\0';
    return text;
}

char *text_next_line(char **cursor) {
    char *line = *cursor;
    if (!line || !*line)
        return NULL;
    char *end = strchrnul(line, '\n');
    *cursor = *end ? end + 1 : end;
    *end = '\0';
    return line;
}

const char *text_last_lines(const char *text, size_t count) {
    size_t start = strlen(text);
    while (start && text[start - 1] == '\n')
        start--;
    for (; start; start--)
        if (text[start - 1] == '\n' && count-- <= 1)
            break;
    return text + start;
}

enum { LONGEST_WORD = 64 };

static size_t least(size_t left, size_t right) {
    return left < right ? left : right;
}

static bool same_letter(char left, char right) {
    return tolower((unsigned char)(left == '-' ? '_' : left)) ==
           tolower((unsigned char)(right == '-' ? '_' : right));
}

// Edits from one word to the other; swapping two neighbours counts as one.
static size_t edit_distance(const char *from, const char *to) {
    size_t rows = strlen(from), columns = strlen(to);
    if (rows > LONGEST_WORD || columns > LONGEST_WORD)
        return LONGEST_WORD;
    size_t cost[LONGEST_WORD + 1][LONGEST_WORD + 1];
    for (size_t i = 0; i <= rows; i++) {
        for (size_t j = 0; j <= columns; j++) {
            if (!i || !j) {
                cost[i][j] = i + j;
                continue;
            }
            cost[i][j] = least(least(cost[i - 1][j], cost[i][j - 1]) + 1,
                               cost[i - 1][j - 1] + !same_letter(from[i - 1], to[j - 1]));
            if (i > 1 && j > 1 && from[i - 1] == to[j - 2] && from[i - 2] == to[j - 1])
                cost[i][j] = least(cost[i][j], cost[i - 2][j - 2] + 1);
        }
    }
    return cost[rows][columns];
}

const char *text_nearest(const char *word, const char *const *choices, size_t count) {
    const char *nearest = NULL;
    size_t length = strlen(word);
    size_t best = least(length, LONGEST_WORD) / 3 + 2;
    for (size_t i = 0; i < count && choices[i]; i++) {
        size_t distance = edit_distance(word, choices[i]);
        if (length >= 3 && text_starts_with(choices[i], word))
            distance = least(distance, 2);
        if (distance < best && distance < length) {
            best = distance;
            nearest = choices[i];
        }
    }
    return nearest;
}

const char *text_shell_quote(Arena *arena, const char *word) {
    bool plain = *word != '\0';
    for (const char *at = word; *at; at++)
        plain = plain && (isalnum((unsigned char)*at) || strchr("_-+.,/:@%", *at));
    return plain ? word : text_format(arena, "'%s'", text_replace(arena, word, "'", "'\\''"));
}

const char *text_plural(size_t count) {
    return count == 1 ? "" : "s";
}
