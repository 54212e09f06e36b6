#include "base/csv.h"

#include <string.h>
#include <strings.h>

enum { SAMPLE_BYTES = 64 * 1024, SAMPLE_ROWS = 200 };

static bool is_blank(char character) {
    return character == ' ' || character == '\t';
}

// Blanks around a cell are padding, unless they are what separates cells.
static char *skip_padding(char *cursor, char separator) {
    while (is_blank(*cursor) && (*cursor != separator || separator == ' '))
        cursor++;
    return cursor;
}

static bool ends_cell(char character, char separator) {
    return character == separator || character == '\n' || character == '\0' ||
           (separator == ' ' && character == '\t');
}

static char *find_closing_quote(char *opening) {
    char *quote = strchr(opening + 1, '"');
    while (quote && quote[1] == '"')
        quote = strchr(quote + 2, '"');
    return quote;
}

static char *unquote(CsvReader *reader, char *opening, const char *closing) {
    char *out = opening;
    for (const char *in = opening + 1; in < closing; in++) {
        if (*in == '\n')
            reader->next_line++;
        if (*in == '"')
            in++;
        *out++ = *in;
    }
    return out;
}

// Takes one cell and returns the character that ended it.
static char read_cell(CsvReader *reader) {
    const char separator = reader->separator;
    char *start = skip_padding(reader->cursor, separator);
    char *stop = NULL, *after = start;
    if (*start == '"') {
        char *closing = find_closing_quote(start);
        if (!closing) {
            reader->open_quote_line = reader->next_line;
            reader->cursor = reader->end;
            return '\0';
        }
        // In `"Soak" run` the quotes are part of the text.
        char *next = separator == ' ' ? closing + 1 : skip_padding(closing + 1, separator);
        if (ends_cell(*next, separator)) {
            stop = unquote(reader, start, closing);
            after = next;
        }
    }
    if (!stop) {
        while (!ends_cell(*after, separator))
            after++;
        stop = after;
        reader->stray_quote |= *start == '"' || (stop > start && stop[-1] == '"');
    }
    const char ending = *after;
    while (stop > start && is_blank(stop[-1]))
        stop--;
    *stop = '\0';
    while (is_blank(*start))
        start++;
    if (*start || separator != ' ')
        VEC_PUSH(reader->arena, &reader->cells, start);
    reader->cursor = after < reader->end ? after + 1 : reader->end;
    return ending;
}

static bool has_content(const Strings *cells) {
    if (cells->count == 1 && text_starts_with(cells->items[0], "```"))
        return false;
    VEC_EACH (cell, cells) {
        if (**cell)
            return true;
    }
    return false;
}

bool csv_next(CsvReader *reader) {
    while (reader->cursor < reader->end) {
        reader->cells.count = 0;
        reader->line = reader->next_line;
        reader->stray_quote = false;
        char ending;
        do
            ending = read_cell(reader);
        while (ending != '\n' && ending != '\0');
        reader->next_line++;
        if (!reader->open_quote_line && has_content(&reader->cells))
            return true;
    }
    reader->cells.count = 0;
    return false;
}

// How many of the first rows `separator` splits into one and the same number of cells.
static size_t count_even_rows(const CsvReader *reader, char separator, size_t *rows) {
    const size_t left = (size_t)(reader->end - reader->cursor);
    const size_t size = left < SAMPLE_BYTES ? left : SAMPLE_BYTES;
    Arena scratch = {0};
    char *sample = text_slice(&scratch, reader->cursor, size);
    CsvReader trial = {
        .separator = separator, .arena = &scratch, .cursor = sample, .end = sample + size};
    trial.next_line = 1;
    size_t widths[SAMPLE_ROWS], best = 0;
    for (*rows = 0; *rows < SAMPLE_ROWS && csv_next(&trial); (*rows)++) {
        widths[*rows] = trial.stray_quote ? 0 : trial.cells.count;
        size_t same = 0;
        for (size_t earlier = 0; earlier <= *rows; earlier++)
            same += widths[earlier] == widths[*rows];
        if (widths[*rows] > 1 && same > best)
            best = same;
    }
    arena_free(&scratch);
    return best;
}

static char detect_separator(const CsvReader *reader) {
    // The comma loses a tie, since it is also a decimal mark.
    static const char candidates[] = {'\t', ';', '|', ','};
    char separator = ',';
    size_t best = 0, rows = 0;
    for (size_t i = 0; i < COUNT_OF(candidates); i++) {
        const size_t even = count_even_rows(reader, candidates[i], &rows);
        if (even > best) {
            best = even;
            separator = candidates[i];
        }
    }
    const size_t even = count_even_rows(reader, ' ', &rows);
    if (even > 1 && 2 * even > rows && 4 * best < even)
        return ' ';
    return separator;
}

// Excel's `sep=;`, which it also writes in quotes or followed by separators.
static bool take_separator_line(CsvReader *reader) {
    const char *start = reader->cursor + (*reader->cursor == '"');
    if (strncasecmp(start, "sep=", 4) != 0 || !start[4] || strchr("\n\"", start[4]))
        return false;
    reader->separator = start[4];
    char *line_end = strchr(reader->cursor, '\n');
    reader->cursor = line_end ? line_end + 1 : reader->end;
    reader->next_line++;
    return true;
}

CsvReader csv_open(Arena *arena, Bytes text) {
    CsvReader reader = {.separator = ',', .arena = arena, .next_line = 1};
    if (!text.size)
        return reader;
    reader.cursor = text.data;
    reader.end = text.data + text.size;
    if (!take_separator_line(&reader))
        reader.separator = detect_separator(&reader);
    return reader;
}

bool csv_finish(const CsvReader *reader, Error *error) {
    if (!reader->open_quote_line)
        return true;
    error_set(error, ERROR_INPUT, "a quoted cell is never closed");
    error->line = reader->open_quote_line;
    return HINT(error, "the file may be cut short; a quote inside a quoted cell is written twice");
}

const char *csv_cell(const CsvReader *reader, size_t column) {
    return column < reader->cells.count ? reader->cells.items[column] : "";
}

int csv_find_column(const CsvReader *reader, const char *name) {
    for (size_t column = 0; column < reader->cells.count; column++) {
        if (strcasecmp(reader->cells.items[column], name) == 0)
            return (int)column;
    }
    return -1;
}
