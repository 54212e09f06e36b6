#include "measure/pairing.h"

#include "base/files.h"

#include <math.h>

// Below this, a run is over before it has had enough turns to even out the noise.
#define SHORT_RUN 0.02
// Passes of a short command are repeated until a round takes about this long.
#define SHORT_ROUND 0.25
enum { MOST_REPEATS = 24 };

// CPU time is blind to waiting and to parallel work, so either could hide a change of its own
// size. These shares keep that well under the usual threshold.
#define WAITING_SHARE 0.02
#define PARALLEL_SHARE 0.03

// Short turns even out noise, and long ones let the caches fill. Pinned arms share one processor's
// caches and have little noise to even out.
#define PINNED_TURNS_PER_RUN 20
#define TURNS_PER_RUN 50
#define FEWEST_TURNS_PER_RUN 6
// An arm whose CPU time grows by this factor in lockstep spends its turns refilling the caches.
#define REFILL_COST 1.25
#define SHORTEST_SLICE 0.001
#define LONGEST_SLICE 0.02

static double quickest(const Portrait *portraits) {
    return fmin(portraits[ARM_BASE].least_alone,
                fmin(portraits[ARM_CONTROL].least_alone, portraits[ARM_CANDIDATE].least_alone));
}

int pairing_solo_repeats(const Portrait *portraits, double pass_seconds) {
    if (quickest(portraits) >= SHORT_RUN)
        return 1;
    // In threes, so that every arm takes every position equally often.
    int threes = (int)fmin(round(SHORT_ROUND / pass_seconds / 3), MOST_REPEATS / 3.0);
    return threes ? 3 * threes : 1;
}

// One look at a start-up or an exit is not a habit.
static bool is_habit(size_t count, size_t looks, double share) {
    return count >= 2 && (double)count > share * (double)looks;
}

static double slice_for(const Portrait *portraits, double turns) {
    return fmin(fmax(quickest(portraits) / turns, SHORTEST_SLICE), LONGEST_SLICE);
}

Pick pairing_pick(const Portrait *portraits, Pairing wanted, double pass_seconds) {
    Method solo = {PAIRING_SOLO, TIMING_WALL, 0, pairing_solo_repeats(portraits, pass_seconds)};
    bool waits = false, parallel = false, escapes = false;
    EACH_ARM (arm) {
        const Behaviour *alone = &portraits[arm].alone.behaviour,
                        *paired = &portraits[arm].in_lockstep;
        waits |= is_habit(alone->waiting, alone->looks, WAITING_SHARE) ||
                 is_habit(paired->waiting / 4, paired->looks / 4, WAITING_SHARE);
        parallel |= is_habit(alone->parallel, alone->looks, PARALLEL_SHARE);
        escapes |= alone->escaped;
    }
    if (wanted == PAIRING_SOLO)
        return (Pick){solo, "it was asked for"};
    if (escapes)
        return (Pick){solo, "a child makes its own process group, which lockstep cannot stop"};
    if (wanted == PAIRING_AUTO && quickest(portraits) < SHORT_RUN)
        return (Pick){solo, "it is too short for lockstep, so each round interleaves many runs"};
    double slice = slice_for(portraits, waits || parallel ? TURNS_PER_RUN : PINNED_TURNS_PER_RUN);
    if (waits || parallel)
        return (Pick){{PAIRING_LOCKSTEP, TIMING_WALL, slice, 1},
                      parallel ? "it works in parallel, so it is judged on the time of its turns"
                               : "it waits, so it is judged on the time of its turns"};
    return (Pick){{PAIRING_LOCKSTEP, TIMING_CPU, slice, 1},
                  "one thread is always at work, so it is judged on CPU time"};
}

double pairing_next_slice(const Portrait *portraits, const Reading *readings,
                          const Method *method) {
    bool refills = false;
    EACH_ARM (arm)
        refills |= readings[arm].cpu > REFILL_COST * portraits[arm].alone.cpu;
    if (!refills || method->timing != TIMING_CPU)
        return method->slice;
    return fmin(method->slice * 2, slice_for(portraits, FEWEST_TURNS_PER_RUN));
}

// The share of its time that an arm waits when alone, but not in lockstep.
static double lost_wait(const Portrait *portrait) {
    return behaviour_waiting_share(&portrait->alone.behaviour) -
           2 * behaviour_waiting_share(&portrait->in_lockstep);
}

static double least_work(const Portrait *portrait) {
    return fmin(portrait->alone.cpu, portrait->least_alone);
}

const char *pairing_distortion(const Portrait *portraits, const Reading *readings) {
    double base_lost = fmax(lost_wait(&portraits[ARM_BASE]), lost_wait(&portraits[ARM_CONTROL]));
    if (base_lost > 0.15 || lost_wait(&portraits[ARM_CANDIDATE]) > fmax(base_lost, 0) + 0.04)
        return "it waits for something that goes on during the other arms' turns";
    int hurried = 0;
    // A program that watches the clock gets a third of its work done. A busy machine can make a few
    // solo runs nearly twice as slow, so the quickest of base and control stands for both.
    double same_code = fmin(least_work(&portraits[ARM_BASE]), least_work(&portraits[ARM_CONTROL]));
    EACH_ARM (arm)
        hurried += readings[arm].cpu <
                   0.5 * (arm == ARM_CANDIDATE ? least_work(&portraits[arm]) : same_code);
    return hurried >= 2 ? "it does less work in lockstep than alone, as a program does that "
                          "watches the clock or shares a file with the other arms"
                        : NULL;
}

static bool grew(double base, double control, double candidate, double least) {
    double before = fmax(base, control);
    return candidate > 1.1 * before && candidate > before + least;
}

const char *pairing_footprint_doubt(const Portrait *portraits) {
    const Reading *base = &portraits[ARM_BASE].alone, *control = &portraits[ARM_CONTROL].alone,
                  *candidate = &portraits[ARM_CANDIDATE].alone;
    const double least = 384.0 * KIB, page = 4.0 * KIB;
    if (grew(base->memory, control->memory, candidate->memory, least) ||
        grew(base->page_faults, control->page_faults, candidate->page_faults, least / page))
        return "the candidate uses more memory, and lockstep can hide what that costs in the cache";
    return NULL;
}
