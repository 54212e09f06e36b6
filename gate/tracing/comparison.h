// Traced runs of one benchmark in the base and in the candidate, and whether they differ.
#pragma once

#include "build/arms.h"
#include "tracing/provenance/check.h"
#include "tracing/traced_run.h"

// The caller sets the first three. It must not move while it is open.
typedef struct {
    Arena *arena; // for outcomes
    Arms *arms;
    Strings *programs; // gets the names of the native programs that ran and differ

    Arena own, of_subjects;
    const char *folder, *agents;
    Snapshot snapshots[SIDE_COUNT];
    TraceSubject subjects[SIDE_COUNT]; // of the benchmark in hand
    bool overlaps;                     // its sides run at the same time
    CodeCache cache;
    Origins origins;
} Tracing;

typedef struct {
    enum { OUTCOME_SAME, OUTCOME_DIFFERS, OUTCOME_UNKNOWN } kind;
    const char *reason;
    Strings rows;    // that either side ran and can run alone; none unless both got to their last
    bool moved_code; // it is the same, and the files that differ are all machine code, at least one
    bool at_load;    // it differs in what runs whenever a file is loaded
    Strings changes; // as in FootprintVerdict; none when it differs for another reason
    double seconds;  // that the traced runs took
} Outcome;

// With `restores`, whatever a run changes in its arm is put back. Call tracing_close either way.
MUST_CHECK bool tracing_open(Tracing *tracing, const Strings *changed_paths, bool restores,
                             Error *error);
void tracing_close(Tracing *tracing);

// Takes a benchmark in hand. Call tracing_release whether or not it succeeds.
MUST_CHECK bool tracing_take(Tracing *tracing, const Benchmark *benchmark, Error *error);
MUST_CHECK bool tracing_release(Tracing *tracing, Error *error);

// The rows that a side's driver has listed and can run one by one; else none.
const Strings *tracing_listed_rows(const Tracing *tracing, FootprintSide side);

// Runs `rows` on both sides, or everything when there are none.
MUST_CHECK bool tracing_compare(Tracing *tracing, const Strings *rows, Outcome *outcome,
                                Error *error);
