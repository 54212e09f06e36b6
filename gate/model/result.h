// The result of a run: all that reports, publishing and history see.
#pragma once

#include "model/explanation.h"
#include "model/finding.h"
#include "model/sample.h"
#include "model/series.h"
#include "model/suite_result.h"

#define RESULT_SCHEMA_VERSION 1

typedef enum { VERDICT_NONE, VERDICT_GREEN, VERDICT_RED } Verdict;

typedef enum {
    STATUS_INCONCLUSIVE,
    STATUS_OK,
    STATUS_IMPROVED,
    STATUS_REGRESSED,
    STATUS_FAILED,
    STATUS_STOPPED,
    STATUS_DIFFERENT,
    STATUS_ACCEPTED,
    STATUS_NEW,
    STATUS_REMOVED,
    STATUS_BASE_FAILED,
    STATUS_WORSE, // beyond its allowance, but not gated
    STATUS_SKIPPED,
} Status;

typedef enum { SOAK_NONE, SOAK_COMPLETE, SOAK_INCOMPLETE } SoakEnd;

extern const char *const verdict_names[], *const status_names[], *const soak_end_names[];

// A number that is not known is NaN here and null in JSON.
typedef struct {
    const char *name, *unit;
    Better better;
    bool direction_unknown; // `better` is only assumed; not stored
    bool gated;
    bool is_intended; // an acceptance covers the change, be it red or not; not stored
    Status status;
    const char *reason; // NULL when the status says it all
    double base, candidate;
    double change;      // candidate / base − 1
    double interval[2]; // of the change
    double control_change;
    double threshold, floor, max_regression, limit; // as they applied
    // The value of each round that the verdict rests on.
    Numbers base_rounds, control_rounds, candidate_rounds;
} MetricResult;

typedef struct {
    const char *name;
    const char *parent; // for NAME/ROW, the policy's benchmark NAME
    Status status;
    Verdict verdict; // the colour of that status under the policy; none when it was not measured
    const char *reason;
    const char *remedy;  // what would give it a verdict, or clear an objection; may be NULL
    const char *trailer; // the Perf-Accept line that clears its red; NULL when none is known to
    const char *selected_because;
    const char *load; // what a service was sent, in words; on its first row
    StopCause stopped_by;
    const char *log; // the end of what a failed or stopped program printed
    int rounds;
    Pairing pairing; // solo or lockstep, once measured
    const char *pairing_reason;
    double seconds;
    VEC(MetricResult) metrics; // the main one first
    bool has_other_doubt;      // stalls, or a sign of unlike work, whatever decided it; not stored
    Findings findings;
    Warnings warnings;
    WarmupCurve *warmup;
    Distributions distributions;
    LoadCurves load_curves;
    Numbers memory_gains[ARM_COUNT]; // bytes, over each round's load; not stored
    SoakEnd soak;
    SeriesList series;
    Explanation *explanation;
} BenchmarkResult;
typedef VEC(BenchmarkResult) BenchmarkResults;

// A side of the comparison: a commit, or for `compare` a command.
typedef struct {
    const char *commit, *subject;
    const char *date;   // the committer's, in UTC
    const char *reason; // how it was chosen
    bool uncommitted;   // the work tree on top of `commit`
    const char *command;
} Side;

typedef struct {
    const char *commit, *subject, *author;
} ListedCommit;

// The commits that the candidate has and the base lacks.
typedef struct {
    int count;
    bool partial;             // a shallow clone may lack some
    VEC(ListedCommit) newest; // the newest first; a long list is cut
} CommitRange;

typedef struct {
    const char *cpu, *kernel, *architecture;
    int cores;
    double memory;
} Machine;

typedef struct {
    int index, count;   // from 1
    Strings everything; // all that was selected, over all shards
} Shard;

typedef struct {
    const char *kind, *message, *hint;
    bool from_rows;     // it only lists the benchmarks and suites that have no verdict
    const char *detail; // quoted material, such as the end of a build's log
} ResultError;

typedef struct {
    Arm arm;
    double seconds;
    bool cached; // it is a copy of a kept build
} BuildResult;

typedef struct {
    int schema_version;
    Verdict verdict;
    const char *summary; // the closing sentence
    ResultError *error;  // why there is no verdict
    const char *id;
    const char *version; // of perfgate
    const char *started; // in UTC
    double seconds;
    int seed;
    Side base, candidate;
    CommitRange *commits; // NULL when there are none
    const char *policy;   // its path as the user would name it
    const char *policy_digest;
    const char *profile;
    const char *repeat; // the command that repeats the run
    Shard *shard;
    Machine machine;
    VEC(BuildResult) builds;
    BenchmarkResults benchmarks;
    SuiteResults suites;
    const char *health; // one sentence on the soaks, when there were any
    Warnings warnings;
} Result;

// A metric with every number unknown.
MetricResult metric_result_blank(const char *name, const char *unit);

// Makes base, candidate and change agree, which two medians and a median of paired ratios need not.
// The candidate is derived from the other two or, where a limit bounds it, the base is.
void benchmarks_reconcile(BenchmarkResults *benchmarks);

bool benchmarks_have_red(const BenchmarkResults *benchmarks);

bool result_compares_commit_with_itself(const Result *result);

// The gated metric that decided the benchmark's status, else its first; NULL when it has none.
const MetricResult *benchmark_deciding_metric(const BenchmarkResult *benchmark);

// Whether a base unit is a time or a rate.
bool unit_is_speed(const char *unit);

// Whether a metric that is not gated has surely changed, for better or worse.
bool metric_has_moved(const MetricResult *metric);

// Whether such a metric of it has changed for the worse.
bool benchmark_has_worsened(const BenchmarkResult *benchmark);

// Whether it has no verdict because its required rounds were not all taken.
bool benchmark_is_unmeasured(const BenchmarkResult *benchmark);

// Under COLOUR_AUTO an inconclusive status has no verdict, unless its evidence gives it one.
Verdict status_verdict(Status status, Colour inconclusive, Colour removed);

// Sets the verdict and the summary from the benchmarks and suites, and `error` when there is no
// verdict. A result that already has an error keeps it.
void result_conclude(Arena *arena, Result *result);
