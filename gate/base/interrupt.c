#include "base/interrupt.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

static volatile sig_atomic_t first_signal, pending;
static int wake_pipe[2] = {-1, -1};

static void raise_flag(void) {
    pending = 1;
    ssize_t written = write(wake_pipe[1], "!", 1);
    (void)written; // a full pipe is readable already
}

static void on_signal(int number) {
    int saved = errno;
    if (!first_signal)
        first_signal = number;
    raise_flag();
    errno = saved;
}

void interrupt_install(void) {
    if (wake_pipe[0] < 0 && pipe2(wake_pipe, O_CLOEXEC | O_NONBLOCK) != 0)
        wake_pipe[0] = wake_pipe[1] = -1;
    // No SA_RESTART: a blocked read must return, so that the flag is seen.
    struct sigaction action = {.sa_handler = on_signal}, hangup;
    sigemptyset(&action.sa_mask);
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    // Under nohup the user has asked for the run to go on.
    if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN)
        sigaction(SIGHUP, &action, NULL);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    signal(SIGCHLD, SIG_DFL);
    sigprocmask(SIG_SETMASK, &action.sa_mask, NULL);
}

int interrupt_signal(void) {
    return first_signal;
}

int interrupt_fd(void) {
    return wake_pipe[0];
}

bool interrupt_check(Error *error) {
    if (!pending)
        return true;
    return FAIL(error, ERROR_INTERRUPTED, "interrupted by %s",
                first_signal == SIGINT    ? "SIGINT"
                : first_signal == SIGTERM ? "SIGTERM"
                                          : "SIGHUP");
}

void interrupt_begin_cleanup(void) {
    char drained[64];
    pending = 0;
    while (wake_pipe[0] >= 0 && read(wake_pipe[0], drained, sizeof drained) > 0)
        continue;
}

void interrupt_end_cleanup(void) {
    if (first_signal)
        raise_flag();
}
