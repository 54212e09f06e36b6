#include "kinds/service/fleet.h"

#include "base/hash.h"
#include "kinds/service/ready.h"
#include "model/steady.h"
#include "proc/machine.h"

#include <math.h>
#include <string.h>

// A supervisor reports a death a moment after the connections have broken.
#define DEATH_NOTICE 0.25
// Servers that start together share the processors, which makes a difference between them look
// smaller. So they start in turn while the candidate seems slower by this much.
#define SUSPECT_LEAD 0.05

void fleet_add(Fleet *fleet, Arm arm, Sample *sample) {
    if (session_has_arm(fleet->session, arm))
        fleet->servers[fleet->count++] = (Server){.session = fleet->session,
                                                  .arena = fleet->arena,
                                                  .reuse_seen = &fleet->reuse_seen,
                                                  .arm = arm,
                                                  .sample = sample,
                                                  .load_seconds = fleet->load_seconds};
}

// With one direction of turns, each arm would mostly come after the same other one.
static Arm arm_at(const Round *round, size_t place) {
    bool mirrored = round->method.pairing == PAIRING_LOCKSTEP && round->number % 2 == 0;
    return round->order[mirrored ? (ARM_COUNT - place) % ARM_COUNT : place];
}

Fleets fleets_for(const Round *round, Fleet like, Sample *samples) {
    size_t count = round->method.pairing == PAIRING_LOCKSTEP ? 1 : ARM_COUNT;
    Fleets fleets = {ARENA_ARRAY(like.arena, Fleet, count), count, count};
    VEC_EACH (fleet, &fleets)
        *fleet = like;
    for (size_t place = 0; place < ARM_COUNT; place++)
        fleet_add(&fleets.items[place % count], arm_at(round, place),
                  &samples[arm_at(round, place)]);
    return fleets;
}

// A port that was free when it was chosen can be taken before the server gets to it.
static bool lost_its_port(const Server *server) {
    return server->port && server->sample->end == SAMPLE_FAILED && server->port_was_taken;
}

static bool launch(Fleet *fleet, Server *servers, size_t count, Error *error) {
    // No `prepare` runs while another server's start is being timed.
    for (size_t i = 0; i < count; i++) {
        servers[i].loopback = fleet->loopback;
        if (!server_prepare(&servers[i], fleet->mix, error))
            return false;
    }
    for (size_t i = 0; i < count; i++)
        if (servers[i].sample->end == SAMPLE_MEASURED && !server_start(&servers[i], error))
            return false;
    return servers_await_ready(servers, count, error);
}

static void refuse_shared_port(Fleet *fleet, Server *server) {
    for (const Server *other = fleet->servers; other < server; other++)
        if (server_is_up(server) && server_is_up(other) && other->port == server->port)
            server_fail(server, text_format(fleet->arena, "shares port %d with the %s",
                                            server->port, arm_names[other->arm]));
}

static bool launch_all(Fleet *fleet, Error *error) {
    StartupLead *lead = fleet->lead;
    size_t together = lead && lead->log_sum > SUSPECT_LEAD * lead->starts ? 1 : fleet->count;
    for (size_t i = 0; i < fleet->count; i += together)
        if (!launch(fleet, fleet->servers + i, together, error))
            return false;
    double logs = 0;
    for (Server *server = fleet->servers; server < fleet->servers + fleet->count; server++)
        logs += log(server->startup) * (server->arm == ARM_CANDIDATE ? 1 : -0.5);
    if (lead && fleet->count == ARM_COUNT && isfinite(logs))
        *lead = (StartupLead){lead->log_sum + logs, lead->starts + 1};
    return true;
}

bool fleet_start(Fleet *fleet, Error *error) {
    if (!loopback_open(&fleet->loopback, error) || !launch_all(fleet, error))
        return false;
    for (Server *server = fleet->servers; server < fleet->servers + fleet->count; server++) {
        if (lost_its_port(server) && !launch(fleet, server, 1, error))
            return false;
        refuse_shared_port(fleet, server);
        if (fleet->mix && !server_log_in(server, error))
            return false;
    }
    return true;
}

typedef struct {
    const LoadPlan *plan;
    bool lost_contact[ARM_COUNT];
} Watch;

static void watch_and_pass_on(void *context, const Observation *observation) {
    Watch *watch = context;
    if (observation->end == RESPONSE_REFUSED || observation->end == RESPONSE_BROKEN)
        watch->lost_contact[observation->peer] = true;
    if (watch->plan->observe)
        watch->plan->observe(watch->plan->context, observation);
}

bool fleet_load(Fleet *fleet, LoadPlan plan, LoadReport *report, Error *error) {
    const LoadSettings *settings = &fleet->session->benchmark->load;
    Watch watch = {.plan = &plan};
    const Trial *trial = fleet->session->trial;
    // Each round has a draw of its own, so that no verdict rests on one. Queues would blur the fall
    // of latency that a warm-up trial looks for.
    const uint64_t draw[] = {(uint64_t)trial->seed, (uint64_t)trial->number, plan.count};
    LoadPlan watched = {
        .rate = plan.rate > 0 ? plan.rate : settings->rate,
        .timeout = settings->timeout,
        .arrivals = {trial->phase == PHASE_WARMUP ? ARRIVALS_EVEN : settings->arrivals,
                     hash_bytes(HASH_START, draw, sizeof draw), plan.arrivals.span},
        .first = plan.first,
        .count = plan.count,
        .observe = watch_and_pass_on,
        .context = &watch};
    for (Server *server = fleet->servers; server < fleet->servers + fleet->count; server++)
        if (server_is_up(server) && (!plan.target_count || plan.targets[0].peer == server->arm))
            watched.targets[watched.target_count++] =
                (LoadTarget){server->arm, &server->workload, supervisor_fd(server->supervisor)};
    if (!load_run(fleet->loopback, &watched, report, error))
        return false;
    for (Server *server = fleet->servers; server < fleet->servers + fleet->count; server++) {
        double patience = watch.lost_contact[server->arm] ? DEATH_NOTICE : 0;
        if (server_is_up(server) && supervisor_wait(server->supervisor, patience))
            server_fail(server, "ended under load");
    }
    return true;
}

bool fleet_is_up(const Fleet *fleet) {
    for (size_t i = 0; i < fleet->count; i++)
        if (!server_is_up(&fleet->servers[i]))
            return false;
    return true;
}

bool fleet_mark_steady(const Fleet *fleet, Error *error) {
    for (size_t i = 0; i < fleet->count; i++)
        if (!steady_mark(&trial_arm(fleet->session->trial, fleet->servers[i].arm)->env, error))
            return false;
    return true;
}

bool fleet_stop(Fleet *fleet, Error *error) {
    // The side that closes first keeps its port in TIME_WAIT, and that should not be the server.
    loopback_close(fleet->loopback);
    fleet->loopback = NULL;
    for (size_t i = 0; i < fleet->count; i++)
        server_terminate(&fleet->servers[i]);
    for (size_t i = 0; i < fleet->count; i++)
        if (!server_finish(&fleet->servers[i], error))
            return false;
    return true;
}

void fleet_close(Fleet *fleet) {
    loopback_close(fleet->loopback);
    fleet->loopback = NULL;
    for (size_t i = 0; i < fleet->count; i++)
        server_close(&fleet->servers[i]);
}

uint64_t service_requests_in(const Benchmark *benchmark, double seconds) {
    return (uint64_t)fmin(fmax(round(benchmark->load.rate * seconds), 1), 1e15);
}

uint64_t service_stated_warmup(const Benchmark *benchmark) {
    Warmup warmup = benchmark->load.warmup;
    if (warmup.kind == WARMUP_AUTO || warmup.amount <= 0)
        return 0;
    return warmup.kind == WARMUP_DURATION ? service_requests_in(benchmark, warmup.amount)
                                          : (uint64_t)fmin(warmup.amount, 1e15);
}
