// What the threads of a running tree are doing, seen from outside.
#pragma once

#include "proc/procfs.h"

// Counts over many looks at a program. CPU time against wall time could not tell a sleeper from a
// program whose processor was taken; the states of its threads can.
typedef struct {
    size_t samples;
    size_t waiting;  // looks that found no thread ready to run
    size_t parallel; // looks that found several
    size_t together; // the same, counting threads that have yet to do any work
    size_t at_work;  // over all looks, the threads that could have run at once
    bool escaped;    // a process had left the program's process group
} Behaviour;

typedef struct {
    int live, runnable;
    int ready; // the runnable ones, and those beside them that have hardly run
    int cores; // that the runnable threads may use between them
    bool escaped;
} ThreadSample;

// Counts the tree's threads by state. `group` is the program's process group.
ThreadSample activity_sample(const Descendants *tree, pid_t group);

// Adds a look to the counts. `weight` is how many ordinary looks this one stands for.
void behaviour_add_sample(Behaviour *behaviour, ThreadSample look, size_t weight);
// Adds the counts of `from` to `into`.
void behaviour_merge(Behaviour *into, const Behaviour *from);
// These return a share of all looks, from 0 to 1.
double behaviour_waiting_share(const Behaviour *behaviour);
double behaviour_parallel_share(const Behaviour *behaviour);
double behaviour_together_share(const Behaviour *behaviour);

// Returns how long a run that was observed alone would have taken with no other program beside it.
double behaviour_time_alone(const Behaviour *behaviour, double wall, double cpu);
