// Numbers and units as they stand in a spreadsheet's cells.
#pragma once

#include "base/text.h"

// Empty, or a mark such as "n/a", "NaN" or "#DIV/0!".
bool cell_is_missing(const char *cell);

// A number as it was written: its sign, digits, marks and exponent, and what follows it.
typedef struct {
    char digits[64];
    const char *unit; // "" for none
} CellNumber;

bool cell_split_number(const char *cell, CellNumber *number);

// The decimal mark that the number proves, as 1,5 and 1.234,5 prove a comma; else '\0'.
char cell_decimal_mark(const CellNumber *number);

// False when the marks do not fit that decimal mark, or the value is beyond all use.
bool cell_value(const CellNumber *number, char decimal_mark, double *value);

// Whether perfgate knows it as a time, a size, a rate or a percentage.
bool unit_is_known(const char *unit);

// The unit in "latency (ms)", "rss_mb", "heapBytes" or "requests/s"; NULL when there is none.
const char *heading_unit(Arena *arena, const char *heading);
