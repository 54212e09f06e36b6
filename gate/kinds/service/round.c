#include "kinds/service/round.h"

#include "kinds/service/doubt.h"
#include "proc/machine.h"
#include "proc/usage.h"

#include <math.h>

#define COUNTERS_TIMEOUT 10.0
// Of all processors: from here on, the generator's lag may be the arms' own doing.
#define CROWDED_SHARE 0.35
// From here on, arms would mostly measure their queueing for a processor.
#define OVERLOAD_SHARE 0.7
// Of the requests: from here on, waiting for a connection reaches the p95.
#define QUEUED_SHARE 0.05

typedef struct {
    Fleet *fleet;
    RoundShape shape;
    RoundRecord *record;
} Loading;

static void observe(void *context, const Observation *observation) {
    Loading *loading = context;
    ArmRecord *arm = &loading->record->arms[observation->peer];
    timeline_add(&arm->timeline, observation);
    if (observation->number < loading->shape.warmup) {
        totals_add(arm->warmup, observation);
        return;
    }
    totals_add(arm->all, observation);
    arm->bytes[observation->request] += observation->failed ? 0 : observation->size;
    arm->responses[observation->request] += !observation->failed;
    if (observation->failed && observation->end != RESPONSE_TIMED_OUT &&
        !arm->errors[observation->request].failed)
        arm->errors[observation->request] = *observation;
    size_t row = loading->fleet->mix->rows[observation->request];
    if (row != MIX_NO_ROW)
        totals_add(&arm->named[row], observation);
}

static void open_record(Loading *loading, Server *server) {
    Arena *arena = server->arena;
    RoundShape shape = loading->shape;
    loading->record->arms[server->arm] = (ArmRecord){
        .server = server,
        .warmup = ARENA_NEW(arena, Totals),
        .all = ARENA_NEW(arena, Totals),
        .named = ARENA_ARRAY(arena, Totals, loading->fleet->mix->row_names.count),
        .bytes = ARENA_ARRAY(arena, double, loading->fleet->mix->count),
        .responses = ARENA_ARRAY(arena, double, loading->fleet->mix->count),
        .errors = ARENA_ARRAY(arena, Observation, loading->fleet->mix->count),
        .seconds = (double)shape.measured / server->session->benchmark->load.rate,
        .timeline = timeline_make(arena, 0, shape.warmup + shape.measured, shape.block_size,
                                  server->session->benchmark->load.rate),
    };
}

static bool read_counters(Server *server, Counters *counters, Error *error) {
    const LoadSettings *load = &server->session->benchmark->load;
    Arena *arena = server->arena;
    Placeholders placeholders = workspace_placeholders(&server->session->workspaces[server->arm]);
    LocalRequest request;
    LocalResponse response;
    if (!workload_plain_get(arena, load->counters, &placeholders, &request, error))
        return false;
    request.keep_response = COUNTERS_SIZE_LIMIT;
    if (!loopback_ask(server->loopback, arena, server->arm, &request,
                      fmax(COUNTERS_TIMEOUT, load->timeout), &response, error))
        return false;
    Error problem;
    if (response.end != RESPONSE_WHOLE || response.status / 100 != 2)
        server_fail(server, text_format(arena, "gave no counters: GET %s gave %s", load->counters,
                                        response_describe(arena, response.end, response.status)));
    else if (!counters_parse(arena, response.body, counters, &problem))
        server_fail(server, text_format(arena, "gave unreadable counters at %s: %s", load->counters,
                                        problem.message));
    return true;
}

// Nothing is in flight at either end of the measured requests, so counters count exactly those.
static bool read_all_counters(Loading *loading, bool after, Error *error) {
    Fleet *fleet = loading->fleet;
    for (Server *server = fleet->servers; server < fleet->servers + fleet->count; server++) {
        ArmRecord *arm = &loading->record->arms[server->arm];
        if (server_is_up(server) && fleet->session->benchmark->load.counters &&
            !read_counters(server, after ? &arm->counters_after : &arm->counters_before, error))
            return false;
    }
    return true;
}

// Called before the load and after it, each arm is left with the difference. Returns the CPU time
// of all.
static double read_usage(Loading *loading) {
    Fleet *fleet = loading->fleet;
    double total = 0;
    for (Server *server = fleet->servers; server < fleet->servers + fleet->count; server++) {
        if (!server_is_up(server))
            continue;
        ArmRecord *arm = &loading->record->arms[server->arm];
        TreeUsage usage = usage_of_descendants(supervisor_pid(server->supervisor), false);
        arm->cpu = fmax(usage.cpu - arm->cpu, 0);
        arm->memory_gain = usage.memory - arm->memory_gain;
        total += arm->cpu;
    }
    return total;
}

static void note_use_of_machine(Loading *loading, const LoadReport *report, double cpu) {
    Fleet *fleet = loading->fleet;
    double seconds = (double)loading->shape.measured / fleet->session->benchmark->load.rate;
    // Over the time that the load should have taken: what the arms need, not what they got.
    loading->record->cores_needed = (cpu + report->cpu) / seconds;
    double share = fleet->count > 1 ? loading->record->cores_needed / machine_cores() : 0;
    loading->record->overload = fleet->count > 1 && report->saturated ? OBSTACLE_SATURATED
                                : share > OVERLOAD_SHARE              ? OBSTACLE_OVERLOAD
                                                                      : OBSTACLE_NONE;
    loading->record->crowded = share > CROWDED_SHARE;
    for (size_t i = 0; i < fleet->count; i++)
        loading->record->arms[fleet->servers[i].arm].report = report;
}

const Totals *record_totals(const ArmRecord *record, size_t index) {
    return index == 0 ? record->all : &record->named[index - 1];
}

static const char *find_doubt(Arena *arena, const RoundRecord *record, RoundShape shape,
                              size_t index) {
    Compared compared = {.top_quantile = shape.top_quantiles[index]};
    for (const ArmRecord *arm = record->arms; arm < record->arms + ARM_COUNT; arm++)
        if (arm->server)
            compared.of[compared.count++] = &record_totals(arm, index)->latency;
    const char *doubt = NULL;
    for (const ArmRecord *arm = record->arms; arm < record->arms + ARM_COUNT; arm++)
        if (arm->server && !doubt)
            doubt = load_doubt(arena, arm->report, &compared);
    return doubt;
}

static void warn_of_queue(Session *session, const LoadReport *report) {
    if (!report || (double)report->queued <= QUEUED_SHARE * (double)report->lag.count)
        return;
    int connections = session->benchmark->load.connections;
    warnings_add(
        session->arena, &session->warnings,
        (Warning){"connection_limit",
                  text_format(session->arena,
                              "requests had to wait for one of %d connection%s, and that "
                              "wait is in their latency",
                              connections, text_plural((size_t)connections)),
                  "raise `load.connections`, or lower a `rate` that the server cannot hold"});
}

static bool run_load(Loading *loading, Error *error) {
    Fleet *fleet = loading->fleet;
    LoadReport *report = ARENA_NEW(fleet->arena, LoadReport);
    LoadPlan warmup = {.count = loading->shape.warmup, .observe = observe, .context = loading};
    LoadPlan measured = warmup;
    measured.first = loading->shape.warmup;
    measured.count = loading->shape.measured;
    if (!fleet_start(fleet, error) || !fleet_load(fleet, warmup, report, error) ||
        !read_all_counters(loading, false, error))
        return false;
    read_usage(loading);
    if (!fleet_mark_steady(fleet, error) || !fleet_load(fleet, measured, report, error) ||
        !fleet_mark_steady(fleet, error))
        return false;
    note_use_of_machine(loading, report, read_usage(loading));
    return read_all_counters(loading, true, error) && fleet_stop(fleet, error);
}

bool service_run_round(Session *session, Arena *scratch, const Mix *mix, RoundShape shape,
                       Round *round, RoundRecord *record, Error *error) {
    *record = (RoundRecord){.reuse_seen = shape.reuse_seen};
    double seconds = (double)(shape.warmup + shape.measured) / session->benchmark->load.rate;
    Fleets fleets = fleets_for(round, (Fleet){session, scratch, mix, seconds, .lead = shape.lead},
                               round->samples);
    VEC_EACH (fleet, &fleets) {
        fleet->reuse_seen = record->reuse_seen;
        Loading loading = {fleet, shape, record};
        for (size_t i = 0; i < fleet->count; i++)
            open_record(&loading, &fleet->servers[i]);
        bool ok = run_load(&loading, error);
        record->reuse_seen = fleet->reuse_seen;
        fleet_close(fleet);
        if (!ok)
            return false;
    }
    for (size_t index = 0; index <= mix->row_names.count && !round->doubt; index++)
        round->doubt = find_doubt(scratch, record, shape, index);
    round->doubt_may_pass = true;
    for (const ArmRecord *arm = record->arms; arm < record->arms + ARM_COUNT; arm++)
        round->doubt_may_pass &= !(arm->report && arm->report->saturated);
    if (round->phase == PHASE_MEASURE && !round->doubt && !record->overload)
        warn_of_queue(session, record->arms[ARM_CANDIDATE].report);
    return true;
}
