// Runs into the history's file, and the history out of it.
#pragma once

#include "history/database.h"
#include "history/history.h"
#include "model/judged.h"
#include "model/result.h"

typedef enum {
    ADDED,
    ADDED_BEFORE,
    NOT_ADDED_EMPTY, // it measured nothing and skipped nothing
} Addition;

MUST_CHECK bool store_add(Database *database, const Result *result, Addition *addition,
                          Error *error);

// Adds a run even if it has no values, and gives its key. The next nightly run starts from its
// candidate only if it is `settled`.
MUST_CHECK bool store_add_night(Database *database, const Result *result, bool settled,
                                int64_t *run, Error *error);

// Returns whether the row's values are stored. Those of a run that crashed or was stopped say
// nothing about its speed.
bool store_keeps_values(const BenchmarkResult *benchmark);

MUST_CHECK bool store_add_commits(Database *database, const HistoryCommits *commits, Error *error);
MUST_CHECK bool store_add_cause(Database *database, const HistoryCause *cause, Error *error);
MUST_CHECK bool store_load_commits(Arena *arena, Database *database, History *history,
                                   Error *error);

// The bases are the candidates of the settled runs, the newest first, or else the first run's base.
MUST_CHECK bool store_load_judged(Arena *arena, Database *database, Judged *judged, Error *error);

// Counts the runs against this base that had no verdict.
MUST_CHECK bool store_count_attempts(Database *database, const char *base, int64_t *count,
                                     Error *error);

// Loads the runs alone, without series.
MUST_CHECK bool store_load_runs(Arena *arena, Database *database, History *history, Error *error);

typedef struct {
    Strings globs; // of benchmarks; empty for all
    bool gated_only;
} SeriesFilter;

MUST_CHECK bool store_load_series(Arena *arena, Database *database, const SeriesFilter *filter,
                                  History *history, Error *error);

// Returns the index that `by_key` has for the key in the row's column, or NO_INDEX.
size_t store_find_key(const Map *by_key, sqlite3_stmt *row, int column);
