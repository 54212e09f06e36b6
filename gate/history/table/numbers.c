#include "history/table/numbers.h"

#include "history/table/cells.h"
#include "model/units.h"

#include <math.h>
#include <string.h>

typedef struct {
    size_t points, commas; // cells that prove each to be the decimal mark
    size_t unclear_row;    // the first like 1,234 or 1.234; the row count when there is none
    char unclear_mark;
} Evidence;

static Evidence gather_evidence(const Table *table, size_t column) {
    Evidence evidence = {.unclear_row = table->rows.count};
    for (size_t row = 0; row < table->rows.count; row++) {
        CellNumber number;
        double value;
        if (!cell_split_number(table->rows.items[row].cells[column], &number))
            continue;
        const char proven = cell_decimal_mark(&number);
        const char *mark = strpbrk(number.digits, ".,");
        if (proven && cell_value(&number, proven, &value)) {
            *(proven == '.' ? &evidence.points : &evidence.commas) += 1;
        } else if (!proven && mark && !evidence.unclear_mark) {
            evidence.unclear_row = row;
            evidence.unclear_mark = *mark;
        }
    }
    return evidence;
}

DecimalMark table_decimal_mark(const Table *table, char stated) {
    bool points = false, commas = false;
    for (size_t column = 0; !stated && column < table->headings.count; column++) {
        const Evidence evidence = gather_evidence(table, column);
        points |= evidence.points > 0;
        commas |= evidence.commas > 0;
    }
    DecimalMark mark = {.stated = stated};
    if (points != commas)
        mark.usual = points ? '.' : ',';
    return mark;
}

bool table_column_has_numbers(const Table *table, size_t column) {
    size_t numbers = 0, others = 0;
    VEC_EACH (row, &table->rows) {
        CellNumber number;
        if (cell_split_number(row->cells[column], &number))
            numbers++;
        else
            others += !cell_is_missing(row->cells[column]);
    }
    return numbers > 0 && numbers >= others;
}

static bool choose_mark(Arena *arena, Table *table, size_t column, DecimalMark known, char *mark,
                        Error *error) {
    *mark = known.stated;
    if (known.stated)
        return true;
    const Evidence evidence = gather_evidence(table, column);
    if (evidence.points || evidence.commas) {
        *mark = evidence.commas > evidence.points ? ',' : '.';
        return true;
    }
    *mark = known.usual == ',' ? ',' : '.';
    if (known.usual || !evidence.unclear_mark)
        return true;
    if (evidence.unclear_mark == ',') {
        table_cell_error(table, evidence.unclear_row, column,
                         "is ambiguous: its comma may mark decimals or thousands", error);
        return HINT(error, "pass `--decimal comma` or `--decimal point`");
    }
    if (table->separator == ';')
        warnings_add(arena, &table->warnings,
                     (Warning){"decimal_mark",
                               "the point in numbers like 1.234 was read as a decimal point",
                               "pass `--decimal comma` if it marks thousands"});
    return true;
}

static bool convert(const char *from, const char *to, double *value) {
    if (text_equal(from, to))
        return true;
    const Quantity given = quantity_in_base_units(*value, from),
                   one = quantity_in_base_units(1, to);
    *value = given.value / one.value;
    return text_equal(given.unit, one.unit);
}

bool table_numbers(Arena *arena, Table *table, size_t column, DecimalMark mark,
                   NumberColumn *numbers, Error *error) {
    char decimal;
    if (!choose_mark(arena, table, column, mark, &decimal, error))
        return false;
    *numbers =
        (NumberColumn){ARENA_ARRAY(arena, double, table->rows.count), table->units.items[column]};
    for (size_t row = 0; row < table->rows.count; row++) {
        const char *cell = table->rows.items[row].cells[column];
        double *value = &numbers->values[row];
        CellNumber number;
        *value = NAN;
        if (cell_is_missing(cell))
            continue;
        if (!cell_split_number(cell, &number) || !cell_value(&number, decimal, value)) {
            table_cell_error(table, row, column, "is not a number that perfgate can read", error);
            return HINT(
                error,
                "correct it, or empty the cell to leave a gap; the decimal mark here is `%c`",
                decimal);
        }
        if (*number.unit && !numbers->unit)
            numbers->unit = number.unit;
        if (*number.unit && !convert(number.unit, numbers->unit, value)) {
            table_cell_error(table, row, column, "has a unit that does not fit the others", error);
            return HINT(error, "the column is in %s", numbers->unit);
        }
    }
    return true;
}
