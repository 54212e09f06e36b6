// A program that reports its own values.
#include "base/map.h"
#include "formats/harness.h"
#include "kinds/harness/by_row.h"
#include "kinds/harness/cpu_clock.h"
#include "kinds/harness/dialect.h"
#include "kinds/harness/live.h"
#include "kinds/harness/live_agents.h"
#include "kinds/harness/samples.h"
#include "kinds/pass.h"

#include <string.h>
#include <unistd.h>

typedef struct {
    const char *format; // the policy's, until the first output shows what "auto" is
    bool cannot_narrow;
} HarnessState;

static bool start(Session *session, Error *error) {
    bool taken;
    ((HarnessState *)session->state)->format = session->benchmark->harness;
    return live_take_over(session, &taken, error) && (taken || by_row_take_over(session, error));
}

// Narrows every arm's command to the trial's rows, or none.
static bool narrow(Session *session, Arena *scratch, Runner *runners) {
    const HarnessState *state = session->state;
    Strings narrowed[ARM_COUNT];
    EACH_ARM (arm) {
        narrowed[arm] = runners[arm].spec.arguments;
        if (session_has_arm(session, arm) &&
            !harness_narrow(scratch, state->format, &session->trial->rows, &narrowed[arm]))
            return false;
    }
    EACH_ARM (arm)
        runners[arm].spec.arguments = narrowed[arm];
    return true;
}

static bool take(Session *session, Arena *scratch, Pass *pass, TrialResult *result, Error *error) {
    HarnessState *state = session->state;
    Sample *samples = memset(result->round.samples, 0, sizeof result->round.samples);
    if (!pass_plan(session, scratch, pass, error))
        return false;
    EACH_ARM (arm) {
        pass->runners[arm].spec.keep_stdout = true;
        if (session_has_arm(session, arm))
            unlink(session->workspaces[arm].results); // or the last values would be read again
    }
    result->filtered = session->trial->rows.count && !state->cannot_narrow &&
                       narrow(session, scratch, pass->runners);
    Trial trial = *session->trial;
    trial.observed &= harness_may_report_cpu(state->format);
    if (!pass_run(session, scratch, &trial, 0, pass, samples, error))
        return false;
    result->obstacle = pass->obstacle;
    return pass->obstacle ||
           harness_read_samples(session, scratch, pass->runners, &state->format, samples, error);
}

// A filter that the harness took another way must never turn into a verdict.
static bool gave_wanted_rows(const Session *session, Arena *scratch, const Round *round) {
    EACH_ARM (arm) {
        Map given = {0};
        VEC_EACH (row, &round->samples[arm].rows)
            if (row->name && !row->error)
                map_put(scratch, &given, row->name, 0);
        VEC_EACH (name, &session->trial->rows)
            if (session_has_arm(session, arm) && !map_find(&given, *name, NULL))
                return false;
    }
    return true;
}

static bool run(Session *session, Arena *scratch, TrialResult *result, Error *error) {
    HarnessState *state = session->state;
    Pass pass;
    if (!take(session, scratch, &pass, result, error))
        return false;
    if (result->filtered && !pass.obstacle && !gave_wanted_rows(session, scratch, &result->round)) {
        state->cannot_narrow = true;
        if (!take(session, scratch, &pass, result, error))
            return false;
    }
    if (pass.obstacle || !round_all_measured(&result->round))
        return true;
    EACH_ARM (arm) {
        Sample *sample = &result->round.samples[arm];
        result->usage[arm] = pass.usage[arm];
        // Lockstep cannot hide what solo rounds would not show either. pytest-benchmark always
        // waits: it sleeps for a second to learn the processor's speed.
        if (harness_has_one_clock(state->format))
            result->usage[arm].behaviour.waiting = 0;
        // Other formats print more than the program's own words.
        if (text_equal(state->format, "plain") && session_has_arm(session, arm))
            sample_set_output(session, arm, &pass.runners[arm].outcome, sample);
        sample->output.whole = sample->output.words;
    }
    result->obstacle = session->trial->method.pairing == PAIRING_LOCKSTEP
                           ? cpu_clock_apply(&result->round)
                           : cpu_clock_obstacle(&result->round, result->usage);
    return true;
}

// Under `harness: auto`, a command may show its harness only by what it prints.
static void describe(Session *session, BenchmarkResults *results) {
    (void)results;
    Benchmark named = *session->benchmark;
    named.harness = ((HarnessState *)session->state)->format;
    if (text_equal(session->benchmark->harness, named.harness) || session->warnings.count ||
        named.pairing == PAIRING_SOLO || named.same_output ||
        !(dialect_named(named.harness) || live_harness(&named, session->arena)))
        return;
    warnings_add(
        session->arena, &session->warnings,
        (Warning){"measured_whole",
                  "the suite is run whole in every round, since the policy does not name "
                  "its harness",
                  text_format(session->arena, "with `harness: %s` it may be measured row by row",
                              named.harness)});
}

const Driver harness_driver = {
    .traits = {TIMED_BY_ITSELF, WARMS_IN_ONE, .has_rows = true, .foreign_rows = true,
               .foreign_metrics = true},
    .state_size = sizeof(HarnessState),
    .start = start,
    .run = run,
    .describe = describe,
};
