// Which trial of a benchmark comes next. Pure: it does no I/O and reads no clock.
#pragma once

#include "schedule/warmup.h"
#include "verdict/tally.h"

typedef struct {
    const Benchmark *benchmark;
    bool added;        // the base need not be able to run it
    bool base_unbuilt; // and could not even build it
    Strings rows;      // the only ones to measure; empty for all
    bool partial;      // `rows` leaves out some that the benchmark has
    double confidence;
    size_t policy_size;             // the enabled benchmarks that share the risk of a false red
    const Acceptances *acceptances; // may be NULL
    int seed;
    double budget;   // seconds after which only what would lack a verdict goes on
    double deadline; // the time after which nothing does; 0 for none
    bool fail_fast;  // nothing goes on once a row is red
    bool patient;    // a red row takes no rounds from the others
    // For a caller that needs less than every verdict: asked after each round. May be NULL.
    bool (*is_enough)(const void *context, const Tally *tally);
    const void *context;
} ScheduleTerms;

enum { PLANNED_VALIDATION_ROUNDS = 2 };

typedef enum { STAGE_WARMING, STAGE_MEASURING, STAGE_VALIDATING, STAGE_DONE } Stage;

// The rows that are run together, and so share a method. Each row's evidence is in the tally.
typedef struct {
    Stage stage;
    Strings rows, open_rows; // empty for all
    PairingChoice pairing;
    WarmupState warmup;
    Tally tally;
    Method method;   // of the rounds in the tally
    size_t taken[3]; // trials so far, by phase
    double trial_seconds;
    size_t doubted; // rounds that were set aside
    const char *doubt;
    bool doubt_may_pass; // as in the last of them
    Tally with_doubted;  // every measured round
    const char *cut_short;
    bool self_contained; // several of its rounds may run at once
    bool skipped;        // its rows were listed, but no arm gives them
} Track;

typedef struct {
    Arena *arena; // holds the state, and later the results
    ScheduleTerms terms;
    const KindTraits *traits;
    double began;
    bool candidate_only;
    const char *why_new;
    int trials;
    VEC(Track) tracks;
    bool by_group;       // each track has a group of rows that the driver listed
    size_t next_track;   // whose turn it is
    size_t tracks_begun; // that have had a round
    bool has_measured, has_red;
    double last_without_red; // the time
    Warnings warnings;
} Schedule;

// Starts a schedule at the time `now`. All times are seconds on one clock of the caller's.
Schedule schedule_begin(Arena *arena, const ScheduleTerms *terms, const KindTraits *traits,
                        double now);

// Before the first trial, takes the traits of the driver that the session started with, and the
// groups of rows that it can run apart. There may be none.
void schedule_adopt(Schedule *schedule, const KindTraits *traits, const RowGroups *groups);

// Fills in the next trials, at most `room`, and returns their number, which is 0 when measuring is
// over. Several may run side by side. All must be recorded before the next call.
size_t schedule_next(Schedule *schedule, double now, Trial *trials, size_t room);

// Takes in the result of a trial from schedule_next. Nothing of `result` is kept. It fails on
// values that cannot be compared, and on a metric that the policy names and no row has.
MUST_CHECK bool schedule_record(Schedule *schedule, const Trial *trial, const TrialResult *result,
                                Error *error);

// Takes in a failure outside the trials, as of `setup` or a soak. `candidate` is that arm's own
// sample, and may be NULL when it did not run.
void schedule_fail(Schedule *schedule, Failure failure, const Sample *candidate);

// Whether the deadline has passed, in which case the schedule ends.
bool schedule_is_late(Schedule *schedule, double now);

// Whether a failure has ended the benchmark.
bool schedule_has_failed(const Schedule *schedule);

// A trial of the arms that take part, in their own order and with the method chosen so far.
Trial schedule_arms(const Schedule *schedule);

// The results so far. `interrupted` says that the run is ending before the schedule has.
BenchmarkResults schedule_conclude(Schedule *schedule, bool interrupted);

// A tally with the rows of all tracks, for what is asked of the benchmark as a whole.
Tally schedule_whole_tally(const Schedule *schedule);

// For a progress line.
typedef struct {
    const char *stage; // such as "warming up"
    size_t done, total;
    double seconds_left; // NaN when unknown
} Progress;

// How far the schedule is, while `trial` runs. The text is allocated in `arena`.
Progress schedule_progress(Arena *arena, const Schedule *schedule, const Trial *trial, double now);

// Whether the track takes further rounds although the time budget is spent.
bool track_outlasts_budget(const Schedule *schedule, const Track *track);
