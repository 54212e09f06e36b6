#include "history/series_file.h"

#include "history/table/times.h"

#include <math.h>
#include <stdlib.h>

static int compare_rows(const void *left, const void *right, void *context) {
    const double *times = context;
    const size_t first = *(const size_t *)left, second = *(const size_t *)right;
    if (times[first] != times[second])
        return times[first] < times[second] ? -1 : 1;
    return first < second ? -1 : 1;
}

static size_t *order_by_time(Arena *arena, double *times, size_t count) {
    size_t *order = ARENA_ARRAY(arena, size_t, count);
    for (size_t row = 0; row < count; row++)
        order[row] = row;
    qsort_r(order, count, sizeof *order, compare_rows, times);
    return order;
}

static FileSeries collect(Arena *arena, const double *times, const double *values,
                          const size_t *order, size_t count) {
    FileSeries series = {.times = ARENA_ARRAY(arena, double, count),
                         .values = ARENA_ARRAY(arena, double, count),
                         .rows = ARENA_ARRAY(arena, size_t, count)};
    for (size_t i = 0; i < count; i++) {
        if (isnan(values[order[i]]))
            continue;
        series.times[series.count] = times[order[i]];
        series.values[series.count] = values[order[i]];
        series.rows[series.count++] = order[i];
    }
    return series;
}

// pandas and R number the rows in a first column that has no heading.
static bool is_row_number(const char *name, const double *values, size_t count) {
    for (size_t row = 0; row < count; row++)
        if (values[row] != values[0] + (double)row)
            return false;
    return text_equal(name, "column 1") || text_equal(name, "Unnamed: 0");
}

static bool add_series(Arena *arena, Table *table, const TimeColumn *times, DecimalMark mark,
                       SeriesFile *file, Error *error) {
    const size_t count = table->rows.count, *order = order_by_time(arena, times->values, count);
    for (size_t column = 0; column < table->headings.count; column++) {
        const char *name = table->headings.items[column];
        NumberColumn numbers;
        if (column >= times->first_column && column <= times->last_column)
            continue;
        if (!table_column_has_numbers(table, column)) {
            const char *message =
                text_format(arena, "the column \"%s\" was left out: it holds no numbers", name);
            VEC_PUSH(arena, &table->warnings, (Warning){"column_left_out", message, NULL});
            continue;
        }
        if (!table_numbers(arena, table, column, mark, &numbers, error))
            return false;
        if (times->first_column > column && is_row_number(name, numbers.values, count))
            continue;
        FileSeries series = collect(arena, times->values, numbers.values, order, count);
        series.name = name;
        series.unit = numbers.unit;
        VEC_PUSH(arena, &file->series, series);
        if (series.count < count) {
            const char *message = text_format(arena, "\"%s\" has no value in %zu of %zu rows", name,
                                              count - series.count, count);
            VEC_PUSH(arena, &table->warnings, (Warning){"gaps", message, NULL});
        }
    }
    if (count > 1 && times->values[order[0]] == times->values[order[count - 1]]) {
        error_set(error, ERROR_INPUT, "every row has the same time in \"%s\"", times->name);
        return HINT(error, "name the column of times with `--time COLUMN`, or pass `--time rows`");
    }
    return true;
}

bool series_file_parse(Arena *arena, Bytes text, const SeriesFileOptions *options, SeriesFile *file,
                       Error *error) {
    *file = (SeriesFile){0};
    Table table;
    TimeColumn times;
    if (!table_read(arena, text, &table, error))
        return false;
    const DecimalMark mark = table_decimal_mark(&table, options->decimal_mark);
    if (!table_times(arena, &table, options->time_column, options->date_order, mark, &times,
                     error) ||
        !add_series(arena, &table, &times, mark, file, error))
        return false;
    if (file->series.count == 0) {
        error_set(error, ERROR_INPUT, "there is no column of numbers beside the times in \"%s\"",
                  times.name);
        return HINT(error, "put time in the first column and a series in each other; `--time rows` "
                           "reads a file that has no times");
    }
    file->time_unit = times.unit;
    file->time_seconds = times.seconds;
    file->warnings = table.warnings;
    return true;
}
