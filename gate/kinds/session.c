#include "kinds/session.h"

#include "base/clock.h"
#include "base/interrupt.h"

#include <math.h>
#include <unistd.h>

bool session_has_arm(const Session *session, Arm arm) {
    return trial_arm(session->trial, arm) != NULL;
}

static void set_bad_end(Arena *arena, const ProcessSpec *spec, const ProcessOutcome *outcome,
                        Sample *sample) {
    sample->end = outcome->end == PROCESS_STOPPED ? SAMPLE_STOPPED : SAMPLE_FAILED;
    sample->stopped_by = outcome->stopped_by;
    sample->reason = process_describe(arena, spec, outcome);
    sample->log = outcome->tail;
}

void sample_set_end(Arena *arena, const Benchmark *benchmark, const ProcessSpec *spec,
                    const ProcessOutcome *outcome, Sample *sample) {
    sample->exit_code = outcome->code;
    sample->output_hash = outcome->output_hash;
    VEC_EACH (code, &benchmark->exit_codes)
        if (outcome->end == PROCESS_EXITED && outcome->code == *code)
            return;
    set_bad_end(arena, spec, outcome, sample);
}

void sample_set_output(const Session *session, Arm arm, const ProcessOutcome *outcome,
                       Sample *sample) {
    const char *folders[] = {session->workspaces[arm].tmp, session->workspaces[arm].tree};
    if (outcome->tail && !command_is_set(&session->benchmark->candidate_run))
        sample->output = output_digest(outcome->tail, &(Strings){folders, COUNT_OF(folders)});
}

static bool wrapped_spec(Session *session, Arena *scratch, Arm arm, const Environment *environment,
                         const Command *command, CommandStyle style, ProcessSpec *spec,
                         Error *error) {
    Workspace *workspace = &session->workspaces[arm];
    const TrialArm *part = session->trial ? trial_arm(session->trial, arm) : NULL;
    if (!workspace_process_spec(scratch, workspace, environment, command, style, spec, error))
        return false;
    Strings words = {0};
    for (size_t i = 0; part && i < part->wrapper.count; i++)
        VEC_PUSH(scratch, &words, part->wrapper.items[i]);
    VEC_EACH (word, &spec->arguments)
        VEC_PUSH(scratch, &words, *word);
    spec->arguments = words;
    return true;
}

bool session_spec(Session *session, Arena *scratch, Arm arm, const Command *command,
                  ProcessSpec *spec, Error *error) {
    Environment environment = session->benchmark->environment;
    const Limits *limits = &session->trial->limits;
    environment.env = (Pairs){0};
    VEC_EACH (variable, &session->benchmark->environment.env)
        VEC_PUSH(scratch, &environment.env, *variable);
    VEC_EACH (variable, &trial_arm(session->trial, arm)->env)
        VEC_PUSH(scratch, &environment.env, *variable);
    environment.stop_at.cpu = limits->cpu > 0 ? limits->cpu : environment.stop_at.cpu;
    environment.stop_at.wall = limits->wall > 0 ? limits->wall : environment.stop_at.wall;
    return wrapped_spec(session, scratch, arm, &environment, command, COMMAND_DIRECT_IF_PLAIN, spec,
                        error);
}

bool session_run_spec(Session *session, Arena *scratch, Arm arm, ProcessSpec *spec, Error *error) {
    const Benchmark *benchmark = session->benchmark;
    bool own = arm == ARM_CANDIDATE && command_is_set(&benchmark->candidate_run);
    if (!session_spec(session, scratch, arm, own ? &benchmark->candidate_run : &benchmark->run,
                      spec, error))
        return false;
    spec->hash_stdout = benchmark->same_output;
    return true;
}

// An untimed command of the benchmark.
typedef struct {
    const char *name; // its key in the policy
    const Command *command;
    Supervisor *supervisor; // when set, what the command leaves running lives until this is closed
} Hook;

static bool run_hook(Session *session, Arena *scratch, Arm arm, Hook hook, Sample *sample,
                     Error *error) {
    if (!command_is_set(hook.command))
        return true;
    // `stdin` and the limits are the measured program's. A hook may take longer, or make its input.
    Environment environment = session->benchmark->environment;
    Limits *limits = &environment.stop_at, usual = policy_defaults().environment.stop_at;
    environment.stdin_path = NULL;
    *limits = (Limits){fmax(limits->cpu, usual.cpu), fmax(limits->wall, usual.wall),
                       fmax(limits->memory, usual.memory), fmax(limits->output, usual.output)};
    ProcessSpec spec;
    ProcessOutcome outcome;
    if (!wrapped_spec(session, scratch, arm, &environment, hook.command, COMMAND_SHELL, &spec,
                      error))
        return false;
    spec.spare_leftovers = hook.supervisor != NULL;
    if (!(hook.supervisor ? supervisor_run(hook.supervisor, scratch, &spec, &outcome, error)
                          : process_run(scratch, &spec, &outcome, error)))
        return false;
    if (!process_succeeded(&outcome)) {
        set_bad_end(scratch, &spec, &outcome, sample);
        sample->reason = text_format(scratch, "ran `%s`, which %s", hook.name, sample->reason);
    }
    return true;
}

bool session_prepare(Session *session, Arena *scratch, Arm arm, const Supervisor *supervisor,
                     Sample *sample, Error *error) {
    const TrialObserver *observer = &session->trial->observer;
    return run_hook(session, scratch, arm, (Hook){"prepare", &session->benchmark->prepare}, sample,
                    error) &&
           (sample->end != SAMPLE_MEASURED || !observer->starting ||
            observer->starting(observer->context, arm,
                               supervisor ? supervisor_pid(supervisor) : getpid(), error));
}

bool session_set_up(Session *session, const Trial *arms, Sample *samples, Error *error) {
    const Command *setup = &session->benchmark->setup;
    bool ok = true;
    session->trial = arms;
    for (size_t i = 0; ok && i < arms->count; i++) {
        Arm arm = arms->arms[i].arm;
        session->is_set_up[arm] = true;
        ok = !command_is_set(setup) ||
             (supervisor_open(&session->daemons[arm], error) &&
              run_hook(session, session->arena, arm, (Hook){"setup", setup, session->daemons[arm]},
                       &samples[arm], error));
    }
    session->trial = NULL;
    return ok;
}

bool session_start(Session *session, const Trial *arms, Error *error) {
    const Driver *driver = session->driver = kind_driver(session->benchmark);
    Trial bare = {.count = arms->count};
    for (size_t i = 0; i < arms->count; i++)
        bare.arms[i].arm = arms->arms[i].arm;
    session->state = arena_alloc(session->arena, 1, driver->state_size);
    session->trial = &bare;
    session->started = !driver->start || driver->start(session, error);
    session->trial = NULL;
    return session->started;
}

bool session_run(Session *session, Arena *scratch, const Trial *trial, TrialResult *result,
                 Error *error) {
    *result = (TrialResult){
        .round = {.number = trial->number, .phase = trial->phase, .method = trial->method}};
    size_t absent = trial->count;
    EACH_ARM (arm) {
        const TrialArm *part = trial_arm(trial, arm);
        result->round.order[part ? (size_t)(part - trial->arms) : absent++] = arm;
    }
    double began = clock_now();
    session->trial = trial;
    bool ok = interrupt_check(error) && session->driver->run(session, scratch, result, error);
    session->trial = NULL;
    result->seconds = clock_now() - began;
    return ok;
}

bool session_soak(Session *session, const Trial *trial, SoakReadings *readings, Error *error) {
    session->trial = trial;
    bool ok = kind_driver(session->benchmark)->soak(session, readings, error);
    session->trial = NULL;
    return ok;
}

void session_describe(Session *session, BenchmarkResults *results) {
    if (session->started && session->driver->describe && results->count)
        session->driver->describe(session, results);
}

void session_stop(Session *session) {
    if (session->driver && session->driver->stop)
        session->driver->stop(session);
    session->driver = NULL;
    for (int lane = 0; lane < MOST_JOBS; lane++) {
        EACH_ARM (arm) {
            supervisor_close(session->supervisors[lane][arm]);
            session->supervisors[lane][arm] = NULL;
        }
    }
    session->rows = (Strings){0};
    session->groups = (RowGroups){0};
    session->rows_share_start = false;
    session->started = false;
}

void session_tear_down(Session *session) {
    Arena *arena = session->arena;
    interrupt_begin_cleanup();
    EACH_ARM (arm) {
        Sample sample = {0};
        Error error;
        if (session->is_set_up[arm] &&
            !run_hook(session, arena, arm, (Hook){"teardown", &session->benchmark->teardown},
                      &sample, &error))
            sample.reason = text_format(arena, "could not run `teardown`: %s", error.message);
        if (sample.reason)
            warnings_add(arena, &session->warnings,
                         (Warning){"teardown_failed",
                                   text_format(arena, "the %s %s", arm_names[arm], sample.reason),
                                   "what it should have removed may still be there"});
        supervisor_close(session->daemons[arm]);
        session->daemons[arm] = NULL;
        session->is_set_up[arm] = false;
    }
    interrupt_end_cleanup();
}
