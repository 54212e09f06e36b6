// The round loop: one benchmark, from its set-up to its statuses.
#pragma once

#include "model/event.h"
#include "model/result.h"
#include "model/sample_log.h"
#include "tree/site.h"
#include "verdict/tally.h"

typedef struct {
    const Benchmark *benchmark;
    Site *sites;       // by arm, built
    bool added;        // the base need not be able to run it
    bool base_unbuilt; // and could not even build it
    Strings rows;      // the only ones to measure, for a meter that can choose; empty for all
    bool with_soak;    // when the benchmark has one
    double confidence;
    size_t policy_size; // the enabled benchmarks that share the risk of a false red
    const Acceptances *acceptances;
    int seed;
    double budget;   // seconds after which only what looks regressed goes on
    double deadline; // on clock_now, after which nothing does; 0 for none
    SampleLog *log;  // may be NULL
    const EventSink *events;
    // For a caller that needs less than every verdict: asked after each round. May be NULL.
    bool (*is_enough)(const void *context, const Tally *tally);
    const void *context;
} RoundsRequest;

// Appends the benchmark's result, or one for each of its rows. When it fails, as after a signal,
// it still appends what had been measured, with no verdict.
MUST_CHECK bool rounds_run(Arena *arena, const RoundsRequest *request, BenchmarkResults *results,
                           Error *error);
