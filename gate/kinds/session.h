// A session runs trials of one benchmark through the driver of its kind. Its calls go in this
// order, and each that was made is undone, whether or not it succeeded:
//
//     session_set_up, session_start, session_run..., session_stop, session_tear_down
//
// A program that fails is a sample. These functions fail only on perfgate's own trouble.
#pragma once

#include "kinds/traits.h"
#include "kinds/trial.h"
#include "model/event.h"
#include "model/result.h"
#include "model/soak.h"
#include "workspace/workspace.h"

enum { MOST_JOBS = 64 };

typedef struct Driver Driver;

// The caller fills the first four members and zeroes the rest.
typedef struct {
    Arena *arena; // holds the driver's state and the warnings
    const Benchmark *benchmark;
    Workspace *workspaces;   // by arm; only those of the trials' arms are used
    const EventSink *events; // may be NULL

    const Trial *trial; // the one in hand, for the driver
    // That of the kind. Its `start` may hand the session over to another, with a state of its own.
    const Driver *driver;
    void *state;  // the driver's own
    Strings rows; // that the driver has listed and can run one by one; else empty
    // By arm: a digest of what a build tool adds to the variables of programs that the driver
    // starts in its place. No trace shows where those came from.
    uint64_t launch_digests[ARM_COUNT];
    bool rows_share_start; // one process runs them all, so that several cost little more than one
    RowGroups groups;      // the same rows; a trial takes whole groups
    bool has_neighbours;   // while trials run side by side
    int lane;              // which of those this is, from 0
    bool started;
    bool is_set_up[ARM_COUNT];
    Supervisor *daemons[ARM_COUNT];                // hold what `setup` left running
    Supervisor *supervisors[MOST_JOBS][ARM_COUNT]; // of `run`, by lane
    Warnings warnings;
} Session;

// A driver runs what it is asked to and reports what it saw. It decides nothing about methods,
// rounds or verdicts. Only `run` is required.
struct Driver {
    KindTraits traits;
    size_t state_size; // Session.state is that many zeroed bytes
    bool (*start)(Session *session, Error *error);
    // Fills the result of session->trial, in `scratch`.
    bool (*run)(Session *session, Arena *scratch, TrialResult *result, Error *error);
    // Runs each arm for Benchmark.soak seconds. The readings live in the session's arena.
    bool (*soak)(Session *session, SoakReadings *readings, Error *error);
    // Adds what the driver alone knows to the judged results, such as warm-up curves.
    void (*describe)(Session *session, BenchmarkResults *results);
    // Releases what `start` and the trials took, whatever happened.
    void (*stop)(Session *session);
};

const Driver *kind_driver(const Benchmark *benchmark);

// Runs `setup` in each arm of `arms`. One that fails has that in its entry of `samples`.
MUST_CHECK bool session_set_up(Session *session, const Trial *arms, Sample *samples, Error *error);

// Readies the driver for trials of these arms, as by finding a test runner. No wrapper applies.
MUST_CHECK bool session_start(Session *session, const Trial *arms, Error *error);

// Runs one trial. The result lives in `scratch`.
MUST_CHECK bool session_run(Session *session, Arena *scratch, const Trial *trial,
                            TrialResult *result, Error *error);

// Runs up to MOST_JOBS trials side by side, each on a processor of its own. They must be in
// lockstep on CPU time, and of different groups unless self-contained. Each has its entry of
// `scratch` and `results`.
MUST_CHECK bool session_run_side_by_side(Session *session, Arena *scratch, const Trial *trials,
                                         size_t count, TrialResult *results, Error *error);

// Soaks the trial's arms, together unless its method is solo. The session need not be started.
MUST_CHECK bool session_soak(Session *session, const Trial *trial, SoakReadings *readings,
                             Error *error);

// Adds what the driver knows to the judged results.
void session_describe(Session *session, BenchmarkResults *results);

void session_stop(Session *session);

// Runs `teardown` in each arm that was set up, after a signal too, and ends what `setup` left
// running. A failure becomes a warning, since what was measured stands.
void session_tear_down(Session *session);

// The rest is for drivers.

// Whether the arm takes part in the trial in hand.
bool session_has_arm(const Session *session, Arm arm);

// Runs the benchmark's `prepare` for an arm. If that fails, so has *sample. Otherwise the trial's
// observer is told that the arm's program is about to start, under `supervisor` if that is known.
MUST_CHECK bool session_prepare(Session *session, Arena *scratch, Arm arm,
                                const Supervisor *supervisor, Sample *sample, Error *error);

// Fills in how to start a measured command in an arm, with all that the trial adds.
MUST_CHECK bool session_spec(Session *session, Arena *scratch, Arm arm, const Command *command,
                             ProcessSpec *spec, Error *error);

// The same for the benchmark's `run`.
MUST_CHECK bool session_run_spec(Session *session, Arena *scratch, Arm arm, ProcessSpec *spec,
                                 Error *error);

// Sets the digest of what the arm's program printed. Two commands of `compare` get none.
void sample_set_output(const Session *session, Arm arm, const ProcessOutcome *outcome,
                       Sample *sample);

// Sets the sample's end, reason and log from how its program ended, given the benchmark's
// `exit_codes`.
void sample_set_end(Arena *arena, const Benchmark *benchmark, const ProcessSpec *spec,
                    const ProcessOutcome *outcome, Sample *sample);
