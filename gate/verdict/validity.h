// Whether the arms did the same work. Values of different work must not give a green.
#pragma once

#include "base/map.h"
#include "model/result.h"

// Real optimisations reach this now and then; a benchmark that has stopped doing its work, often.
#define SUSPICIOUS_GAIN 5.0

// The responses to one of a service's requests, over the rounds.
typedef struct {
    const char *request, *row;
    size_t rounds, shrunk;
    double base, candidate; // bytes, in the latest round
} ResponseTally;

// Counts of rounds. A zeroed one is empty.
typedef struct {
    size_t rounds;
    size_t output_differs; // base and control printed the same, and the candidate something else
    size_t left_behind[ARM_COUNT], left_working[ARM_COUNT];
    VEC(ResponseTally) responses;
} Validity;

void validity_add(Arena *arena, Validity *validity, const Round *round);

// Returns a request of the row whose response has shrunk in most rounds, or NULL.
const ResponseTally *validity_find_shrunk(const Validity *validity, const char *row);

// A reason to withhold a green. `reason` is NULL when there is none.
typedef struct {
    Status status;
    Verdict verdict;
    const char *reason, *remedy;
} Objection;

// What speaks against a judged row. `row` is its name within the benchmark, or NULL.
Objection validity_objection(Arena *arena, const Validity *validity, const char *row,
                             const BenchmarkResult *result);

// Whether a gated metric gained so much that the benchmark may have stopped doing its work.
bool is_suspicious_gain(const MetricResult *metric);
