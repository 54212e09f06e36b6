// One policy serves every kind. A program that perfgate can stop is first watched alone. If one
// thread is always at work, the arms take turns on one processor and are judged on CPU time. If it
// waits or works in parallel they are judged on the time of their turns, provided that perfgate
// holds the clock: its own, or a virtual one that it gives the program. A kind whose driver
// interleaves the arms starts in lockstep. Once measuring has begun, the choice moves one way only:
// from CPU time to the time of turns, and from there to solo.
#include "schedule/pairing.h"

#include "base/files.h"

#include <math.h>

// Below this, a run is over before it has had enough turns to even out the noise.
#define SHORT_RUN 0.02
// Runs of a short command are repeated until a round takes about this long.
#define SHORT_ROUND 0.25
enum { MOST_REPEATS = 24, MOST_RECHECKS = 3, LATE_TRIALS_BEFORE_SOLO = 3 };
// CPU time is blind to waiting and to parallel work, so either could hide a change of its own
// size. These shares keep that well under the usual threshold.
#define WAITING_SHARE 0.02
#define PARALLEL_SHARE 0.03
#define WAITING_RUNS_SHARE 0.4
// A row's runtime collects garbage beside it, and on a busy machine spins while it waits for its
// own threads. So a row counts as parallel only when it gains this much by it, or is so nearly
// always.
#define ROW_SPEED_UP 1.4
#define ROW_PARALLEL_SHARE 0.8
#define LOST_PARALLEL_SHARE 0.25
// Short turns even out noise, and long ones let the caches fill. Pinned arms share one processor's
// caches and have little noise to even out.
#define PINNED_TURNS_PER_RUN 20
#define TURNS_PER_RUN 50
#define FEWEST_TURNS_PER_RUN 6
// An arm whose CPU time grows by this factor in lockstep spends its turns refilling the caches.
#define REFILL_COST 1.25
#define SHORTEST_SLICE 0.001
#define LONGEST_SLICE 0.02
// A harness's run holds many rows, so its length says nothing of how long each is.
#define HARNESS_SLICE 0.002

static const struct {
    const char *reason;
    bool absolute; // it holds under `pairing: lockstep` too
} obstacles[] = {
    [OBSTACLE_ESCAPED] = {"a child makes its own process group, which lockstep cannot stop", true},
    [OBSTACLE_BLOCKED] = {"one arm waited for another, as for a shared lock", true},
    [OBSTACLE_CLASH] = {"a test failed beside the other arms, and passed alone", true},
    [OBSTACLE_NO_CPU_TIME] = {"it times itself, and its clock would run through the other arms' "
                              "turns",
                              true},
    [OBSTACLE_WALL_TIME_ROW] = {"a row asks to be judged on real or manual time"},
    [OBSTACLE_CLOCKS_DISAGREE] = {"a row's CPU time is not all of its time"},
    [OBSTACLE_READS_CLOCK] = {NULL}, // speaks against CPU time only
    [OBSTACLE_OTHER_CLOCK] = {"it reads a clock that would run through the other arms' turns",
                              true},
    [OBSTACLE_ONE_SIDED] = {"only one side has it", true},
    [OBSTACLE_SATURATED] = {"the load generator cannot send the full rate to all arms at once"},
    [OBSTACLE_LATE_LOAD] = {"together the arms kept the load generator from sending on time"},
};

typedef struct {
    Method method;
    const char *reason;
} Pick;

void pairing_go_solo(PairingChoice *choice, const char *reason) {
    choice->method = SOLO_METHOD;
    choice->reason = reason;
    choice->committed = true;
    choice->rechecking = choice->may_change = false;
}

PairingChoice pairing_begin(const KindTraits *traits, Pairing wanted) {
    PairingChoice choice = {.traits = traits, .wanted = wanted, .method = SOLO_METHOD};
    if (wanted == PAIRING_SOLO) {
        choice.reason = "it was asked for";
    } else if (traits->timekeeping == TIMED_IN_TURNS) {
        choice.method.pairing = PAIRING_LOCKSTEP;
        choice.reason = traits->lockstep_reason;
    }
    return choice;
}

static bool is_timed_from_outside(const PairingChoice *choice) {
    return choice->traits->timekeeping == TIMED_FROM_OUTSIDE;
}

// Whether the time that is judged can be made to stand still between an arm's turns.
static bool holds_the_clock(const PairingChoice *choice) {
    return is_timed_from_outside(choice) || choice->traits->timekeeping == TIMED_ON_OUR_CLOCK;
}

bool pairing_needs_validation(const PairingChoice *choice) {
    return choice->method.pairing == PAIRING_LOCKSTEP &&
           choice->traits->timekeeping != TIMED_IN_TURNS;
}

void pairing_shape_trial(const PairingChoice *choice, Trial *trial) {
    if (choice->traits->timekeeping == TIMED_IN_TURNS) {
        // Decided once: a trial that is a little busier than the first must not undo all before it.
        trial->observed = choice->wanted == PAIRING_AUTO && !choice->lockstep_trials;
        trial->method = choice->method;
        return;
    }
    trial->method = trial->phase == PHASE_MEASURE ? choice->method : SOLO_METHOD;
    trial->observed =
        choice->wanted != PAIRING_SOLO &&
        (!choice->committed || (trial->phase != PHASE_MEASURE && holds_the_clock(choice)));
    EACH_ARM (arm)
        trial->patience = fmax(trial->patience, 0.5 + 2 * choice->arms[arm].alone.wall);
}

static double quickest(const PairingChoice *choice) {
    const ArmHistory *arms = choice->arms;
    return fmin(arms[ARM_BASE].least_alone,
                fmin(arms[ARM_CONTROL].least_alone, arms[ARM_CANDIDATE].least_alone));
}

static double slice_for(const PairingChoice *choice, double turns) {
    return fmin(fmax(quickest(choice) / turns, SHORTEST_SLICE), LONGEST_SLICE);
}

// One thread sample at a start-up or an exit says nothing.
static bool is_frequent(size_t count, size_t samples, double share) {
    return count >= 2 && (double)count > share * (double)samples;
}

static Pick pick_solo(const PairingChoice *choice, double trial_seconds, const char *reason) {
    Pick pick = {SOLO_METHOD, reason};
    // In threes, so that every arm takes every position equally often.
    int threes = (int)fmin(round(SHORT_ROUND / trial_seconds / 3), MOST_REPEATS / 3.0);
    if (is_timed_from_outside(choice) && quickest(choice) < SHORT_RUN && threes)
        pick.method.repeats = 3 * threes;
    return pick;
}

// A row's run is so short that one slow write of the harness's own would pass for a habit.
static bool is_waiter(const PairingChoice *choice, const ArmHistory *arm) {
    const Behaviour *alone = &arm->alone.behaviour, *paired = &arm->in_lockstep;
    if (choice->traits->timekeeping == TIMED_ON_OUR_CLOCK &&
        (arm->waiting_runs < 2 ||
         (double)arm->waiting_runs < WAITING_RUNS_SHARE * (double)arm->runs))
        return false;
    return is_frequent(alone->waiting, alone->samples, WAITING_SHARE) ||
           is_frequent(paired->waiting / 4, paired->samples / 4, WAITING_SHARE);
}

// On a busy machine threads gain nothing, but those that are ready together still show what the
// base would gain on a free one.
static bool has_lost_parallelism(const ArmHistory *arms) {
    double before = fmin(behaviour_parallel_share(&arms[ARM_BASE].alone.behaviour),
                         behaviour_parallel_share(&arms[ARM_CONTROL].alone.behaviour));
    return before > LOST_PARALLEL_SHARE &&
           behaviour_parallel_share(&arms[ARM_CANDIDATE].alone.behaviour) < before / 3;
}

static bool works_in_parallel(const PairingChoice *choice) {
    bool is_row = choice->traits->timekeeping == TIMED_ON_OUR_CLOCK;
    int nearly_always = 0;
    EACH_ARM (arm) {
        const RunUsage *alone = &choice->arms[arm].alone;
        if (is_row
                ? alone->cpu > ROW_SPEED_UP * alone->wall ||
                      behaviour_together_share(&alone->behaviour) > LOST_PARALLEL_SHARE
                : is_frequent(alone->behaviour.parallel, alone->behaviour.samples, PARALLEL_SHARE))
            return true;
        nearly_always += behaviour_parallel_share(&alone->behaviour) > ROW_PARALLEL_SHARE;
    }
    return nearly_always == ARM_COUNT || has_lost_parallelism(choice->arms);
}

static Pick pick_method(const PairingChoice *choice, const Trial *trial, Obstacle obstacle,
                        double trial_seconds) {
    bool waits = false, parallel = works_in_parallel(choice),
         forced = choice->wanted == PAIRING_LOCKSTEP;
    EACH_ARM (arm) {
        waits |= is_waiter(choice, &choice->arms[arm]);
        obstacle = choice->arms[arm].alone.behaviour.escaped ? OBSTACLE_ESCAPED : obstacle;
    }
    const char *solo = trial->count < ARM_COUNT                  ? "only the candidate can run it"
                       : choice->wanted == PAIRING_SOLO          ? "it was asked for"
                       : !forced || obstacles[obstacle].absolute ? obstacles[obstacle].reason
                                                                 : NULL;
    if (!solo && !forced && is_timed_from_outside(choice) && quickest(choice) < SHORT_RUN)
        solo = "it is too short for lockstep, so each round interleaves many runs";
    if (!solo && !forced && !holds_the_clock(choice) && (waits || parallel))
        solo = "it waits or works in parallel, which its CPU time does not show";
    if (solo)
        return pick_solo(choice, trial_seconds, solo);
    if (!holds_the_clock(choice))
        return (Pick){{PAIRING_LOCKSTEP, TIMING_CPU, HARNESS_SLICE, 1},
                      "it works in one thread, and is judged on the CPU time that it reports"};
    if (waits || parallel || obstacle == OBSTACLE_READS_CLOCK)
        return (Pick){{PAIRING_LOCKSTEP, TIMING_WALL, slice_for(choice, TURNS_PER_RUN), 1},
                      parallel ? "it works in parallel, so it is judged on the time of its turns"
                      : waits
                          ? "it waits, so it is judged on the time of its turns"
                          : "it reads the clock often, so it is judged on the time of its turns"};
    return (Pick){{PAIRING_LOCKSTEP, TIMING_CPU, slice_for(choice, PINNED_TURNS_PER_RUN), 1},
                  "one thread is always at work, so it is judged on CPU time"};
}

static int caution(Method method) {
    return method.pairing == PAIRING_SOLO ? 2 : method.timing == TIMING_WALL;
}

// The share of its time that an arm waits when alone, but not in lockstep.
static double lost_wait(const ArmHistory *arm) {
    return behaviour_waiting_share(&arm->alone.behaviour) -
           2 * behaviour_waiting_share(&arm->in_lockstep);
}

static double least_work(const ArmHistory *arm) {
    return fmin(arm->alone.cpu, arm->least_alone);
}

// Why a lockstep trial does not show the program as it runs alone; NULL when it does.
static const char *find_distortion(const PairingChoice *choice, const RunUsage *usage) {
    const ArmHistory *arms = choice->arms;
    double base_lost = fmax(lost_wait(&arms[ARM_BASE]), lost_wait(&arms[ARM_CONTROL]));
    // A row on CPU time has no habit of waiting, so what it lost was chance.
    bool has_habit = is_timed_from_outside(choice) || choice->method.timing != TIMING_CPU;
    if (has_habit &&
        (base_lost > 0.15 || lost_wait(&arms[ARM_CANDIDATE]) > fmax(base_lost, 0) + 0.04))
        return "it waits for something that goes on during the other arms' turns";
    int hurried = 0;
    // A program that watches the clock gets a third of its work done. A busy machine can make a few
    // solo runs nearly twice as slow, so the quickest of base and control stands for both.
    double same_code = fmin(least_work(&arms[ARM_BASE]), least_work(&arms[ARM_CONTROL]));
    EACH_ARM (arm)
        hurried +=
            usage[arm].cpu < 0.5 * (arm == ARM_CANDIDATE ? least_work(&arms[arm]) : same_code);
    return hurried >= 2 ? "it does less work in lockstep than alone, as a program does that "
                          "watches the clock or shares a file with the other arms"
                        : NULL;
}

static bool grew(double base, double control, double candidate, double factor, double least) {
    double before = fmax(base, control);
    return candidate > factor * before && candidate > before + least;
}
// A row's memory includes its harness's, and depends on when the garbage was last collected.
static const char *find_larger_footprint(const PairingChoice *choice) {
    const RunUsage *base = &choice->arms[ARM_BASE].alone,
                   *control = &choice->arms[ARM_CONTROL].alone,
                   *candidate = &choice->arms[ARM_CANDIDATE].alone;
    bool is_row = !is_timed_from_outside(choice);
    const double least = is_row ? 2.0 * MIB : 384.0 * KIB, factor = is_row ? 1.25 : 1.1,
                 page = 4.0 * KIB;
    if (grew(base->memory, control->memory, candidate->memory, factor, least) ||
        (!is_row && grew(base->page_faults, control->page_faults, candidate->page_faults, factor,
                         least / page)))
        return "the candidate uses more memory, and lockstep can hide what that costs in the cache";
    return NULL;
}
static size_t count_failed_rows(const Round *round) {
    size_t count = 0;
    EACH_ARM (arm)
        VEC_EACH (row, &round->samples[arm].rows)
            count += row->error != NULL;
    return count;
}

// Until measuring begins, each solo trial replaces what is known: the one before was colder.
static void learn_alone(PairingChoice *choice, const Trial *trial, const TrialResult *result) {
    EACH_ARM (arm) {
        ArmHistory *history = &choice->arms[arm];
        RunUsage usage = result->usage[trial_arm(trial, arm) ? arm : ARM_CANDIDATE];
        usage.behaviour.escaped |= history->alone.behaviour.escaped;
        if (choice->committed)
            behaviour_merge(&usage.behaviour, &history->alone.behaviour);
        history->least_alone =
            choice->solo_trials ? fmin(history->least_alone, usage.time) : usage.time;
        history->alone = usage;
    }
    choice->solo_trials++;
    choice->failed_alone =
        choice->committed ? choice->failed_alone : count_failed_rows(&result->round);
}

// How long a JVM waits for its compilers differs from run to run, so that one solo run can look
// like a trap. Lockstep is worth a few more to make sure.
static void recheck(PairingChoice *choice) {
    const char *distortion = find_distortion(choice, choice->distorted);
    choice->rechecking = distortion != NULL;
    choice->distorted_trials = 0;
    if (distortion && choice->rechecks++ >= MOST_RECHECKS)
        pairing_go_solo(choice, distortion);
}

static void learn_in_lockstep(PairingChoice *choice, const TrialResult *result) {
    bool refills = false;
    EACH_ARM (arm) {
        behaviour_merge(&choice->arms[arm].in_lockstep, &result->usage[arm].behaviour);
        refills |= result->usage[arm].cpu > REFILL_COST * choice->arms[arm].alone.cpu;
        choice->distorted[arm] = result->usage[arm];
    }
    if (count_failed_rows(&result->round) > choice->failed_alone)
        pairing_go_solo(choice, "a row failed in lockstep that had not failed alone");
    if (!holds_the_clock(choice))
        return;
    if (refills && choice->method.timing == TIMING_CPU)
        choice->method.slice =
            fmin(choice->method.slice * 2, slice_for(choice, FEWEST_TURNS_PER_RUN));
    // Twice running, since the machine can be quicker for one round.
    choice->distorted_trials =
        find_distortion(choice, result->usage) ? choice->distorted_trials + 1 : 0;
    if (choice->distorted_trials == 2)
        recheck(choice);
}

// Returns whether the obstacle ends lockstep.
static bool meet_obstacle(Arena *arena, PairingChoice *choice, const Trial *trial,
                          const TrialResult *result) {
    Obstacle obstacle = result->obstacle;
    choice->lockstep_trials++;
    choice->late_trials = obstacle == OBSTACLE_LATE_LOAD ? choice->late_trials + 1 : 0;
    bool ends =
        obstacle == OBSTACLE_LATE_LOAD
            ? choice->wanted == PAIRING_AUTO && choice->late_trials >= LATE_TRIALS_BEFORE_SOLO
            : obstacles[obstacle].absolute ||
                  (obstacle && obstacle != OBSTACLE_READS_CLOCK && trial->observed);
    if (ends)
        pairing_go_solo(choice, obstacle != OBSTACLE_OVERLOAD
                                    ? obstacles[obstacle].reason
                                    : text_format(arena, "together the arms need %.1f of %d core%s",
                                                  result->cores_needed, result->cores,
                                                  text_plural((size_t)result->cores)));
    return ends;
}

void pairing_learn(Arena *arena, PairingChoice *choice, const Trial *trial,
                   const TrialResult *result) {
    bool lockstep = trial->method.pairing == PAIRING_LOCKSTEP;
    if ((lockstep && meet_obstacle(arena, choice, trial, result)) ||
        choice->traits->timekeeping == TIMED_IN_TURNS || !round_all_measured(&result->round))
        return;
    EACH_ARM (arm) {
        const Behaviour *seen = &result->usage[arm].behaviour;
        choice->arms[arm].runs += seen->samples > 0;
        choice->arms[arm].waiting_runs += behaviour_waiting_share(seen) > WAITING_SHARE;
    }
    if (lockstep)
        learn_in_lockstep(choice, result);
    else if (!choice->committed || holds_the_clock(choice))
        learn_alone(choice, trial, result);
    if (!lockstep && choice->rechecking)
        recheck(choice);

    Pick pick = pick_method(choice, trial, result->obstacle,
                            result->seconds / result->round.method.repeats);
    if (!choice->committed || caution(pick.method) > caution(choice->method)) {
        choice->method = pick.method;
        choice->reason = pick.reason;
        choice->may_change = pick.method.pairing == PAIRING_SOLO && trial->observed &&
                             trial->count == ARM_COUNT && !obstacles[result->obstacle].absolute;
        choice->rechecking &= pick.method.pairing == PAIRING_LOCKSTEP;
        if (holds_the_clock(choice))
            choice->solo_must_confirm = find_larger_footprint(choice);
    }
    choice->committed |= trial->phase == PHASE_MEASURE;
}
