// What one round measured.
#pragma once

#include "base/limits.h"
#include "model/arm.h"
#include "model/settings.h"

#include <stdint.h>

typedef struct {
    const char *name;
    double value; // finite, in the base unit
    const char *unit;
    Better better;
    bool gated; // unless the policy says otherwise
    // What the value would be had the warm-up inside this process been kept; 0 when none was cut.
    double with_warmup;
    double mean; // of the samples whose median the value is; 0 when not known
    // The step of the clock or of the last printed digit, in the base unit; 0 when it is of no
    // account. With `may_be_exact` the value need not come from a clock at all, and the step
    // counts only once the value has been seen to vary.
    double tick;
    bool may_be_exact;
    // When the value sums up several runs that were interleaved with the other arms', each run's.
    Numbers runs;
} MetricValue;

// The values of one benchmark. A harness's row, a test or a named request becomes the benchmark
// NAME/ROW; a NULL name stands for the benchmark itself.
typedef struct {
    const char *name;
    const char *error;       // set when the row reported one; it then has no values
    VEC(MetricValue) values; // the main one first
} Row;
typedef VEC(Row) Rows;

typedef enum { SAMPLE_MEASURED, SAMPLE_FAILED, SAMPLE_STOPPED } SampleEnd;

// What a program printed, without its arm's own folders and whatever the order of the lines.
typedef struct {
    uint64_t whole, words; // the latter leaves out numbers and their units
} OutputDigest;

// What a program left running when it ended.
typedef enum { BACKGROUND_NONE, BACKGROUND_IDLE, BACKGROUND_WORKING } Background;

typedef struct {
    const char *request; // such as "GET /orders"
    const char *row;     // NULL for a request that has no name
    double bytes;        // the mean of the good responses' bodies; NaN when there were none
} ResponseSize;

// One arm's part of a round. One process is one sample, however many iterations it reports.
typedef struct {
    SampleEnd end;
    StopCause stopped_by;
    const char *reason; // unless measured, a clause such as "exited with status 3"
    const char *log;    // unless measured, the end of what it printed
    int exit_code;
    uint64_t output_hash; // of standard output, under same_output
    OutputDigest output;
    Background background;
    VEC(ResponseSize) responses; // for each of a service's requests
    Rows rows;
} Sample;

typedef enum {
    PHASE_MEASURE,
    PHASE_WARMUP,  // never enters a verdict
    PHASE_WITNESS, // solo among lockstep rounds: can withhold green, cannot turn the gate red
} Phase;
extern const char *const phase_names[];

typedef enum {
    TIMING_WALL, // the time that passed, or what the program itself reported
    TIMING_CPU,
} Timing;
extern const char *const timing_names[];

// How the arms share the machine in a round.
typedef struct {
    Pairing pairing; // solo or lockstep; for a service, lockstep is dealing each request to all
    Timing timing;
    double slice; // seconds, in lockstep
    int repeats;  // interleaved runs of a short command that make up one sample
} Method;

#define SOLO_METHOD ((Method){.pairing = PAIRING_SOLO, .timing = TIMING_WALL, .repeats = 1})

typedef struct {
    int number; // from 1, over all phases
    Phase phase;
    Method method;
    Arm order[ARM_COUNT];
    Sample samples[ARM_COUNT]; // by arm
    // Why this round cannot support a green verdict, such as a load generator that fell behind.
    const char *doubt;
    bool doubt_may_pass; // the machine stalled, and the load itself is within reach
} Round;

// Whether no arm's program went wrong.
bool round_all_measured(const Round *round);

// `folders` are left out of the text wherever they stand.
OutputDigest output_digest(const char *text, const Strings *folders);

Row *rows_add(Arena *arena, Rows *rows, const char *name);
void row_add_value(Arena *arena, Row *row, MetricValue reported);
const MetricValue *row_find_value(const Row *row, const char *name);
