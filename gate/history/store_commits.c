// The commits that a history names.
#include "history/store.h"

static const char *cause_key(Arena *arena, const char *candidate, const char *benchmark,
                             const char *metric) {
    return text_format(arena, "%s\n%s\n%s", candidate, benchmark, metric);
}

bool store_add_commits(Database *database, const HistoryCommits *commits, Error *error) {
    sqlite3_stmt *insert;
    if (!database_prepare(database,
                          "INSERT INTO commits VALUES (?1, ?2, ?3, ?4)"
                          " ON CONFLICT (id) DO UPDATE SET url = coalesce(?4, url)",
                          &insert, error))
        return false;
    VEC_EACH (commit, commits)
        if (!database_run(database, insert, NULL, error, "tttt", commit->id, commit->subject,
                          commit->author, commit->url))
            return false;
    return true;
}

bool store_add_cause(Database *database, const HistoryCause *cause, Error *error) {
    sqlite3_stmt *insert;
    return database_prepare(database, "INSERT OR REPLACE INTO causes VALUES (?, ?, ?, ?)", &insert,
                            error) &&
           database_run(database, insert, NULL, error, "tttt", cause->candidate, cause->benchmark,
                        cause->metric, cause->commit);
}

bool store_load_commits(Arena *arena, Database *database, History *history, Error *error) {
    sqlite3_stmt *row;
    if (!database_prepare(database,
                          "SELECT id, subject, author, url, candidate, benchmark, metric"
                          " FROM commits LEFT JOIN causes ON cause = id WHERE id IS NOT NULL",
                          &row, error))
        return false;
    while (database_next(row)) {
        const char *texts[7];
        for (size_t i = 0; i < COUNT_OF(texts); i++)
            texts[i] = database_text(arena, row, (int)i);
        map_put(arena, &history->commit_index, texts[0], history->commits.count);
        if (texts[4])
            map_put(arena, &history->commit_index, cause_key(arena, texts[4], texts[5], texts[6]),
                    history->commits.count);
        VEC_PUSH(arena, &history->commits, (HistoryCommit){texts[0], texts[1], texts[2], texts[3]});
    }
    return database_finished(database, row, error);
}

const HistoryCommit *history_commit(const History *history, const char *id) {
    size_t index;
    return id && map_find(&history->commit_index, id, &index) ? &history->commits.items[index]
                                                              : NULL;
}

const HistoryCommit *history_cause(Arena *arena, const History *history, const char *candidate,
                                   const HistorySeries *series) {
    return candidate ? history_commit(
                           history, cause_key(arena, candidate, series->benchmark, series->metric))
                     : NULL;
}

bool store_load_judged(Arena *arena, Database *database, Judged *judged, Error *error) {
    History history;
    if (!store_load_runs(arena, database, &history, error))
        return false;
    for (size_t i = history.runs.count; i-- > 0;) {
        const HistoryRun *run = &history.runs.items[i];
        if (!run->candidate)
            continue;
        if (!judged->latest && !text_equal(run->verdict, verdict_names[VERDICT_NONE]))
            judged->latest = run->candidate;
        if (run->settled)
            VEC_PUSH(arena, &judged->bases, run->candidate);
    }
    const HistoryRun *first = history.runs.items;
    if (!judged->bases.count && history.runs.count && first->candidate && first->base)
        VEC_PUSH(arena, &judged->bases, first->base);
    return true;
}

bool store_count_attempts(Database *database, const char *base, int64_t *count, Error *error) {
    sqlite3_stmt *query;
    return database_prepare(database,
                            "SELECT count(*) FROM runs WHERE base = ? AND verdict = 'none'", &query,
                            error) &&
           database_run(database, query, count, error, "t", base);
}
