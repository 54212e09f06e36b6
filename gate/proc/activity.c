#include "proc/activity.h"

Look activity_look(const Descendants *tree, pid_t group) {
    Look look = {0};
    VEC_EACH (process, tree) {
        VEC_EACH (thread, &process->threads) {
            ProcessStat stat = process->stat;
            if (*thread != process->pid && !procfs_thread_stat(process->pid, *thread, &stat))
                continue;
            if (stat.state == 'Z' || stat.state == 'X')
                continue;
            look.live++;
            look.runnable += stat.state == 'R';
            look.escaped |= stat.group > 0 && stat.group != group;
        }
    }
    return look;
}

void behaviour_add_look(Behaviour *behaviour, Look look, size_t weight) {
    if (!look.live)
        return;
    behaviour->looks += weight;
    behaviour->waiting += look.runnable == 0 ? weight : 0;
    behaviour->parallel += look.runnable > 1 ? weight : 0;
    behaviour->escaped |= look.escaped;
}

void behaviour_merge(Behaviour *into, const Behaviour *from) {
    into->looks += from->looks;
    into->waiting += from->waiting;
    into->parallel += from->parallel;
    into->escaped |= from->escaped;
}

double behaviour_waiting_share(const Behaviour *behaviour) {
    return behaviour->looks ? (double)behaviour->waiting / (double)behaviour->looks : 0;
}

double behaviour_parallel_share(const Behaviour *behaviour) {
    return behaviour->looks ? (double)behaviour->parallel / (double)behaviour->looks : 0;
}
