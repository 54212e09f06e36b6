// Reading what benchmark harnesses print: a file per format, and a line in registry.c.
#pragma once

#include "model/sample.h"

typedef struct {
    const char *format; // the one that was used
    Rows rows;          // `plain` gives one row with a NULL name
} HarnessOutput;

// The names that `harness:` takes, "auto" among them.
Strings harness_names(Arena *arena);

// Reads raw output in any usual encoding. `format` may be "auto". `unit` is for figures that name
// none and may be NULL. Output with no figures, or cut short, is an ERROR_INPUT whose detail shows
// how it began.
MUST_CHECK bool harness_read(Arena *arena, const char *format, const char *unit, Bytes raw,
                             HarnessOutput *output, Error *error);
