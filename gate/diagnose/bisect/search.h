// Which commit to measure next. Pure: the caller builds and measures.
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef enum { PROBE_UNTESTED, PROBE_FAST, PROBE_SLOW, PROBE_BROKEN } ProbeState;

// "untested", "fast", "slow", "broken", NULL
extern const char *const probe_state_names[];

typedef struct {
    ProbeState state;
    bool reaches; // its change can reach the benchmark, by the policy's `paths`
} Probe;

// The first slow commit, and the last fast one before it.
typedef struct {
    size_t fast, slow;
} Bounds;

// `probes` is a line of commits, oldest first. The first is fast and the last slow.
Bounds search_bounds(const Probe *probes, size_t count);

// False when every commit between the bounds is broken, or there is none.
bool search_next(const Probe *probes, size_t count, size_t *next);
