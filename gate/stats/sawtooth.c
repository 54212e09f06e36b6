#include "stats/sawtooth.h"

#include "stats/regression.h"
#include "stats/smooth.h"
#include "stats/summary.h"

#include <math.h>

#define DROP_DEVIATIONS 4.5

typedef struct {
    size_t landing; // the first value after it
    double depth;
} Drop;
typedef VEC(Drop) Drops;

// Drops that stand out from the other moves. None when the series jumps up as much as down, as it
// does around spikes and dips.
static Drops find_drops(Arena *arena, const double *values, size_t count) {
    double *moves = ARENA_ARRAY(arena, double, count - 1);
    for (size_t i = 0; i + 1 < count; i++)
        moves[i] = values[i + 1] - values[i];
    const double usual = stats_median(moves, count - 1);
    const double bound = DROP_DEVIATIONS * stats_robust_deviation(moves, count - 1);

    Drops drops = {0};
    for (size_t i = 0; i + 1 < count; i++) {
        if (moves[i] >= 0 || moves[i] >= usual - bound)
            continue;
        if (drops.count && vec_last(&drops)->landing == i)
            *vec_last(&drops) = (Drop){i + 1, vec_last(&drops)->depth - moves[i]};
        else
            VEC_PUSH(arena, &drops, (Drop){i + 1, -moves[i]});
    }
    if (drops.count < 2)
        return (Drops){0};

    double *depths = ARENA_ARRAY(arena, double, drops.count);
    for (size_t i = 0; i < drops.count; i++)
        depths[i] = drops.items[i].depth;
    const double deep = stats_quantile(depths, drops.count, 0.75);
    size_t jumps = 0, kept = 0;
    for (size_t i = 0; i + 1 < count; i++)
        jumps += moves[i] > fmax(usual + bound, 0.6 * deep);
    VEC_EACH (drop, &drops) {
        if (drop->depth >= 0.3 * deep)
            drops.items[kept++] = *drop;
    }
    drops.count = kept >= 2 && 3 * jumps <= kept ? kept : 0;
    return drops;
}

bool stats_find_sawtooth(Arena *arena, const double *times, const double *values, size_t count,
                         Sawtooth *sawtooth) {
    *sawtooth = (Sawtooth){0};
    if (count < 12)
        return false;
    const Drops drops = find_drops(arena, values, count);
    double dropped = 0, climbed = 0;
    size_t climbing = 0;
    for (size_t tooth = 0; drops.count && tooth <= drops.count; tooth++) {
        const size_t start = tooth ? drops.items[tooth - 1].landing : 0;
        const size_t end = tooth < drops.count ? drops.items[tooth].landing : count;
        const LineFit fit = stats_fit_line(times + start, values + start, end - start);
        if (tooth < drops.count) {
            const double climb = fit.slope * (times[end - 1] - times[start]);
            dropped += drops.items[tooth].depth;
            climbed += climb;
            climbing += climb > 0.3 * drops.items[tooth].depth;
        }
        // The first tooth may have begun before the series did.
        if (tooth == 0)
            continue;
        // The line is steadier than one sample, unless the tooth is bent or hides a missed drop.
        const double fitted = fit.intercept + fit.slope * times[start];
        const double slack = 2 * stats_neighbour_noise(values + start, end - start);
        VEC_PUSH(arena, &sawtooth->starts, start);
        VEC_PUSH(arena, &sawtooth->times, times[start]);
        VEC_PUSH(arena, &sawtooth->floors,
                 fmax(values[start] - slack, fmin(fitted, values[start] + slack)));
    }
    if (drops.count < 2 || climbed < 0.5 * dropped || 3 * climbing < 2 * drops.count)
        return false;
    sawtooth->depth = dropped / (double)drops.count;
    // Teeth in one part only say nothing about the rest.
    const size_t first = drops.items[0].landing, last = vec_last(&drops)->landing;
    const size_t tooth = (last - first) / (drops.count - 1);
    return count - last <= 2 * tooth + count / 10 && first <= 2 * tooth + count / 3;
}
