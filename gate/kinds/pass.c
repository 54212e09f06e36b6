#include "kinds/pass.h"

#include "proc/machine.h"
#include "stats/summary.h"

#include <math.h>
#include <sched.h>

// Less than this after a program's end is its children winding down.
#define LINGERING_SECONDS 0.01
#define LINGERING_SHARE 0.05
// What the first run leaves behind gets this long to show whether it is work or a daemon.
#define FIRST_LEFTOVER_GRACE 2.0

// What ends by itself, or keeps a processor busy, was at work. Anything else may be a daemon.
static Background background_of(const ProcessOutcome *outcome) {
    double least = fmax(LINGERING_SECONDS, LINGERING_SHARE * (outcome->ended - outcome->started));
    if (outcome->leftovers)
        return outcome->lingered_cpu > outcome->lingered / 5 ? BACKGROUND_WORKING : BACKGROUND_IDLE;
    return outcome->lingered > least ? BACKGROUND_WORKING : BACKGROUND_NONE;
}

// With `discount`, a solo run is not charged for its waits for a processor.
static RunUsage usage_of(const Runner *runner, const Trial *trial, bool discount) {
    const ProcessOutcome *outcome = &runner->outcome;
    RunUsage usage = {.cpu = outcome->user + outcome->system,
                      .memory = outcome->peak_memory,
                      .wall = outcome->ended - outcome->started,
                      .page_faults = outcome->page_faults,
                      .behaviour = runner->behaviour,
                      .background = background_of(outcome)};
    if (trial->method.pairing == PAIRING_LOCKSTEP)
        usage.time = trial->method.timing == TIMING_CPU ? usage.cpu : runner->turn_time;
    else if (discount)
        usage.time = usage.wall - outcome->first_thread_queued;
    else if (trial->observed && trial->phase == PHASE_WITNESS)
        usage.time = behaviour_time_alone(&usage.behaviour, usage.wall, usage.cpu);
    else
        usage.time = usage.wall;
    usage.time = fmax(usage.time, 1e-6);
    return usage;
}

bool pass_plan(Session *session, Arena *scratch, Pass *pass, Error *error) {
    *pass = (Pass){0};
    EACH_ARM (arm) {
        Supervisor **supervisor = &session->supervisors[session->lane][arm];
        if (session_has_arm(session, arm) &&
            ((!*supervisor && !supervisor_open(supervisor, error)) ||
             !session_run_spec(session, scratch, arm, &pass->runners[arm].spec, error)))
            return false;
        pass->runners[arm].supervisor = *supervisor;
    }
    return true;
}

// On one processor and with no turns, which is all that a profiler needs.
static bool run_together(Arena *scratch, Runner *const *runners, size_t count, Error *error) {
    int cpu = sched_getcpu();
    size_t started = 0;
    for (; started < count; started++) {
        runners[started]->spec.pinned = cpu >= 0;
        runners[started]->spec.cpu = cpu;
        if (!supervisor_start(runners[started]->supervisor, &runners[started]->spec, NULL, error))
            break;
    }
    bool ok = started == count;
    for (size_t i = 0; ok && i < count; i++)
        ok = supervisor_finish(runners[i]->supervisor, scratch, &runners[i]->outcome, error);
    return ok;
}

static bool run_in_lockstep(const Session *session, Arena *scratch, const Trial *trial,
                            Runner *const *runners, size_t count, Pass *pass, Error *error) {
    static const Obstacle obstacles[] = {
        [LOCKSTEP_ESCAPED] = OBSTACLE_ESCAPED, [LOCKSTEP_BLOCKED] = OBSTACLE_BLOCKED};
    Lockstep lockstep = {trial->method.slice, trial->method.timing == TIMING_CPU, trial->patience,
                         session->has_neighbours ? machine_processor(session->lane)
                                                 : sched_getcpu()};
    LockstepEnd end;
    if (!lockstep_run(scratch, &lockstep, runners, count, &end, error))
        return false;
    pass->obstacle = obstacles[end];
    return true;
}

bool pass_run(Session *session, Arena *scratch, const Trial *trial, size_t turns, Pass *pass,
              Sample *samples, Error *error) {
    Runner *started[ARM_COUNT];
    size_t count = 0;
    bool lockstep = trial->method.pairing == PAIRING_LOCKSTEP;
    for (size_t position = 0; position < trial->count; position++) {
        Arm arm = trial->arms[(position + turns) % trial->count].arm;
        Runner *runner = &pass->runners[arm];
        if (!session_prepare(session, scratch, arm, runner->supervisor, &samples[arm], error))
            return false;
        if (samples[arm].end != SAMPLE_MEASURED)
            continue;
        started[count++] = runner;
        if (!lockstep && !trial->together &&
            !(trial->observed ? observe_run(scratch, runner, error)
                              : supervisor_run(runner->supervisor, scratch, &runner->spec,
                                               &runner->outcome, error)))
            return false;
    }
    if (lockstep ? !run_in_lockstep(session, scratch, trial, started, count, pass, error)
                 : trial->together && !run_together(scratch, started, count, error))
        return false;

    // For all arms or for none, or the one without the discount would look slower.
    bool discount = session->benchmark->pairing != PAIRING_SOLO;
    for (size_t i = 0; i < count; i++)
        discount &= process_had_one_thread(&started[i]->outcome);
    EACH_ARM (arm)
        pass->usage[arm] =
            usage_of(&pass->runners[trial_arm(trial, arm) ? arm : trial->arms[0].arm], trial,
                     discount || trial->together);
    return true;
}

bool pass_take(Session *session, Arena *scratch, const Trial *trial, size_t turns, Pass *pass,
               Sample *samples, Error *error) {
    if (!pass_plan(session, scratch, pass, error))
        return false;
    EACH_ARM (arm)
        pass->runners[arm].spec.leftover_grace = trial->number == 1 ? FIRST_LEFTOVER_GRACE : 0;
    if (!pass_run(session, scratch, trial, turns, pass, samples, error))
        return false;
    EACH_ARM (arm) {
        const Runner *runner = &pass->runners[arm];
        if (!trial_arm(trial, arm) || samples[arm].end != SAMPLE_MEASURED)
            continue;
        sample_set_end(scratch, session->benchmark, &runner->spec, &runner->outcome, &samples[arm]);
        sample_set_output(session, arm, &runner->outcome, &samples[arm]);
    }
    return true;
}

static double *member_of(const RunUsage *usage, size_t offset) {
    return (double *)((char *)usage + offset);
}

// Each pass is divided by its own level first, since the machine's speed moves between passes. An
// arm then gets the mean of its middle ratios: one step of Tukey's median polish, trimmed less.
static void combine(const Pass *passes, size_t count, size_t offset, RunUsage *usage) {
    Arena arena = {0};
    double *levels = ARENA_ARRAY(&arena, double, count),
           *ratios = ARENA_ARRAY(&arena, double, count);
    for (size_t i = 0; i < count; i++) {
        double product = 1;
        EACH_ARM (arm)
            product *= fmax(*member_of(&passes[i].usage[arm], offset), 1e-9);
        levels[i] = cbrt(product);
    }
    EACH_ARM (arm) {
        for (size_t i = 0; i < count; i++)
            ratios[i] = *member_of(&passes[i].usage[arm], offset) / levels[i];
        stats_sort(ratios, count);
        size_t trimmed = (count + 1) / 4;
        *member_of(&usage[arm], offset) =
            stats_median(levels, count) * stats_mean(ratios + trimmed, count - 2 * trimmed);
    }
    arena_free(&arena);
}

void passes_combine(const Pass *passes, size_t count, RunUsage *usage) {
    static const size_t members[] = {offsetof(RunUsage, time), offsetof(RunUsage, cpu),
                                     offsetof(RunUsage, memory), offsetof(RunUsage, wall),
                                     offsetof(RunUsage, page_faults)};
    EACH_ARM (arm) {
        usage[arm] = passes[0].usage[arm];
        for (size_t i = 1; i < count; i++)
            behaviour_merge(&usage[arm].behaviour, &passes[i].usage[arm].behaviour);
    }
    for (size_t i = 0; count > 1 && i < COUNT_OF(members); i++)
        combine(passes, count, members[i], usage);
    EACH_ARM (arm)
        usage[arm].memory = round(usage[arm].memory);
}
