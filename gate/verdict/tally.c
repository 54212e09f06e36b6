#include "verdict/tally.h"

#include "stats/summary.h"

#include <math.h>

#define PLAINLY_QUICKER 0.9
// An arm this many times off the candidate does other work, which lockstep costs something else.
#define OTHER_WORK 1.5

// Absolute settings are about the program running alone. Noise only ever slows a solo run, so the
// quicker quartile of solo against lockstep is the scale. Without such settings it is only used to
// take a plain cost of lockstep out of the values that are shown.
static double solo_scale(const MetricTally *metric) {
    const Criteria *criteria = &metric->criteria;
    bool is_time = text_equal(metric->unit, UNIT_SECONDS);
    if (!unit_is_speed(metric->unit) || !metric->validated.values[ARM_CANDIDATE].count)
        return 1;
    Arena arena = {0};
    Numbers ratios = {0};
    const Numbers *candidate = &metric->measured.values[ARM_CANDIDATE];
    double own = stats_median(candidate->items, candidate->count);
    EACH_ARM (arm) {
        const Numbers *measured = &metric->measured.values[arm];
        double level = stats_median(measured->items, measured->count);
        VEC_EACH (solo, &metric->validated.values[arm])
            if (level > 0 && *solo > 0 && fabs(log(level / own)) < log(OTHER_WORK))
                VEC_PUSH(&arena, &ratios, is_time ? *solo / level : level / *solo);
    }
    double scale = ratios.count ? stats_quantile(ratios.items, ratios.count, 0.25) : 1;
    arena_free(&arena);
    if (isnan(criteria->limit) && isnan(criteria->floor) && isnan(criteria->max_regression) &&
        scale > PLAINLY_QUICKER)
        return 1;
    return is_time ? scale : 1 / scale;
}
TestInput tally_test_input(const RowTally *row, const MetricTally *metric, bool last) {
    return (TestInput){.paired = &metric->measured,
                       .criteria = &metric->criteria,
                       .accepted = row->acceptance ? row->acceptance->up_to : (double)NAN,
                       .scale = solo_scale(metric),
                       .last = last,
                       .runs = &metric->runs,
                       .means = &metric->means,
                       .fixed_clock = metric->fixed_clock,
                       .tick = metric->tick_counts ? metric->tick : 0};
}

static bool is_red(const MetricTally *metric) {
    return metric->criteria.gated && metric->judgement.settled &&
           metric->judgement.status == STATUS_REGRESSED;
}

// A backstop that is passed, or still looks so in the end, becomes the metric's rule. Returns
// false while it needs more rounds.
static bool judge_backstop(Tally *tally, const RowTally *row, MetricTally *metric, bool last) {
    if (metric->criteria.backstop <= 0 || !metric->in_base || is_red(metric))
        return true;
    Criteria criteria = metric->criteria;
    criteria.threshold = BACKSTOP_THRESHOLD;
    criteria.floor = criteria.backstop;
    criteria.max_regression = criteria.limit = NAN;
    criteria.gated = true;
    TestInput input = tally_test_input(row, metric, last);
    input.criteria = &criteria;
    Judgement judgement = judge(&tally->stopping_rule, &input);
    if (!judgement.looks_regressed)
        return true;
    bool undecided = last && judgement.status == STATUS_INCONCLUSIVE && !metric->criteria.gated;
    if (judgement.status == STATUS_REGRESSED ||
        (judgement.status == STATUS_ACCEPTED && !metric->criteria.gated) ||
        (undecided && judge_count_within(&input, 2) < judgement.rounds)) {
        metric->criteria = criteria;
        metric->judgement = judgement;
    }
    return judgement.settled;
}

static void judge_row(Tally *tally, RowTally *row, bool last) {
    bool settled = row->rounds >= tally->stopping_rule.required, red = false;
    VEC_EACH (metric, &row->metrics) {
        metric->past_backstop = metric->in_candidate && !judge_backstop(tally, row, metric, last);
        settled &= !metric->past_backstop;
        if (!metric->criteria.gated || !metric->in_candidate)
            continue;
        if (!metric->judgement.settled) {
            TestInput input = tally_test_input(row, metric, last);
            metric->judgement = judge(&tally->stopping_rule, &input);
        }
        settled &= metric->judgement.settled;
        red |= is_red(metric);
    }
    row->closed = settled || red;
}

void tally_judge(Tally *tally, bool last) {
    VEC_EACH (row, &tally->rows)
        if (!row->closed && (last || row->rounds >= tally->stopping_rule.required))
            judge_row(tally, row, last);
}

bool row_is_beyond_doubt(const RowTally *row) {
    VEC_EACH (metric, &row->metrics)
        if (is_red(metric) && metric->judgement.cause != CAUSE_LIMIT)
            return true;
    return row->failure.happened || row->emptied;
}

void tally_restart(Tally *tally) {
    tally->rounds = tally->validation_rounds = 0;
    VEC_EACH (row, &tally->rows) {
        if (row_is_beyond_doubt(row))
            continue;
        row->closed = false;
        row->rounds = 0;
        VEC_EACH (metric, &row->metrics) {
            metric->measured = metric->validated = metric->runs = metric->means = (Paired){0};
            metric->judgement = (Judgement){0};
            metric->past_backstop = false;
        }
    }
}

Tally tally_emptied(const Tally *tally) {
    return (Tally){tally->arena,      tally->benchmark,   tally->acceptances,
                   tally->confidence, tally->policy_size, .partial = tally->partial};
}

size_t tally_required_rounds(const Tally *tally) {
    return tally->ruled ? tally->stopping_rule.required : (size_t)tally->benchmark->rounds;
}

size_t tally_most_rounds(const Tally *tally) {
    return tally->ruled ? tally->stopping_rule.most : (size_t)tally->benchmark->max_rounds;
}

bool tally_is_open(const Tally *tally) {
    VEC_EACH (row, &tally->rows)
        if (!row->closed)
            return !tally->failure.happened;
    return !tally->ruled && !tally->failure.happened;
}

bool tally_has_regressed(const Tally *tally) {
    VEC_EACH (row, &tally->rows)
        if (row_is_beyond_doubt(row) && !row->failure.happened)
            return true;
    return false;
}

bool tally_needs_rounds(const Tally *tally) {
    VEC_EACH (row, &tally->rows) {
        VEC_EACH (metric, &row->metrics) {
            const Judgement *judgement = &metric->judgement;
            if (!row->closed && metric->past_backstop)
                return true;
            if (row->closed || !metric->criteria.gated || !metric->in_candidate ||
                judgement->settled || (judgement->cause == CAUSE_TICK && !metric->fixed_clock))
                continue;
            if (judgement->looks_regressed ||
                (!judgement->harmless && tally->benchmark->inconclusive == COLOUR_AUTO))
                return true;
        }
    }
    return false;
}

bool tally_may_turn(const Tally *tally) {
    VEC_EACH (row, &tally->rows) {
        VEC_EACH (metric, &row->metrics) {
            const Judgement *judgement = &metric->judgement;
            TestInput input = tally_test_input(row, metric, false);
            if (!row->closed && metric->criteria.gated && metric->in_candidate &&
                !judgement->settled &&
                (!judgement->harmless || judgement->cause == CAUSE_LIMIT ||
                 tally->benchmark->inconclusive == COLOUR_RED ||
                 judge_count_within(&input, 0.5) < judgement->rounds))
                return true;
        }
    }
    return tally_needs_rounds(tally);
}

bool metric_may_stall(const MetricTally *metric) {
    return metric->criteria.gated &&
           (metric->judgement.cause == CAUSE_STALLS || metric->judgement.cause == CAUSE_MEAN);
}

bool tally_looks_worse(const Tally *tally) {
    VEC_EACH (row, &tally->rows) {
        VEC_EACH (metric, &row->metrics) {
            TestInput input = tally_test_input(row, metric, false);
            if (!row->closed && metric->criteria.gated && metric->in_candidate &&
                judge_count_within(&input, 1) < metric->measured.values[ARM_BASE].count &&
                metric->in_base)
                return true;
        }
    }
    return false;
}

Strings tally_open_rows(Arena *arena, const Tally *tally) {
    Strings names = {0};
    VEC_EACH (row, &tally->rows) {
        if (!row->closed && !row->row)
            return (Strings){0};
        if (!row->closed)
            VEC_PUSH(arena, &names, row->row);
    }
    return names.count == tally->rows.count ? (Strings){0} : names;
}
