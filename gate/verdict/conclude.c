#include "verdict/conclude.h"

#include "base/glob.h"
#include "stats/summary.h"
#include "verdict/reasons.h"

#include <math.h>

static void judge_finally(Tally *tally, const RowTally *row, MetricTally *metric) {
    if (metric->judgement.settled)
        return;
    Question question = tally_question(row, metric, true);
    Paired none = {0};
    question.paired = metric->in_candidate ? question.paired : &none;
    metric->judgement = judge(&tally->rulebook, &question);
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
                          .gated = criteria->gated,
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
static int gravity(const Tally *tally, Status status) {
    static const int order[] = {
        [STATUS_NEW] = 1,      [STATUS_OK] = 2,      [STATUS_IMPROVED] = 3,
        [STATUS_ACCEPTED] = 4, [STATUS_REMOVED] = 5, [STATUS_INCONCLUSIVE] = 6,
        [STATUS_REGRESSED] = 7};
    return order[status] + (colour_of(tally, status) == VERDICT_RED ? 10 : 0);
}

static void set_status_from_metrics(const Tally *tally, const RowTally *row,
                                    BenchmarkResult *result) {
    int gravest = 0;
    result->status = !row->in_base ? STATUS_NEW : !row->in_candidate ? STATUS_REMOVED : STATUS_OK;
    result->reason = "no metric is gated, so it is only reported";
    VEC_EACH (metric, &result->metrics) {
        if (metric->gated && gravity(tally, metric->status) > gravest) {
            gravest = gravity(tally, metric->status);
            result->status = metric->status;
            result->reason = metric->reason;
        }
    }
    result->verdict = gravest ? colour_of(tally, result->status) : VERDICT_GREEN;
}

static void set_mishap(const Tally *tally, const Mishap *mishap, BenchmarkResult *result) {
    result->status = mishap->status;
    result->verdict = colour_of(tally, mishap->status);
    result->reason = mishap->reason;
    result->stopped_by = mishap->stopped_by;
    result->log = mishap->log;
}

static void set_unmeasured(const Tally *tally, const char *cut_short, BenchmarkResult *result) {
    result->status = STATUS_INCONCLUSIVE;
    result->verdict = VERDICT_NONE;
    result->reason = text_format(tally->arena, "%s after %d of %zu required rounds",
                                 cut_short ? cut_short : "its figures ended", result->rounds,
                                 tally_required_rounds(tally));
}

static BenchmarkResult blank_result(const Tally *tally, const char *name, size_t rounds) {
    const char *own = tally->benchmark->name;
    return (BenchmarkResult){
        .name = name, .parent = name == own ? NULL : own, .rounds = (int)rounds, .seconds = NAN};
}

static BenchmarkResult row_result(Tally *tally, RowTally *row, const char *cut_short) {
    BenchmarkResult result = blank_result(tally, row->name, row->rounds);
    if (row->mishap.happened) {
        set_mishap(tally, &row->mishap, &result);
        return result;
    }
    bool complete = row->rounds >= tally->rulebook.required;
    VEC_EACH (metric, &row->metrics) {
        judge_finally(tally, row, metric);
        VEC_PUSH(tally->arena, &result.metrics, metric_result(tally->arena, row, metric));
        if (complete && metric->criteria.gated)
            metric_warnings(tally->arena, metric, &result.warnings);
    }
    if (complete)
        set_status_from_metrics(tally, row, &result);
    else
        set_unmeasured(tally, cut_short, &result);
    return result;
}

static void warn_of_idle_globs(const Tally *tally, Warnings *warnings) {
    VEC_EACH (rule, &tally->benchmark->rules.rows) {
        bool used = rule->enabled == CHOICE_NO;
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

BenchmarkResults tally_conclude(Tally *tally, const char *cut_short) {
    BenchmarkResults results = {0};
    if (tally->mishap.happened || !tally->ruled) {
        BenchmarkResult whole = blank_result(tally, tally->benchmark->name, tally->rounds);
        if (tally->mishap.happened)
            set_mishap(tally, &tally->mishap, &whole);
        else
            set_unmeasured(tally, cut_short, &whole);
        VEC_PUSH(tally->arena, &results, whole);
    }
    // A row that was shown to be red before the mishap stays red.
    VEC_EACH (row, &tally->rows)
        if (tally->ruled && (!tally->mishap.happened || (row->row && row_is_beyond_doubt(row))))
            VEC_PUSH(tally->arena, &results, row_result(tally, row, cut_short));
    if (results.count && tally->ruled && !tally->mishap.happened)
        warn_of_idle_globs(tally, &results.items[0].warnings);
    return results;
}
