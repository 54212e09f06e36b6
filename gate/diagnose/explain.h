// Which functions made a benchmark slower: profiles of both arms, compared.
#pragma once

#include "build/arms.h"
#include "kinds/session.h"

typedef enum {
    EXPLAIN_SAMPLING,
    EXPLAIN_COMPLETE,
    EXPLAIN_LEVELWISE,
    EXPLAIN_UNTIL_SOURCE_CHANGE,
} ExplainMode;
extern const char *const explain_mode_names[];

// The sessions of a harness that has listed its rows, which serve for one row after another. Zero
// it first, and give it to explain_release in the end.
typedef struct {
    Arena arena;
    Session sessions[ARM_COUNT];
} ExplainSessions;

typedef struct {
    const Benchmark *benchmark;
    const char *row; // of a harness or tests; NULL for all of it
    Arms *arms;      // built
    const Strings *changed_paths;
    ExplainMode mode;
    double known_change;  // by how much the gate found it slower; 0 when it has not measured it
    double known_seconds; // that the gate found an operation of the row to take in the base, or 0
    const char *known_cause; // the function that another row of the benchmark has named, or NULL
    double deadline;         // on clock_now; 0 for none
    double share_ends;  // when others wait: after this it takes only the fewest pairs; 0 for never
    double least_share; // of the run, for a node to be kept in the tree
    const EventSink *events;
    ExplainSessions *kept; // may be NULL
} ExplainRequest;

// Runs the benchmark's `setup` and `teardown` too.
MUST_CHECK bool explain(Arena *arena, const ExplainRequest *request, Explanation *explanation,
                        Error *error);

// Readies the request's `kept` sessions, as `explain` otherwise does: a harness lists its rows,
// which may mean building it.
MUST_CHECK bool explain_prepare(const ExplainRequest *request, Error *error);

// Stops the sessions and runs `teardown`.
void explain_release(ExplainSessions *kept, const EventSink *events);

// Explains a run's regressed benchmarks, the worst first, within the policy's budget and
// `deadline`, which may be 0. What it cannot explain gets a warning; no status changes, whatever
// happens.
void explain_regressions(Arena *arena, const Plan *plan, Arms *arms, double deadline,
                         const EventSink *events, Result *result);
