// Warnings and findings are data, so that every report format shows them.
#pragma once

#include "base/json_map.h"

typedef struct {
    const char *kind;    // a stable word for scripts, such as "noisy_machine"
    const char *message; // what was seen, and its likely cause
    const char *remedy;  // what to try; may be NULL
} Warning;
typedef VEC(Warning) Warnings;

typedef enum { RISK_LOW, RISK_MEDIUM, RISK_HIGH } Risk;
extern const char *const risk_names[];

// Something wrong with a series over time.
typedef struct {
    const char *kind; // "leak", "degradation", "spikes", "surge" or "step"
    Risk risk;
    const char *series;  // "memory", "latency", a CSV column's name…
    const char *message; // its size in the user's terms
    const char *advice;  // likely causes
    bool gated;          // the candidate has it beyond base and control
} Finding;
typedef VEC(Finding) Findings;

extern const JsonShape warning_shape, finding_shape;

// Adds the warning unless the same one is there already.
void warnings_add(Arena *arena, Warnings *warnings, Warning warning);
