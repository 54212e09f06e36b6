#include "proc/reaping.h"

#include "base/clock.h"
#include "proc/procfs.h"

#include <math.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define PATIENCE 10.0

static double seconds_of(struct timeval time) {
    return (double)time.tv_sec + (double)time.tv_usec * 1e-6;
}

static pid_t reap(pid_t pid, int *status, int options, ProcessOutcome *totals) {
    struct rusage usage;
    pid_t reaped = wait4(pid, status, options | __WALL, &usage);
    if (reaped > 0) {
        totals->user += seconds_of(usage.ru_utime);
        totals->system += seconds_of(usage.ru_stime);
        totals->peak_memory = fmax(totals->peak_memory, (double)usage.ru_maxrss * 1024);
        totals->page_faults += (double)(usage.ru_minflt + usage.ru_majflt);
        totals->voluntary_switches += (double)usage.ru_nvcsw;
    }
    return reaped;
}

void reap_child(pid_t pid, int *status, ProcessOutcome *totals) {
    reap(pid, status, 0, totals);
}

bool reap_ended(ProcessOutcome *totals) {
    pid_t reaped;
    while ((reaped = reap(-1, NULL, WNOHANG, totals)) > 0)
        continue;
    return reaped == 0;
}

void reap_by_force(ProcessOutcome *totals) {
    double give_up = clock_now() + PATIENCE, pause = 100e-6;
    while (reap_ended(totals) && clock_now() < give_up) {
        Arena arena = {0};
        Descendants tree = procfs_descendants(&arena, getpid());
        VEC_EACH (process, &tree) {
            // The group too, so that a process which forks without end cannot outrun the list.
            if (process->stat.group > 1 && process->stat.group != getpgrp())
                kill(-process->stat.group, SIGKILL);
            kill(process->pid, SIGKILL);
        }
        arena_free(&arena);
        clock_sleep(pause);
        pause = fmin(pause * 2, 0.02);
    }
}
