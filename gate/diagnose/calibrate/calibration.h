// What a run's identical arms say about the machine, and which settings it can carry.
#pragma once

#include "base/buffer.h"
#include "model/event.h"
#include "model/result.h"

enum {
    CALIBRATION_DECISIONS = 500, // resampled for each cell of a sweep
    CALIBRATION_LEAST_ROUNDS = 5,
};

// How far two arms of identical code are apart within a round, as fractions.
typedef struct {
    double least, median, greatest;
} Spread;

// One arm, or one position in the round, against another.
typedef struct {
    const char *of, *against;
    double change; // the median over the rounds
    double p;      // of a two-sided sign test
    bool systematic;
} Bias;
typedef VEC(Bias) Biases;

// Counts among CALIBRATION_DECISIONS.
typedef struct {
    int false_reds;       // on identical code
    int inconclusive;     // on identical code
    int false_greens;     // anything but red, on a worsening of twice the threshold
    int false_oks;        // those of them that were not even inconclusive
    int real_change_reds; // on the run's own change; 0 when it has none
} RuleScore;

typedef struct {
    bool warmup_kept;
    int rounds;
    int rounds_taken; // by perfgate's rule, which raises them until red is reachable
    double threshold;
    RuleScore median_rule, perfgate;
} SweepCell;
typedef VEC(SweepCell) SweepCells; // by warm-up, then rounds, then threshold

typedef struct {
    double threshold;
    int rounds;
} Setting;

typedef struct {
    const char *name, *unit;
    int rounds;
    double typical;
    double threshold;  // that the run had
    int rounds_needed; // to carry that threshold; 0 when none do
    double floor;      // as a fraction of `typical`; NaN for none
    Spread spread;
    Spread *spread_with_warmup; // NULL unless warm-up was cut inside the process
    Biases arm_bias, position_bias;
    double real_change;   // of the candidate; NaN when the run shows none
    Setting *recommended; // NULL when no threshold holds
    SweepCells sweep;     // empty for all but the noisiest metrics of a large run
} MetricCalibration;

typedef struct {
    int first, last; // runs, requests or iterations, from 1
    double value;
    double excess; // over the level after the cut
    bool left_out;
} WarmupBlock;

typedef struct {
    const char *counted_in, *unit;
    int cut;
    bool steady;
    VEC(WarmupBlock) blocks;
} WarmupBlocks;

typedef struct {
    const char *name;
    Pairing pairing;
    WarmupBlocks *warmup; // NULL when the run has no record of one
    VEC(MetricCalibration) metrics;
} BenchmarkCalibration;

typedef struct {
    const char *name, *reason;
} Uncalibrated;

typedef struct {
    double threshold;
    int rounds, max_rounds;
    const char *policy; // the lines to paste
} Recommendation;

typedef struct {
    int seed, decisions;
    const char *run; // its folder; NULL when it was not kept
    Machine machine;
    bool identical; // all three arms ran the same code; else only base and control did
    double confidence;
    VEC(BenchmarkCalibration) benchmarks;
    VEC(Uncalibrated) uncalibrated;
    Recommendation *recommendation; // for every metric that has one; NULL when none has
    Warnings warnings;
} Calibration;

typedef struct {
    const char *folder; // of a saved run
    Strings only;       // globs of benchmarks or rows; empty for all
    double confidence;
    int seed;
    const EventSink *events;
} CalibrationRequest;

// Fails when the run has nothing with enough rounds.
MUST_CHECK bool calibrate(Arena *arena, const CalibrationRequest *request, Calibration *calibration,
                          Error *error);

void calibration_text(Buffer *out, const Calibration *calibration);
NEVER_NULL cJSON *calibration_json(Arena *arena, const Calibration *calibration);
