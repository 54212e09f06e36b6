#include "diagnose/explain/runner.h"

#include "base/clock.h"
#include "base/overlap.h"

#include <math.h>

// Timing every call can cost many times the program itself.
#define EXACT_LIMIT_FACTOR 20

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

// A test runner may be started several times in one trial.
static bool begin_recording(void *context, Arm arm, pid_t ancestor, Error *error) {
    Recorder *recorder = &((Runner *)context)->recorders[arm];
    return recorder->sampler || recorder_begin(recorder, ancestor, error);
}

static Trial recorded_trial(Runner *runner, Arena *scratch, const Arm *arms, size_t count) {
    const Environment *environment = &runner->benchmark->environment;
    Trial trial = trial_of(arms[0], PURPOSE_PROFILE);
    trial.count = count;
    trial.together = count > 1;
    trial.rows = (Strings){&runner->row, runner->row != NULL};
    trial.observer = (TrialObserver){begin_recording, runner};
    for (size_t i = 0; i < count; i++)
        trial.arms[i] = (TrialArm){
            arms[i],
            .env = recorder_environment(&runner->recorders[arms[i]], scratch, *environment).env};
    double factor = runner->recorders[arms[0]].kind == RECORD_CALLS ? EXACT_LIMIT_FACTOR : 1;
    trial.limits = (Limits){factor * environment->stop_at.cpu, factor * environment->stop_at.wall};
    if (runner->deadline > 0)
        trial.limits.wall = fmin(trial.limits.wall, fmax(runner->deadline - clock_now(), 0.001));
    return trial;
}

static bool run_arms(Runner *runner, Arena *scratch, const Arm *arms, size_t count, ArmRun *runs,
                     Error *error) {
    Session *session = &runner->sessions[arms[0]];
    Trial trial = recorded_trial(runner, scratch, arms, count);
    TrialResult result;
    if ((!session->started && !session_start(session, &trial, error)) ||
        !session_run(session, scratch, &trial, &result, error))
        return false;
    for (const Arm *arm = arms; arm < arms + count; arm++) {
        const RunUsage *usage = &result.usage[*arm];
        const Sample *sample = &result.round.samples[*arm];
        ArmRun *run = &runs[*arm];
        *run = (ArmRun){profile_new(scratch),
                        kind_traits(runner->benchmark)->has_rows ? sample->rows : (Rows){0},
                        usage->wall > 0 ? usage->time : result.seconds, usage->cpu};
        if (!check_sample(runner, *arm, sample, error) || !check_row(runner, *arm, run, error) ||
            !recorder_end(&runner->recorders[*arm], &run->profile, error))
            return false;
    }
    return true;
}

typedef struct {
    Runner *runner;
    Arena *scratch;
    const Arm *order;
    ArmRun *runs;
} PairRun;

static bool run_alone(void *context, size_t place, Error *error) {
    const PairRun *pair = context;
    return run_arms(pair->runner, pair->scratch, &pair->order[place], 1, pair->runs, error);
}

static bool run_pair(Runner *runner, Arena *scratch, ArmRun *runs, Error *error) {
    bool base_first = runner->pairs_run++ % 2 == 0;
    const Arm order[2] = {base_first ? ARM_BASE : ARM_CANDIDATE,
                          base_first ? ARM_CANDIDATE : ARM_BASE};
    PairRun pair = {runner, scratch, order, runs};
    bool ok = runner->together       ? run_arms(runner, scratch, order, 2, runs, error)
              : runner->side_by_side ? overlap_each(2, run_alone, &pair, error)
                                     : run_alone(&pair, 0, error) && run_alone(&pair, 1, error);
    if (!ok)
        runner_close(runner);
    return ok;
}

bool runner_run_pair(Runner *runner, Arena *scratch, ArmRun *runs, Error *error) {
    if (run_pair(runner, scratch, runs, error))
        return true;
    if (!(runner->together || runner->side_by_side) || error->kind != ERROR_MEASUREMENT)
        return false;
    // The arms may want the same port or lock.
    runner->together = runner->side_by_side = false;
    return run_pair(runner, scratch, runs, error);
}

bool runner_run_candidate(Runner *runner, Arena *scratch, ArmRun *runs, Error *error) {
    return run_arms(runner, scratch, &(Arm){ARM_CANDIDATE}, 1, runs, error);
}

void runner_close(Runner *runner) {
    EACH_PROFILED_ARM(arm) {
        session_stop(&runner->sessions[arm]);
        recorder_abandon(&runner->recorders[arm]);
    }
}
