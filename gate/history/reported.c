#include "history/reported.h"

#include "history/store.h"

#include <math.h>

#define NEARBY 3 // runs of the series

typedef struct {
    size_t first_run, last_run;
    double size;
    bool taken;
} Record;
typedef VEC(Record) Records;

// Sizes are stored in a form that later runs do not rescale.
static double stored_size(const HistoryChange *change) {
    return isfinite(change->change) && change->change > -1 ? log1p(change->change)
                                                           : change->move.size;
}

static bool is_near(const Record *record, const HistoryChange *change, size_t slack) {
    const HistorySeries *series = change->series;
    const size_t first = change->move.first > slack ? change->move.first - slack : 0;
    const size_t last = change->move.last + slack < series->points.count ? change->move.last + slack
                                                                         : series->points.count - 1;
    return (record->size > 0) == (change->move.size > 0) &&
           record->first_run <= series->points.items[last].run &&
           record->last_run >= series->points.items[first].run;
}

// A record answers for one step only, so that a second one right after it is new.
static void match_step(Records *records, HistoryChange *step, size_t slack) {
    VEC_EACH (record, records) {
        const bool spans = record->last_run > record->first_run;
        if (step->is_new && is_near(record, step, slack) && (!record->taken || spans) &&
            (!spans || fabs(stored_size(step)) < 1.5 * fabs(record->size))) {
            record->taken = true;
            step->is_new = false;
        }
    }
}

// The record of a step that still stands, or of a larger one that was undone, is no part of a
// creep.
static void match_creep(const Records *records, HistoryChange *creep) {
    double largest = 0;
    VEC_EACH (record, records) {
        const bool is_other = record->last_run == record->first_run &&
                              (record->taken || fabs(record->size) > fabs(stored_size(creep)));
        if (!is_other && is_near(record, creep, 0))
            largest = fmax(largest, fabs(record->size));
    }
    creep->is_new =
        largest == 0 || fabs(stored_size(creep)) > largest + fmax(0.01, creep->series->threshold);
}

static bool load_records(Database *database, const History *history, Records *by_series,
                         Error *error) {
    sqlite3_stmt *row;
    if (!database_prepare(database, "SELECT series, first_run, last_run, size FROM reported", &row,
                          error))
        return false;
    while (database_next(row)) {
        const size_t index = store_find_key(&history->series_by_key, row, 0);
        const Record record = {store_find_key(&history->runs_by_key, row, 1),
                               store_find_key(&history->runs_by_key, row, 2),
                               sqlite3_column_double(row, 3), false};
        if (index != NO_INDEX)
            VEC_PUSH(database->arena, &by_series[index], record);
    }
    return database_finished(database, row, error);
}

bool reported_mark_new(Database *database, const History *history, HistoryChanges *changes,
                       Error *error) {
    Records *by_series = ARENA_ARRAY(database->arena, Records, history->series.count);
    if (changes->count && !load_records(database, history, by_series, error))
        return false;
    VEC_EACH (change, changes)
        change->is_new = change_is_real(change);
    for (size_t slack = 0; slack <= NEARBY; slack++) {
        VEC_EACH (change, changes) {
            if (change->move.kind == MOVE_STEP)
                match_step(&by_series[change->series - history->series.items], change, slack);
        }
    }
    VEC_EACH (change, changes)
        if (change->move.kind == MOVE_CREEP)
            match_creep(&by_series[change->series - history->series.items], change);
    return true;
}

bool reported_record(Database *database, const History *history, const HistoryChanges *changes,
                     Error *error) {
    sqlite3_stmt *insert;
    if (!database_prepare(database, "INSERT INTO reported VALUES (?, ?, ?, ?)", &insert, error))
        return false;
    VEC_EACH (change, changes) {
        if (change->is_new &&
            !database_run(database, insert, NULL, error, "iiid", change->series->key,
                          history->runs.items[change->first_run].key,
                          history->runs.items[change->last_run].key, stored_size(change)))
            return false;
    }
    return true;
}

bool history_sees_step(const MetricResult *metric) {
    const double sign = metric->better == BETTER_HIGHER ? -1 : 1;
    const bool is_small_step = metric->is_intended && sign * metric->change > metric->threshold / 2;
    return (metric->status == STATUS_REGRESSED || metric->status == STATUS_ACCEPTED ||
            is_small_step) &&
           sign * (metric->candidate - metric->base) > 0 && !(sign * metric->interval[0] <= 0) &&
           !(sign * metric->interval[1] <= 0);
}

bool reported_record_statuses(Database *database, int64_t run, const Result *result, Error *error) {
    sqlite3_stmt *insert;
    if (!database_prepare(database,
                          "INSERT INTO reported SELECT id, ?1, ?1, ?2 FROM series"
                          " WHERE benchmark = ?3 AND metric = ?4 AND unit = ?5",
                          &insert, error))
        return false;
    VEC_EACH (row, &result->benchmarks) {
        VEC_EACH (metric, &row->metrics) {
            const double size = isfinite(log1p(metric->change))
                                    ? log1p(metric->change)
                                    : copysign(1, metric->candidate - metric->base);
            if (history_sees_step(metric) &&
                !database_run(database, insert, NULL, error, "idttt", run, size, row->name,
                              metric->name, metric->unit))
                return false;
        }
    }
    return true;
}
