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

#define SLICES_PER_RUN 40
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
    double slice = fmin(fmax(quickest(portraits) / SLICES_PER_RUN, SHORTEST_SLICE), LONGEST_SLICE);
    if (waits || parallel)
        return (Pick){{PAIRING_LOCKSTEP, TIMING_WALL, slice, 1},
                      parallel ? "it works in parallel, so it is judged on the time of its turns"
                               : "it waits, so it is judged on the time of its turns"};
    return (Pick){{PAIRING_LOCKSTEP, TIMING_CPU, slice, 1},
                  "one thread is always at work, so it is judged on CPU time"};
}

const char *pairing_distortion(const Portrait *portraits, const Reading *readings) {
    int hurried = 0;
    EACH_ARM (arm) {
        const Reading *alone = &portraits[arm].alone;
        hurried += readings[arm].cpu < 0.6 * fmin(alone->cpu, portraits[arm].least_alone);
        double lost_wait = behaviour_waiting_share(&alone->behaviour) -
                           behaviour_waiting_share(&portraits[arm].in_lockstep);
        if (lost_wait > 0.05 && behaviour_waiting_share(&portraits[arm].in_lockstep) <
                                    behaviour_waiting_share(&alone->behaviour) / 4)
            return "it waits for something that goes on during the other arms' turns";
    }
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
