#include "kinds/service/data.h"

#include "base/csv.h"

// Leaves the reader on the header. The error speaks of the row that came nearest to being one.
static bool find_header(CsvReader *reader, const Strings *columns, int *places, Error *error) {
    enum { ROWS_ABOVE_HEADER = 20 };
    const char *missing = NULL, *nearest = NULL;
    size_t best = 0, widest = 0;
    for (int row = 0; row <= ROWS_ABOVE_HEADER && csv_next(reader); row++) {
        const char *lacks = NULL;
        size_t found = 0;
        for (size_t i = 0; i < columns->count; i++) {
            places[i] = csv_find_column(reader, columns->items[i]);
            found += places[i] >= 0;
            lacks = places[i] < 0 ? columns->items[i] : lacks;
        }
        if (!lacks)
            return true;
        if (found > best || (found == best && reader->cells.count > widest)) {
            best = found;
            widest = reader->cells.count;
            missing = lacks;
            nearest = text_nearest(lacks, reader->cells.items, reader->cells.count);
        }
    }
    if (!csv_finish(reader, error))
        return false;
    if (!missing)
        return FAIL(error, ERROR_INPUT, "it is empty");
    error_set(error, ERROR_INPUT, "it has no column \"%s\" for {data:%s}", missing, missing);
    // A file without a header starts with values, which may be passwords, so none is listed.
    return nearest ? HINT(error, "did you mean \"%s\"?", nearest)
                   : HINT(error, "mend the placeholder, or name that column in the file's header");
}

bool data_parse(Arena *arena, Bytes text, const Strings *columns, Strings *cells, Error *error) {
    CsvReader reader = csv_open(arena, text);
    // A single column of names must not be cut at its spaces.
    if (reader.separator == ' ')
        reader.separator = ',';
    int *places = ARENA_ARRAY(arena, int, columns->count);
    if (!find_header(&reader, columns, places, error))
        return false;
    size_t width = reader.cells.count;
    *cells = (Strings){0};
    while (csv_next(&reader)) {
        bool fits = true;
        for (size_t i = width; i < reader.cells.count; i++)
            fits &= !*reader.cells.items[i];
        for (size_t i = 0; i < columns->count; i++) {
            fits &= (size_t)places[i] < reader.cells.count;
            VEC_PUSH(arena, cells, csv_cell(&reader, (size_t)places[i]));
        }
        if (fits)
            continue;
        error_set(error, ERROR_INPUT, "this row has %zu cell%s, and the header has %zu",
                  reader.cells.count, text_plural(reader.cells.count), width);
        error->line = reader.line;
        return HINT(error, "give it a cell for each column, in quotes if that holds a separator");
    }
    return csv_finish(&reader, error) &&
           (cells->count > 0 || FAIL(error, ERROR_INPUT, "it has no row below its header"));
}
