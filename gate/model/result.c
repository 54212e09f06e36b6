#include "model/result.h"

#include "base/buffer.h"

#include <math.h>

const char *const verdict_names[] = {"none", "green", "red", NULL};
const char *const soak_end_names[] = {"", "complete", "incomplete", NULL};
const char *const status_names[] = {"inconclusive", "ok",        "improved", "regressed", "failed",
                                    "stopped",      "different", "accepted", "new",       "removed",
                                    "base_failed",  "worse",     "skipped",  NULL};

MetricResult metric_result_blank(const char *name, const char *unit) {
    return (MetricResult){.name = name,
                          .unit = unit,
                          .better = unit_better(unit),
                          .base = NAN,
                          .candidate = NAN,
                          .change = NAN,
                          .interval = {NAN, NAN},
                          .control_change = NAN,
                          .threshold = NAN,
                          .floor = NAN,
                          .max_regression = NAN,
                          .limit = NAN};
}

// As a share of the largest value; NaN when there are none.
static double spread(const Numbers *values) {
    double least = NAN, most = NAN;
    VEC_EACH (value, values) {
        least = fmin(least, fabs(*value));
        most = fmax(most, fabs(*value));
    }
    return 1 - least / most;
}

static void reconcile(MetricResult *metric) {
    double ratio = 1 + copysign(1, metric->base) * metric->change;
    double implied = metric->base * ratio;
    // A count that agrees already stays a whole number.
    if (metric->base == 0 || !isfinite(implied) ||
        !(fabs(implied - metric->candidate) > 1e-9 * fabs(implied)))
        return;
    bool is_anchor = isfinite(metric->limit) ||
                     spread(&metric->candidate_rounds) < spread(&metric->base_rounds) / 2;
    if (is_anchor && ratio > 0 && metric->candidate * metric->base > 0)
        metric->base = metric->candidate / ratio;
    else
        metric->candidate = implied;
}

void benchmarks_reconcile(BenchmarkResults *benchmarks) {
    VEC_EACH (benchmark, benchmarks)
        VEC_EACH (metric, &benchmark->metrics)
            reconcile(metric);
}

const MetricResult *benchmark_deciding_metric(const BenchmarkResult *benchmark) {
    VEC_EACH (metric, &benchmark->metrics)
        if (metric->gated && metric->status == benchmark->status)
            return metric;
    VEC_EACH (metric, &benchmark->metrics)
        if (benchmark->status == STATUS_WORSE && metric->status == STATUS_REGRESSED)
            return metric;
    // When a soak made it red, no metric of the rounds is to be shown as the reason.
    bool by_soak = benchmark->status == STATUS_REGRESSED && benchmark->findings.count;
    return benchmark->metrics.count && !by_soak ? benchmark->metrics.items : NULL;
}

bool unit_is_speed(const char *unit) {
    return text_equal(unit, UNIT_SECONDS) || unit_better(unit) == BETTER_HIGHER;
}

bool metric_has_moved(const MetricResult *metric) {
    return !metric->gated &&
           (metric->status == STATUS_REGRESSED || metric->status == STATUS_ACCEPTED ||
            metric->status == STATUS_IMPROVED);
}

bool benchmark_has_worsened(const BenchmarkResult *benchmark) {
    VEC_EACH (metric, &benchmark->metrics)
        if (metric_has_moved(metric) && metric->status != STATUS_IMPROVED)
            return true;
    return false;
}

bool benchmark_is_unmeasured(const BenchmarkResult *benchmark) {
    const MetricResult *metric = benchmark_deciding_metric(benchmark);
    bool is_open =
        benchmark->status == STATUS_INCONCLUSIVE && metric && !isnan(metric->interval[0]);
    return benchmark->verdict == VERDICT_NONE && !is_open && benchmark->status != STATUS_REMOVED &&
           benchmark->status != STATUS_BASE_FAILED;
}

Verdict status_verdict(Status status, Colour inconclusive, Colour removed) {
    static const Verdict verdicts[] = {
        [COLOUR_GREEN] = VERDICT_GREEN, [COLOUR_RED] = VERDICT_RED, [COLOUR_AUTO] = VERDICT_NONE};
    switch (status) {
    case STATUS_REGRESSED:
    case STATUS_FAILED:
    case STATUS_STOPPED:
    case STATUS_DIFFERENT:
        return VERDICT_RED;
    case STATUS_INCONCLUSIVE:
        return verdicts[inconclusive];
    case STATUS_REMOVED:
        return verdicts[removed];
    case STATUS_BASE_FAILED:
        return VERDICT_NONE;
    default:
        return VERDICT_GREEN;
    }
}

static const char *clause_for(Arena *arena, const BenchmarkResult *benchmark) {
    static const char *const phrases[] = {[STATUS_INCONCLUSIVE] = "is inconclusive",
                                          [STATUS_REGRESSED] = "regressed",
                                          [STATUS_FAILED] = "failed",
                                          [STATUS_STOPPED] = "was stopped",
                                          [STATUS_DIFFERENT] = "is different",
                                          [STATUS_REMOVED] = "was removed",
                                          [STATUS_SKIPPED] = "was skipped"};
    const char *phrase = benchmark_is_unmeasured(benchmark) ? NULL : phrases[benchmark->status];
    return text_format(arena, "%s %s (%s)", benchmark->name, phrase ? phrase : "was not measured",
                       benchmark->reason ? benchmark->reason : status_names[benchmark->status]);
}

// Names the first few that have this verdict, and counts the rest. NULL when there are none.
static const char *list_those_with(Arena *arena, const Result *result, Verdict verdict) {
    enum { NAMED = 3 };
    Strings clauses = {0};
    size_t count = 0;
    VEC_EACH (benchmark, &result->benchmarks)
        if (benchmark->verdict == verdict && count++ < NAMED)
            VEC_PUSH(arena, &clauses, clause_for(arena, benchmark));
    VEC_EACH (suite, &result->suites)
        if ((verdict == VERDICT_RED ? suite->red : suite->unsettled) && count++ < NAMED)
            VEC_PUSH(arena, &clauses,
                     text_format(arena, "%s %s (%s)", suite->name,
                                 suite->red ? "does not conform" : "could not be judged",
                                 suite->reason));
    if (count > NAMED)
        VEC_PUSH(arena, &clauses, text_format(arena, "and %zu more", count - NAMED));
    return count ? text_join(arena, &clauses, "; ") : NULL;
}

static const char *list_first(Arena *arena, const char *opening, const Strings *items) {
    return items->count ? text_format(arena, " %s: %s.", opening, text_join_first(arena, items, 5))
                        : "";
}

// A speed that only repeats what its row's status says is left out.
static const char *list_moved(Arena *arena, const Result *result) {
    Strings worse = {0}, better = {0}, changed = {0};
    bool does_other_work = false; // and then a gain is none
    VEC_EACH (benchmark, &result->benchmarks)
        does_other_work |= benchmark->status == STATUS_DIFFERENT;
    VEC_EACH (benchmark, &result->benchmarks) {
        const MetricResult *deciding = benchmark_deciding_metric(benchmark);
        VEC_EACH (metric, &benchmark->metrics)
            if (metric_has_moved(metric) &&
                !(unit_is_speed(metric->unit) && deciding && deciding->gated &&
                  deciding->status == metric->status))
                VEC_PUSH(arena,
                         metric->direction_unknown ? &changed
                         : metric->status == STATUS_IMPROVED
                             ? (does_other_work ? &changed : &better)
                             : &worse,
                         text_format(arena, "%s of %s %s", metric->name, benchmark->name,
                                     isfinite(metric->change) ? change_format(arena, metric->change)
                                                              : "from zero"));
    }
    return text_format(arena, "%s%s%s", list_first(arena, "Worse, but not gated", &worse),
                       list_first(arena, "Changed, and not gated", &changed),
                       list_first(arena, "Better, and not gated", &better));
}

static const char *green_summary(Arena *arena, const Result *result) {
    static const Status order[] = {STATUS_OK,           STATUS_IMPROVED, STATUS_ACCEPTED,
                                   STATUS_NEW,          STATUS_REMOVED,  STATUS_WORSE,
                                   STATUS_INCONCLUSIVE, STATUS_SKIPPED};
    size_t counts[STATUS_SKIPPED + 1] = {0}, swept = 0;
    bool worse = false;
    VEC_EACH (benchmark, &result->benchmarks) {
        counts[benchmark->status]++;
        worse |= benchmark_has_worsened(benchmark);
    }
    Strings recorded = {0};
    VEC_EACH (suite, &result->suites) {
        swept += !suite->skipped;
        VEC_EACH (one, &suite->cases)
            if (text_equal(one->change, "worse"))
                VEC_PUSH(arena, &recorded, one->name);
    }
    counts[STATUS_SKIPPED] += result->suites.count - swept;
    if (counts[STATUS_SKIPPED] == result->benchmarks.count + result->suites.count)
        return result->shard && result->shard->everything.count
                   ? "Green: this shard had nothing to measure."
               : result_compares_commit_with_itself(result)
                   ? "Green: no commit is new, so nothing was measured."
                   : "Green: the change reaches no benchmark, so nothing was measured.";

    Strings parts = {0};
    if (swept)
        VEC_PUSH(arena, &parts,
                 text_format(arena, "%zu conforming suite%s", swept, text_plural(swept)));
    for (size_t i = 0; i < COUNT_OF(order); i++)
        if (counts[order[i]])
            VEC_PUSH(arena, &parts,
                     text_format(arena, "%zu %s", counts[order[i]], status_names[order[i]]));
    const char *claim =
        counts[STATUS_INCONCLUSIVE] ? "no regression was shown, but not all was settled"
        : counts[STATUS_ACCEPTED] || recorded.count ? "nothing regressed beyond what was accepted"
        : worse                                     ? "nothing that is gated regressed"
                                                    : "nothing regressed";
    return text_format(arena, "Green: %s (%s).%s", claim, text_join(arena, &parts, ", "),
                       list_first(arena, "Accepted as worse by the record", &recorded));
}

static ResultError *unmeasured_error(Arena *arena, const Result *result, const char *message) {
    ResultError *error = ARENA_NEW(arena, ResultError);
    *error = (ResultError){error_kind_name(ERROR_MEASUREMENT), message,
                           "allow more time, or measure fewer benchmarks in one job", true};
    VEC_EACH (benchmark, &result->benchmarks)
        if (benchmark->verdict == VERDICT_NONE && benchmark->remedy) {
            error->hint = benchmark->remedy;
            break;
        }
    VEC_EACH (suite, &result->suites)
        VEC_EACH (one, &suite->cases)
            if (suite->unsettled && one->unjudged)
                error->hint = "mend the reference or raise `stop_at`; `perfgate conform --update` "
                              "records the cases that it cannot finish";
    VEC_EACH (benchmark, &result->benchmarks)
        if (benchmark->status == STATUS_BASE_FAILED)
            error->hint = "check the benchmark in the policy; if it needs the candidate's files, "
                          "list them under `overlay`, or choose another base";
    return error;
}

void result_conclude(Arena *arena, Result *result) {
    const char *red = list_those_with(arena, result, VERDICT_RED);
    const char *unmeasured = list_those_with(arena, result, VERDICT_NONE);
    if (!result->error && !red && unmeasured)
        result->error = unmeasured_error(arena, result, unmeasured);
    if (result->error) {
        result->verdict = VERDICT_NONE;
        result->summary = text_format(arena, "No verdict: %s.%s", result->error->message,
                                      red ? text_format(arena, " Already red: %s.", red) : "");
    } else if (red) {
        result->verdict = VERDICT_RED;
        result->summary = text_format(arena, "Red: %s.", red);
    } else {
        result->verdict = VERDICT_GREEN;
        result->summary = green_summary(arena, result);
    }
    result->summary = text_format(arena, "%s%s", result->summary, list_moved(arena, result));
}

bool result_compares_commit_with_itself(const Result *result) {
    return result->base.commit && text_equal(result->base.commit, result->candidate.commit) &&
           !result->candidate.uncommitted;
}

bool benchmarks_have_red(const BenchmarkResults *benchmarks) {
    VEC_EACH (benchmark, benchmarks)
        if (benchmark->verdict == VERDICT_RED)
            return true;
    return false;
}
