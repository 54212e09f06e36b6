#include "model/event.h"

#include "base/text.h"

#include <math.h>

void event_note(const EventSink *sink, const char *format, ...) {
    if (!sink || !sink->receive)
        return;
    Arena arena = {0};
    va_list values;
    va_start(values, format);
    Event event = {EVENT_NOTE, text_vformat(&arena, format, values), 0, 0, NAN};
    va_end(values);
    sink->receive(sink->context, &event);
    arena_free(&arena);
}

void event_progress(const EventSink *sink, const char *text, size_t done, size_t total,
                    double seconds_left) {
    if (sink && sink->receive)
        sink->receive(sink->context, &(Event){EVENT_PROGRESS, text, done, total, seconds_left});
}
