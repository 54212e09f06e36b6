// The meter for services. Under `warmup: auto`, warm-up rounds are trials that show how many
// requests a fresh server needs to settle. Every measured round then sends that many first.
#include "measure/service.h"

#include "load/settling.h"
#include "measure/service_errors.h"
#include "measure/service_summary.h"

#include <math.h>

#define BLOCKS_PER_LOAD 50
#define LEAST_BLOCK 5
// A trial that ends unsettled is repeated at twice the length.
#define MOST_DOUBLINGS 3
#define TRIAL_SHARE_OF_BUDGET 0.125
#define DOUBTS_BEFORE_SOLO 3

typedef struct {
    Mix mix;
    RoundShape shape;
    int doublings;
    bool fits_together;
    int doubts_in_a_row;
    ErrorLedger errors;
    bool arm_failed; // in the latest round
    ServiceSummary summary;
} Service;

static uint64_t block_size_for(uint64_t requests) {
    return requests / BLOCKS_PER_LOAD > LEAST_BLOCK ? requests / BLOCKS_PER_LOAD : LEAST_BLOCK;
}

// Ends the warm-up rounds. A request that a round never sends would go unmeasured unnoticed.
static bool fix_warmup(Bench *bench, uint64_t requests, Error *error) {
    Service *service = bench->state;
    RoundShape *shape = &service->shape;
    shape->warmup = requests;
    shape->block_size = block_size_for(shape->warmup + shape->measured);
    bench->warm = true;
    const RequestSettings *unsent = mix_find_unsent(&service->mix, shape->warmup, shape->measured);
    if (!unsent)
        return true;
    error_set(error, ERROR_POLICY, "%s: none of a round's %llu requests would be %s",
              bench->benchmark->name, (unsigned long long)shape->measured,
              request_label(bench->arena, unsent));
    return HINT(error, "raise its `weight`, or the load's `rate` or `duration`");
}

static bool find_top_quantile(const Benchmark *benchmark, const char *row, double *top,
                              Error *error) {
    *top = 0;
    for (size_t i = 0; i < SERVICE_PERCENTILE_COUNT; i++) {
        const Percentile *percentile = &service_percentiles[i];
        Figure figure = {
            .name = percentile->name, .unit = UNIT_SECONDS, .gated = percentile->gated};
        Criteria criteria;
        if (!service_criteria(benchmark, row, figure, &criteria, error))
            return false;
        if (criteria.gated && rules_row_enabled(&benchmark->rules, row))
            *top = percentile->quantile;
    }
    return true;
}

static bool start(Bench *bench, Error *error) {
    const Benchmark *benchmark = bench->benchmark;
    Service *service = bench->state = ARENA_NEW(bench->arena, Service);
    service->mix = mix_make(bench->arena, &benchmark->load);
    service->shape.measured = service_requests_in(benchmark, benchmark->load.duration);
    const Strings *rows = &service->mix.row_names;
    double *tops = ARENA_ARRAY(bench->arena, double, 1 + rows->count);
    service->shape.top_quantiles = tops;
    for (size_t i = 0; i <= rows->count; i++)
        if (!find_top_quantile(benchmark, i ? rows->items[i - 1] : NULL, &tops[i], error))
            return false;

    bench->method = (Method){.pairing = PAIRING_LOCKSTEP, .timing = TIMING_WALL, .repeats = 1};
    bench->method_reason = "each request is dealt to all three servers";
    if (bench->candidate_only)
        bench_go_solo(bench, "only the candidate has it");
    else if (benchmark->pairing == PAIRING_SOLO)
        bench_go_solo(bench, "the policy asks for it");
    return benchmark->load.warmup.kind == WARMUP_AUTO ||
           fix_warmup(bench, service_stated_warmup(benchmark), error);
}

// Whether the round showed that the arms do not fit on the machine together.
static bool check_fit(Bench *bench, const Round *round, const RoundRecord *record) {
    Service *service = bench->state;
    if (round->method.pairing != PAIRING_LOCKSTEP || bench->benchmark->pairing != PAIRING_AUTO)
        return true;
    service->doubts_in_a_row = round->doubt && record->crowded ? service->doubts_in_a_row + 1 : 0;
    // Decided once: a round that is a little busier than the first must not undo all before it.
    if (record->overload && !service->fits_together)
        bench_go_solo(bench, record->overload);
    else if (service->doubts_in_a_row >= DOUBTS_BEFORE_SOLO)
        bench_go_solo(bench, "together the arms kept the load generator from sending on time");
    service->fits_together = true;
    return bench->method.pairing == PAIRING_LOCKSTEP;
}

static void check_timeouts(const Service *service, const RoundRecord *record) {
    const ArmRecord *base = &record->arms[ARM_BASE];
    for (size_t index = 0; base->server && index <= service->mix.row_names.count; index++) {
        bool hidden = true;
        EACH_ARM (arm)
            hidden = hidden && errors_hide_quantile(record_totals(&record->arms[arm], index),
                                                    service->shape.top_quantiles[index]);
        if (hidden)
            errors_fail_for_timeouts(base->server, record_totals(base, index));
    }
}

static bool check_errors(Bench *bench, Round *round, RoundRecord *record, bool fair, Error *error) {
    Service *service = bench->state;
    bool with_timeouts = fair && round->phase != PHASE_WARMUP && !round->doubt;
    bool all_ran = true, candidate_erred = false;
    EACH_ARM (arm)
        if (record->arms[arm].server)
            errors_check_answered(record->arms[arm].server, record->arms[arm].all);
    if (with_timeouts)
        check_timeouts(service, record);
    EACH_ARM (arm)
        all_ran = all_ran && round->samples[arm].end == SAMPLE_MEASURED;
    service->arm_failed = !all_ran;
    if (!all_ran || !fair)
        return true;
    EACH_ARM (arm) {
        const ArmRecord *part = &record->arms[arm];
        if (!part->server)
            continue;
        uint64_t errors = errors_enter(&service->errors, part->server, part->warmup, false);
        errors += errors_enter(&service->errors, part->server, part->all, with_timeouts);
        candidate_erred = arm == ARM_CANDIDATE && errors > 0;
    }
    if (candidate_erred &&
        !errors_check_candidate(&service->errors, record->arms[ARM_CANDIDATE].server, error))
        return false;
    service->arm_failed = round->samples[ARM_CANDIDATE].end != SAMPLE_MEASURED;
    return true;
}

// The cut is the latest that any arm needs, and a quarter more, since rounds differ.
static bool learn_from_trial(Bench *bench, Arena *scratch, RoundShape trial,
                             const RoundRecord *record, Error *error) {
    Service *service = bench->state;
    size_t blocks = 0;
    bool steady = true;
    EACH_ARM (arm) {
        Numbers latencies = timeline_typical_latencies(scratch, &record->arms[arm].timeline);
        WarmupCut found = settling_find(&latencies);
        blocks = found.cut > blocks ? found.cut : blocks;
        steady = steady && found.steady;
    }
    double seconds = (double)trial.measured / bench->benchmark->load.rate;
    if (!steady && service->doublings < MOST_DOUBLINGS &&
        2 * seconds <= TRIAL_SHARE_OF_BUDGET * bench->benchmark->time_budget) {
        service->doublings++;
        return true;
    }
    return fix_warmup(bench, (blocks + blocks / 4 + 1) * trial.block_size, error);
}

static bool measure(Bench *bench, Arena *scratch, Round *round, Error *error) {
    Service *service = bench->state;
    RoundShape shape = service->shape;
    bool is_trial = !bench->warm;
    if (is_trial) {
        shape.measured <<= service->doublings;
        shape.block_size = block_size_for(shape.measured);
    }
    RoundRecord record;
    if (!service_run_round(bench, scratch, &service->mix, shape, round, &record, error))
        return false;
    service->shape.reuse_seen = record.reuse_seen;
    bool fair = check_fit(bench, round, &record);
    if (!check_errors(bench, round, &record, fair, error))
        return false;
    EACH_ARM (arm)
        if (record.arms[arm].server && round->samples[arm].end == SAMPLE_MEASURED)
            service_add_rows(&record.arms[arm]);
    if (service->arm_failed || !fair)
        return true;
    if (is_trial)
        return learn_from_trial(bench, scratch, shape, &record, error);
    summary_add_round(&service->summary, bench, &service->mix, shape, round->method.pairing,
                      &record);
    return true;
}

static bool finish(Bench *bench, BenchmarkResults *results, Error *error) {
    (void)error;
    Service *service = bench->state;
    summary_attach(&service->summary, bench, &service->mix, results);
    if (!service->arm_failed)
        errors_warn(&service->errors, bench);
    return true;
}

const Meter service_meter = {.start = start, .measure = measure, .finish = finish};
