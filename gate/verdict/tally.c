#include "verdict/tally.h"

#include "stats/summary.h"

#include <math.h>

// Absolute settings are about the program running alone. Noise only ever slows a solo run, so the
// lower quartile of solo against lockstep is the scale.
static double solo_scale(const MetricTally *metric) {
    const Criteria *criteria = &metric->criteria;
    if (!text_equal(metric->unit, UNIT_SECONDS) ||
        (isnan(criteria->limit) && isnan(criteria->floor) && isnan(criteria->max_regression)))
        return 1;
    Arena arena = {0};
    Numbers ratios = {0};
    EACH_ARM (arm) {
        const Numbers *measured = &metric->measured.values[arm];
        double level = stats_median(measured->items, measured->count);
        VEC_EACH (solo, &metric->witnessed.values[arm])
            if (level > 0 && *solo > 0)
                VEC_PUSH(&arena, &ratios, *solo / level);
    }
    double scale = ratios.count ? stats_quantile(ratios.items, ratios.count, 0.25) : 1;
    arena_free(&arena);
    return scale;
}

Question tally_question(const RowTally *row, const MetricTally *metric, bool last) {
    return (Question){&metric->measured, &metric->criteria,
                      row->acceptance ? row->acceptance->up_to : (double)NAN, solo_scale(metric),
                      last};
}

static bool is_red(const MetricTally *metric) {
    return metric->criteria.gated && metric->judgement.settled &&
           metric->judgement.status == STATUS_REGRESSED;
}

static void judge_row(Tally *tally, RowTally *row, bool last) {
    bool settled = row->rounds >= tally->rulebook.required, red = false;
    VEC_EACH (metric, &row->metrics) {
        if (!metric->criteria.gated || !metric->in_candidate)
            continue;
        if (!metric->judgement.settled) {
            Question question = tally_question(row, metric, last);
            metric->judgement = judge(&tally->rulebook, &question);
        }
        settled &= metric->judgement.settled;
        red |= is_red(metric);
    }
    row->closed = settled || red;
}

void tally_judge(Tally *tally, bool last) {
    VEC_EACH (row, &tally->rows)
        if (!row->closed && (last || row->rounds >= tally->rulebook.required))
            judge_row(tally, row, last);
}

bool row_is_beyond_doubt(const RowTally *row) {
    VEC_EACH (metric, &row->metrics)
        if (is_red(metric) && metric->judgement.ground != GROUND_LIMIT)
            return true;
    return row->mishap.happened;
}

void tally_restart(Tally *tally) {
    tally->rounds = tally->witness_rounds = 0;
    VEC_EACH (row, &tally->rows) {
        if (row_is_beyond_doubt(row))
            continue;
        row->closed = false;
        row->rounds = 0;
        VEC_EACH (metric, &row->metrics) {
            metric->measured = metric->witnessed = (Paired){0};
            metric->judgement = (Judgement){0};
        }
    }
}

Tally tally_emptied(const Tally *tally) {
    return (Tally){tally->arena, tally->benchmark, tally->acceptances, tally->confidence,
                   tally->policy_size};
}

size_t tally_required_rounds(const Tally *tally) {
    return tally->ruled ? tally->rulebook.required : (size_t)tally->benchmark->rounds;
}

size_t tally_most_rounds(const Tally *tally) {
    return tally->ruled ? tally->rulebook.most : (size_t)tally->benchmark->max_rounds;
}

bool tally_is_open(const Tally *tally) {
    VEC_EACH (row, &tally->rows)
        if (!row->closed)
            return !tally->mishap.happened;
    return !tally->ruled && !tally->mishap.happened;
}

bool tally_looks_regressed(const Tally *tally) {
    VEC_EACH (row, &tally->rows)
        VEC_EACH (metric, &row->metrics)
            if (!row->closed && !metric->judgement.settled && metric->judgement.looks_regressed)
                return true;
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
