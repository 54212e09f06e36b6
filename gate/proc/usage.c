#include "proc/usage.h"

#include "base/clock.h"
#include "base/text.h"
#include "proc/procfs.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

// A tick is 10 ms, more than a light server uses in a round. The process's clock is exact.
static double own_cpu(const Descendant *process) {
    clockid_t clock;
    struct timespec time;
    if (clock_getcpuclockid(process->pid, &clock) != 0 || clock_gettime(clock, &time) != 0)
        return process->stat.cpu;
    return clock_seconds(time);
}

TreeUsage usage_of_descendants(pid_t ancestor, bool count_descriptors) {
    Arena arena = {0};
    Descendants tree = procfs_descendants(&arena, ancestor);
    TreeUsage usage = {0};
    double page = (double)sysconf(_SC_PAGESIZE), most_shared = 0;
    VEC_EACH (process, &tree) {
        usage.cpu += own_cpu(process) + process->stat.children_cpu;
        if (process->stat.state == 'Z' && process->stat.threads <= 1)
            continue;
        usage.processes++;
        usage.threads += process->stat.threads;
        // Through its last thread, since the first may have ended and show no memory.
        char text[128], *at = text;
        pid_t thread = process->threads.count ? *vec_last(&process->threads) : process->pid;
        procfs_read(text, sizeof text, "/proc/%d/task/%d/statm", process->pid, thread);
        (void)strtoull(at, &at, 10);
        double resident = (double)strtoull(at, &at, 10), shared = (double)strtoull(at, &at, 10);
        usage.memory += (resident - shared) * page;
        most_shared = fmax(most_shared, shared * page);
        if (count_descriptors)
            usage.descriptors +=
                (int)procfs_numbers(&arena, text_format(&arena, "/proc/%d/fd", process->pid)).count;
    }
    usage.memory += most_shared;
    arena_free(&arena);
    return usage;
}

double usage_proportional_memory(pid_t ancestor) {
    Arena arena = {0};
    Descendants tree = procfs_descendants(&arena, ancestor);
    double memory = 0;
    VEC_EACH (process, &tree) {
        char text[512];
        procfs_read(text, sizeof text, "/proc/%d/smaps_rollup", process->pid);
        const char *line = strstr(text, "\nPss:");
        // A process that guards its memory, or changed its user, shows only its size.
        if (!line && procfs_read(text, sizeof text, "/proc/%d/statm", process->pid))
            memory += strtod(text + strcspn(text, " "), NULL) * (double)sysconf(_SC_PAGESIZE);
        else if (line)
            memory += (double)strtoull(line + strlen("\nPss:"), NULL, 10) * 1024;
    }
    arena_free(&arena);
    return memory;
}
