// Progress travels upward as events; only cli/ prints them.
#pragma once

#include "base/attributes.h"

#include <stddef.h>

typedef enum {
    EVENT_NOTE,     // a line worth keeping in a log
    EVENT_PROGRESS, // replaces the one before on a terminal; thinned out in a log
} EventKind;

typedef struct {
    EventKind kind;
    const char *text;
    size_t done, total;  // total is 0 when unknown
    double seconds_left; // NaN when unknown
} Event;

// A zeroed sink drops everything.
typedef struct {
    void (*receive)(void *context, const Event *event);
    void *context;
} EventSink;

PRINTF_LIKE(2, 3) void event_note(const EventSink *sink, const char *format, ...);
void event_progress(const EventSink *sink, const char *text, size_t done, size_t total,
                    double seconds_left);
