// Dates and clock times as people and programs write them.
#pragma once

#include <stdbool.h>

typedef enum { DATE_ORDER_UNKNOWN, DATE_ORDER_DMY, DATE_ORDER_MDY, DATE_ORDER_YMD } DateOrder;

// The fields as they were written, before the order of day and month is settled.
typedef struct {
    bool has_date, has_clock;
    int date[3];
    DateOrder order; // unknown for 01/02/2024, which does not tell
    double clock;    // seconds since midnight
    bool two_fields; // the clock was 12:30, read as hours and minutes
    double offset;   // seconds ahead of UTC
} Stamp;

// Reads "2024-03-01T10:00:00.5+01:00", "1.3.2024 10:00", "3/1/24 10:00 PM", "1 Mar 2024",
// "Fri Mar 1 10:00:00 UTC 2024", "20240301T100000Z", "2024-03", "10:00:05" and the like.
bool stamp_parse(const char *text, Stamp *stamp);

// Seconds since 1970 in UTC, or since midnight for a clock time alone. `order` applies when the
// stamp has none of its own. False when there is no such day.
bool stamp_seconds(const Stamp *stamp, DateOrder order, double *seconds);

// Both steps, for a date that is not ambiguous.
bool date_parse(const char *text, double *seconds);
