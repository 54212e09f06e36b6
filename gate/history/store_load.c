#include "history/store.h"

#include "base/glob.h"
#include "model/rule.h"

#include <inttypes.h>

size_t store_find_key(const Map *by_key, sqlite3_stmt *row, int column) {
    const char *key = (const char *)sqlite3_column_text(row, column);
    size_t index;
    return key && map_find(by_key, key, &index) ? index : NO_INDEX;
}

static const char *column_text(Arena *arena, sqlite3_stmt *row, int column) {
    return text_or_empty(database_text(arena, row, column));
}

bool store_load_runs(Arena *arena, Database *database, History *history, Error *error) {
    *history = (History){0};
    sqlite3_stmt *row;
    if (!database_prepare(
            database,
            "SELECT id, name, started, verdict, base, candidate, base_date,"
            " candidate_date, subject, machine, metrics, settled FROM runs ORDER BY id",
            &row, error))
        return false;
    Map machines = {0};
    while (database_next(row)) {
        HistoryRun run = {.key = sqlite3_column_int64(row, 0),
                          .metrics = (size_t)sqlite3_column_int64(row, 10),
                          .settled = sqlite3_column_int(row, 11)};
        const char **texts[] = {&run.id,        &run.started,   &run.verdict,        &run.base,
                                &run.candidate, &run.base_date, &run.candidate_date, &run.subject};
        for (size_t i = 0; i < COUNT_OF(texts); i++)
            *texts[i] = database_text(arena, row, (int)i + 1);
        const char *machine = column_text(arena, row, 9);
        if (!map_find(&machines, machine, &run.machine)) {
            run.machine = history->machines.count;
            map_put(arena, &machines, machine, run.machine);
            VEC_PUSH(arena, &history->machines, machine);
        }
        VEC_PUSH(arena, &history->runs, run);
    }
    history_order_runs(history);
    for (size_t i = 0; i < history->runs.count; i++)
        map_put(arena, &history->runs_by_key,
                text_format(arena, "%" PRId64, history->runs.items[i].key), i);
    return database_finished(database, row, error);
}

static bool is_wanted(const Strings *only, const char *benchmark, Arena *arena) {
    VEC_EACH (glob, only) {
        if (glob_match_name(*glob, benchmark) ||
            glob_match_name(text_format(arena, "%s/*", *glob), benchmark))
            return true;
    }
    return only->count == 0;
}

static bool load_names(Arena *arena, Database *database, const SeriesFilter *filter,
                       History *history, Error *error) {
    sqlite3_stmt *row;
    if (!database_prepare(database,
                          "SELECT id, benchmark, metric, unit, better = 'higher', gated, threshold,"
                          " floor FROM series ORDER BY benchmark, id",
                          &row, error))
        return false;
    while (database_next(row)) {
        HistorySeries series = {.key = sqlite3_column_int64(row, 0),
                                .benchmark = column_text(arena, row, 1),
                                .metric = column_text(arena, row, 2),
                                .unit = column_text(arena, row, 3),
                                .better = sqlite3_column_int(row, 4) ? BETTER_HIGHER : BETTER_LOWER,
                                .gated = sqlite3_column_int(row, 5),
                                .threshold = database_number(row, 6),
                                .floor = database_number(row, 7)};
        if (!(series.threshold >= 0))
            series.threshold = DEFAULT_THRESHOLD;
        if (!is_wanted(&filter->globs, series.benchmark, arena) ||
            (filter->gated_only && !series.gated))
            continue;
        map_put(arena, &history->series_by_key, column_text(arena, row, 0), history->series.count);
        VEC_PUSH(arena, &history->series, series);
    }
    return database_finished(database, row, error);
}

static bool load_points(Arena *arena, Database *database, History *history, Error *error) {
    sqlite3_stmt *row;
    if (!database_prepare(
            database, "SELECT series, base, candidate, change, margin FROM points WHERE run = ?",
            &row, error))
        return false;
    for (size_t run = 0; run < history->runs.count; run++) {
        sqlite3_bind_int64(row, 1, history->runs.items[run].key);
        while (database_next(row)) {
            const size_t index = store_find_key(&history->series_by_key, row, 0);
            if (index == NO_INDEX)
                continue;
            const HistoryPoint point = {run, database_number(row, 1), sqlite3_column_double(row, 2),
                                        database_number(row, 3), database_number(row, 4)};
            VEC_PUSH(arena, &history->series.items[index].points, point);
        }
        if (!database_finished(database, row, error))
            return false;
    }
    return true;
}

static bool load_skipped(Arena *arena, Database *database, History *history, Error *error) {
    sqlite3_stmt *row;
    if (!database_prepare(database, "SELECT run, benchmark FROM skipped", &row, error))
        return false;
    while (database_next(row)) {
        const size_t run = store_find_key(&history->runs_by_key, row, 0);
        if (run != NO_INDEX)
            map_put(arena, &history->runs.items[run].skipped, column_text(arena, row, 1), 0);
    }
    return database_finished(database, row, error);
}

bool store_load_series(Arena *arena, Database *database, const SeriesFilter *filter,
                       History *history, Error *error) {
    return load_names(arena, database, filter, history, error) &&
           load_points(arena, database, history, error) &&
           load_skipped(arena, database, history, error);
}
