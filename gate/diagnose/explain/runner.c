#include "diagnose/explain/runner.h"

#include "base/clock.h"
#include "measure/meter.h"

#include <math.h>
#include <sched.h>
#include <unistd.h>

// Timing every call can cost many times the program itself.
#define EXACT_LIMIT_FACTOR 20
// Short loads lie close in time and make many pairs, which a noisy machine needs.
#define SHORT_LOAD 0.3
#define LONGEST_LOAD 1.0
#define REQUESTS_WANTED 100

typedef struct MeteredArm {
    Benchmark benchmark;
    Site sites[ARM_COUNT];
    Bench bench;
} MeteredArm;

// The benchmark with nothing around its one run.
static Benchmark bare_benchmark(const Runner *runner) {
    Benchmark benchmark = *runner->benchmark;
    benchmark.prepare = (Command){0};
    benchmark.pairing = PAIRING_SOLO;
    benchmark.load.warmup = (Warmup){WARMUP_COUNT, 0};
    if (benchmark.load.requests.count == 1) {
        double enough = fmin(fmax(REQUESTS_WANTED / benchmark.load.rate, SHORT_LOAD), LONGEST_LOAD);
        benchmark.load.duration = fmin(benchmark.load.duration, enough);
    }
    return benchmark;
}

static Surroundings recorded_surroundings(const Runner *runner, Arena *scratch, Arm arm) {
    const Recorder *recorder = &runner->recorders[arm];
    Surroundings surroundings =
        recorder_surroundings(recorder, scratch, runner->benchmark->surroundings);
    Limits *limits = &surroundings.stop_at;
    if (recorder->kind == RECORD_CALLS) {
        limits->cpu *= EXACT_LIMIT_FACTOR;
        limits->wall *= EXACT_LIMIT_FACTOR;
    }
    if (runner->deadline > 0) {
        double left = fmax(runner->deadline - clock_now(), 0.001);
        limits->wall = limits->wall > 0 ? fmin(limits->wall, left) : left;
    }
    return surroundings;
}

static bool check_row(const Runner *runner, Arm arm, const ArmRun *run, Error *error) {
    const Row *found = NULL;
    VEC_EACH (row, &run->rows)
        found = text_equal(row->name, runner->row) ? row : found;
    if (!runner->row || (found && !found->error))
        return true;
    if (found)
        return FAIL(error, ERROR_MEASUREMENT, "%s/%s failed in the %s: %s", runner->benchmark->name,
                    runner->row, arm_names[arm], found->error);
    error_set(error, ERROR_USAGE, "the %s of %s gives no row named %s", arm_names[arm],
              runner->benchmark->name, runner->row);
    return HINT(error, "`perfgate run` shows its rows");
}

static bool check_sample(const Runner *runner, Arm arm, const Sample *sample, Error *error) {
    if (sample->end == SAMPLE_MEASURED)
        return true;
    if (runner->deadline > 0 && clock_now() >= runner->deadline)
        return FAIL(error, ERROR_MEASUREMENT, "time ran out before %s could be profiled",
                    runner->benchmark->name);
    bool is_plain = runner->recorders[arm].kind == RECORD_PLAIN;
    error_set(error, ERROR_MEASUREMENT, "%s: %sthe %s %s", runner->benchmark->name,
              is_plain ? "" : "under the profiler, ", arm_names[arm], sample->reason);
    error_set_detail(error, sample->log ? sample->log : "");
    return HINT(error, is_plain ? "both commits must be able to run the benchmark"
                                : "another --mode may suit it");
}

static bool prepare(Runner *runner, Arena *scratch, Arm arm, Error *error) {
    Bench bench = {.arena = scratch,
                   .benchmark = runner->benchmark,
                   .sites = runner->sites,
                   .events = &(EventSink){0}};
    Sample sample = {0};
    return bench_prepare(&bench, scratch, arm, &sample, error) &&
           check_sample(runner, arm, &sample, error);
}

static bool start_meter(Runner *runner, Arm arm, Error *error) {
    static const EventSink silent = {0};
    MeteredArm *metered = runner->metered[arm] = ARENA_NEW(runner->arena, MeteredArm);
    metered->benchmark = bare_benchmark(runner);
    EACH_ARM (place)
        metered->sites[place] = runner->sites[arm];
    metered->bench = (Bench){.arena = runner->arena,
                             .benchmark = &metered->benchmark,
                             .sites = metered->sites,
                             .candidate_only = true,
                             .events = &silent};
    if (runner->row)
        VEC_PUSH(runner->arena, &metered->bench.open_rows, runner->row);
    const Meter *meter = meter_for(runner->benchmark);
    return !meter->start || meter->start(&metered->bench, error);
}

// Harnesses, tests and services are run by their own meters, as if only this arm had them.
static bool run_with_meter(Runner *runner, Arena *scratch, Arm arm, ArmRun *run, Error *error) {
    if (!runner->metered[arm] && !start_meter(runner, arm, error))
        return false;
    MeteredArm *metered = runner->metered[arm];
    metered->benchmark.surroundings = recorded_surroundings(runner, scratch, arm);
    Round round = {.number = runner->pairs_run,
                   .method = {.pairing = PAIRING_SOLO, .repeats = 1},
                   .order = {ARM_BASE, ARM_CONTROL, ARM_CANDIDATE}};
    double started = clock_now();
    bool ok = recorder_begin(&runner->recorders[arm], getpid(), error) &&
              meter_for(runner->benchmark)->measure(&metered->bench, scratch, &round, error);
    metered->benchmark.surroundings = runner->benchmark->surroundings;
    run->seconds = clock_now() - started;
    run->rows = round.samples[ARM_CANDIDATE].rows;
    return ok && recorder_end(&runner->recorders[arm], &run->profile, error) &&
           check_sample(runner, arm, &round.samples[ARM_CANDIDATE], error) &&
           check_row(runner, arm, run, error);
}

static bool start_command(Runner *runner, Arena *scratch, Arm arm, ProcessSpec *spec, int cpu,
                          Error *error) {
    Surroundings surroundings = recorded_surroundings(runner, scratch, arm);
    if ((!runner->keepers[arm] && !keeper_open(&runner->keepers[arm], error)) ||
        !site_process_spec(scratch, &runner->sites[arm], &surroundings, &runner->benchmark->run,
                           COMMAND_DIRECT_IF_PLAIN, spec, error))
        return false;
    spec->pinned = cpu >= 0;
    spec->cpu = cpu;
    return recorder_begin(&runner->recorders[arm], keeper_pid(runner->keepers[arm]), error) &&
           keeper_start(runner->keepers[arm], spec, NULL, error);
}

static bool finish_command(Runner *runner, Arena *scratch, Arm arm, const ProcessSpec *spec,
                           ArmRun *run, Error *error) {
    ProcessOutcome outcome;
    Sample sample = {0};
    if (!keeper_finish(runner->keepers[arm], scratch, &outcome, error))
        return false;
    run->seconds = outcome.ended - outcome.started - outcome.first_thread_queued;
    run->cpu = outcome.user + outcome.system;
    sample_set_end(scratch, runner->benchmark, spec, &outcome, &sample);
    return check_sample(runner, arm, &sample, error);
}

static bool run_alone(Runner *runner, Arena *scratch, Arm arm, ArmRun *run, Error *error) {
    ProcessSpec spec = {0};
    if (!prepare(runner, scratch, arm, error))
        return false;
    if (runner->benchmark->kind != KIND_COMMAND)
        return run_with_meter(runner, scratch, arm, run, error);
    return start_command(runner, scratch, arm, &spec, -1, error) &&
           finish_command(runner, scratch, arm, &spec, run, error) &&
           recorder_end(&runner->recorders[arm], &run->profile, error);
}

static bool run_together(Runner *runner, Arena *scratch, const Arm order[2], ArmRun *runs,
                         Error *error) {
    ProcessSpec specs[2] = {0};
    int cpu = sched_getcpu();
    bool ok =
        prepare(runner, scratch, order[0], error) && prepare(runner, scratch, order[1], error);
    for (int i = 0; ok && i < 2; i++)
        ok = start_command(runner, scratch, order[i], &specs[i], cpu, error);
    for (int i = 0; ok && i < 2; i++)
        ok = finish_command(runner, scratch, order[i], &specs[i], &runs[order[i]], error);
    for (int i = 0; ok && i < 2; i++)
        ok = recorder_end(&runner->recorders[order[i]], &runs[order[i]].profile, error);
    return ok;
}

static bool run_pair(Runner *runner, Arena *scratch, ArmRun *runs, Error *error) {
    bool base_first = runner->pairs_run++ % 2 == 0;
    const Arm order[2] = {base_first ? ARM_BASE : ARM_CANDIDATE,
                          base_first ? ARM_CANDIDATE : ARM_BASE};
    EACH_PROFILED_ARM(arm)
    runs[arm] = (ArmRun){.profile = profile_new(scratch)};
    bool ok = runner->together ? run_together(runner, scratch, order, runs, error)
                               : run_alone(runner, scratch, order[0], &runs[order[0]], error) &&
                                     run_alone(runner, scratch, order[1], &runs[order[1]], error);
    if (!ok)
        runner_close(runner);
    return ok;
}

bool runner_run_pair(Runner *runner, Arena *scratch, ArmRun *runs, Error *error) {
    if (run_pair(runner, scratch, runs, error))
        return true;
    if (!runner->together || error->kind != ERROR_MEASUREMENT)
        return false;
    // The arms may want the same port or lock.
    runner->together = false;
    return run_pair(runner, scratch, runs, error);
}

void runner_close(Runner *runner) {
    EACH_PROFILED_ARM(arm) {
        keeper_close(runner->keepers[arm]);
        runner->keepers[arm] = NULL;
        if (runner->metered[arm] && meter_for(runner->benchmark)->stop)
            meter_for(runner->benchmark)->stop(&runner->metered[arm]->bench);
        runner->metered[arm] = NULL;
        recorder_abandon(&runner->recorders[arm]);
    }
}
