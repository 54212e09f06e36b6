#include "harness/reading.h"

#include "stats/summary.h"

#include <math.h>
#include <string.h>

#define LONGEST_MESSAGE 300
// Far more than any harness gives one row, and it keeps look-ups by name cheap.
#define MOST_FIGURES 500

static const char *remember(Reading *reading, const char *text) {
    size_t index = reading->spelling.count;
    if (map_find(&reading->known, text, &index))
        return reading->spelling.items[index];
    const char *copy = text_copy(reading->arena, text);
    VEC_PUSH(reading->scratch, &reading->spelling, copy);
    map_put(reading->scratch, &reading->known, copy, index);
    return copy;
}

bool unit_is_physical(const char *base_unit) {
    return text_equal(base_unit, UNIT_SECONDS) || text_equal(base_unit, UNIT_BYTES) ||
           text_equal(base_unit, UNIT_RATE) || text_equal(base_unit, UNIT_BYTE_RATE);
}

static const char *name_for_unit(const char *base_unit) {
    if (text_equal(base_unit, UNIT_SECONDS))
        return "time";
    if (text_equal(base_unit, UNIT_BYTES))
        return "memory";
    return unit_is_physical(base_unit) ? "throughput" : "value";
}

Row *reading_add_row(Reading *reading, const char *name) {
    return rows_add(reading->arena, &reading->rows, text_copy(reading->arena, name));
}

Figure *reading_add_extra(Reading *reading, Row *row, const char *name, double value,
                          const char *unit) {
    Quantity quantity = quantity_in_base_units(value, unit);
    if (!name)
        name = name_for_unit(quantity.unit);
    if (row->error || !isfinite(quantity.value) || row->figures.count == MOST_FIGURES ||
        row_find_figure(row, name))
        return NULL;
    Figure figure = {
        .name = remember(reading, name),
        .value = quantity.value,
        .unit = remember(reading, quantity.unit),
        .better = unit_better(quantity.unit),
    };
    return VEC_PUSH(reading->arena, &row->figures, figure);
}

void reading_set_main(Reading *reading, Row *row, const char *name, double value,
                      const char *unit) {
    Figure *figure = reading_add_extra(reading, row, name, value, unit);
    if (!figure)
        reading_fail_row(reading, row, "its figure is missing or not a finite number");
    else if (figure->value < 0 && unit_is_physical(figure->unit))
        reading_fail_row(reading, row, "its figure is negative");
    else
        figure->gated = true;
}

void reading_fail_row(Reading *reading, Row *row, const char *message) {
    if (row->error)
        return;
    message += strspn(message, " \t\n");
    size_t size = strcspn(message, "\n");
    if (size > LONGEST_MESSAGE) {
        size = LONGEST_MESSAGE;
        while (size && (message[size] & 0xc0) == 0x80)
            size--;
    }
    row->error = size ? text_slice(reading->arena, message, size) : "it reported an error";
    row->figures.count = 0;
}

// Rows of one name are chained through `next`; 0 ends a chain.
static bool merge_chain(Reading *reading, size_t first, const size_t *next, Numbers *values,
                        Error *error) {
    Row *rows = reading->rows.items, *merged = &rows[first];
    for (size_t i = next[first]; i; i = next[i])
        if (rows[i].error)
            reading_fail_row(reading, merged, rows[i].error);
    VEC_EACH (figure, &merged->figures) {
        values->count = 0;
        VEC_PUSH(reading->scratch, values, figure->value);
        for (size_t i = next[first]; i; i = next[i]) {
            const Figure *repeat = row_find_figure(&rows[i], figure->name);
            if (!repeat && figure == merged->figures.items)
                repeat = rows[i].figures.items;
            if (!repeat)
                continue;
            if (!text_equal(repeat->unit, figure->unit))
                return FAIL(error, ERROR_INPUT, "'%s' is given both in '%s' and in '%s'",
                            merged->name, figure->unit, repeat->unit);
            VEC_PUSH(reading->scratch, values, repeat->value);
        }
        figure->value = stats_median(values->items, values->count);
    }
    return true;
}

bool reading_merge_repeats(Reading *reading, Error *error) {
    Rows *rows = &reading->rows;
    size_t *next = ARENA_ARRAY(reading->scratch, size_t, rows->count);
    size_t *last = ARENA_ARRAY(reading->scratch, size_t, rows->count);
    bool *is_first = ARENA_ARRAY(reading->scratch, bool, rows->count);
    Map firsts = {0};
    for (size_t i = 0; i < rows->count; i++) {
        size_t first = i;
        is_first[i] = !map_find(&firsts, rows->items[i].name, &first);
        if (is_first[i])
            map_put(reading->scratch, &firsts, rows->items[i].name, i);
        else
            next[last[first]] = i;
        last[first] = i;
    }
    Numbers values = {0};
    size_t kept = 0;
    for (size_t i = 0; i < rows->count; i++) {
        if (!is_first[i])
            continue;
        if (next[i] && !merge_chain(reading, i, next, &values, error))
            return false;
        rows->items[kept++] = rows->items[i];
    }
    rows->count = kept;
    return true;
}
