// A command that is timed whole. A round is one pass, or several for a short command.
#include "base/clock.h"
#include "base/files.h"
#include "kinds/command/soak.h"
#include "kinds/pass.h"
#include "stats/warmup.h"

#include <string.h>

// Several trios of a larger program would compete for memory and the shared cache.
#define SMALL_MEMORY (64.0 * MIB)

typedef struct {
    Numbers times[ARM_COUNT]; // of every trial, for the warm-up curve
    size_t warm_runs;
    Background first_background[ARM_COUNT]; // only the first run waits long enough to tell
    struct timespec first_ended;
} CommandState;

static void add_values(Arena *scratch, const RunUsage *usage, Numbers runs, Sample *sample) {
    Row *row = rows_add(scratch, &sample->rows, NULL);
    row_add_value(
        scratch, row,
        (MetricValue){"time", usage->time, UNIT_SECONDS, BETTER_LOWER, true, .runs = runs});
    row_add_value(scratch, row, (MetricValue){"cpu", usage->cpu, UNIT_SECONDS, BETTER_LOWER});
    row_add_value(scratch, row, (MetricValue){"memory", usage->memory, UNIT_BYTES, BETTER_LOWER});
}

static Background note_background(Session *session, Arm arm, Background left) {
    Background *first = &((CommandState *)session->state)->first_background[arm];
    *first = session->trial->number == 1 ? left : *first;
    left = left && *first > left ? *first : left;
    if (left == BACKGROUND_IDLE)
        warnings_add(session->arena, &session->warnings,
                     (Warning){"leftover_processes",
                               "the command leaves idle processes behind, which are killed",
                               "make it wait for them, or start a server in `setup`"});
    return left;
}

// Whether the second run has used nothing of which each arm has only one. The first may have filled
// a cache. What lies outside an arm's folders is shared by the three arms already.
static bool is_self_contained(Session *session, Arena *scratch, const RunUsage *usage) {
    const Benchmark *benchmark = session->benchmark;
    struct timespec since = ((CommandState *)session->state)->first_ended;
    bool contained = !strstr(command_describe(scratch, &benchmark->run), "{arm}") &&
                     !(command_is_set(&benchmark->candidate_run) &&
                       strstr(command_describe(scratch, &benchmark->candidate_run), "{arm}"));
    VEC_EACH (variable, &benchmark->environment.env)
        contained &= !strstr(variable->value, "{arm}");
    EACH_ARM (arm) {
        const Workspace *workspace = &session->workspaces[arm];
        contained = contained && session_has_arm(session, arm) && !workspace->ports.count &&
                    usage[arm].memory < SMALL_MEMORY && !usage[arm].background &&
                    folder_is_untouched(workspace->tree, since) &&
                    folder_is_untouched(workspace->tmp, since);
    }
    return contained;
}

static bool run(Session *session, Arena *scratch, TrialResult *result, Error *error) {
    CommandState *state = session->state;
    const Trial *trial = session->trial;
    Sample *samples = result->round.samples;
    bool repeated = trial->phase == PHASE_MEASURE;
    size_t repeats = repeated ? (size_t)trial->method.repeats * (size_t)trial->effort : 1, done = 0;
    Pass *passes = ARENA_ARRAY(scratch, Pass, repeats + 1);
    do {
        if (!pass_take(session, scratch, trial, done, &passes[done], samples, error))
            return false;
    } while (++done < repeats && trial_arms_agree(trial, samples)); // or a later pass would hide it
    result->round.method.repeats = (int)done;
    result->obstacle = passes[done - 1].obstacle;
    if (!round_all_measured(&result->round))
        return true;

    passes_combine(passes, done, result->usage);
    if (trial->number == 1)
        state->first_ended = clock_mark();
    result->self_contained =
        trial->number == 2 && is_self_contained(session, scratch, result->usage);
    state->warm_runs += trial->phase == PHASE_WARMUP;
    EACH_ARM (arm) {
        if (!trial_arm(trial, arm))
            continue;
        Numbers runs = {0};
        for (size_t i = 0; i < done; i++)
            VEC_PUSH(scratch, &runs, passes[i].usage[arm].time);
        add_values(scratch, &result->usage[arm], runs, &samples[arm]);
        samples[arm].background = note_background(session, arm, result->usage[arm].background);
        VEC_PUSH(session->arena, &state->times[arm], result->usage[arm].time);
    }
    return true;
}

static void describe(Session *session, BenchmarkResults *results) {
    const CommandState *state = session->state;
    const Numbers *times = state->times;
    size_t cut = state->warm_runs;
    if (times[ARM_BASE].count <= cut || times[ARM_BASE].count != times[ARM_CANDIDATE].count)
        return;
    WarmupCurve *curve = results->items[0].warmup = ARENA_NEW(session->arena, WarmupCurve);
    *curve = (WarmupCurve){
        .counted_in = "runs",
        .unit = UNIT_SECONDS,
        .block_size = 1,
        .cut = (int)cut,
        .steady =
            stats_warmup_cut(times[ARM_BASE].items + cut, times[ARM_BASE].count - cut, 5).steady,
        .base = times[ARM_BASE],
        .control = times[ARM_CONTROL],
        .candidate = times[ARM_CANDIDATE]};
}

const Driver command_driver = {
    .traits = {TIMED_FROM_OUTSIDE, WARMS_BY_RUNS, .soaks_first = true},
    .state_size = sizeof(CommandState),
    .run = run,
    .soak = command_soak,
    .describe = describe,
};
