#include "build/step.h"

#include "base/encoding.h"
#include "base/files.h"
#include "base/interrupt.h"
#include "base/secrets.h"
#include "proc/environment.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#define SHOWN_LINES 20
#define SHOWN_BYTES 3000

// A build may use every processor and all the memory. These only end one that is stuck.
static const Limits build_limits = {.wall = 6 * 3600.0, .output = 256.0 * MIB};

static bool keep_log(Arena *arena, const BuildStep *step, Error *error) {
    Bytes output = {0};
    if (path_exists(step->raw_log) && !file_read(arena, step->raw_log, GIB, &output, error))
        return false;
    unlink(step->raw_log);
    output = secrets_redact_log(arena, output, 0);
    const char *heading =
        secrets_redact(arena, text_format(arena, "$ %s\n", command_describe(arena, step->command)));
    int fd = open(step->log, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    bool kept = (fd >= 0 && fd_write_all(fd, heading, strlen(heading)) &&
                 fd_write_all(fd, output.data, output.size)) ||
                FAIL_ERRNO(error, "cannot write %s", step->log);
    if (fd >= 0)
        close(fd);
    return kept;
}

static bool fail_build(Arena *arena, const BuildStep *step, const char *ending, Error *error) {
    char *tail = file_tail(arena, step->log, SHOWN_BYTES);
    encoding_strip_escapes(tail);
    error_set(error, ERROR_BUILD, "%s failed: it %s", step->subject, ending);
    error_set_detail(error, encoding_valid_utf8(arena, text_last_lines(tail, SHOWN_LINES)));
    return HINT(error, "the whole log is in %s", step->log);
}

bool build_step_spec(Arena *arena, Workspace *workspace, const Command *command,
                     const Environment *environment, ProcessSpec *spec, Error *error) {
    Environment variables = {
        .env = environment->env, .env_clear = environment->env_clear, .stop_at = build_limits};
    return workspace_process_spec(arena, workspace, &variables, command, COMMAND_SHELL, spec,
                                  error);
}

static bool run_step(Arena *arena, Workspace *workspace, const BuildStep *step, Error *error) {
    ProcessSpec spec = {0};
    ProcessOutcome outcome;
    if (!build_step_spec(arena, workspace, step->command, step->environment, &spec, error))
        return false;
    ccache_enter(arena, step->ccache, &spec.environment);
    if (step->wrapper.count) // Node would open files where no trace sees it
        environment_set(arena, &spec.environment, "UV_USE_IO_URING", "0");
    Strings words = spec.arguments;
    spec.arguments = (Strings){0};
    VEC_EACH (word, &step->wrapper)
        VEC_PUSH(arena, &spec.arguments, *word);
    VEC_EACH (word, &words)
        VEC_PUSH(arena, &spec.arguments, *word);
    spec.log_path = step->raw_log;
    Error later;
    bool ran = process_run(arena, &spec, &outcome, error);
    if (!keep_log(arena, step, ran ? error : &later) || !ran)
        return false;
    *step->cpu += outcome.user + outcome.system;
    return process_succeeded(&outcome) ||
           fail_build(arena, step, process_describe(arena, &spec, &outcome), error);
}

bool build_step_run(Workspace *workspace, const BuildStep *step, Error *error) {
    Arena arena = {0};
    bool built = run_step(&arena, workspace, step, error);
    ccache_leave(step->ccache);
    arena_free(&arena);
    workspace->ports.count = 0; // they may be taken by the time that a benchmark wants one
    return built;
}
