// A change to one function moves the others, and their speed depends on their addresses.
#pragma once

#include "build/arms.h"

// One benchmark that has been measured.
typedef struct {
    Arena *arena;
    const Plan *plan;
    const PlanItem *item;
    Arms *arms;
    double deadline;          // the run's, on clock_now; 0 for none
    BenchmarkResults results; // its own
} MovedCode;

typedef VEC(BenchmarkResult *) Suspects;

// The results that are not green for their speed alone, if the change may have moved code by
// accident.
Suspects moved_code_suspects(const MovedCode *moved);

// The rows to run for them; empty for the whole benchmark.
Strings suspects_rows(Arena *arena, Suspects suspects);

// The time at which a search that begins now has to end.
double moved_code_deadline(const MovedCode *moved);

// Traces the suspects, and excuses each that ran only unchanged machine code. Any doubt leaves a
// result as it is, and so does the deadline.
MUST_CHECK bool trace_moved_code(const MovedCode *moved, Error *error);
