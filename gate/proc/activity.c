#include "proc/activity.h"

#include <math.h>
#include <sched.h>

// A runtime's watchdog wakes for microseconds, but on a busy machine it is nearly always waiting
// for a processor. So a thread that has run less than this does not count beside another.
#define LEAST_WORK 0.0005

static int count_at_work(pid_t process, const Pids *runnable) {
    int count = 0;
    for (size_t i = 0; runnable->count > 1 && i < runnable->count; i++) {
        ThreadTimes times;
        count +=
            !procfs_thread_times(process, runnable->items[i], &times) || times.cpu >= LEAST_WORK;
    }
    return count ? count : runnable->count > 0;
}

ThreadSample activity_sample(const Descendants *tree, pid_t group) {
    ThreadSample look = {0};
    cpu_set_t usable = {0}, allowed;
    Arena arena = {0};
    VEC_EACH (process, tree) {
        Pids runnable = {0};
        VEC_EACH (thread, &process->threads) {
            ProcessStat stat = process->stat;
            if (*thread != process->pid && !procfs_thread_stat(process->pid, *thread, &stat))
                continue;
            if (stat.state == 'Z' || stat.state == 'X')
                continue;
            look.live++;
            if (stat.state == 'R')
                VEC_PUSH(&arena, &runnable, *thread);
            look.escaped |= stat.group > 0 && stat.group != group;
            if (stat.state == 'R' && sched_getaffinity(*thread, sizeof allowed, &allowed) == 0)
                CPU_OR(&usable, &usable, &allowed);
        }
        look.ready += (int)runnable.count;
        look.runnable += count_at_work(process->pid, &runnable);
    }
    arena_free(&arena);
    look.cores = CPU_COUNT(&usable) ? CPU_COUNT(&usable) : 1;
    return look;
}

void behaviour_add_sample(Behaviour *behaviour, ThreadSample look, size_t weight) {
    if (!look.live)
        return;
    behaviour->samples += weight;
    behaviour->waiting += look.runnable == 0 ? weight : 0;
    behaviour->parallel += look.runnable > 1 ? weight : 0;
    behaviour->together += look.ready > 1 ? weight : 0;
    behaviour->at_work +=
        (size_t)(look.runnable < look.cores ? look.runnable : look.cores) * weight;
    behaviour->escaped |= look.escaped;
}

void behaviour_merge(Behaviour *into, const Behaviour *from) {
    into->samples += from->samples;
    into->waiting += from->waiting;
    into->parallel += from->parallel;
    into->together += from->together;
    into->at_work += from->at_work;
    into->escaped |= from->escaped;
}

double behaviour_waiting_share(const Behaviour *behaviour) {
    return behaviour->samples ? (double)behaviour->waiting / (double)behaviour->samples : 0;
}

double behaviour_parallel_share(const Behaviour *behaviour) {
    return behaviour->samples ? (double)behaviour->parallel / (double)behaviour->samples : 0;
}

double behaviour_together_share(const Behaviour *behaviour) {
    return behaviour->samples ? (double)behaviour->together / (double)behaviour->samples : 0;
}

double behaviour_time_alone(const Behaviour *behaviour, double wall, double cpu) {
    if (!behaviour->at_work)
        return wall;
    double parallelism =
        (double)behaviour->at_work / (double)(behaviour->samples - behaviour->waiting);
    return fmin(wall, behaviour_waiting_share(behaviour) * wall + cpu / parallelism);
}
