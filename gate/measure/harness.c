#include "measure/harness.h"

#include "base/files.h"
#include "harness/harness.h"

#include <string.h>
#include <unistd.h>

#define RESULTS_SIZE_LIMIT (256 * MIB)

typedef struct {
    Keeper *keeper;
    int warm_runs;
    double warm_seconds;
} HarnessState;

static bool is_warm(const Bench *bench) {
    const HarnessState *state = bench->state;
    Warmup warmup = bench->benchmark->warmup;
    if (warmup.kind == WARMUP_DURATION)
        return state->warm_seconds >= warmup.amount;
    return state->warm_runs >= (warmup.kind == WARMUP_COUNT ? warmup.amount : 1);
}

static bool start(Bench *bench, Error *error) {
    HarnessState *state = bench->state = ARENA_NEW(bench->arena, HarnessState);
    bench_go_solo(bench, "it times itself, and its clock would run through the other arms' turns");
    bench->warm = is_warm(bench);
    return keeper_open(&state->keeper, error);
}

static bool writes_results_file(const Benchmark *benchmark) {
    VEC_EACH (variable, &benchmark->surroundings.env)
        if (strstr(variable->value, "{results}"))
            return true;
    return command_mentions(&benchmark->run, "{results}");
}

static void read_figures(Bench *bench, Arena *scratch, Arm arm, const ProcessOutcome *outcome,
                         Sample *sample) {
    const Benchmark *benchmark = bench->benchmark;
    const char *file = bench->sites[arm].results;
    Bytes raw = outcome->output;
    HarnessOutput output;
    Error unreadable = {0};
    if (writes_results_file(benchmark) && !path_exists(file)) {
        error_set(&unreadable, ERROR_INPUT, "it did not write {results}");
    } else if ((!writes_results_file(benchmark) ||
                file_read(scratch, file, RESULTS_SIZE_LIMIT, &raw, &unreadable)) &&
               harness_read(scratch, benchmark->harness, benchmark->unit, raw, &output,
                            &unreadable)) {
        sample->rows = output.rows;
        return;
    }
    sample->end = SAMPLE_FAILED;
    sample->reason = text_format(scratch, "gave no figures: %s", unreadable.message);
    sample->log = *unreadable.detail ? text_copy(scratch, unreadable.detail) : outcome->tail;
}

static bool measure_arm(Bench *bench, Arena *scratch, Arm arm, Sample *sample, Error *error) {
    HarnessState *state = bench->state;
    ProcessSpec spec;
    ProcessOutcome outcome;
    if (!bench_prepare(bench, scratch, arm, sample, error) ||
        !bench_run_spec(bench, scratch, arm, &spec, error))
        return false;
    if (sample->end != SAMPLE_MEASURED)
        return true;
    unlink(bench->sites[arm].results); // or the last round's figures would be read again
    spec.keep_stdout = !writes_results_file(bench->benchmark);
    if (!keeper_run(state->keeper, scratch, &spec, &outcome, error))
        return false;
    state->warm_seconds += (outcome.ended - outcome.started) / ARM_COUNT;
    sample_set_end(scratch, bench->benchmark, &spec, &outcome, sample);
    if (sample->end == SAMPLE_MEASURED)
        read_figures(bench, scratch, arm, &outcome, sample);
    return true;
}

static bool measure(Bench *bench, Arena *scratch, Round *round, Error *error) {
    HarnessState *state = bench->state;
    for (size_t position = 0; position < ARM_COUNT; position++) {
        Arm arm = round->order[position];
        if (bench_has_arm(bench, arm) &&
            !measure_arm(bench, scratch, arm, &round->samples[arm], error))
            return false;
    }
    state->warm_runs++;
    bench->warm = is_warm(bench);
    return true;
}

static void stop(Bench *bench) {
    const HarnessState *state = bench->state;
    keeper_close(state->keeper);
}

const Meter harness_meter = {.start = start, .measure = measure, .stop = stop};
