// A table's column as numbers.
#pragma once

#include "history/table/layout.h"

typedef struct {
    double *values;   // one for each row; NaN where it is missing
    const char *unit; // of the heading, else of the first cell that has one; or NULL
} NumberColumn;

typedef struct {
    char stated; // by the user, or '\0'
    char usual;  // what the table's other numbers prove, or '\0'
} DecimalMark;

DecimalMark table_decimal_mark(const Table *table, char stated);

// Whether it holds numbers rather than text or nothing.
bool table_column_has_numbers(const Table *table, size_t column);

// Cells in another unit, as "1.2 s" among milliseconds, are converted.
MUST_CHECK bool table_numbers(Arena *arena, Table *table, size_t column, DecimalMark mark,
                              NumberColumn *numbers, Error *error);
