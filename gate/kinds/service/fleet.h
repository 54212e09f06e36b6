// The servers that are up at one time and share one load: every arm's, or a single arm's.
#pragma once

#include "kinds/service/generator.h"
#include "kinds/service/server.h"

// How much longer than the other arms the candidate has taken to start.
typedef struct {
    double log_sum;
    int starts;
} StartupLead;

typedef struct {
    Session *session;
    Arena *arena;
    const Mix *mix;      // NULL when perfgate sends no load itself
    double load_seconds; // about how long they will be under load
    bool reuse_seen;     // by any of them, or in an earlier round: see PeerSettings
    StartupLead *lead;   // kept from round to round; NULL where `startup` is not measured

    Loopback *loopback;
    Server servers[ARM_COUNT]; // in the order of their turns
    size_t count;
} Fleet;

// Takes the arm on unless it has no part in the benchmark.
void fleet_add(Fleet *fleet, Arm arm, Sample *sample);

typedef VEC(Fleet) Fleets;

// Returns copies of the empty fleet `like` for a round: one of all arms, or one for each arm in
// turn, as its method says. `samples` is by arm.
Fleets fleets_for(const Round *round, Fleet like, Sample *samples);

// Starts the servers, waits for them and logs in. Call fleet_close whether or not it succeeds.
MUST_CHECK bool fleet_start(Fleet *fleet, Error *error);

// Returns whether every server is.
bool fleet_is_up(const Fleet *fleet);

// Sends the plan's numbers to the servers that are up, and waits for every response. A plan may
// have a rate and a span of its own, and one target, named by its peer alone; the rest is filled in
// here. An arm is its own peer.
MUST_CHECK bool fleet_load(Fleet *fleet, LoadPlan plan, LoadReport *report, Error *error);

// Tells a profiler, if there is one, that the steady load begins or ends.
MUST_CHECK bool fleet_mark_steady(const Fleet *fleet, Error *error);

// Stops the servers and collects their logs.
MUST_CHECK bool fleet_stop(Fleet *fleet, Error *error);
void fleet_close(Fleet *fleet);

// How many requests fall in that many seconds of the benchmark's load.
uint64_t service_requests_in(const Benchmark *benchmark, double seconds);

// The requests of a warm-up that the policy states; 0 under `auto`.
uint64_t service_stated_warmup(const Benchmark *benchmark);
