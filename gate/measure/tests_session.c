#include "measure/tests_session.h"

#include "base/files.h"
#include "base/interrupt.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

// Teardown and shutdown hooks get this long.
#define SECONDS_TO_QUIT 20.0

static bool is_exec(const Session *session) {
    return session->bench->benchmark->tests.runner == RUNNER_EXEC;
}

// Open at both ends, a pipe neither blocks here nor ends before the driver has opened it.
static int open_pipe(Arena *arena, const char *folder, const char *name) {
    const char *path = path_join(arena, folder, name);
    unlink(path);
    return mkfifo(path, 0600) == 0 ? open(path, O_RDWR | O_CLOEXEC) : -1;
}

static bool open_pipes(Session *session, Error *error) {
    const char *folder = test_driver_folder(session->arena, session->bench, session->arm);
    session->has_pipes = true;
    session->requests = open_pipe(session->arena, folder, "requests");
    session->replies = open_pipe(session->arena, folder, "replies");
    return (session->requests >= 0 && session->replies >= 0) ||
           FAIL_ERRNO(error, "cannot make a pipe in %s", folder);
}

static bool prepare(Session *session, Error *error) {
    if (!bench_prepare(session->bench, session->arena, session->arm, &session->end, error))
        return false;
    session->gone = session->end.end != SAMPLE_MEASURED;
    return true;
}

bool session_start(Arena *arena, Bench *bench, const TestDriver *driver, Arm arm, Session *session,
                   Error *error) {
    *session = (Session){.arena = arena, .bench = bench, .arm = arm, .inbox = {.arena = arena}};
    if (!keeper_open(&session->keeper, error))
        return false;
    if (is_exec(session))
        return true;
    if (!prepare(session, error))
        return false;
    if (session->gone)
        return true;
    bool is_pytest = bench->benchmark->tests.runner == RUNNER_PYTEST;
    if (!(is_pytest ? pytest_spec : junit_spec)(arena, bench, driver, arm, &session->spec, error))
        return false;
    // What a test prints is multiplied by its repetitions, and only the end of it is kept.
    session->spec.limits.output = 0;
    return open_pipes(session, error) && keeper_start(session->keeper, &session->spec, NULL, error);
}

static bool note_end(Session *session, Error *error) {
    ProcessOutcome outcome;
    if (!keeper_finish(session->keeper, session->arena, &outcome, error))
        return false;
    session->gone = true;
    sample_set_end(session->arena, session->bench->benchmark, &session->spec, &outcome,
                   &session->end);
    if (session->end.end == SAMPLE_MEASURED)
        session->end =
            (Sample){.end = SAMPLE_FAILED, .reason = "exited too early", .log = outcome.tail};
    return true;
}

static bool receive(Session *session, Error *error) {
    struct pollfd waits[] = {{.fd = session->replies, .events = POLLIN},
                             {.fd = keeper_fd(session->keeper), .events = POLLIN},
                             {.fd = interrupt_fd(), .events = POLLIN}};
    if (poll(waits, COUNT_OF(waits), -1) < 0 && errno != EINTR)
        return FAIL_ERRNO(error, "cannot wait for the test driver");
    if (!interrupt_check(error))
        return false;
    if (!waits[0].revents)
        return !waits[1].revents || note_end(session, error);
    char chunk[4096];
    ssize_t size = read(session->replies, chunk, sizeof chunk);
    if (size < 0 && errno != EINTR)
        return FAIL_ERRNO(error, "cannot hear the test driver");
    buffer_add_bytes(&session->inbox, chunk, size < 0 ? 0 : (size_t)size);
    return true;
}

// *line is valid until the next one is taken, and NULL once the driver is gone.
static bool next_line(Session *session, char **line, Error *error) {
    if (session->taken == session->inbox.size)
        session->taken = session->inbox.size = 0;
    for (;;) {
        char *start = buffer_text(&session->inbox) + session->taken;
        char *end = memchr(start, '\n', session->inbox.size - session->taken);
        *line = end ? start : NULL;
        if (end) {
            *end = '\0';
            session->taken += (size_t)(end - start) + 1;
        }
        if (end || session->gone)
            return true;
        if (!receive(session, error))
            return false;
    }
}

static bool send_line(Session *session, const char *request, const char *argument, Error *error) {
    const char *line = text_format(session->arena, "%s%s\n", request, argument);
    return fd_write_all(session->requests, line, strlen(line)) ||
           FAIL_ERRNO(error, "cannot reach the test driver");
}

static Reply parse_reply(Session *session, char *line, int repetitions) {
    if (!line)
        return (Reply){.kind = REPLY_GONE};
    if (text_starts_with(line, "failed "))
        return (Reply){.kind = REPLY_FAILED,
                       .why = text_format(session->arena, "%.500s", line + strlen("failed "))};
    if (!text_starts_with(line, "took "))
        return (Reply){.kind = text_equal(line, "ready")  ? REPLY_GOES_ON
                               : text_equal(line, "done") ? REPLY_DONE
                                                          : REPLY_SKIPPED};
    char *rest;
    double body = strtod(line + strlen("took "), &rest), clock = strtod(rest, &rest);
    double whole = strtod(rest, NULL);
    // A test that does nothing reads as the cost of the clock, since a difference of two such
    // costs is only noise.
    return (Reply){.body = fmax(fmax(body - clock, clock), 1) * 1e-9 / repetitions,
                   .whole = fmax(whole, 1) * 1e-9 / repetitions,
                   .queued = NAN};
}

static bool ask(Session *session, const char *request, const char *argument, int repetitions,
                Reply *reply, Error *error) {
    char *line;
    if (!send_line(session, request, argument, error) || !next_line(session, &line, error))
        return false;
    *reply = parse_reply(session, line, repetitions);
    return true;
}

bool session_await(Session *session, Error *error) {
    char *line;
    return is_exec(session) || next_line(session, &line, error);
}

// Without `command`, the entries of `match` are globs of executables. With it, each file that they
// match is its argument, and so is an entry that is no path, such as the name of a test case.
static void list_executables(Session *session, TestEntries *tests) {
    Arena *arena = session->arena;
    const TestSettings *settings = &session->bench->benchmark->tests;
    const char *folder = test_working_folder(arena, session->bench, session->arm);
    bool has_command = command_is_set(&settings->command);
    if (has_command && !settings->match.count)
        VEC_PUSH(arena, tests,
                 (TestEntry){.name = command_describe(arena, &settings->command), .key = ""});
    VEC_EACH (entry, &settings->match) {
        Strings paths = test_paths_matching(arena, session->bench, session->arm, *entry);
        if (has_command && !paths.count && (**entry == '-' || !strpbrk(*entry, "/*?")))
            VEC_PUSH(arena, tests, (TestEntry){.name = *entry, .key = *entry});
        VEC_EACH (path, &paths) {
            const char *whole = path_join(arena, folder, *path);
            const char *name = text_starts_with(*path, "./") ? *path + 2 : *path;
            const char *key =
                has_command || strchr(*path, '/') ? *path : text_format(arena, "./%s", *path);
            bool named_outright = text_equal(*path, *entry);
            if (!path_is_folder(whole) &&
                (has_command || named_outright || access(whole, X_OK) == 0))
                VEC_PUSH(arena, tests, (TestEntry){.name = name, .key = key});
        }
    }
}

bool session_list(Session *session, TestEntries *tests, Error *error) {
    if (is_exec(session)) {
        list_executables(session, tests);
        return true;
    }
    if (!send_line(session, "list", session->bench->benchmark->tests.match.count ? " archives" : "",
                   error))
        return false;
    for (char *line, *tab;;) {
        if (!next_line(session, &line, error))
            return false;
        if (!line || !(tab = strchr(line, '\t')))
            return true;
        *tab = '\0';
        const char *name = text_copy(session->arena, line + strcspn(line, " ") + 1);
        const char *rest = text_copy(session->arena, tab + 1);
        bool broken = text_starts_with(line, "broken ");
        VEC_PUSH(session->arena, tests,
                 (TestEntry){name, broken ? NULL : rest, broken ? rest : NULL});
    }
}

bool session_open(Session *session, const char *key, Reply *reply, Error *error) {
    if (!is_exec(session))
        return ask(session, "open ", key, 1, reply, error);
    *reply = (Reply){0};
    return test_command_spec(session->arena, session->bench, session->arm,
                             &session->bench->benchmark->tests.command,
                             *key ? &WORDS(key) : &(Strings){0}, &session->spec, error);
}

// Automake, Meson and CTest setups agree that this status means a skipped test.
#define SKIPPED_STATUS 77

static bool run_executable(Session *session, Reply *reply, Error *error) {
    ProcessOutcome outcome;
    if (!prepare(session, error))
        return false;
    if (session->gone) {
        reply->kind = REPLY_GONE;
        return true;
    }
    if (!keeper_run(session->keeper, session->arena, &session->spec, &outcome, error))
        return false;
    Sample end = {0};
    sample_set_end(session->arena, session->bench->benchmark, &session->spec, &outcome, &end);
    reply->body += outcome.ended - outcome.started;
    reply->queued += process_had_one_thread(&outcome) ? outcome.first_thread_queued : (double)NAN;
    if (end.end == SAMPLE_STOPPED) {
        session->end = end;
        session->gone = true;
        reply->kind = REPLY_GONE;
    } else if (end.end == SAMPLE_FAILED) {
        const char *last = text_trim(text_copy(session->arena, text_last_lines(outcome.tail, 1)));
        bool skipped = outcome.end == PROCESS_EXITED && outcome.code == SKIPPED_STATUS;
        reply->kind = skipped ? REPLY_SKIPPED : REPLY_FAILED;
        reply->why =
            text_format(session->arena, "it %s%s%.300s", end.reason, *last ? ": " : "", last);
    }
    return true;
}

bool session_run(Session *session, int repetitions, Reply *reply, Error *error) {
    if (!is_exec(session))
        return ask(session, "run ", text_format(session->arena, "%d", repetitions), repetitions,
                   reply, error);
    *reply = (Reply){0};
    for (int i = 0; i < repetitions && reply->kind == REPLY_GOES_ON; i++)
        if (!run_executable(session, reply, error))
            return false;
    reply->whole = reply->body /= repetitions;
    reply->queued /= repetitions;
    return true;
}

bool session_close(Session *session, Reply *reply, Error *error) {
    *reply = (Reply){.kind = REPLY_DONE};
    return is_exec(session) || ask(session, "close", "", 1, reply, error);
}

void session_quit(Session *session) {
    Error ignored;
    if (session->has_pipes && !session->gone && !send_line(session, "quit", "", &ignored))
        session->gone = true;
}

void session_stop(Session *session) {
    if (session->has_pipes && !session->gone && !interrupt_signal())
        keeper_wait(session->keeper, SECONDS_TO_QUIT);
    keeper_close(session->keeper);
    if (session->has_pipes) {
        close(session->requests);
        close(session->replies);
    }
    *session = (Session){0};
}
