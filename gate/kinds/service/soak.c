#include "kinds/service/soak.h"

#include "kinds/service/doubt.h"
#include "kinds/service/errors.h"
#include "kinds/service/sampler.h"
#include "kinds/service/sources.h"

#include <math.h>

#define LEAST_WINDOW_SECONDS 0.1
#define LEAST_WINDOW_REQUESTS 5

typedef struct {
    Session *session;
    Arena *scratch;
    SoakReadings *outcome;
    Mix mix;
    uint64_t warmup, requests, window; // in requests
    Server *servers[ARM_COUNT];
    Totals *totals; // by arm
    Timeline timelines[ARM_COUNT];
    double reported; // seconds into the load
} Soak;

static void observe(void *context, const Observation *observation) {
    Soak *soak = context;
    totals_add(&soak->totals[observation->peer], observation);
    timeline_add(&soak->timelines[observation->peer], observation);
    soak_report_progress(soak->session,
                         soak->outcome->together ? "all arms" : arm_names[observation->peer],
                         observation->finished, &soak->reported);
}

static void add_series(Soak *soak, Arm arm, const ServiceSampler *sampler) {
    enum { LATENCY, THROUGHPUT, ERRORS, MEMORY, DESCRIPTORS, THREADS };
    Series series[] = {
        {.name = "latency", .unit = UNIT_SECONDS},
        {.name = "throughput", .unit = UNIT_RATE},
        {.name = "errors", .unit = ""},
        {.name = "memory", .unit = UNIT_BYTES},
        {.name = "descriptors", .unit = ""},
        {.name = "threads", .unit = ""},
    };
    Arena *arena = soak->session->arena;
    const Timeline *timeline = &soak->timelines[arm];
    for (size_t i = 0; i < timeline->count; i++) {
        const Block *block = &timeline->blocks[i];
        double time = ((double)i + 0.5) * timeline->block_seconds;
        if (block->timed > 0)
            series_add_point(arena, &series[LATENCY], time,
                             block->latency_sum / (double)block->timed);
        series_add_point(arena, &series[THROUGHPUT], time,
                         (double)block->answered / timeline->block_seconds);
        if (block->requests > 0)
            series_add_point(arena, &series[ERRORS], time,
                             (double)block->errors / (double)block->requests);
        if (i >= sampler->count)
            continue;
        const TreeUsage *usage = &sampler->readings[arm][i];
        series_add_point(arena, &series[MEMORY], time, usage->memory);
        series_add_point(arena, &series[DESCRIPTORS], time, usage->descriptors);
        series_add_point(arena, &series[THREADS], time, usage->threads);
    }
    for (size_t i = 0; i < COUNT_OF(series); i++) {
        series[i].arm = arm;
        VEC_PUSH(arena, &soak->outcome->series, series[i]);
    }
}

static bool load_and_watch(Soak *soak, Fleet *fleet, Error *error) {
    double rate = soak->session->benchmark->load.rate;
    LoadReport *report = ARENA_NEW(soak->scratch, LoadReport);
    if (!fleet_load(fleet, (LoadPlan){.count = soak->warmup}, report, error))
        return false;
    for (Server *server = fleet->servers; server < fleet->servers + fleet->count; server++) {
        soak->servers[server->arm] = server;
        soak->timelines[server->arm] =
            timeline_make(soak->scratch, soak->warmup, soak->requests, soak->window, rate);
    }
    soak->reported = 0;
    ServiceSampler sampler;
    if (!service_sampler_start(&sampler, fleet, (double)soak->window / rate,
                               (size_t)(soak->requests / soak->window), error))
        return false;
    LoadPlan plan = {.arrivals.span = soak->window,
                     .first = soak->warmup,
                     .count = soak->requests,
                     .observe = observe,
                     .context = soak};
    bool ok = fleet_load(fleet, plan, report, error);
    service_sampler_stop(&sampler);
    if (!ok || !fleet_stop(fleet, error))
        return false;
    for (Server *server = fleet->servers; server < fleet->servers + fleet->count; server++) {
        if (server->sample->end != SAMPLE_MEASURED)
            continue;
        add_series(soak, server->arm, &sampler);
        if (!soak->outcome->doubt)
            soak->outcome->doubt =
                load_doubt(soak->session->arena, report,
                           &(Compared){{&soak->totals[server->arm].latency}, 1, 0.5});
    }
    return true;
}

static Fleet *new_fleet(Soak *soak) {
    Fleet *fleet = ARENA_NEW(soak->scratch, Fleet);
    double requests = (double)(soak->warmup + soak->requests);
    *fleet = (Fleet){.session = soak->session,
                     .arena = soak->scratch,
                     .mix = &soak->mix,
                     .load_seconds = requests / soak->session->benchmark->load.rate};
    return fleet;
}

// Leaves `together` false when a server does not start beside the others.
static bool soak_together(Soak *soak, Error *error) {
    Fleet *fleet = new_fleet(soak);
    EACH_ARM (arm)
        fleet_add(fleet, arm, &soak->outcome->samples[arm]);
    bool ok = fleet_start(fleet, error);
    soak->outcome->together = ok && fleet_is_up(fleet);
    if (ok)
        ok =
            soak->outcome->together ? load_and_watch(soak, fleet, error) : fleet_stop(fleet, error);
    fleet_close(fleet);
    return ok;
}

static bool soak_in_turn(Soak *soak, Error *error) {
    bool ok = true;
    for (Arm arm = ARM_BASE; ok && arm < ARM_COUNT; arm++) {
        Fleet *fleet = new_fleet(soak);
        fleet_add(fleet, arm, &soak->outcome->samples[arm]);
        ok = fleet_start(fleet, error) && load_and_watch(soak, fleet, error);
        fleet_close(fleet);
    }
    return ok;
}

static bool check_errors(Soak *soak, Error *error) {
    ErrorLedger ledger = {0};
    bool all_ran = true;
    EACH_ARM (arm) {
        Server *server = soak->servers[arm];
        if (!server)
            continue;
        errors_check_answered(server, &soak->totals[arm]);
        all_ran = all_ran && server->sample->end == SAMPLE_MEASURED;
        errors_enter(&ledger, server, &soak->totals[arm], !soak->outcome->doubt);
    }
    return !all_ran || errors_check_candidate(&ledger, soak->servers[ARM_CANDIDATE], error);
}

bool service_soak(Session *session, SoakReadings *outcome, Error *error) {
    const Benchmark *benchmark = session->benchmark;
    *outcome = (SoakReadings){0};
    Arena scratch = {0};
    Soak soak = {.session = session,
                 .scratch = &scratch,
                 .outcome = outcome,
                 .warmup = service_stated_warmup(benchmark),
                 .requests = service_requests_in(benchmark, benchmark->soak),
                 .totals = ARENA_ARRAY(&scratch, Totals, ARM_COUNT)};
    soak.window = (uint64_t)fmax(
        ceil((double)soak.requests / SOAK_POINT_LIMIT),
        fmax(LEAST_WINDOW_REQUESTS, (double)service_requests_in(benchmark, LEAST_WINDOW_SECONDS)));
    bool solo = session->trial->method.pairing == PAIRING_SOLO;
    bool ok = sources_read(session, &scratch, &soak.mix, error) &&
              (solo || soak_together(&soak, error)) &&
              (outcome->together || soak_in_turn(&soak, error)) && check_errors(&soak, error);
    soak_keep_samples(session, outcome);
    arena_free(&scratch);
    return ok;
}
