// What a soak measured.
#pragma once

#include "model/sample.h"
#include "model/series.h"

// However long a soak is, no series has more points.
#define SOAK_POINT_LIMIT 1000

typedef struct {
    // Of each arm that ran to the end. Only name, unit, arm, times and values are set.
    SeriesList series;
    Sample samples[ARM_COUNT]; // how each arm ended; they have no rows
    bool together;             // the arms' latencies were taken at the same times
    bool endless;              // a command that was still running in every arm when time was up
    const char *doubt;         // why the latencies cannot support a green, as in Round
} SoakReadings;

// NULL when there is none.
const Series *soak_find_series(const SeriesList *list, const char *name, Arm arm);

void series_add_point(Arena *arena, Series *series, double time, double value);

// Whether a soak has a series of that name which is not a metric of the rounds too.
bool soak_alone_gives(const char *name);
