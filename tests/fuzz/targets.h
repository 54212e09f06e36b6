// Every parser, behind one signature. A target aborts when its input breaks a promise.
#pragma once

#include "base/text.h"

typedef struct {
    const char *name;
    void (*feed)(Arena *arena, Bytes input);
} FuzzTarget;

// Ended by one without a name.
extern const FuzzTarget fuzz_targets[];

// Gives the target a copy of the data, and frees all that it used.
void fuzz_feed(const FuzzTarget *target, const void *data, size_t size);

// The part of the target "harness" that reads one format.
void fuzz_feed_format(const char *format, const void *data, size_t size);
