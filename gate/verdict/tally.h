// A benchmark's rounds gathered by row and metric, and what they decide so far.
#pragma once

#include "base/map.h"
#include "verdict/judge.h"
#include "verdict/validity.h"

typedef struct {
    const char *name, *unit;
    Criteria criteria;
    bool direction_unknown; // nothing says which way is better, so lower is assumed
    bool named;             // by the policy
    Paired measured;        // all three arms, or only the side that has the metric
    Paired validated;       // solo rounds among lockstep ones
    Paired runs;            // the single runs behind both
    Paired means;           // of the samples behind each measured value, where it is their median
    double tick;            // see MetricValue
    bool tick_counts;
    bool fixed_clock; // the harness's own, which the user cannot make finer
    bool in_base, in_candidate;
    bool past_backstop;  // it looks so, and that is not settled
    Judgement judgement; // once settled, a gated metric's stays
} MetricTally;

// An end that no value decides: failed, stopped, different or base_failed.
typedef struct {
    bool happened;
    Status status;
    StopCause stopped_by;
    const char *reason, *log;
} Failure;

typedef struct {
    const char *row;  // NULL for the benchmark itself
    const char *name; // NAME or NAME/ROW
    const Acceptance *acceptance;
    VEC(MetricTally) metrics;
    bool in_base, in_candidate;
    size_t rounds;
    bool closed;
    bool emptied; // a response shrank in most of its required rounds, and nothing accepts that
    Failure failure;
} RowTally;

// Fill the first five members and zero the rest.
typedef struct {
    Arena *arena;
    const Benchmark *benchmark;
    const Acceptances *acceptances; // may be NULL
    double confidence;
    size_t policy_size;

    VEC(RowTally) rows;
    Map row_index;

    size_t rounds, validation_rounds; // since the last restart
    bool ruled;
    StoppingRule stopping_rule; // made from the first round's metrics
    Failure failure;            // of the benchmark as a whole
    Validity validity;
    bool partial; // only some of the benchmark's rows were asked for
} Tally;

// Takes in a measured or witness round in which every arm ran. `filtered` says that it left rows
// out on purpose. Fails on units that cannot be compared, or a metric name that nothing has.
MUST_CHECK bool tally_add(Tally *tally, const Round *round, bool filtered, Error *error);

// Fails on a metric that the policy names and no row has, unless the tally is partial.
MUST_CHECK bool tally_check_metric_names(const Tally *tally, Error *error);

// Judges the open rows on the rounds so far.
void tally_judge(Tally *tally, bool last);

// Whether no other way of measuring could clear the row: it had a failure, or is red against the
// base. A red from `limit` rests on the scale between lockstep and solo, and could be.
bool row_is_beyond_doubt(const RowTally *row);

// Sets the rounds aside, for another way of measuring, except for rows that are beyond doubt.
void tally_restart(Tally *tally);

// A tally for the same benchmark that has seen nothing.
Tally tally_emptied(const Tally *tally);

size_t tally_required_rounds(const Tally *tally);
size_t tally_most_rounds(const Tally *tally);

bool tally_is_open(const Tally *tally);
// Whether a row has been shown to have regressed.
bool tally_has_regressed(const Tally *tally);
// Whether ending now would leave a row that looks regressed, or one without a verdict.
bool tally_needs_rounds(const Tally *tally);

// Whether further rounds could do more than turn a green `inconclusive` into `ok`: an open metric
// is not yet harmless, must be settled to be green, or has used up half its allowance.
bool tally_may_turn(const Tally *tally);

// Whether stalls decide a gated metric, or keep it open.
bool metric_may_stall(const MetricTally *metric);

// Whether an open row's metric was beyond its allowance in most rounds so far, however few those
// are.
bool tally_looks_worse(const Tally *tally);

// The names of the open rows; empty when that is all of them, or the benchmark itself.
Strings tally_open_rows(Arena *arena, const Tally *tally);

// What `judge` is asked about a metric.
TestInput tally_test_input(const RowTally *row, const MetricTally *metric, bool last);
