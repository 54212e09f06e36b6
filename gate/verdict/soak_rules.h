// What a policy allows one series of a soak.
#pragma once

#include "model/settings.h"
#include "verdict/trend.h"

typedef struct {
    bool gated;
    bool echoes_latency; // it only repeats what the latency shows, and gets no findings
    double threshold;
    double floor, limit; // in the series' unit; 0 and NaN for none
    double max_growth;   // in that unit per second; NaN for none
    Nature nature;
} SoakRules;

MUST_CHECK bool soak_rules_for(const Benchmark *benchmark, const Subject *subject, SoakRules *rules,
                               Error *error);

// Below this, a symptom is the allocator's, the scheduler's or the connection pool's doing.
double soak_resolution(const SoakRules *rules, Pattern pattern);

// How much of a symptom the candidate may have beyond base and control, which have `reference` of
// it. `level` is the series' own, and `seconds` its length.
double soak_allowance(const SoakRules *rules, Pattern pattern, double level, double reference,
                      double seconds);
