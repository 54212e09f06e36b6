// Lockstep: programs take turns in short slices, so that all of them meet the same machine.
#pragma once

#include "proc/activity.h"
#include "proc/process.h"
#include "proc/virtual_clock.h"

typedef struct {
    Supervisor *supervisor;
    ProcessSpec spec;
    const VirtualClock *clock; // kept at the time of the program's turns; may be NULL
    // Filled by the run:
    ProcessOutcome outcome;
    Behaviour behaviour;
    double turn_time; // its turns together, less what other programs took from them
} Runner;

typedef struct {
    double slice;
    bool pinned;     // all to one processor; for programs with one thread at work
    double patience; // the longest wait of one program while the others stand still
    int cpu;         // for pinned programs; -1 when it is not known
} Lockstep;

typedef enum {
    LOCKSTEP_DONE,
    // In these two the programs were killed and the outcomes mean nothing.
    LOCKSTEP_ESCAPED, // a process left its group, and would run on through the others' turns
    LOCKSTEP_BLOCKED, // a program waited past the patience, as for a lock that another holds
} LockstepEnd;

// Turns go in the order given. A program with no thread ready to run is held, not stopped, so
// that a sleep cannot elapse during the others' turns.
MUST_CHECK bool lockstep_run(Arena *arena, const Lockstep *lockstep, Runner *const *runners,
                             size_t count, LockstepEnd *end, Error *error);

// Runs one program alone and unhindered, looking at its threads meanwhile.
MUST_CHECK bool observe_run(Arena *arena, Runner *runner, Error *error);
