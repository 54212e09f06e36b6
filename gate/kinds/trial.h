// A trial runs one to three arms of a benchmark once. It is all that anyone asks of a driver.
#pragma once

#include "model/sample.h"
#include "proc/activity.h"

typedef struct {
    Arm arm;
    Strings wrapper; // words put before each of its commands, hooks included
    Pairs env;       // variables added for the program that is measured
} TrialArm;

// Is told when an arm's measured program is about to start, after its `prepare`. Every process of
// that program descends from `ancestor`.
typedef struct {
    bool (*starting)(void *context, Arm arm, pid_t ancestor, Error *error);
    void *context;
} TrialObserver;

// What a trial is for, which tells a driver how much to run.
typedef enum {
    PURPOSE_MEASURE,
    PURPOSE_PROFILE, // enough for a profile; short runs lie close in time and make many pairs
    PURPOSE_COVER,   // everything that a measured trial would run, as briefly as possible
    PURPOSE_GLANCE,  // enough to load the program's code
} Purpose;

// A request, which the driver never changes. Members that are left zero ask for a plain solo run.
typedef struct {
    TrialArm arms[ARM_COUNT]; // in the order of their turns
    size_t count;
    Strings rows; // the only rows that are wanted; empty for all
    Method method;
    Phase phase;
    int number;      // from 1, over all phases
    int seed;        // of the run, for a driver that draws its work at random
    int effort;      // above 1, a driver that can does this many times the work
    bool observed;   // the result is to say how the arms behaved
    double patience; // in lockstep, the longest that one arm may wait while the others stand still
    double prefix;   // the warm-up that earlier trials found; 0 for what the policy states
    // For diagnoses:
    Purpose purpose;
    bool start_is_known; // a trace need not cover what the command does before it comes to any row
    bool together;       // solo arms may run at the same time on one processor
    Limits limits;       // those that are set replace the policy's `stop_at`
    TrialObserver observer;
    size_t track; // the scheduler's own
} Trial;

// Rows that cannot be run apart from each other.
typedef VEC(Strings) RowGroups;

// What speaks against lockstep, as a driver saw it. The scheduler decides what follows.
typedef enum {
    OBSTACLE_NONE,
    OBSTACLE_ESCAPED,         // a child made its own process group
    OBSTACLE_BLOCKED,         // one arm waited for another beyond the patience
    OBSTACLE_CLASH,           // a row failed beside the other arms and passed alone
    OBSTACLE_NO_CPU_TIME,     // a row reports no CPU time
    OBSTACLE_WALL_TIME_ROW,   // a row asks to be judged on real or manual time
    OBSTACLE_CLOCKS_DISAGREE, // a row's CPU time is not all of its time
    OBSTACLE_OTHER_CLOCK,     // a row does not read the clock that it was given
    OBSTACLE_READS_CLOCK,     // a row reads the clock so often that CPU time would slow it
    OBSTACLE_ONE_SIDED,       // only the base, or only the candidate, has the rows
    OBSTACLE_SATURATED,       // the load generator could not serve all arms
    OBSTACLE_OVERLOAD,        // the arms together need most of the machine
    OBSTACLE_LATE_LOAD,       // the arms together kept the load generator from sending on time
} Obstacle;

// What one arm's program used.
typedef struct {
    double time; // as the trial's method reads it
    double wall; // from start to end, whatever else ran
    double cpu, memory, page_faults;
    Behaviour behaviour; // when observed or in lockstep
    Background background;
} RunUsage;

// What a driver saw. A program that fails is a sample, not an error.
typedef struct {
    Round round;
    RunUsage usage[ARM_COUNT]; // by arm
    double seconds;            // that the trial took
    bool filtered;             // rows that were not asked for were left out
    bool self_contained;       // the driver has seen that an arm can run beside itself
    Obstacle obstacle;
    double cores_needed; // with OBSTACLE_OVERLOAD
    int cores;
    // From a warm-up trial of a kind that warms by prefix.
    double prefix;
    bool steady;
} TrialResult;

// A solo trial of one arm, whose values will not be judged.
Trial trial_of(Arm arm, Purpose purpose);

// The arm's part in the trial, or NULL when it has none.
const TrialArm *trial_arm(const Trial *trial, Arm arm);

// Whether every arm of the trial ran well, with the same exit code and output.
bool trial_arms_agree(const Trial *trial, const Sample *samples);
