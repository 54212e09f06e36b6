// Runs a benchmark of any kind once on the base and once on the candidate, under their recorders.
#pragma once

#include "diagnose/explain/evidence.h"
#include "diagnose/explain/rows.h"
#include "kinds/session.h"
#include "profile/recorder.h"

typedef struct {
    const Benchmark *benchmark;
    const char *row;   // the only one that matters, or NULL
    Session *sessions; // by arm, and set up
    double deadline;   // on clock_now, at which a run is stopped; 0 for none
    Recorder recorders[ARM_COUNT];
    // The arms run at the same time on one processor, and so meet the same machine.
    bool together;
    bool side_by_side; // or each on a processor of its own

    int pairs_run;
} Runner;

// Fills the base's and the candidate's entries of `runs`. A program that fails is an error.
MUST_CHECK bool runner_run_pair(Runner *runner, Arena *scratch, ArmRun *runs, Error *error);

// The same for the candidate alone.
MUST_CHECK bool runner_run_candidate(Runner *runner, Arena *scratch, ArmRun *runs, Error *error);

void runner_close(Runner *runner);
