// From a round's samples into the tally: matching rows and metrics across the arms.
#include "verdict/tally.h"

#include "base/glob.h"
#include "kinds/traits.h"
#include "model/direction.h"
#include "model/soak.h"
#include "stats/summary.h"

#include <math.h>

#define LONG_STALL 1.5

typedef struct {
    const Row *of[ARM_COUNT];
} RowByArm;

static const Acceptance *find_acceptance(const Tally *tally, const RowTally *row) {
    const Acceptance *widest = NULL;
    const char *name = row->row ? row->name : acceptance_own_row(tally->arena, row->name);
    for (size_t i = 0; tally->acceptances && i < tally->acceptances->count; i++) {
        const Acceptance *entry = &tally->acceptances->items[i];
        bool names_row =
            row->row ? glob_match_name(entry->benchmark, name) : text_equal(entry->benchmark, name);
        if ((names_row || glob_match_name(entry->benchmark, tally->benchmark->name)) &&
            (!widest || entry->up_to > widest->up_to))
            widest = entry;
    }
    return widest;
}

static size_t row_position(Tally *tally, const char *row) {
    size_t position;
    if (map_find(&tally->row_index, row ? row : "", &position))
        return position;
    RowTally fresh = {.name = tally->benchmark->name};
    if (row) {
        fresh.row = text_copy(tally->arena, row);
        fresh.name = text_format(tally->arena, "%s/%s", tally->benchmark->name, row);
    }
    fresh.acceptance = find_acceptance(tally, &fresh);
    map_put(tally->arena, &tally->row_index, row ? fresh.row : "", tally->rows.count);
    VEC_PUSH(tally->arena, &tally->rows, fresh);
    return tally->rows.count - 1;
}

static bool stands_for_its_unit(const Row *row, const MetricValue *reported) {
    VEC_EACH (other, &row->values)
        if (text_equal(other->unit, reported->unit) && (other->gated || other < reported))
            return false;
    return true;
}

static MetricTally *find_metric(const RowTally *row, const char *name) {
    VEC_EACH (metric, &row->metrics)
        if (text_equal(metric->name, name))
            return metric;
    return NULL;
}

// Beside a timing, three words of a log are only reported.
static bool is_log_line(const Row *row, const MetricValue *reported) {
    if (row->name || unit_is_speed(reported->unit) || text_equal(reported->unit, UNIT_BYTES) ||
        !names_a_log_line(reported->name, reported->better))
        return false;
    VEC_EACH (other, &row->values)
        if (unit_is_speed(other->unit))
            return true;
    return false;
}

static bool learn_metric(Tally *tally, RowTally *row, const Row *given, const MetricValue *reported,
                         Error *error) {
    const Rules *rules = &tally->benchmark->rules;
    const MetricTally *known = find_metric(row, reported->name);
    if (known && !text_equal(known->unit, reported->unit)) {
        error_set(error, ERROR_MEASUREMENT,
                  "%s: \"%s\" comes in \"%s\" and in \"%s\", which cannot be converted", row->name,
                  reported->name, known->unit, reported->unit);
        return HINT(error, "report it in one kind of unit in both commits, or under a new name");
    }
    if (known)
        return true;
    MetricTally metric = {.name = text_copy(tally->arena, reported->name),
                          .unit = text_copy(tally->arena, reported->unit),
                          .named = rules_name_metric(rules, row->row, reported->name)};
    MetricIdentity identity = {.row = row->row,
                               .third_party =
                                   row->row && kind_traits(tally->benchmark)->foreign_rows,
                               .name = metric.name,
                               .unit = metric.unit,
                               .better = reported->better,
                               .gated = reported->gated && !is_log_line(given, reported),
                               .stands_for_its_unit = stands_for_its_unit(given, reported)};
    if (!rules_resolve(rules, &identity, &metric.criteria, error)) {
        error_prefix(error, "%s: ", row->name);
        return false;
    }
    // The policy sets the direction if the other guess comes out the same.
    Criteria opposite;
    bool is_rate = unit_is_rate(metric.unit);
    identity.better = is_rate ? BETTER_LOWER : BETTER_HIGHER;
    metric.direction_unknown = !reported->better && !text_equal(metric.unit, UNIT_SECONDS) &&
                               (!is_rate || kind_traits(tally->benchmark)->foreign_metrics) &&
                               rules_resolve(rules, &identity, &opposite, error) &&
                               opposite.better != metric.criteria.better;
    VEC_PUSH(tally->arena, &row->metrics, metric);
    return true;
}

static void close_with(Tally *tally, RowTally *row, Arm arm, const char *clause) {
    // Trouble in the base must not take back a red that has been shown.
    if (arm != ARM_CANDIDATE && row_is_beyond_doubt(row))
        return;
    row->closed = true;
    row->failure =
        (Failure){.happened = true,
                  .status = arm == ARM_CANDIDATE ? STATUS_FAILED : STATUS_BASE_FAILED,
                  .reason = text_format(tally->arena, "the %s %s", arm_names[arm], clause)};
}

// A side either gives a row or a metric in every round or in none. Returns the arm that broke
// that, or ARM_COUNT.
static int unreliable_arm(const bool present[ARM_COUNT], bool first, bool *in_base,
                          bool *in_candidate) {
    if (first) {
        *in_base = present[ARM_BASE] || present[ARM_CONTROL];
        *in_candidate = present[ARM_CANDIDATE];
    }
    EACH_ARM (arm)
        if (present[arm] != (arm == ARM_CANDIDATE ? *in_candidate : *in_base))
            return (int)arm;
    return ARM_COUNT;
}

// A value that may be exact has shown itself to come from a clock when it moves by one tick, or
// when it is a row's main time and reads zero.
static void note_tick(MetricTally *metric, const MetricValue *reported, bool is_main,
                      const Numbers *earlier) {
    // The least, since a printed number may have lost its trailing zeros.
    metric->tick =
        metric->tick > 0 || earlier->count ? fmin(metric->tick, reported->tick) : reported->tick;
    metric->fixed_clock |= !reported->may_be_exact;
    metric->tick_counts |= !reported->may_be_exact || (is_main && reported->value == 0);
    VEC_EACH (value, earlier)
        metric->tick_counts |=
            fabs(fabs(*value - reported->value) - metric->tick) < metric->tick / 4;
}

static void add_runs(Tally *tally, MetricTally *metric, const MetricValue *const *values) {
    size_t count = SIZE_MAX;
    EACH_ARM (arm)
        count = values[arm]->runs.count < count ? values[arm]->runs.count : count;
    EACH_ARM (arm)
        for (size_t i = 0; i < count || i == 0; i++)
            VEC_PUSH(tally->arena, &metric->runs.values[arm],
                     count ? values[arm]->runs.items[i] : values[arm]->value);
}

// Small stalls are common in solo runs, and would keep rows open that lockstep has shown to have
// none. The choice is blind to the arm, so it favours none.
static bool has_long_stall(const MetricValue *const *values) {
    double of[ARM_COUNT];
    EACH_ARM (arm)
        of[arm] = values[arm]->value;
    stats_sort(of, ARM_COUNT);
    return of[2] > LONG_STALL * of[1] || of[1] > LONG_STALL * of[0];
}

// Many harnesses give the mean beside the median that is their main value.
static double mean_behind(const Row *row, const MetricValue *reported) {
    const MetricValue *mean =
        row->name && reported == row->values.items ? row_find_value(row, "mean") : NULL;
    if (mean && text_equal(mean->unit, UNIT_SECONDS) && text_equal(reported->unit, UNIT_SECONDS))
        return mean->value;
    return reported->mean > 0 ? reported->mean : reported->value;
}

static void add_values(Tally *tally, RowTally *row, MetricTally *metric, const RowByArm *given,
                       Phase phase) {
    const MetricValue *values[ARM_COUNT];
    bool present[ARM_COUNT];
    EACH_ARM (arm) {
        values[arm] = given->of[arm] ? row_find_value(given->of[arm], metric->name) : NULL;
        present[arm] = values[arm] && isfinite(values[arm]->value);
    }
    bool first = !metric->in_base && !metric->in_candidate;
    int arm_at_fault = unreliable_arm(present, first, &metric->in_base, &metric->in_candidate);
    if (arm_at_fault != ARM_COUNT) {
        if (metric->criteria.gated)
            close_with(tally, row, (Arm)arm_at_fault,
                       text_format(tally->arena, "gives \"%s\" in some runs only", metric->name));
        return;
    }
    if (metric->named && metric->criteria.gated && row->in_candidate && metric->in_base &&
        !metric->in_candidate)
        close_with(
            tally, row, ARM_CANDIDATE,
            text_format(tally->arena, "gives no \"%s\", which the policy gates", metric->name));
    Paired *paired = phase == PHASE_WITNESS ? &metric->validated : &metric->measured;
    EACH_ARM (arm) {
        if (!present[arm])
            continue;
        note_tick(metric, values[arm], metric == row->metrics.items, &paired->values[arm]);
        VEC_PUSH(tally->arena, &paired->values[arm], values[arm]->value);
        if (paired == &metric->measured)
            VEC_PUSH(tally->arena, &metric->means.values[arm],
                     mean_behind(given->of[arm], values[arm]));
    }
    if (metric->in_base && metric->in_candidate &&
        (phase != PHASE_WITNESS || has_long_stall(values)))
        add_runs(tally, metric, values);
}

static bool add_row(Tally *tally, RowTally *row, const RowByArm *given, Phase phase, Error *error) {
    bool present[ARM_COUNT];
    EACH_ARM (arm) {
        present[arm] = given->of[arm] != NULL;
        if (present[arm] && given->of[arm]->error) {
            close_with(tally, row, arm,
                       text_format(tally->arena, "reported an error: %s", given->of[arm]->error));
            return true;
        }
    }
    bool first = !row->in_base && !row->in_candidate;
    int arm_at_fault = unreliable_arm(present, first, &row->in_base, &row->in_candidate);
    if (arm_at_fault != ARM_COUNT) {
        close_with(tally, row, (Arm)arm_at_fault, "gives this row in some runs only");
        return true;
    }
    EACH_ARM (arm)
        for (size_t i = 0; given->of[arm] && i < given->of[arm]->values.count; i++)
            if (!learn_metric(tally, row, given->of[arm], &given->of[arm]->values.items[i], error))
                return false;
    VEC_EACH (metric, &row->metrics)
        add_values(tally, row, metric, given, phase);
    row->rounds += phase == PHASE_MEASURE;
    return true;
}

static bool check_metric_names(const Tally *tally, const RuleLayer *layer, const char *glob,
                               Error *error) {
    Strings known = {0};
    VEC_EACH (row, &tally->rows)
        VEC_EACH (metric, &row->metrics)
            if (layer->metrics.count && (!glob || (row->row && glob_match_name(glob, row->row))) &&
                !strings_contain(&known, metric->name))
                VEC_PUSH(tally->arena, &known, metric->name);
    VEC_EACH (entry, &layer->metrics) {
        if (!known.count || strings_contain(&known, entry->name) ||
            (!kind_traits(tally->benchmark)->foreign_metrics && soak_alone_gives(entry->name)))
            continue;
        const char *nearest = text_nearest(entry->name, known.items, known.count);
        error_set(error, ERROR_POLICY, "benchmark \"%s\" has no metric \"%s\"",
                  tally->benchmark->name, entry->name);
        return nearest ? HINT(error, "did you mean \"%s\"?", nearest)
                       : HINT(error, "it gives: %s", text_join(tally->arena, &known, ", "));
    }
    return true;
}

bool tally_check_metric_names(const Tally *tally, Error *error) {
    const Rules *rules = &tally->benchmark->rules;
    VEC_EACH (rule, &rules->rows)
        if (!tally->partial && !check_metric_names(tally, &rule->layer, rule->glob, error))
            return false;
    return tally->partial || check_metric_names(tally, &rules->benchmark, NULL, error);
}

static bool make_stopping_rule(Tally *tally, bool filtered, Error *error) {
    const Benchmark *benchmark = tally->benchmark;
    if (!tally->rows.count) {
        error_set(error, ERROR_POLICY, "benchmark \"%s\" has no row left to measure",
                  benchmark->name);
        return HINT(
            error, filtered ? "it gives no row of the name asked for: `perfgate run` shows its rows"
                            : "`rows` switches off every row that it gives");
    }
    StoppingRuleTerms terms = {tally->confidence, 0, benchmark->rounds, benchmark->max_rounds,
                               false};
    VEC_EACH (row, &tally->rows) {
        VEC_EACH (metric, &row->metrics) {
            terms.tests += metric->criteria.gated ? tally->policy_size : 0;
            terms.has_limit |= metric->criteria.gated && !isnan(metric->criteria.limit);
        }
    }
    tally->stopping_rule = stopping_rule_make(tally->arena, terms);
    tally->ruled = true;
    return tally_check_metric_names(tally, error);
}

static bool has_error(const RowByArm *given) {
    return given->of[ARM_CANDIDATE] && given->of[ARM_CANDIDATE]->error;
}

bool tally_add(Tally *tally, const Round *round, bool filtered, Error *error) {
    Arena scratch = {0};
    size_t room = tally->rows.count;
    EACH_ARM (arm)
        room += round->samples[arm].rows.count;
    RowByArm *given = ARENA_ARRAY(&scratch, RowByArm, room);
    // The candidate first, so that rows are listed in its order.
    for (size_t arm = ARM_COUNT; arm--;)
        VEC_EACH (row, &round->samples[arm].rows)
            if (rules_row_enabled(&tally->benchmark->rules, row->name))
                given[row_position(tally, row->name)].of[arm] = row;
    bool ok = true;
    for (size_t i = 0; ok && i < tally->rows.count; i++) {
        bool absent =
            !given[i].of[ARM_BASE] && !given[i].of[ARM_CONTROL] && !given[i].of[ARM_CANDIDATE];
        RowTally *row = &tally->rows.items[i];
        // A row that has its verdict can still fail, and witnesses come after it.
        bool wanted = !row->closed || round->phase == PHASE_WITNESS || has_error(&given[i]);
        if (wanted && !row->failure.happened && !(absent && filtered))
            ok = add_row(tally, row, &given[i], round->phase, error);
    }
    arena_free(&scratch);
    validity_add(tally->arena, &tally->validity, round);
    *(round->phase == PHASE_WITNESS ? &tally->validation_rounds : &tally->rounds) += 1;
    VEC_EACH (row, &tally->rows)
        row->emptied = !row->acceptance && row->rounds >= tally_required_rounds(tally) &&
                       validity_find_shrunk(&tally->validity, row->row);
    return ok && (tally->ruled || make_stopping_rule(tally, filtered, error));
}
