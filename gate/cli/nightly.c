#include "cli/nightly.h"

#include "base/clock.h"
#include "base/files.h"
#include "base/secrets.h"
#include "cli/finish.h"
#include "diagnose/culprit.h"
#include "history/nightly.h"
#include "history/reported.h"
#include "model/result_file.h"
#include "report/history.h"
#include "report/overview.h"

#include <math.h>

#define DEFAULT_BISECT_SECONDS (20 * 60)
#define MOST_BISECTED 3

const CliOption nightly_option_table[] = {
    {"history", "FILE", "go on from this history's last verdict, and add the run to it", false},
    {"bisect-budget", "DURATION", "with --history, the time to find slow commits (default 20m)",
     false},
    {0},
};

bool nightly_begin(Cli *cli, PlanOptions *options, Nightly *nightly, Error *error) {
    *nightly = (Nightly){
        .cli = cli, .path = cli_text(cli, "history"), .bisect_seconds = DEFAULT_BISECT_SECONDS};
    if (!nightly->path)
        return !cli_flag(cli, "bisect-budget") ||
               FAIL(error, ERROR_USAGE, "--bisect-budget needs --history");
    if (options->worktree || options->shard_count || options->only.count) {
        error_set(error, ERROR_USAGE, "--history keeps whole runs of commits, so it takes no %s",
                  options->worktree      ? "--worktree"
                  : options->shard_count ? "--shard"
                                         : "--only");
        return HINT(error,
                    "leave one of them out; `perfgate history add` takes any run, merged ones too");
    }
    SCOPED Arena scratch = {0};
    Database database;
    Judged judged = {0};
    bool ok = cli_duration(cli, "bisect-budget", &nightly->bisect_seconds, error) &&
              database_open(&scratch, nightly->path, DATABASE_CREATE, &database, error) &&
              store_load_judged(cli->arena, &database, &judged, error) &&
              database_commit(&database, error);
    nightly->begins = !judged.latest;
    if (!options->base && !options->target)
        options->judged = judged;
    nightly->options = *options;
    return ok;
}

static void add_reason(Arena *arena, BenchmarkResult *row, const char *separator,
                       const char *clause) {
    row->reason = row->reason ? text_format(arena, "%s%s%s", row->reason, separator, clause)
                              : text_copy(arena, clause);
}

static void name_culprit(Nightly *nightly, CulpritSearch *search, BenchmarkResult *row,
                         const Slowdown *slowdown) {
    Arena *arena = nightly->cli->arena;
    Culprit culprit = culprit_find(arena, search, slowdown);
    add_reason(arena, row, ", ", culprit.clause);
    if (culprit.commit)
        VEC_PUSH(arena, &nightly->causes,
                 (HistoryCause){text_copy(arena, slowdown->to), secrets_redact(arena, row->name),
                                text_copy(arena, slowdown->metric), culprit.commit});
}

// A row that only passes its `limit` has no commit to blame.
static void name_culprits_of_run(Nightly *nightly, CulpritSearch *search, Result *result) {
    Overview overview = overview_of(nightly->cli->arena, result);
    VEC_EACH (selected, &overview.selected) {
        BenchmarkResult *row = &result->benchmarks.items[*selected - result->benchmarks.items];
        const MetricResult *metric = benchmark_deciding_metric(row);
        if (row->status == STATUS_REGRESSED && metric && history_sees_step(metric))
            name_culprit(nightly, search, row,
                         &(Slowdown){row->name, metric->name, result->base.commit,
                                     result->candidate.commit, 0});
    }
}

static void mark_row(Nightly *nightly, CulpritSearch *search, BenchmarkResult *row,
                     const HistoryChange *change) {
    Arena *arena = nightly->cli->arena;
    const HistorySeries *series = change->series;
    if (row->verdict != VERDICT_RED) {
        row->status = STATUS_REGRESSED;
        row->verdict = VERDICT_RED;
        row->reason = row->remedy = NULL;
    }
    add_reason(arena, row, "; ",
               text_format(arena, "%s %s in the history, a %s", series->metric,
                           change_size_text(arena, change), change_kind_text(arena, change)));
    // The search must take a step for slow even when it is under the policy's threshold.
    double threshold = fmin(fabs(change->change) / 2, series->threshold);
    if (change->move.kind == MOVE_STEP && change->from)
        name_culprit(nightly, search, row,
                     &(Slowdown){row->name, series->metric, change->from, change->to, threshold});
    else
        add_reason(arena, row, ", in ", change_range(arena, change));
    VEC_PUSH(arena, &row->findings,
             (Finding){.kind = move_kind_names[change->move.kind],
                       .risk = RISK_HIGH,
                       .series = text_copy(arena, series->metric),
                       .message = text_format(arena, "it went from %s to %s in %s",
                                              quantity_format(arena, change->before, series->unit),
                                              quantity_format(arena, change->after, series->unit),
                                              change_range(arena, change)),
                       .advice = "`perfgate history report` draws it; it is red only this once",
                       .gated = true});
}

bool nightly_judge(Nightly *nightly, Gate *gate, bool measured, Error *error) {
    if (!nightly->path)
        return measured;
    Arena *arena = nightly->cli->arena;
    Result *result = &gate->record->result;
    if (nightly->begins)
        warnings_add(
            arena, &result->warnings,
            (Warning){"history_begins",
                      text_format(arena, "a new history begins, as %s has no run with a verdict",
                                  nightly->path),
                      "if there was one, restore it: the commits since its last run, "
                      "and any creep, go unjudged otherwise"});
    const Build *base = build_find(&gate->arms.builds, gate->plan->base_revision, ARM_BASE);
    nightly->base_unbuilt = base && base->failure && base->failure->kind == ERROR_BUILD;
    nightly->measured = measured;
    if (!measured)
        return false;
    CulpritSearch search = {
        .plan = gate->plan,
        .options = nightly->options,
        .log_folder = path_absolute(arena, path_join(arena, gate->record->folder, "bisect")),
        .seed = result->seed,
        .deadline = fmin(clock_now() + nightly->bisect_seconds,
                         gate->deadline > 0 ? gate->deadline : INFINITY),
        .searches_left = MOST_BISECTED,
        .events = &nightly->cli->events};
    // A trial, which is rolled back. What it finds is red whatever the other rows come to.
    SCOPED Arena scratch = {0};
    Database database;
    History history;
    HistoryChanges news;
    Result trial = *result;
    trial.verdict = VERDICT_RED;
    bool ok = database_open(&scratch, nightly->path, DATABASE_CREATE, &database, error) &&
              history_add_night(&database, &trial, true, &history, &news, error) &&
              database_roll_back(&database, error);
    if (ok) {
        name_culprits_of_run(nightly, &search, result);
        VEC_EACH (change, &news)
            mark_row(nightly, &search, history_find_row(result, change->series), change);
    }
    return ok;
}

static bool only_base_failed(const Result *result) {
    bool failed = false;
    VEC_EACH (row, &result->benchmarks) {
        if (row->verdict == VERDICT_NONE && row->status != STATUS_BASE_FAILED)
            return false;
        failed |= row->status == STATUS_BASE_FAILED;
    }
    return failed;
}

// What such a row's commits did to its speed is judged once it runs again.
static bool has_row_without_values(const Result *result) {
    VEC_EACH (row, &result->benchmarks)
        if (row->status == STATUS_FAILED || row->status == STATUS_STOPPED ||
            benchmark_is_unmeasured(row))
            return true;
    return false;
}

static bool store_night(const Nightly *nightly, Database *database, const Plan *plan,
                        const Result *result, Error *error) {
    Arena *arena = database->arena;
    int64_t attempts;
    if (!store_count_attempts(database, result->base.commit, &attempts, error))
        return false;
    // No later run could be compared with a broken base either, so the history moves past it. A
    // build gets a second night, as it may have failed by chance.
    bool base_is_broken =
        nightly->measured ? only_base_failed(result) : nightly->base_unbuilt && attempts > 0;
    bool settled =
        !plan->nothing_new &&
        (base_is_broken || (result->verdict != VERDICT_NONE && !has_row_without_values(result)));
    Result night = *result;
    if (!nightly->measured)
        night.benchmarks.count = 0;
    Strings named = {0};
    VEC_PUSH(arena, &named, result->base.commit);
    VEC_PUSH(arena, &named, result->candidate.commit);
    VEC_EACH (cause, &nightly->causes) {
        VEC_PUSH(arena, &named, cause->commit);
        if (!store_add_cause(database, cause, error))
            return false;
    }
    HistoryCommits commits = commits_describe(arena, &named);
    return store_add_commits(database, &commits, error) &&
           history_add_night(database, &night, settled, &(History){0}, &(HistoryChanges){0}, error);
}

bool nightly_finish(Nightly *nightly, const Plan *plan, const Result *result, bool ok,
                    Error *error) {
    if (!nightly->path)
        return ok;
    SCOPED Arena scratch = {0};
    Database database;
    Error trouble;
    bool stored = database_open(&scratch, nightly->path, DATABASE_CREATE, &database, &trouble) &&
                  store_night(nightly, &database, plan, result, &trouble) &&
                  database_commit(&database, &trouble);
    if (!stored && ok)
        *error = trouble;
    else if (!stored)
        event_note(&nightly->cli->events, "the run was not added: %s", trouble.message);
    return ok && stored;
}

bool nightly_save_failure(Nightly *nightly, const char *out, RunRecord *record, Error *error) {
    Arena *arena = nightly->cli->arena;
    if (!nightly->path || !out || result_is_in(arena, out) ||
        !record_open_folder(arena, NULL, out, record, &(Error){0}))
        return false;
    return !cli_finish_run(nightly->cli, record, false, error);
}
