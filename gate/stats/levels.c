#include "stats/levels.h"

#include "stats/smooth.h"

#include <math.h>

#define LEAST_CHANGE 0.005

// Where outliers are common, a few in a row are to be expected, and make no level.
static double *without_outliers(Arena *arena, const double *values, size_t count) {
    const size_t least_reach = LEAST_LEVEL_LENGTH - 1;
    double *clean = stats_without_outliers(arena, values, count, least_reach);
    double share = 0;
    for (size_t i = 0; i < count; i++)
        share += (clean[i] != values[i]) / (double)count;
    size_t reach = least_reach;
    while (reach < count / 20 && reach < 8 &&
           (double)count * pow(2 * share, (double)reach + 1) > 0.1)
        reach++;
    return reach > least_reach ? stats_without_outliers(arena, values, count, reach) : clean;
}

Levels levels_of(Arena *arena, const double *values, size_t count) {
    Levels levels = {.arena = arena, .count = count, .logarithmic = true};
    double largest = 0;
    for (size_t i = 0; i < count; i++) {
        levels.logarithmic &= values[i] > 0;
        largest = fmax(largest, fabs(values[i]));
    }
    double *scaled = ARENA_ARRAY(arena, double, count);
    for (size_t i = 0; i < count; i++)
        scaled[i] = levels.logarithmic ? log(values[i]) : values[i];
    levels.values = without_outliers(arena, scaled, count);
    levels.moments = moments_of(arena, levels.values, count);
    levels.least_jump = LEAST_CHANGE * (levels.logarithmic ? 1 : largest);
    const double noise = fmax(stats_neighbour_noise(scaled, count), levels.least_jump / 20);
    levels.variance = noise * noise;
    // Set on seeded flat noise, for about one false change point in a hundred series.
    levels.penalty = 2 * log((double)count) + 10;
    return levels;
}

double evidence_from(const Levels *levels, double t_squared, double degrees) {
    // With few values the variance is itself uncertain, which counts against them.
    return degrees * log1p(t_squared / degrees) / levels->penalty;
}

double evidence_of_step(const Levels *levels, size_t from, size_t at, size_t to) {
    const Stretch before = moments_stretch(&levels->moments, from, at);
    const Stretch after = moments_stretch(&levels->moments, at, to);
    const Stretch both = moments_stretch(&levels->moments, from, to);
    const double squares = before.flat_squares + after.flat_squares;
    if (fabs(after.mean - before.mean) < levels->least_jump || both.line_squares <= squares)
        return 0;
    const double variance = moments_long_run_variance(squares, before.moves + after.moves,
                                                      both.count, 2, levels->variance);
    return evidence_from(levels, (both.flat_squares - squares) / variance, both.count - 2);
}

static double variance_around_lines(const Levels *levels, const Stretch *before,
                                    const Stretch *after) {
    const double moves = before->moves - (before->count - 1) * before->slope * before->slope +
                         after->moves - (after->count - 1) * after->slope * after->slope;
    return moments_long_run_variance(before->line_squares + after->line_squares, fmax(0, moves),
                                     before->count + after->count, 4, levels->variance);
}

double evidence_of_jump(const Levels *levels, size_t from, size_t at, size_t to) {
    const Stretch before = moments_stretch(&levels->moments, from, at);
    const Stretch after = moments_stretch(&levels->moments, at, to);
    const double jump = (after.mean - after.slope * after.count / 2) -
                        (before.mean + before.slope * before.count / 2);
    const double seen = levels->values[at] - levels->values[at - 1];
    // Two lines through a curve also miss each other, but the values between them do not jump.
    if (fabs(jump) < levels->least_jump || seen / jump < 0.5)
        return 0;
    const double variance = variance_around_lines(levels, &before, &after);
    const double t_squared = jump * jump / (variance * (4 / before.count + 4 / after.count));
    return evidence_from(levels, t_squared, (before.count + after.count - 4) / 2);
}

double evidence_of_bend(const Levels *levels, size_t from, size_t at, size_t to) {
    const Stretch before = moments_stretch(&levels->moments, from, at);
    const Stretch after = moments_stretch(&levels->moments, at, to);
    const Stretch both = moments_stretch(&levels->moments, from, to);
    if (fabs(after.slope - before.slope) * fmin(before.count, after.count) < levels->least_jump)
        return 0;
    const double gain = fmax(0, both.line_squares - before.line_squares - after.line_squares);
    return evidence_from(levels, gain / variance_around_lines(levels, &before, &after),
                         (both.count - 4) / 2);
}
