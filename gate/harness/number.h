// Numbers as harnesses print them, with thousands separators or a decimal comma.
#pragma once

#include <stdbool.h>

typedef enum { MARK_UNKNOWN, MARK_POINT, MARK_COMMA } DecimalMark;

// Reads the number at *cursor and moves past it; "nan" and "inf" are numbers too. `mark` settles
// "1,234" and "1.234", which are 1234 and 1.234 unless it is MARK_COMMA. All else speaks for
// itself.
bool number_scan(const char **cursor, DecimalMark mark, double *value);

// The same for text that is a number and nothing else, bar blanks around it. Its characters may
// be full-width.
bool number_parse(const char *text, DecimalMark mark, double *value);

// The mark that the number at the start of `text` proves its writer to use, if any.
DecimalMark number_mark(const char *text);
bool number_has_comma(const char *text);

// For writers that follow the locale's decimal mark and never group digits. NaN unless a number.
double number_ungrouped(const char *text);

// Whether `text` is digits alone.
bool number_is_count(const char *text);

// A number and the word after it, as in "12.5 ms".
typedef struct {
    double value;
    char unit[32];
} Amount;

// Reads one, with any blanks before and inside it. A closing bracket ends the unit.
bool amount_scan(const char **cursor, DecimalMark mark, Amount *amount);
