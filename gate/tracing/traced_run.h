// Untimed, traced runs of one benchmark in one arm, each from `setup` to `teardown`.
#pragma once

#include "footprint/accesses.h"
#include "kinds/session.h"
#include "tracing/snapshot.h"

// The caller sets the first four. It must not move while it is open.
typedef struct {
    const Benchmark *benchmark;
    const Snapshot *snapshot; // of the arm
    const char *agents;       // NULL for one run that gives only accesses
    const char *folder;       // its own, removed when it is closed

    // When not 0, `setup` has run here before. It may then fail, and is ended after this long.
    unsigned setup_again;
    double limit;        // seconds after which a run is ended; 0 for the policy's own
    bool start_is_known; // as in Trial; may be set between runs
    bool polled;         // as in Recording; may be set between runs

    Workspace workspaces[ARM_COUNT];
    Session session;
    Snapshot when_ready; // what each run starts from
} TraceSubject;

typedef struct {
    Footprint *footprint; // NULL without agents
    Accesses accesses;
    bool polled;         // ptrace is forbidden, so the accesses are only those that /proc showed
    const char *failure; // a clause; NULL when it ran to a good end
    bool cut_short;      // the failure is not just a test's
    bool stopped;        // at a limit
    int exit_code;
    Strings tests; // or rows that ran, when each can be run alone
} TracedRun;

// Call trace_subject_close whether or not it succeeds.
MUST_CHECK bool trace_subject_open(Arena *arena, TraceSubject *subject, Error *error);

// Runs only the rows in `tests`, where it can and unless that is empty. A program that fails is an
// outcome. What the run changed in the arm is put back.
MUST_CHECK bool trace_subject_run(Arena *arena, TraceSubject *subject, const Strings *tests,
                                  TracedRun *run, Error *error);

// The arm may still hold what its driver made, until the snapshot is restored.
void trace_subject_close(TraceSubject *subject);
