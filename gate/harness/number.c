#include "harness/number.h"

#include "harness/lines.h"

#include <ctype.h>
#include <math.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define LONGEST_NUMBER 400
#define EXACT_DIGITS 15

// A run of digits with single separators between them.
typedef struct {
    const char *start, *end;
    const char *last; // the last separator, or NULL
    int separators;
    bool mixed; // they are not all the same character
} Digits;

static bool is_digit(char character) {
    return character >= '0' && character <= '9';
}

// The bytes that the separator at `text` takes, or 0. Some locales group with no-break spaces.
static size_t separator_size(const char *text) {
    size_t size = 0;
    if (*text == '.' || *text == ',' || *text == '\'' || *text == '_')
        size = 1;
    else if (text[0] == '\xc2' && text[1] == '\xa0')
        size = 2;
    else if (text[0] == '\xe2' && text[1] == '\x80' && text[2] == '\xaf')
        size = 3;
    return size && is_digit(text[size]) ? size : 0;
}

static Digits find_digits(const char *text) {
    Digits digits = {.start = text};
    for (;;) {
        while (is_digit(*text))
            text++;
        size_t size = separator_size(text);
        if (!size || (text == digits.start && *text != '.'))
            break;
        digits.mixed |= digits.last && *digits.last != *text;
        digits.last = text;
        digits.separators++;
        text += size;
    }
    digits.end = text;
    return digits;
}

static DecimalMark mark_of(const Digits *digits) {
    if (!digits->last || (*digits->last != '.' && *digits->last != ','))
        return MARK_UNKNOWN;
    bool comma = *digits->last == ',';
    if (digits->separators > 1 && !digits->mixed)
        return comma ? MARK_POINT : MARK_COMMA;
    ptrdiff_t before = digits->last - digits->start;
    bool could_group = digits->separators == 1 && digits->end - digits->last == 4 && before >= 1 &&
                       before <= 3 && *digits->start != '0';
    if (could_group && *digits->end != 'e' && *digits->end != 'E')
        return MARK_UNKNOWN;
    return comma ? MARK_COMMA : MARK_POINT;
}

// Groups have three digits, or two further left as in India. This keeps out versions and addresses.
static bool is_well_grouped(const Digits *digits, const char *point) {
    const char *end = point ? point : digits->end;
    const char *group = digits->start;
    while (group < end && is_digit(*group))
        group++;
    if (group < end && (group - digits->start > 3 || *digits->start == '0'))
        return false;
    while (group < end) {
        if (point && *group == *point)
            return false;
        group += separator_size(group);
        size_t size = strspn(group, "0123456789");
        group += size;
        if (size != 3 && !(size == 2 && group < end))
            return false;
    }
    return true;
}

static const char *skip_exponent(const char *text) {
    if (*text != 'e' && *text != 'E')
        return text;
    const char *digits = text + 1 + (text[1] == '+' || text[1] == '-');
    return is_digit(*digits) ? digits + strspn(digits, "0123456789") : text;
}

static double value_of(const Digits *digits, const char *point, const char *end) {
    // Few digits over a power of ten are exact, and several times faster than strtod.
    if (end == digits->end && end - digits->start <= EXACT_DIGITS) {
        uint64_t whole = 0, scale = 1;
        for (const char *at = digits->start; at < end; at++) {
            if (!is_digit(*at))
                continue;
            whole = whole * 10 + (uint64_t)(*at - '0');
            scale *= point && at > point ? 10 : 1;
        }
        return (double)whole / (double)scale;
    }
    char plain[LONGEST_NUMBER + 1];
    size_t size = 0;
    for (const char *at = digits->start; at < end; at++) {
        if (at == point)
            plain[size++] = '.';
        else if (is_digit(*at) || at >= digits->end)
            plain[size++] = *at;
    }
    plain[size] = '\0';
    return strtod(plain, NULL);
}

static const char *scan_not_finite(const char *text, double *value) {
    static const char *const words[] = {"nan", "infinity", "inf"};
    for (size_t i = 0; i < sizeof words / sizeof *words; i++) {
        size_t size = strlen(words[i]);
        if (strncasecmp(text, words[i], size) == 0 && !isalnum((unsigned char)text[size])) {
            *value = i == 0 ? NAN : INFINITY;
            return text + size;
        }
    }
    return NULL;
}

static const char *scan_unsigned(const char *text, DecimalMark mark, double *value) {
    Digits digits = find_digits(text);
    if (digits.end == text)
        return scan_not_finite(text, value);
    DecimalMark proven = mark_of(&digits);
    char point_character = (proven ? proven : mark) == MARK_COMMA ? ',' : '.';
    const char *point = digits.last && *digits.last == point_character ? digits.last : NULL;
    const char *end = skip_exponent(digits.end);
    if (end - text > LONGEST_NUMBER || !is_well_grouped(&digits, point))
        return NULL;
    *value = value_of(&digits, point, end);
    return end;
}

bool number_scan(const char **cursor, DecimalMark mark, double *value) {
    bool negative = **cursor == '-';
    const char *end = scan_unsigned(*cursor + (negative || **cursor == '+'), mark, value);
    if (!end)
        return false;
    if (negative && *value != 0)
        *value = -*value;
    *cursor = end;
    return true;
}

// East Asian keyboards type U+FF01 to U+FF3F for the ASCII characters from '!' to '_'. Gives
// `text` itself when it has none, or is too long to be a number.
static const char *in_ascii(const char *text, char room[static LONGEST_NUMBER + 1]) {
    if (!strchr(text, '\xef') || strlen(text) > LONGEST_NUMBER)
        return text;
    char *out = room;
    for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
        bool wide = at[0] == 0xef && at[1] == 0xbc && at[2] > 0x80;
        *out++ = (char)(wide ? at[2] - 0x80 + ' ' : *at);
        at += wide ? 2 : 0;
    }
    *out = '\0';
    return room;
}

bool number_parse(const char *text, DecimalMark mark, double *value) {
    char room[LONGEST_NUMBER + 1];
    text = in_ascii(text, room);
    while (*text == ' ' || *text == '\t')
        text++;
    if (!number_scan(&text, mark, value))
        return false;
    while (*text == ' ' || *text == '\t')
        text++;
    return *text == '\0';
}

DecimalMark number_mark(const char *text) {
    char room[LONGEST_NUMBER + 1];
    text = in_ascii(text, room);
    Digits digits = find_digits(text + (*text == '-' || *text == '+'));
    return mark_of(&digits);
}

bool number_has_comma(const char *text) {
    return strchr(text, ',') || strstr(text, "\uff0c");
}

double number_ungrouped(const char *text) {
    double value;
    return number_parse(text, number_has_comma(text) ? MARK_COMMA : MARK_POINT, &value) ? value
                                                                                        : NAN;
}

bool number_is_count(const char *text) {
    return *text && text[strspn(text, "0123456789")] == '\0';
}

bool amount_scan(const char **cursor, DecimalMark mark, Amount *amount) {
    const char *text = *cursor + blank_count(*cursor);
    if (!number_scan(&text, mark, &amount->value))
        return false;
    text += blank_count(text);
    size_t size = 0;
    for (; text[size] && !strchr(" \t])", text[size]); size++) {
        if (size + 1 == sizeof amount->unit)
            return false;
        amount->unit[size] = text[size];
    }
    if (!size || is_digit(*text))
        return false;
    amount->unit[size] = '\0';
    *cursor = text + size;
    return true;
}
