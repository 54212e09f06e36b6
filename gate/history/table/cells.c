#include "history/table/cells.h"

#include "model/units.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

// Squares and sums of squares must stay finite.
#define LARGEST_VALUE 1e100

bool cell_is_missing(const char *cell) {
    static const char *const marks[] = {
        "",  "na",  "n/a",     "nan",      "-nan",      "null",     "none", "nil",
        "-", "--",  "?",       "—",        "–",         "inf",      "-inf", "+inf",
        "∞", "\\N", "missing", "infinity", "-infinity", "undefined"};
    if (isdigit((unsigned char)*cell))
        return false;
    for (size_t i = 0; i < COUNT_OF(marks); i++) {
        if (strcasecmp(cell, marks[i]) == 0)
            return true;
    }
    return cell[0] == '#' && isupper((unsigned char)cell[1]);
}

// The bytes of the space or apostrophe at `text` that may group digits; 0 for anything else.
static size_t group_mark_size(const char *text) {
    static const char *const marks[] = {" ", "'", "\xC2\xA0", "\xE2\x80\xAF", "\xE2\x80\x89", "’"};
    for (size_t i = 0; *text && i < COUNT_OF(marks); i++) {
        if (text_starts_with(text, marks[i]))
            return strlen(marks[i]);
    }
    return 0;
}

static bool is_unit_text(const char *unit) {
    return !*unit || isalpha((unsigned char)*unit) || *unit == '%' || *unit == '/' ||
           text_starts_with(unit, "µ") || text_starts_with(unit, "μ") ||
           text_starts_with(unit, "°");
}

bool cell_split_number(const char *cell, CellNumber *number) {
    size_t size = 0, digits = 0;
    if (*cell == '-' || text_starts_with(cell, "−")) {
        number->digits[size++] = '-';
        cell += *cell == '-' ? 1 : strlen("−");
    } else if (*cell == '+') {
        cell++;
    }
    while (size < sizeof number->digits - 8) {
        if (isdigit((unsigned char)*cell) || *cell == '.' || *cell == ',') {
            digits += isdigit((unsigned char)*cell) != 0;
            number->digits[size++] = *cell++;
            continue;
        }
        const size_t mark = group_mark_size(cell);
        if (!digits || !mark || strspn(cell + mark, "0123456789") != 3)
            break;
        cell += mark;
    }
    if (*cell == 'e' || *cell == 'E') {
        const size_t lead = cell[1] == '-' || cell[1] == '+' ? 2 : 1;
        const size_t power = strspn(cell + lead, "0123456789");
        for (size_t i = 0; power >= 1 && power <= 4 && i < lead + power; i++)
            number->digits[size++] = *cell++;
    }
    number->digits[size] = '\0';
    while (group_mark_size(cell))
        cell += group_mark_size(cell);
    number->unit = cell;
    return digits > 0 && is_unit_text(cell) && !strpbrk(cell, "0123456789");
}

char cell_decimal_mark(const CellNumber *number) {
    const char *digits = number->digits + (number->digits[0] == '-');
    const char *first = strpbrk(digits, ".,"), *last = first;
    if (!first)
        return '\0';
    for (const char *next = first; next; next = strpbrk(next + 1, ".,"))
        last = next;
    if (last != first && *last == *first)
        return *last == '.' ? ',' : '.';
    const bool could_group = first > digits && first - digits <= 3 && digits[0] != '0' &&
                             strspn(last + 1, "0123456789") == 3 && !last[4];
    if (last == first && could_group)
        return '\0';
    return *last;
}

bool cell_value(const CellNumber *number, char decimal_mark, double *value) {
    char plain[sizeof number->digits];
    size_t size = 0;
    bool in_fraction = false;
    for (const char *next = number->digits; *next; next++) {
        if (*next == decimal_mark) {
            in_fraction = true;
            plain[size++] = '.';
        } else if (*next != '.' && *next != ',') {
            plain[size++] = *next;
        } else if (in_fraction || strspn(next + 1, "0123456789") != 3) {
            return false;
        }
    }
    plain[size] = '\0';
    char *end;
    *value = strtod(plain, &end);
    if (fabs(*value) < 1 / LARGEST_VALUE)
        *value = 0;
    return !*end && fabs(*value) <= LARGEST_VALUE;
}

bool unit_is_known(const char *unit) {
    static const char *const bases[] = {UNIT_SECONDS, UNIT_BYTES, UNIT_RATE, UNIT_BYTE_RATE, "%"};
    const char *base = quantity_in_base_units(1, unit).unit;
    for (size_t i = 0; i < COUNT_OF(bases); i++) {
        if (text_equal(base, bases[i]))
            return true;
    }
    return false;
}

static const char *bracketed(Arena *arena, const char *heading) {
    static const char *const pairs[][2] = {{"(", ")"}, {"[", "]"}, {"（", "）"}, {"［", "］"}};
    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        const char *start = strstr(heading, pairs[i][0]);
        const char *end = start ? strstr(start, pairs[i][1]) : NULL;
        if (end) {
            start += strlen(pairs[i][0]);
            return text_trim(text_slice(arena, start, (size_t)(end - start)));
        }
    }
    return NULL;
}

const char *heading_unit(Arena *arena, const char *heading) {
    const char *inside = bracketed(arena, heading);
    if (inside)
        return unit_is_known(inside) ? inside : text_equal(inside, "S") ? "s" : NULL;
    const char *plain =
        text_replace(arena, text_replace(arena, heading, "_per_", "/"), " per ", "/");
    for (const char *start = plain; *start; start++) {
        const bool starts_word =
            start == plain || strchr(" _-.", start[-1]) ||
            (isupper((unsigned char)*start) && islower((unsigned char)start[-1]));
        if (!starts_word)
            continue;
        // In "latency_min" it is the least value, and "m" and "d" could be anything.
        const bool unsure =
            strcasecmp(start, "min") == 0 || text_equal(start, "m") || text_equal(start, "d");
        if (!unsure && unit_is_known(start))
            return start;
    }
    const char *slash = strrchr(plain, '/');
    return slash && unit_is_known(slash) ? slash : NULL;
}
