#include "harness/harness.h"

#include "base/encoding.h"
#include "harness/format.h"

#include <string.h>

#define SHOWN_LINES 8
#define SHOWN_LINE_SIZE 200

static const Format *const formats[] = {&plain_format};

Strings harness_names(Arena *arena) {
    Strings names = {0};
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        VEC_PUSH(arena, &names, formats[i]->name);
    VEC_PUSH(arena, &names, "auto");
    return names;
}

static const char *beginning(Arena *arena, Bytes text) {
    Buffer shown = {.arena = arena};
    Lines lines = lines_of(arena, text);
    int count = 0;
    for (char *line; count < SHOWN_LINES && (line = lines_next(&lines));) {
        if (!*line)
            continue;
        buffer_format(&shown, "%s%.*s%s\n", count ? "" : "The output began:\n", SHOWN_LINE_SIZE,
                      line, strlen(line) > SHOWN_LINE_SIZE ? "..." : "");
        count++;
    }
    return count ? encoding_valid_utf8(arena, buffer_text(&shown)) : "The output was empty.\n";
}

static bool read_decoded(Reading *reading, const char *name, HarnessOutput *output, Error *error) {
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        const Format *format = formats[i];
        if (!text_equal(name, "auto") && !text_equal(name, format->name))
            continue;
        if (!format->read_text(reading, error))
            return false;
        if (!reading->rows.count)
            return FAIL(error, ERROR_INPUT, "no figures in the output") ||
                   HINT(error, "%s", format->advice);
        *output = (HarnessOutput){.format = format->name, .rows = reading->rows};
        return true;
    }
    return FAIL(error, ERROR_USAGE, "unknown harness '%s'", name);
}

bool harness_read(Arena *arena, const char *format, const char *unit, Bytes raw,
                  HarnessOutput *output, Error *error) {
    Arena scratch = {0};
    Reading reading = {.arena = arena, .scratch = &scratch, .unit = unit};
    bool read = encoding_decode(&scratch, raw, &reading.text, error);
    if (read) {
        if (memchr(reading.text.data, '\033', reading.text.size)) {
            reading.text.data = text_copy(&scratch, reading.text.data);
            encoding_strip_escapes(reading.text.data);
            reading.text.size = strlen(reading.text.data);
        }
        read = read_decoded(&reading, format, output, error);
        if (!read)
            error_set_detail(error, beginning(&scratch, reading.text));
    }
    arena_free(&scratch);
    return read;
}
