// Seeded series of each profile, for tests and benchmarks. Length, noise, its correlation and
// tails, the effect's size and place, and the column's name all vary.
#pragma once

#include "base/random.h"
#include "base/vec.h"

typedef enum {
    SEEDED_FLAT,
    SEEDED_START_UP,
    SEEDED_COLD_START,
    SEEDED_SAWTOOTH,
    SEEDED_OUTLIERS,
    SEEDED_LEAK,
    SEEDED_LEAK_AFTER_START_UP,
    SEEDED_RISING_FLOOR,
    SEEDED_DEGRADATION,
    SEEDED_SPIKES,
    SEEDED_SURGE,
    SEEDED_STEP,
    SEEDED_COUNT
} SeededKind;

typedef struct {
    const char *label;
    const char *finding; // NULL for a normal series
    const char *column;
    Numbers times, values;
    double noise, correlation, effect; // the noise and the effect are shares of the level
} SeededSeries;

SeededSeries seeded_series(Arena *arena, Random *random, SeededKind kind);

// Spread evenly on a logarithmic scale.
double seeded_between(Random *random, double low, double high);
