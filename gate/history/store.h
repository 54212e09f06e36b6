// Runs into the history's file, and the history out of it.
#pragma once

#include "history/database.h"
#include "history/history.h"
#include "model/result.h"

typedef enum {
    ADDED,
    ADDED_BEFORE,
    NOT_ADDED_EMPTY, // it measured nothing and skipped nothing
} Addition;

MUST_CHECK bool store_add(Database *database, const Result *result, Addition *addition,
                          Error *error);

// The runs alone, without series.
MUST_CHECK bool store_load_runs(Arena *arena, Database *database, History *history, Error *error);

typedef struct {
    Strings globs; // of benchmarks; empty for all
    bool gated_only;
} SeriesFilter;

MUST_CHECK bool store_load_series(Arena *arena, Database *database, const SeriesFilter *filter,
                                  History *history, Error *error);

// From the runs' keys to their places in the history; NO_INDEX for a key that no run has.
typedef struct {
    size_t *places;
    size_t count;
} Places;

Places store_run_places(Arena *arena, const History *history);
Places store_series_places(Arena *arena, const History *history);
size_t places_find(const Places *places, int64_t key);
