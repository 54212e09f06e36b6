#include "verdict/conclude.h"

#include "base/glob.h"
#include "kinds/traits.h"
#include "model/direction.h"
#include "stats/summary.h"
#include "verdict/reasons.h"
#include "verdict/trailer.h"

#include <math.h>

// Most rates are of work done, so one of unknown things is doubted only when it doubles.
#define DOUBTFUL_RISE 1.0
// No work is left after such a gain, or in less than a few cycles of a processor.
#define INCREDIBLE_GAIN 1000.0
#define LEAST_WORK_SECONDS 1e-9
// A test may lose this many ticks when another comes first and pays for loading the program.
#define LOADING_TICKS 200

static void judge_finally(Tally *tally, const RowTally *row, MetricTally *metric) {
    if (metric->judgement.settled)
        return;
    TestInput input = tally_test_input(row, metric, true);
    Paired none = {0};
    input.paired = metric->in_candidate ? input.paired : &none;
    metric->judgement = judge(&tally->stopping_rule, &input);
    if (!metric->in_candidate) {
        const Numbers *base = &metric->measured.values[ARM_BASE];
        metric->judgement.status = STATUS_REMOVED;
        metric->judgement.base = stats_median(base->items, base->count);
    }
}

static MetricResult metric_result(Arena *arena, const RowTally *row, const MetricTally *metric) {
    const Judgement *judgement = &metric->judgement;
    const Criteria *criteria = &metric->criteria;
    return (MetricResult){.name = metric->name,
                          .unit = metric->unit,
                          .better = criteria->better,
                          .direction_unknown = metric->direction_unknown,
                          .gated = criteria->gated,
                          .is_intended =
                              row->acceptance && fabs(judgement->change) <= row->acceptance->up_to,
                          .status = judgement->status,
                          .reason = criteria->gated ? metric_reason(arena, row, metric) : NULL,
                          .base = judgement->base,
                          .candidate = judgement->candidate,
                          .change = judgement->change,
                          .interval = {judgement->interval[0], judgement->interval[1]},
                          .control_change = judgement->control_change,
                          .threshold = criteria->threshold,
                          .floor = criteria->floor,
                          .max_regression = criteria->max_regression,
                          .limit = criteria->limit,
                          .base_rounds = metric->measured.values[ARM_BASE],
                          .control_rounds = metric->measured.values[ARM_CONTROL],
                          .candidate_rounds = metric->measured.values[ARM_CANDIDATE]};
}

static Verdict colour_of(const Tally *tally, Status status) {
    return status_verdict(status, tally->benchmark->inconclusive, tally->benchmark->removed);
}

// The gravest gated metric speaks for the row, and a red one before any other.
static Verdict metric_verdict(const Tally *tally, const MetricTally *metric) {
    Verdict verdict = colour_of(tally, metric->judgement.status);
    return verdict == VERDICT_NONE && metric->judgement.harmless ? VERDICT_GREEN : verdict;
}

// The gravest gated metric speaks for the row: a red one first, then one without a verdict.
static int gravity(const Tally *tally, const MetricTally *metric) {
    static const int by_status[] = {
        [STATUS_NEW] = 1,      [STATUS_OK] = 2,      [STATUS_IMPROVED] = 3,
        [STATUS_ACCEPTED] = 4, [STATUS_REMOVED] = 5, [STATUS_INCONCLUSIVE] = 6,
        [STATUS_REGRESSED] = 7};
    static const int by_verdict[] = {[VERDICT_NONE] = 10, [VERDICT_RED] = 20};
    return by_status[metric->judgement.status] + by_verdict[metric_verdict(tally, metric)];
}

static void offer_acceptance(const Tally *tally, const RowTally *row, BenchmarkResult *result) {
    double up_to = 0;
    VEC_EACH (metric, &row->metrics) {
        if (!metric->criteria.gated || metric_verdict(tally, metric) == VERDICT_GREEN)
            continue;
        double needed = acceptance_needed(tally->benchmark, metric);
        if (isnan(needed))
            return;
        up_to = fmax(up_to, needed);
    }
    bool is_total = !row->row && tally->rows.count > 1;
    const char *line = trailer_line(
        tally->arena, is_total ? acceptance_own_row(tally->arena, row->name) : row->name, up_to);
    if (result->verdict == VERDICT_RED)
        result->trailer = line;
    else
        result->remedy = text_format(
            tally->arena, "%s; an intended change is cleared with `accept`, or the trailer `%s`",
            result->remedy, line);
}

static void set_status_without_gate(const RowTally *row, BenchmarkResult *result) {
    result->status = !row->in_base ? STATUS_NEW : !row->in_candidate ? STATUS_REMOVED : STATUS_OK;
    result->verdict = VERDICT_GREEN;
    result->reason = "no metric is gated, so it is only reported";
    VEC_EACH (metric, &result->metrics)
        if (metric_has_moved(metric) && result->status != STATUS_WORSE)
            result->status = metric->status == STATUS_IMPROVED ? STATUS_IMPROVED : STATUS_WORSE;
}

static void set_status_from_metrics(const Tally *tally, const RowTally *row, bool cut_short,
                                    BenchmarkResult *result) {
    const MetricTally *gravest = NULL;
    VEC_EACH (metric, &row->metrics)
        if (metric->criteria.gated &&
            (!gravest || gravity(tally, metric) > gravity(tally, gravest)))
            gravest = metric;
    if (!gravest) {
        set_status_without_gate(row, result);
        return;
    }
    result->status = gravest->judgement.status;
    result->verdict = metric_verdict(tally, gravest);
    result->reason = metric_reason(tally->arena, row, gravest);
    if (result->verdict == VERDICT_NONE)
        result->remedy = metric_remedy(gravest, cut_short);
}

static void set_failure(const Tally *tally, const Failure *failure, BenchmarkResult *result) {
    result->status = failure->status;
    result->verdict = colour_of(tally, failure->status);
    result->reason = failure->reason;
    result->stopped_by = failure->stopped_by;
    result->log = failure->log;
}

static void set_unmeasured(const Tally *tally, const char *cut_short, BenchmarkResult *result) {
    result->status = STATUS_INCONCLUSIVE;
    result->verdict = VERDICT_NONE;
    result->reason = text_format(tally->arena, "%s after %d of %zu required rounds",
                                 cut_short ? cut_short : "its values ended", result->rounds,
                                 tally_required_rounds(tally));
}

static BenchmarkResult blank_result(const Tally *tally, const char *name, size_t rounds) {
    const char *own = tally->benchmark->name;
    return (BenchmarkResult){
        .name = name, .parent = name == own ? NULL : own, .rounds = (int)rounds, .seconds = NAN};
}

// What a comparison rests on: gated metrics, and among them those of speed.
typedef struct {
    bool had_any, kept_any, had_speed, kept_speed;
} Coverage;

static void add_coverage(const RowTally *row, Coverage *coverage) {
    VEC_EACH (metric, &row->metrics) {
        if (!metric->criteria.gated || !metric->in_base)
            continue;
        bool speed = unit_is_speed(metric->unit);
        coverage->had_any = true;
        coverage->had_speed |= speed;
        coverage->kept_any |= metric->in_candidate;
        coverage->kept_speed |= metric->in_candidate && speed;
    }
}

static bool compares_nothing(Coverage coverage) {
    return coverage.had_speed ? !coverage.kept_speed : coverage.had_any && !coverage.kept_any;
}

// A row that is gone is the policy's to colour, unless the whole benchmark went with it.
static bool is_lost(const RowTally *row, bool all_lost) {
    Coverage own = {0};
    add_coverage(row, &own);
    return compares_nothing(own) && (row->in_candidate || all_lost);
}

static const char *describe_loss(Arena *arena, const RowTally *row) {
    Strings lost = {0};
    VEC_EACH (metric, &row->metrics)
        if (metric->criteria.gated && !metric->in_candidate)
            VEC_PUSH(arena, &lost, metric->name);
    return row->in_candidate
               ? text_format(arena, "only the base gives %s, so its speed was not compared",
                             text_join_first(arena, &lost, 3))
               : "only the base gives it, and no row is left to compare";
}

// An objection never takes a red back, and an acceptance of the row clears it.
static void object(const Tally *tally, const RowTally *row, Objection objection,
                   BenchmarkResult *result) {
    result->has_other_doubt |= objection.reason != NULL;
    if (!objection.reason || result->verdict == VERDICT_RED)
        return;
    if (!row->acceptance) {
        result->status = objection.status;
        result->verdict = objection.verdict;
        result->reason = objection.reason;
        result->remedy = objection.remedy;
    } else if (result->verdict == VERDICT_GREEN) {
        result->status = STATUS_ACCEPTED;
        result->reason = text_format(tally->arena, "%s; %s", objection.reason,
                                     describe_acceptance(tally->arena, row->acceptance));
    }
}

static bool may_be_a_loss(const MetricTally *metric) {
    double change = metric->judgement.change, threshold = metric->criteria.threshold;
    return metric->direction_unknown &&
           (metric->criteria.better == BETTER_HIGHER ? change >= fmax(DOUBTFUL_RISE, threshold)
                                                     : change < -threshold);
}

static bool does_no_work(const Tally *tally, const MetricTally *metric,
                         const MetricResult *result) {
    if (!kind_traits(tally->benchmark)->foreign_metrics || tally->benchmark->same_output ||
        !is_suspicious_gain(result) || !unit_is_speed(metric->unit) ||
        names_an_overhead(metric->name))
        return false;
    if (result->better == BETTER_HIGHER)
        return result->base > 0 && result->change > INCREDIBLE_GAIN;
    double ticks = metric->fixed_clock ? LOADING_TICKS : SUSPICIOUS_GAIN;
    return result->base >= ticks * metric->tick &&
           (result->base > INCREDIBLE_GAIN * result->candidate ||
            result->candidate < LEAST_WORK_SECONDS);
}

// A gain that cannot be believed leaves its metric open.
static Objection doubt_gains(const Tally *tally, const RowTally *row, BenchmarkResult *result) {
    for (size_t i = 0; i < row->metrics.count; i++) {
        const MetricTally *metric = &row->metrics.items[i];
        MetricResult *judged = &result->metrics.items[i];
        bool is_loss = may_be_a_loss(metric);
        if (!judged->gated || judged->status != STATUS_IMPROVED ||
            !(is_loss || does_no_work(tally, metric, judged)))
            continue;
        judged->status = row->acceptance ? STATUS_ACCEPTED : STATUS_INCONCLUSIVE;
        judged->reason =
            is_loss
                ? describe_unknown_direction(tally->arena, metric)
                : text_format(tally->arena,
                              "%s goes from %s to %s, so the benchmark may no longer do its work",
                              metric->name,
                              quantity_format(tally->arena, judged->base, metric->unit),
                              quantity_format(tally->arena, judged->candidate, metric->unit));
        return (Objection){STATUS_INCONCLUSIVE, VERDICT_NONE, judged->reason,
                           is_loss ? SET_DIRECTION
                                   : "check that the work is still done, and that no compiler "
                                     "drops it for an unused result"};
    }
    return (Objection){0};
}

static BenchmarkResult row_result(Tally *tally, RowTally *row, const char *cut_short,
                                  bool all_lost) {
    BenchmarkResult result = blank_result(tally, row->name, row->rounds);
    if (row->failure.happened) {
        set_failure(tally, &row->failure, &result);
        return result;
    }
    bool complete = row->rounds >= tally->stopping_rule.required;
    VEC_EACH (metric, &row->metrics) {
        judge_finally(tally, row, metric);
        result.has_other_doubt |= metric_may_stall(metric);
        const MetricResult *judged =
            VEC_PUSH(tally->arena, &result.metrics, metric_result(tally->arena, row, metric));
        if (complete && metric->criteria.gated)
            metric_warnings(tally->arena, metric, judged, &result.warnings);
    }
    if (!complete) {
        set_unmeasured(tally, cut_short, &result);
        return result;
    }
    set_status_from_metrics(tally, row, cut_short != NULL, &result);
    Objection objection = validity_objection(tally->arena, &tally->validity, row->row, &result);
    if (!objection.reason && is_lost(row, all_lost))
        objection = (Objection){STATUS_REMOVED, VERDICT_NONE, describe_loss(tally->arena, row),
                                "keep the names that the base gives, or take the benchmark's files "
                                "from the candidate with `overlay`"};
    if (!objection.reason)
        objection = doubt_gains(tally, row, &result);
    object(tally, row, objection, &result);
    if (result.verdict != VERDICT_GREEN)
        offer_acceptance(tally, row, &result);
    return result;
}

void tally_warn_of_idle_globs(const Tally *tally, Warnings *warnings) {
    VEC_EACH (rule, &tally->benchmark->rules.rows) {
        bool used = rule->enabled == CHOICE_NO || tally->partial;
        VEC_EACH (row, &tally->rows)
            used = used || (row->row && glob_match_name(rule->glob, row->row));
        if (!used)
            warnings_add(
                tally->arena, warnings,
                (Warning){"unused_row_rule",
                          text_format(tally->arena, "\"%s\" under `rows` matches no row of %s",
                                      rule->glob, tally->benchmark->name),
                          "compare it with the names in the report"});
    }
}

bool tally_has_lost_all(const Tally *tally) {
    Coverage coverage = {0};
    VEC_EACH (row, &tally->rows)
        add_coverage(row, &coverage);
    return compares_nothing(coverage) && !tally->partial;
}

BenchmarkResults tally_conclude(Tally *tally, const char *cut_short, bool all_lost) {
    BenchmarkResults results = {0};
    if (tally->failure.happened || !tally->ruled) {
        BenchmarkResult whole = blank_result(tally, tally->benchmark->name, tally->rounds);
        if (tally->failure.happened)
            set_failure(tally, &tally->failure, &whole);
        else
            set_unmeasured(tally, cut_short, &whole);
        VEC_PUSH(tally->arena, &results, whole);
    }
    // A row that was shown to be red before the failure stays red.
    VEC_EACH (row, &tally->rows)
        if (tally->ruled && (!tally->failure.happened || (row->row && row_is_beyond_doubt(row))))
            VEC_PUSH(tally->arena, &results, row_result(tally, row, cut_short, all_lost));
    benchmarks_reconcile(&results);
    return results;
}
