#include "stats/moments.h"

#include "stats/summary.h"

#include <math.h>

Moments moments_of(Arena *arena, const double *values, size_t count) {
    const Moments moments = {.sums = ARENA_ARRAY(arena, double, count + 1),
                             .weighted = ARENA_ARRAY(arena, double, count + 1),
                             .squares = ARENA_ARRAY(arena, double, count + 1),
                             .moves = ARENA_ARRAY(arena, double, count + 1),
                             .centre = stats_mean(values, count)};
    for (size_t i = 0; i < count; i++) {
        const double value = values[i] - moments.centre, move = i ? values[i] - values[i - 1] : 0;
        moments.sums[i + 1] = moments.sums[i] + value;
        moments.weighted[i + 1] = moments.weighted[i] + value * (double)i;
        moments.squares[i + 1] = moments.squares[i] + value * value;
        moments.moves[i + 1] = moments.moves[i] + move * move;
    }
    return moments;
}

Stretch moments_stretch(const Moments *moments, size_t from, size_t to) {
    const double count = (double)(to - from), sum = moments->sums[to] - moments->sums[from];
    const double spread = count * (count * count - 1) / 12;
    const double tilt =
        moments->weighted[to] - moments->weighted[from] - sum * (double)(from + to - 1) / 2;
    Stretch stretch = {.count = count,
                       .mean = moments->centre + sum / count,
                       .slope = spread > 0 ? tilt / spread : 0,
                       .moves = moments->moves[to] - moments->moves[from + 1]};
    stretch.flat_squares =
        fmax(0, moments->squares[to] - moments->squares[from] - sum * sum / count);
    stretch.line_squares = fmax(0, stretch.flat_squares - stretch.slope * tilt);
    return stretch;
}

double moments_step_gain(const Moments *moments, size_t from, size_t at, size_t to) {
    const double before = (double)(at - from), after = (double)(to - at);
    const double contrast = (moments->sums[to] - moments->sums[at]) * before -
                            (moments->sums[at] - moments->sums[from]) * after;
    return contrast * contrast / (before * after * (before + after));
}

double moments_ramp_gain(const Moments *moments, size_t from, size_t first, size_t last, size_t to,
                         double *size) {
    const double count = (double)(to - from), width = (double)(last - first + 1);
    const double after = (double)(to - last - 1);
    const double total = (width + 1) / 2 + after;
    const double squares = (width + 1) * (2 * width + 1) / (6 * width) + after;
    const double inside = moments->sums[last + 1] - moments->sums[first];
    const double along =
        (moments->weighted[last + 1] - moments->weighted[first] - inside * ((double)first - 1)) /
            width +
        moments->sums[to] - moments->sums[last + 1];
    const double tilt = along - total * (moments->sums[to] - moments->sums[from]) / count;
    *size = tilt / (squares - total * total / count);
    return *size * tilt;
}

double moments_long_run_variance(double squares, double moves, double count, double fitted,
                                 double least) {
    const double variance = fmax(least, squares / fmax(1, count - fitted));
    if (squares <= 0)
        return variance;
    // From Durbin and Watson's ratio. Fitting hides some of the correlation, which is put back.
    const double seen = 1 - moves / (2 * squares);
    const double correlation = fmax(0, seen + fitted * (1 + 3 * fmax(0, seen)) / count);
    const double factor = correlation < 1 ? (1 + correlation) / (1 - correlation) : INFINITY;
    return variance * fmin(factor, fmax(1, count));
}
