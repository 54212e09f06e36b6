#include "tracing/traced_run.h"

#include "base/clock.h"
#include "base/files.h"
#include "proc/listeners.h"

#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    Arena *arena;
    TraceSubject *subject;
    Workspace *workspace;
    Trial trial;
    Recording recording;
    Recording of_setup;    // without agents, `setup` is recorded apart
    Sample sample;         // the latest
    bool by_row;           // the driver can run each row alone
    struct timespec began; // by the clock that files are stamped with
} Attempt;

bool trace_subject_open(Arena *arena, TraceSubject *subject, Error *error) {
    Arm arm = subject->snapshot->workspace->arm;
    Workspace *workspace = &subject->workspaces[arm];
    *workspace = *subject->snapshot->workspace;
    workspace->arena = arena;
    workspace->ports.count = workspace->ports.capacity = 0;
    subject->when_ready = *subject->snapshot;
    subject->session = (Session){arena, subject->benchmark, subject->workspaces};
    // Tests and rows take many runs, so their driver starts once, unless it may need the `setup`.
    const KindTraits *traits = kind_traits(subject->benchmark);
    if (!(traits->has_agent || (traits->foreign_rows && subject->agents)) ||
        command_is_set(&subject->benchmark->setup))
        return true;
    Trial trial = trial_of(arm, PURPOSE_COVER);
    if (!session_start(&subject->session, &trial, error))
        return error->kind != ERROR_INTERRUPTED;
    if (traits->has_agent)
        return snapshot_retake_tmp(arena, subject->folder, &subject->when_ready, error);
    // Listing the rows may have built the harness's programs.
    return !subject->session.rows.count ||
           snapshot_renew(arena, subject->folder, &subject->when_ready, error);
}

void trace_subject_close(TraceSubject *subject) {
    session_stop(&subject->session);
    if (subject->folder)
        folder_remove(subject->folder);
}

static bool run_once(Attempt *attempt, Error *error) {
    Session *session = &attempt->subject->session;
    TrialResult result = {0};
    bool kept = session->started;
    bool ran = (kept || session_start(session, &attempt->trial, error)) &&
               session_run(session, attempt->arena, &attempt->trial, &result, error);
    attempt->by_row = kind_traits(attempt->subject->benchmark)->has_agent || session->rows.count;
    if (!kept)
        session_stop(session);
    attempt->sample = result.round.samples[attempt->workspace->arm];
    if (ran || error->kind == ERROR_INTERRUPTED)
        return ran;
    // This selects the benchmark, and measuring it will then give the error, if it is one.
    attempt->sample =
        (Sample){.end = SAMPLE_FAILED,
                 .reason = text_format(attempt->arena, "could not be run: %s", error->message)};
    return true;
}

// Timed runs follow earlier ones. When one leaves files, such as a cache, the next may differ.
static bool run_benchmark(Attempt *attempt, Error *error) {
    return run_once(attempt, error) &&
           (attempt->sample.end != SAMPLE_MEASURED ||
            kind_traits(attempt->subject->benchmark)->has_agent || !attempt->recording.agents ||
            !footprint_leaves_files(&attempt->recording) || run_once(attempt, error));
}

static bool add_input(Attempt *attempt, const char *folder, const char *name, Error *error) {
    Arena *arena = attempt->arena;
    Placeholders placeholders = workspace_placeholders(attempt->workspace);
    if (!name)
        return true;
    if (!placeholders_expand(arena, name, &placeholders, &name, error))
        return false;
    footprint_add_input(&attempt->recording, path_join(arena, folder, name), USE_READ);
    return true;
}

// What perfgate opens on the program's behalf.
static bool add_inputs(Attempt *attempt, Error *error) {
    const Benchmark *benchmark = attempt->subject->benchmark;
    const char *dir = benchmark->environment.dir, *tree = attempt->workspace->tree;
    const char *folder = dir ? path_join(attempt->arena, tree, dir) : tree;
    footprint_add_input(&attempt->recording, folder, USE_PROBED);
    Requests requests = load_all_requests(attempt->arena, &benchmark->load);
    VEC_EACH (request, &requests)
        if (!add_input(attempt, folder, request->body_file, error))
            return false;
    return add_input(attempt, folder, benchmark->load.data, error) &&
           add_input(attempt, folder, benchmark->load.from, error) &&
           add_input(attempt, folder, benchmark->environment.stdin_path, error);
}

static bool run_staged(Attempt *attempt, Error *error) {
    Session *session = &attempt->subject->session;
    Sample samples[ARM_COUNT] = {0};
    Trial setup = attempt->trial;
    if (!attempt->recording.agents) {
        attempt->of_setup = attempt->recording;
        attempt->of_setup.folder = path_join(attempt->arena, attempt->recording.folder, "setup");
        attempt->of_setup.seconds = attempt->subject->setup_again;
        setup.arms[0].wrapper = (Strings){0};
        if (!footprint_begin(attempt->arena, &attempt->of_setup, &setup.arms[0].wrapper, error))
            return false;
    }
    bool ran = session_set_up(session, &setup, samples, error);
    if (!attempt->subject->setup_again)
        attempt->sample = samples[attempt->workspace->arm];
    ran = ran && (attempt->sample.end != SAMPLE_MEASURED || run_benchmark(attempt, error));
    session_tear_down(session);
    return ran;
}

// The socket of a daemon that was killed would keep the next one from binding.
static void remove_dead_socket(const Attempt *attempt, const char *path) {
    struct stat status;
    if (*path != '/' || lstat(path, &status) != 0 || !S_ISSOCK(status.st_mode) ||
        clock_is_before(status.st_mtim, attempt->began))
        return;
    Endpoints live = endpoints_on_machine(attempt->arena);
    VEC_EACH (endpoint, &live)
        if (text_equal(endpoint->address, path))
            return;
    unlink(path);
}

static void gather_accesses(const Attempt *attempt, TracedRun *run) {
    Arena *arena = attempt->arena;
    Accesses seen = {0};
    run->polled = !accesses_read(arena, &attempt->recording, false, &seen);
    if (attempt->of_setup.folder)
        run->polled |= !accesses_read(arena, &attempt->of_setup, true, &seen);
    Strings own_ports = {0};
    VEC_PUSH(arena, &own_ports, "port 0");
    VEC_EACH (port, &attempt->workspace->ports)
        VEC_PUSH(arena, &own_ports, text_format(arena, "port %d", port->number));
    VEC_EACH (access, &seen) {
        if (access->kind == ACCESS_BIND)
            remove_dead_socket(attempt, access->path);
        if (!strings_contain(&own_ports, access->path))
            VEC_PUSH(arena, &run->accesses, *access);
    }
}

static TracedRun sum_up(const Attempt *attempt) {
    Arena *arena = attempt->arena;
    const Sample *sample = &attempt->sample;
    TracedRun run = {.cut_short = sample->end != SAMPLE_MEASURED,
                     .stopped = sample->end == SAMPLE_STOPPED,
                     .exit_code = sample->exit_code};
    if (attempt->recording.agents)
        run.footprint = footprint_read(arena, &attempt->recording);
    gather_accesses(attempt, &run);
    if (run.cut_short)
        run.failure = text_format(arena, "it %s", sample->reason);
    bool is_harness = kind_traits(attempt->subject->benchmark)->foreign_rows;
    VEC_EACH (row, &sample->rows) {
        // A harness may run a row's neighbours with it.
        if (row->name && attempt->by_row &&
            (!is_harness || !attempt->trial.rows.count ||
             strings_contain(&attempt->trial.rows, row->name)))
            VEC_PUSH(arena, &run.tests, row->name);
        if (row->error && !run.failure)
            run.failure = text_format(arena, "%s failed", row->name ? row->name : "it");
    }
    // A row that did not run has an empty footprint, which looks the same on both sides.
    VEC_EACH (wanted, &attempt->trial.rows) {
        bool ran = !is_harness || !run.footprint;
        VEC_EACH (row, &sample->rows)
            ran |= text_equal(row->name, *wanted);
        if (!ran && !run.failure)
            run.failure = text_format(arena, "%s did not run", *wanted);
    }
    return run;
}

bool trace_subject_run(Arena *arena, TraceSubject *subject, const Strings *tests, TracedRun *run,
                       Error *error) {
    Workspace *workspace = &subject->workspaces[subject->snapshot->workspace->arm];
    workspace->ports.count = 0;
    Attempt attempt = {
        .arena = arena,
        .subject = subject,
        .workspace = workspace,
        .trial = trial_of(workspace->arm, subject->agents ? PURPOSE_COVER : PURPOSE_GLANCE),
        .recording = {.agents = subject->agents,
                      .polled = subject->polled,
                      .self_timed = kind_traits(subject->benchmark)->timekeeping == TIMED_BY_ITSELF,
                      .folder = path_join(arena, subject->folder, "recording")}};
    attempt.trial.rows = *tests;
    attempt.trial.start_is_known = subject->start_is_known;
    attempt.trial.limits.wall = subject->limit;
    clock_gettime(CLOCK_REALTIME_COARSE, &attempt.began);
    VEC_PUSH(arena, &attempt.recording.own_folders, workspace->tree);
    VEC_PUSH(arena, &attempt.recording.own_folders, workspace->tmp);
    bool ran = footprint_begin(arena, &attempt.recording, &attempt.trial.arms[0].wrapper, error) &&
               add_inputs(&attempt, error) && run_staged(&attempt, error);
    if (ran)
        *run = sum_up(&attempt);
    folder_remove(attempt.recording.folder);
    return ran && snapshot_restore(&subject->when_ready, error);
}
