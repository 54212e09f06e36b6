// One long run of each arm, of Benchmark.soak seconds, between `setup` and `teardown`. Neither
// kind needs its meter to have been started. The readings live in bench->arena.
#pragma once

#include "measure/meter.h"
#include "model/soak.h"

// Gives "latency" (the mean of the requests due in a window), "throughput", "errors" (a share of
// the requests), "memory", "descriptors" and "threads". Windows are evenly spaced; one in which
// every request failed has no latency. The arms run together unless the policy or bench->method
// says solo, or they turn out not to fit.
MUST_CHECK bool service_soak(Bench *bench, SoakReadings *readings, Error *error);

// A command that runs long enough gives "memory", "descriptors" and "threads" through its first
// run. One that ends is run again and again for the time that is left, and gives "latency",
// "throughput" and each run's peak memory.
MUST_CHECK bool command_soak(Bench *bench, SoakReadings *readings, Error *error);

// Tells, about once a second, how far the soak has come. `who` is an arm's name or "all arms".
void soak_report_progress(const Bench *bench, const char *who, double elapsed, double *reported);

// Copies the samples' texts out of a scratch arena.
void soak_keep_samples(const Bench *bench, SoakReadings *readings);
