// PerfCake's CSV destination. A row is a column: Result is the median over the reports after the
// warm-up, and the others, which are running figures, are their last value. No unit is named.
#include "harness/format.h"

#include "stats/summary.h"

#include <math.h>
#include <string.h>

typedef struct {
    Strings header;
    int result, warming;
    Numbers results;
    Numbers last; // by column
} Table;

static bool starts_table(const char *line) {
    const char *time = strcasestr(line, "Time"), *iterations = strcasestr(line, "Iterations");
    return time && time - line < 3 && iterations && iterations - time < 10 &&
           strcasestr(line, "Result");
}

static bool is_named(const char *column, const char *name) {
    return strcasecmp(column, name) == 0;
}

static void add_rows(Reading *reading, const Table *table) {
    const char *unit = reading->unit ? reading->unit : "";
    reading->lacks_unit = !reading->unit;
    reading_set_main(reading, reading_add_row(reading, "Result"), NULL,
                     stats_median(table->results.items, table->results.count), unit);
    for (size_t i = 0; i < table->header.count; i++) {
        const char *column = table->header.items[i];
        double value = table->last.items[i];
        if (is_named(column, "failures") && value > 0)
            reading_fail_row(reading, reading->rows.items,
                             text_format(reading->scratch, "%.0f iterations failed", value));
        else if (is_named(column, "Average"))
            reading_set_main(reading, reading_add_row(reading, "Average"), NULL, value, unit);
        else if (isfinite(value) && (is_named(column, "Minimum") || is_named(column, "Maximum") ||
                                     text_starts_with(column, "perc")))
            reading_add_extra(reading, reading->rows.items, column, value, unit);
    }
}

static bool read_table(Reading *reading, CsvReader *reader, Error *error) {
    Table table = {
        .result = csv_find_column(reader, "Result"),
        .warming = csv_find_column(reader, "warmUp"),
    };
    VEC_EACH (cell, &reader->cells) {
        VEC_PUSH(reading->scratch, &table.header, *cell);
        VEC_PUSH(reading->scratch, &table.last, NAN);
    }
    Strings newest = {0};
    bool whole = true;
    while (table.result >= 0 && csv_next(reader)) {
        double result = number_ungrouped(csv_cell(reader, (size_t)table.result));
        whole = reader->cells.count >= table.header.count || !strchr(csv_cell(reader, 0), ':');
        if (!whole || !isfinite(result) ||
            (table.warming >= 0 && is_named(csv_cell(reader, (size_t)table.warming), "true")))
            continue;
        VEC_PUSH(reading->scratch, &table.results, result);
        newest.count = 0;
        VEC_EACH (cell, &reader->cells)
            VEC_PUSH(reading->scratch, &newest, *cell);
    }
    if (!whole)
        return reading_cut_short(error, reader->line);
    for (size_t i = 0; i < newest.count && i < table.last.count; i++)
        table.last.items[i] = number_ungrouped(newest.items[i]);
    if (table.results.count)
        add_rows(reading, &table);
    return true;
}

const Format perfcake_format = {
    .name = "perfcake",
    .advice = "Give a reporter a CsvDestination whose path is {results}, and run past the warm-up.",
    .starts_table = starts_table,
    .read_table = read_table,
};
