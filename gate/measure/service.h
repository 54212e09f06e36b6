// Services: fresh servers under open-loop load.
#pragma once

#include "measure/meter.h"

extern const Meter service_meter;

#define SOAK_POINT_LIMIT 1000

typedef struct {
    // For each arm that ran to the end: "latency" (the mean of the requests due in a window, s),
    // "throughput" (1/s), "errors" (a share of the requests), "memory" (B), "descriptors" and
    // "threads". Only name, unit, arm, times and values are set. Windows are evenly spaced; one
    // in which every request failed has no latency.
    SeriesList series;
    Sample samples[ARM_COUNT]; // how each arm ended; they have no rows
    bool together;             // the arms ran at the same time, and so met the same machine
    const char *doubt;         // as in Round
} ServiceSoak;

// One load of Benchmark.soak seconds on each arm, between `setup` and `teardown`. The arms run
// together unless the policy or bench->method says solo, or they turn out not to fit. It does not
// need the meter to have been started. The outcome lives in bench->arena.
MUST_CHECK bool service_soak(Bench *bench, ServiceSoak *soak, Error *error);
