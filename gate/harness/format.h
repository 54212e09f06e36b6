// What a format's file gives the registry.
#pragma once

#include "harness/reading.h"

typedef struct {
    const char *name;
    const char *advice; // how to get output that can be read
    // Adds the rows that it finds, which may be none.
    bool (*read_text)(Reading *reading, Error *error);
} Format;

extern const Format plain_format;
