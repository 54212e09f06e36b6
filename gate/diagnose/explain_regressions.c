// What a red run does by itself.
#include "diagnose/explain.h"

#include "base/clock.h"
#include "base/interrupt.h"
#include "diagnose/explain/inquiry.h"
#include "diagnose/schema_changes.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

// Rows that would get less time than this each are explained as far as the time goes.
#define LEAST_SHARE_SECONDS 3.0
// The tree is kept in every saved result.
#define LEAST_SAVED_SHARE 0.005
// A plain pair and the fewest profiled ones that can name a cause, in rounds of three arms.
#define ROUNDS_NEEDED 3.5
// Statements that take this much of a slowdown leave nothing for a profile to find.
#define ENOUGH_FOR_STATEMENTS 0.3

typedef struct {
    BenchmarkResult *result;
    double slowdown;
    double seconds; // in the base; 0 when its values are no times
} Regression;
typedef VEC(Regression) Regressions;

// Profiles speak of time only, and only of a difference: a `limit` alone gives them nothing.
static Regression regression_of(BenchmarkResult *result) {
    Regression worst = {result};
    VEC_EACH (metric, &result->metrics) {
        if (!metric->gated || metric->status != STATUS_REGRESSED || !isfinite(metric->change))
            continue;
        if (text_equal(metric->unit, UNIT_SECONDS) && metric->interval[0] > 0) {
            worst.slowdown = fmax(worst.slowdown, metric->change);
            worst.seconds = worst.seconds > 0 ? worst.seconds : metric->base;
        } else if (text_ends_with(metric->unit, "/s") && metric->interval[1] < 0 &&
                   metric->change > -1) {
            worst.slowdown = fmax(worst.slowdown, 1 / (1 + metric->change) - 1);
        }
    }
    return worst;
}

static int compare_regressions(const void *left, const void *right) {
    const Regression *first = left, *second = right;
    if (first->slowdown != second->slowdown)
        return first->slowdown < second->slowdown ? 1 : -1;
    return first->result < second->result ? -1 : 1;
}

static void warn_unexplained(Arena *arena, const Plan *plan, BenchmarkResult *result,
                             const char *why) {
    if (result->explanation)
        return;
    const char *candidate = plan->candidate.uncommitted
                                ? "--worktree"
                                : text_format(arena, "--candidate %.12s", plan->candidate.commit);
    const char *remedy =
        text_format(arena, "try `perfgate explain %s --base %.12s %s`",
                    text_shell_quote(arena, result->name), plan->base.commit, candidate);
    warnings_add(
        arena, &result->warnings,
        (Warning){"not_explained", text_format(arena, "no cause was named: %s", why), remedy});
}

// Only the first row of a benchmark says how long measuring took. 0 when nothing does.
static double seconds_per_round(const Result *result, const char *benchmark) {
    double seconds = 0, rounds = 0;
    VEC_EACH (row, &result->benchmarks) {
        if (text_equal(row->parent ? row->parent : row->name, benchmark)) {
            seconds = fmax(seconds, row->seconds);
            rounds = fmax(rounds, row->rounds);
        }
    }
    return rounds > 0 ? seconds / rounds : 0;
}

static const BenchmarkResult *explained_sibling(const Result *run, const BenchmarkResult *result) {
    VEC_EACH (row, &run->benchmarks)
        if (row->parent && text_equal(row->parent, result->parent) && row->explanation &&
            row->explanation->causes.count)
            return row;
    return NULL;
}

// The rows of one suite mostly have one cause, but that is for the reader to judge.
static const char *why_no_time(Arena *arena, const BenchmarkResult *sibling) {
    const char *why = "profiling it would take longer than `explain` allows";
    return sibling ? text_format(arena, "%s; in %s it is %s", why, sibling->name,
                                 sibling->explanation->causes.items[0].function)
                   : why;
}

// Building and listing a harness's rows is no profiling, so the budget grows by that time, up to
// the run's own `deadline`.
static bool prepare_off_budget(ExplainRequest *request, double deadline, Error *error) {
    double began = clock_now();
    if (kind_traits(request->benchmark)->foreign_rows && !explain_prepare(request, error))
        return false;
    request->share_ends += clock_now() - began;
    request->deadline =
        fmin(request->deadline + clock_now() - began, deadline > 0 ? deadline : INFINITY);
    return true;
}

// Profiles that name no cause, or show no loss, would make a picture that contradicts the verdict.
static void adopt(BenchmarkResult *result, Explanation *explanation) {
    const CallNode *tree = &explanation->tree;
    if (!explanation->causes.count || tree->candidate <= tree->base)
        explanation->tree = (CallNode){0};
    if (result->explanation && !explanation->causes.count)
        return;
    if (result->explanation)
        explanation->statements = result->explanation->statements;
    result->explanation = explanation;
}

// Completes the statements that a service's driver has named. Returns whether they are enough.
static bool complete_statements(Arena *arena, const Plan *plan, const Arms *arms,
                                Explanation *explanation) {
    if (!explanation || !explanation->statements.count)
        return false;
    schema_changes_find(arena, arms->workspaces, &plan->changed_paths, &explanation->statements);
    explanation->summary = statement_line(arena, explanation->statements.items);
    double share = 0;
    VEC_EACH (cause, &explanation->statements)
        share += cause->share;
    return share >= ENOUGH_FOR_STATEMENTS;
}

static void explain_one(Arena *arena, const Plan *plan, const Result *run, ExplainRequest *request,
                        const Regression *regression, double deadline) {
    BenchmarkResult *result = regression->result;
    request->benchmark = NULL;
    VEC_EACH (item, &plan->items)
        if (item->benchmark &&
            text_equal(item->name, result->parent ? result->parent : result->name))
            request->benchmark = item->benchmark;
    request->row = result->parent ? result->name + strlen(result->parent) + 1 : NULL;
    request->known_change = regression->slowdown;
    request->known_seconds = request->row ? regression->seconds : 0;
    const BenchmarkResult *sibling = explained_sibling(run, result);
    request->known_cause = sibling ? sibling->explanation->causes.items[0].function : NULL;
    if (!request->benchmark)
        return;
    Timekeeping timekeeping = kind_traits(request->benchmark)->timekeeping;
    double round = seconds_per_round(run, request->benchmark->name);
    // A row or a test is profiled by itself, and a service under a shorter load.
    double needed = timekeeping != TIMED_IN_TURNS && !request->row ? ROUNDS_NEEDED * round : 0;
    Explanation *explanation = ARENA_NEW(arena, Explanation);
    Error error;
    bool too_brief = timekeeping == TIMED_BY_ITSELF && round < ARM_COUNT * LEAST_HARNESS_SECONDS;
    if (!too_brief && clock_now() + needed >= request->deadline)
        warn_unexplained(arena, plan, result, why_no_time(arena, sibling));
    else if (!too_brief && prepare_off_budget(request, deadline, &error) &&
             explain(arena, request, explanation, &error))
        adopt(result, explanation);
    else if (too_brief || error.kind == ERROR_TOO_BRIEF)
        event_note(request->events, "%s: %s", result->name, NOTHING_TO_PROFILE);
    else
        warn_unexplained(arena, plan, result, error.message);
}

void explain_regressions(Arena *arena, const Plan *plan, Arms *arms, double deadline,
                         const EventSink *events, Result *result) {
    Regressions regressions = {0};
    VEC_EACH (benchmark, &result->benchmarks)
        if (!complete_statements(arena, plan, arms, benchmark->explanation) &&
            benchmark->status == STATUS_REGRESSED && regression_of(benchmark).slowdown > 0)
            VEC_PUSH(arena, &regressions, regression_of(benchmark));
    if (!regressions.count || plan->policy.explain_budget <= 0)
        return;
    qsort(regressions.items, regressions.count, sizeof(Regression), compare_regressions);
    ExplainSessions kept = {0};
    ExplainRequest request = {.arms = arms,
                              .kept = &kept,
                              .changed_paths = &plan->changed_paths,
                              .deadline = clock_now() + plan->policy.explain_budget,
                              .least_share = LEAST_SAVED_SHARE,
                              .events = events};
    if (deadline > 0)
        request.deadline = fmin(request.deadline, deadline);
    for (size_t i = 0; i < regressions.count && !interrupt_signal(); i++) {
        double share = (request.deadline - clock_now()) / (double)(regressions.count - i);
        request.share_ends = clock_now() + fmax(share, LEAST_SHARE_SECONDS);
        explain_one(arena, plan, result, &request, &regressions.items[i], deadline);
    }
    explain_release(&kept, events);
}
