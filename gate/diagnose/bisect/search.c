#include "diagnose/bisect/search.h"

const char *const probe_state_names[] = {"untested", "fast", "slow", "broken", NULL};

Bounds search_bounds(const Probe *probes, size_t count) {
    Bounds bounds = {0, 0};
    for (; bounds.slow + 1 < count && probes[bounds.slow].state != PROBE_SLOW; bounds.slow++)
        if (probes[bounds.slow].state == PROBE_FAST)
            bounds.fast = bounds.slow;
    return bounds;
}

static bool is_open(const Probe *probe, bool must_reach) {
    return probe->state == PROBE_UNTESTED && (probe->reaches || !must_reach);
}

// Broken commits come in runs, so the middle of the longest stretch without one is the best bet.
static bool middle_of_longest_stretch(const Probe *probes, Bounds bounds, bool must_reach,
                                      size_t *next) {
    size_t best_start = 0, best_length = 0, start = bounds.fast + 1, length = 0;
    for (size_t i = start; i < bounds.slow; i++) {
        if (probes[i].state == PROBE_BROKEN) {
            start = i + 1;
            length = 0;
        } else if (is_open(&probes[i], must_reach) && ++length > best_length) {
            best_start = start;
            best_length = length;
        }
    }
    size_t before = best_length / 2;
    for (*next = best_start; best_length; ++*next)
        if (is_open(&probes[*next], must_reach) && before-- == 0)
            return true;
    return false;
}

bool search_next(const Probe *probes, size_t count, size_t *next) {
    Bounds bounds = search_bounds(probes, count);
    if (middle_of_longest_stretch(probes, bounds, true, next))
        return true;
    // The parent has to be built for the confirmation anyway. If it is slow too, `paths` misled us.
    *next = bounds.slow - 1;
    if (probes[bounds.slow].reaches && probes[*next].state == PROBE_UNTESTED)
        return true;
    return middle_of_longest_stretch(probes, bounds, false, next);
}
