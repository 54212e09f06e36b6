// perfgate's own requests go one at a time, so each call belongs to the request in hand, and its
// time holds no queueing. Every arm gets the same requests.
#include "kinds/service/backends.h"

#include "base/clock.h"
#include "base/secrets.h"
#include "kinds/service/errors.h"
#include "kinds/service/sources.h"

#include <math.h>
#include <string.h>

// Unless the metric is gated, about one `duration` is watched, within these numbers of requests.
#define FEWEST_WATCHED 12
#define MOST_WATCHED 100
// These open the pools and prepare the statements.
#define FEWEST_WARMING 4
// A request that is rare in the mix is sent this often for the sake of its row.
#define ENOUGH_FOR_ROW 12
#define MOST_TIMEOUTS 3
// After a response, for calls that the server makes without waiting for them.
#define AFTERMATH 0.002
#define AT_ONCE 1e4

typedef struct {
    uint64_t number;
    bool warms, is_extra;
} Turn;

typedef struct {
    Session *session;
    const Mix *mix;
    Backends *backends;
    VEC(Turn) turns;
    const Turn *turn;
    int timeouts[ARM_COUNT];
} Watching;

// Returns what the number starts: a request of the mix or, since recorded ones are only sampled,
// their row or the rest of them.
static size_t kind_of(const Mix *mix, uint64_t number) {
    size_t picked = mix_pick(mix, number), row = mix->rows[picked];
    return mix->requests[picked].recorded ? mix->count + (row == MIX_NO_ROW ? 0 : row + 1) : picked;
}

static void plan_turns(Watching *watching, Arena *arena, double most) {
    const Mix *mix = watching->mix;
    const Benchmark *benchmark = watching->session->benchmark;
    double prefix =
        fmax(watching->session->trial->prefix, (double)service_stated_warmup(benchmark));
    uint64_t warming = (uint64_t)fmax(fmin(prefix, most / 2), FEWEST_WARMING);
    uint64_t first = (uint64_t)fmax(prefix, (double)warming);
    uint64_t count = service_requests_in(benchmark, benchmark->load.duration);
    count = count > FEWEST_WATCHED ? count : FEWEST_WATCHED;
    size_t kinds = mix->count + mix->row_names.count + 1;
    // Each kind is warmed, with a number that a round would not use.
    int *sent = ARENA_ARRAY(arena, int, kinds);
    for (uint64_t i = 0; i < warming + count; i++) {
        uint64_t number = i < warming ? i : first + count + i;
        if (!sent[kind_of(mix, number)]++ || i < warming)
            VEC_PUSH(arena, &watching->turns, (Turn){number, .warms = true});
    }
    sent = ARENA_ARRAY(arena, int, kinds);
    for (uint64_t number = first; number < first + count; number++) {
        bool is_extra = (double)(number - first) >= most;
        bool is_rare = sent[kind_of(mix, number)]++ < ENOUGH_FOR_ROW &&
                       mix->rows[mix_pick(mix, number)] != MIX_NO_ROW;
        if (!is_extra || is_rare)
            VEC_PUSH(arena, &watching->turns, (Turn){number, .is_extra = is_extra});
    }
}

static void begin_stretch(Watching *watching, Arm arm) {
    Backends *backends = watching->backends;
    VEC_PUSH(&backends->arena, &backends->use.arms[arm].stretches, (Stretch){clock_now()});
}

static void observe(void *context, const Observation *observation) {
    Watching *watching = context;
    Arm arm = (Arm)observation->peer;
    Stretch *stretch = vec_last(&watching->backends->use.arms[arm].stretches);
    size_t row = watching->mix->rows[observation->request];
    watching->timeouts[arm] += observation->end == RESPONSE_TIMED_OUT;
    *stretch = (Stretch){stretch->began, !watching->turn->warms, clock_now() - stretch->began,
                         row == MIX_NO_ROW ? 0 : row + 1, watching->turn->is_extra};
    if (!observation->failed && mix_continues(watching->mix, observation->request + 1))
        begin_stretch(watching, arm);
}

// Sends the turn in hand to `count` servers, which are one or all of the fleet's.
static bool send_turn(Watching *watching, Fleet *fleet, Server *servers, size_t count,
                      LoadReport *report, Error *error) {
    LoadPlan plan = {.rate = AT_ONCE,
                     .first = watching->turn->number,
                     .count = 1,
                     .targets = {{servers->arm}},
                     .target_count = count == 1,
                     .observe = observe,
                     .context = watching};
    for (size_t i = 0; i < count; i++)
        begin_stretch(watching, servers[i].arm);
    if (!fleet_load(fleet, plan, report, error))
        return false;
    for (size_t i = 0; i < count; i++)
        if (watching->timeouts[servers[i].arm] >= MOST_TIMEOUTS)
            server_fail(&servers[i], "let requests time out");
    return true;
}

static bool send_turns(Watching *watching, Fleet *fleet, Error *error) {
    LoadReport *report = ARENA_NEW(fleet->arena, LoadReport);
    size_t together = watching->backends->only_counts ? fleet->count : 1;
    VEC_EACH (turn, &watching->turns) {
        watching->turn = turn;
        for (size_t i = 0; i < fleet->count; i += together) {
            if (!fleet_is_up(fleet))
                return true;
            if (!send_turn(watching, fleet, fleet->servers + i, together, report, error))
                return false;
        }
        clock_sleep(AFTERMATH);
    }
    for (size_t i = 0; i < fleet->count; i++)
        begin_stretch(watching, fleet->servers[i].arm);
    return true;
}

// The requests of another generator are known only from the answers that the server gave.
static Stretch whole_load(const Server *server, const TapLog *log) {
    Stretch load = {server->started + server->startup, .seconds = NAN};
    double on_unknown_port = 0;
    VEC_EACH (answer, &log->answers) {
        load.requests += answer->sent >= load.began && answer->value == server->port;
        on_unknown_port += answer->sent >= load.began && !answer->value;
    }
    load.requests = load.requests > 0 ? load.requests : on_unknown_port;
    return load;
}

static bool take_log(Watching *watching, const Server *server, const char *path, Error *error) {
    Arena *arena = server->arena;
    Backends *backends = watching->backends;
    const char *name = arm_names[server->arm];
    TapLog log;
    if (!tap_read(arena, path, &log, error))
        return false;
    if (log.doubt)
        return FAIL(error, ERROR_MEASUREMENT, "in the %s, %s", name, log.doubt);
    if (server->sample->end != SAMPLE_MEASURED)
        return FAIL(error, ERROR_MEASUREMENT, "under ptrace, the %s %s", name,
                    server->sample->reason);
    Stretch load = whole_load(server, &log);
    if (!log.answers.count || (!watching->mix && load.requests <= 0))
        return FAIL(error, ERROR_MEASUREMENT,
                    "no process of the %s was seen to answer, as with a container or io_uring",
                    name);
    if (!watching->mix)
        VEC_PUSH(&backends->arena, &backends->use.arms[server->arm].stretches, load);
    VEC_EACH (statement, &log.statements)
        statement->text = captured_hide(arena, &server->workload.captured,
                                        secrets_redact_text(arena, statement->text));
    backend_use_add(&backends->use, server->arm, &log);
    return true;
}

static bool watch_fleet(Watching *watching, Fleet *fleet, Error *error) {
    const char *paths[ARM_COUNT] = {0};
    for (size_t i = 0; i < fleet->count; i++) {
        Server *server = &fleet->servers[i];
        paths[i] = text_format(fleet->arena, "%s.calls",
                               watching->session->workspaces[server->arm].results);
        if (!tap_begin(fleet->arena, paths[i], &server->wrapper, error))
            return false;
    }
    bool ok = watching->mix ? fleet_start(fleet, error) && send_turns(watching, fleet, error) &&
                                  fleet_stop(fleet, error)
                            : external_load_fleet(fleet, error);
    fleet_close(fleet);
    for (size_t i = 0; ok && i < fleet->count; i++)
        ok = take_log(watching, &fleet->servers[i], paths[i], error);
    return ok;
}

// Watches the arms of the trial in hand, over at most `most` of the mix's numbers.
static bool watch(Backends *backends, Session *session, const Mix *mix, double most, Error *error) {
    SCOPED Arena scratch = {0};
    const Trial *trial = session->trial;
    Watching watching = {session, mix, backends};
    Round round = {
        .method = trial->method, .number = 1, .order = {ARM_BASE, ARM_CONTROL, ARM_CANDIDATE}};
    backends_free(backends);
    backends->use = (BackendUse){{&backends->arena}};
    if (mix)
        plan_turns(&watching, &scratch, most);
    Fleet like = {session, &scratch, mix, ARM_COUNT * session->benchmark->load.duration};
    Fleets fleets = fleets_for(&round, like, round.samples);
    VEC_EACH (fleet, &fleets)
        if (fleet->count && !watch_fleet(&watching, fleet, error))
            return false;
    backend_use_merge_routes(&backends->use);
    backends->was_watched = true;
    return true;
}

// Returns the row's number in BackendUse. One that the mix does not know has that of all requests.
static size_t row_number(const Mix *mix, const char *row) {
    for (size_t i = 0; mix && i < mix->row_names.count; i++)
        if (text_equal(mix->row_names.items[i], row))
            return i + 1;
    return 0;
}

static MetricValue calls_value(double calls) {
    return (MetricValue){BACKEND_CALLS, calls, "per request", BETTER_LOWER};
}

bool backends_after_round(Backends *backends, Session *session, Arena *scratch, const Mix *mix,
                          Round *round, Error *error) {
    if (session->trial->purpose != PURPOSE_MEASURE || round->phase == PHASE_WARMUP)
        return true;
    backends->trial = *session->trial;
    bool gated = false, named = false;
    VEC_EACH (row, &round->samples[ARM_CANDIDATE].rows) {
        Criteria criteria;
        if (!service_criteria(session->benchmark, row->name, calls_value(0), &criteria, error))
            return false;
        gated |= criteria.gated;
        named |= rules_name_metric(&session->benchmark->rules, row->name, BACKEND_CALLS);
    }
    if (!gated && !named)
        return true;
    // With `gate: false` it must still be in the rounds, and backends_describe replaces it.
    if ((gated || !backends->was_watched) &&
        !watch(backends, session, mix, gated ? (double)INFINITY : MOST_WATCHED, error)) {
        if (error->kind != ERROR_MEASUREMENT)
            return false;
        error_prefix(error, "%s: `backend_calls` cannot be counted: ", session->benchmark->name);
        return HINT(error, "start the server itself in `serve`, allow ptrace (in a container, "
                           "--cap-add SYS_PTRACE), or gate one of `load.counters` instead");
    }
    EACH_ARM (arm)
        VEC_EACH (row, &round->samples[arm].rows)
            if (!row->error && (mix || !row->name))
                row_add_value(scratch, row,
                              calls_value(backend_use_calls(&backends->use, arm,
                                                            row_number(mix, row->name))));
    return true;
}

static MetricResult *find_metric(const BenchmarkResult *result, const char *name) {
    VEC_EACH (metric, &result->metrics)
        if (text_equal(metric->name, name))
            return metric;
    return NULL;
}

Warning backends_warning(Arena *arena, const Error *error) {
    return (Warning){
        "backends_not_watched",
        text_format(arena, "its calls to back ends could not be watched: %s", error->message)};
}

static bool watch_once(Backends *backends, Session *session, const Mix *mix,
                       const BenchmarkResults *results) {
    bool judged = false, red = false;
    VEC_EACH (result, results) {
        judged |= result->metrics.count && !benchmark_is_unmeasured(result);
        red |= result->status == STATUS_REGRESSED;
    }
    if (!judged || !backends->trial.count)
        return false;
    const MetricResult *median = mix ? find_metric(results->items, "p50") : NULL;
    double most = median ? session->benchmark->load.duration /
                               (fmax(median->base, median->candidate) * mix->mean_steps)
                         : 0;
    Error error;
    backends->only_counts = !red;
    session->trial = &backends->trial;
    bool ok = watch(backends, session, mix, fmax(fmin(most, MOST_WATCHED), FEWEST_WATCHED), &error);
    session->trial = NULL;
    if (!ok && red)
        warnings_add(session->arena, &session->warnings, backends_warning(session->arena, &error));
    return ok;
}

void backends_describe(Backends *backends, Session *session, const Mix *mix,
                       BenchmarkResults *results) {
    Arena *arena = session->arena;
    const BackendUse *use = &backends->use;
    if (!backends->was_watched && !watch_once(backends, session, mix, results))
        return;
    if (!use->arms[ARM_BASE].calls.count && !use->arms[ARM_CANDIDATE].calls.count)
        return;
    VEC_EACH (result, results) {
        size_t row =
            row_number(mix, result->parent ? result->name + strlen(result->parent) + 1 : NULL);
        MetricResult metric = backend_use_metric(use, row);
        MetricResult *judged = find_metric(result, BACKEND_CALLS);
        if (judged && !judged->gated)
            *judged = metric;
        else if (!judged && (row || !result->parent) && result->metrics.count &&
                 !isnan(metric.candidate))
            VEC_PUSH(arena, &result->metrics, metric);
        StatementCauses causes = result->status == STATUS_REGRESSED
                                     ? backend_use_growth(arena, use, row)
                                     : (StatementCauses){0};
        if (!causes.count)
            continue;
        result->explanation = ARENA_NEW(arena, Explanation);
        *result->explanation = (Explanation){.mode = "backends",
                                             .summary = statement_line(arena, causes.items),
                                             .statements = causes,
                                             .overhead = NAN};
    }
}

bool backends_find_growth(Arena *arena, Session *session, const char *row, StatementCauses *causes,
                          Error *error) {
    Backends backends = {
        .trial = {.arms = {{ARM_BASE}, {ARM_CANDIDATE}}, .count = 2, .method = SOLO_METHOD}};
    Mix own, *mix = command_is_set(&session->benchmark->load.command) ? NULL : &own;
    session->trial = &backends.trial;
    bool ok = (!mix || sources_read(session, session->arena, mix, error)) &&
              watch(&backends, session, mix, MOST_WATCHED, error);
    session->trial = NULL;
    if (ok)
        *causes = backend_use_growth(arena, &backends.use, row_number(mix, row));
    backends_free(&backends);
    return ok;
}

void backends_free(Backends *backends) {
    arena_free(&backends->arena);
    backends->was_watched = false;
}
