// The ways in which one policy is looser than another, gathered so that a change at the top level
// is told once and not for every benchmark.
#pragma once

#include "base/map.h"
#include "policy/policy.h"

typedef struct {
    const char *change;
    Strings subjects; // benchmarks and suites; empty when it is about the whole policy
} Loosening;

typedef struct {
    Arena *arena;
    const char *subject; // what is being compared; NULL for the policy as a whole
    VEC(Loosening) found;
    Map index;
} Comparison;

PRINTF_LIKE(2, 3) void loosening_note(Comparison *comparison, const char *format, ...);

// Thresholds, absolute settings and what is gated, for the benchmark, its metrics and its rows.
void loosening_compare_rules(Comparison *comparison, const Benchmark *base,
                             const Benchmark *candidate);
