// perfgate's side of a supervisor.
#include "base/buffer.h"
#include "base/clock.h"
#include "base/interrupt.h"
#include "base/overlap.h"
#include "proc/fork_server.h"
#include "proc/wire.h"

#include <errno.h>
#include <math.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

struct Supervisor {
    int socket;
    pid_t pid;
};

static bool fail_lost(Error *error) {
    error_set(error, ERROR_SYSTEM, "the process that watches over the program is gone");
    return HINT(error, "it was killed or could not start: check the limits on memory, processes "
                       "(ulimit -u) and open files (ulimit -n)");
}

bool supervisor_open(Supervisor **supervisor, Error *error) {
    *supervisor = NULL;
    int ends[2];
    if (!process_init(error))
        return false;
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return FAIL_ERRNO(error, "cannot make a socket pair");
    Supervisor opened = {.socket = ends[0]};
    bool ok = fork_server_start_supervisor(ends[1], error);
    close(ends[1]);
    ok = ok && (wire_receive(opened.socket, &opened.pid, sizeof opened.pid) || fail_lost(error));
    if (ok && (*supervisor = malloc(sizeof opened))) {
        **supervisor = opened;
        return true;
    }
    close(opened.socket);
    return ok && FAIL(error, ERROR_SYSTEM, "out of memory");
}

void supervisor_close(Supervisor *supervisor) {
    if (!supervisor)
        return;
    // The supervisor's end closes when it exits, which is after its last child.
    shutdown(supervisor->socket, SHUT_WR);
    char unread[4096];
    while (wire_receive(supervisor->socket, unread, sizeof unread))
        continue;
    close(supervisor->socket);
    free(supervisor);
}

static void add_string(Buffer *message, const char *text) {
    buffer_add(message, text ? text : "");
    buffer_add_char(message, '\0');
}

bool supervisor_start(Supervisor *supervisor, const ProcessSpec *spec, pid_t *pid, Error *error) {
    if (!interrupt_check(error))
        return false;
    if (!spec->arguments.count)
        return FAIL(error, ERROR_USAGE, "a command is empty");
    Arena arena = {0};
    Buffer message = {.arena = &arena};
    Request request = {.kind = REQUEST_START, .spec = *spec, .wants_pid = pid != NULL};
    buffer_repeat(&message, '\0', sizeof request);
    add_string(&message, spec->dir);
    add_string(&message, spec->stdin_path);
    add_string(&message, spec->log_path);
    add_string(&message, spec->clock_path);
    VEC_EACH (argument, &spec->arguments)
        add_string(&message, *argument);
    VEC_EACH (variable, &spec->environment)
        add_string(&message, *variable);
    request.strings_size = message.size - sizeof request;
    memcpy(buffer_text(&message), &request, sizeof request);
    bool ok = wire_send(supervisor->socket, message.data, message.size) &&
              (!pid || wire_receive(supervisor->socket, pid, sizeof *pid));
    arena_free(&arena);
    return ok || fail_lost(error);
}

int supervisor_fd(const Supervisor *supervisor) {
    return supervisor->socket;
}

pid_t supervisor_pid(const Supervisor *supervisor) {
    return supervisor->pid;
}

bool supervisor_wait(const Supervisor *supervisor, double seconds) {
    struct pollfd watched[] = {{.fd = supervisor->socket, .events = POLLIN},
                               {.fd = interrupt_fd(), .events = POLLIN}};
    struct timespec timeout = clock_timespec(seconds);
    overlap_begin_wait();
    int ready = ppoll(watched, COUNT_OF(watched), &timeout, NULL);
    overlap_end_wait();
    return ready > 0 && watched[0].revents;
}

void supervisor_terminate(Supervisor *supervisor, double grace) {
    Request request = {.kind = REQUEST_TERMINATE, .grace = grace};
    bool sent = wire_send(supervisor->socket, &request, sizeof request);
    (void)sent; // supervisor_finish reports a supervisor that is gone
}

static bool receive_report(Supervisor *supervisor, Arena *arena, ProcessOutcome *outcome,
                           Error *error) {
    Report report;
    if (!wire_receive(supervisor->socket, &report, sizeof report))
        return fail_lost(error);
    *outcome = report.outcome;
    char *tail = arena_alloc(arena, report.tail_size + 1, 1);
    outcome->output.data = arena_alloc(arena, outcome->output.size + 1, 1);
    if (!wire_receive(supervisor->socket, outcome->output.data, outcome->output.size) ||
        !wire_receive(supervisor->socket, tail, report.tail_size))
        return fail_lost(error);
    for (size_t i = 0; i < report.tail_size; i++)
        tail[i] = (char)(tail[i] ? tail[i] : ' ');
    size_t skipped = report.tail_size > SHOWN_TAIL_SIZE ? report.tail_size - SHOWN_TAIL_SIZE : 0;
    outcome->tail = secrets_redact_log(arena, (Bytes){tail, report.tail_size}, skipped).data;
    if (outcome->end == PROCESS_NOT_STARTED && outcome->failed_step == START_SYSTEM) {
        errno = outcome->code;
        return FAIL_ERRNO(error, "cannot start a process");
    }
    errno = report.log_failure;
    return !report.log_failure || FAIL_ERRNO(error, "cannot save a program's output");
}

bool supervisor_finish(Supervisor *supervisor, Arena *arena, ProcessOutcome *outcome,
                       Error *error) {
    while (!supervisor_wait(supervisor, INFINITY)) {
        if (!interrupt_check(error)) {
            supervisor_terminate(supervisor, 0);
            break;
        }
    }
    return receive_report(supervisor, arena, outcome, error) && interrupt_check(error);
}

bool supervisor_run(Supervisor *supervisor, Arena *arena, const ProcessSpec *spec,
                    ProcessOutcome *outcome, Error *error) {
    return supervisor_start(supervisor, spec, NULL, error) &&
           supervisor_finish(supervisor, arena, outcome, error);
}
