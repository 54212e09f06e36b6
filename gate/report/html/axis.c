#include "report/html/axis.h"

#include "base/clock.h"
#include "model/units.h"

#include <math.h>

#define MOST_STEPS 6
#define DAY 86400.0
// Keeps differences and products of any two values finite.
#define LARGEST 1e150
#define LAST_DATE 253402300799.0

// The unit that a quantity's labels are written in.
typedef struct {
    double size;
    const char *suffix;
} Scale;

static Scale scale_for(Arena *arena, const char *unit, double largest) {
    static const Scale times[] = {{1e-9, " ns"}, {1e-6, " us"}, {1e-3, " ms"}, {1, " s"}};
    static const Scale sizes[] = {{1, " B"}, {0x1p10, " KiB"}, {0x1p20, " MiB"}, {0x1p30, " GiB"}};
    static const Scale counts[] = {{1, ""}, {1e3, "k"}, {1e6, "M"}, {1e9, "G"}};
    bool is_time = text_equal(unit, UNIT_SECONDS);
    if (is_time && largest >= 300)
        return largest >= 3 * 3600 ? (Scale){3600, " h"} : (Scale){60, " min"};
    bool is_size = text_equal(unit, UNIT_BYTES) || text_equal(unit, UNIT_BYTE_RATE);
    const Scale *scales = is_time ? times : is_size ? sizes : counts;
    size_t index = COUNT_OF(times) - 1;
    while (index > 0 && largest < scales[index].size)
        index--;
    Scale scale = scales[index];
    if (text_equal(unit, UNIT_RATE) || text_equal(unit, UNIT_BYTE_RATE))
        scale.suffix = text_format(arena, "%s/s", scale.suffix);
    return scale;
}

// The smallest of 1, 2, 5, 10… that crosses `span` in MOST_STEPS.
static double round_step(double span) {
    double least = span / MOST_STEPS, power = pow(10, floor(log10(least)));
    double factor = least / power;
    return power * (factor <= 1 ? 1 : factor <= 2 ? 2 : factor <= 5 ? 5 : 10);
}

static const char *tick_label(Arena *arena, const Axis *axis, double value, Scale scale,
                              double step) {
    if (axis->kind == AXIS_DATE) {
        double moment = fmin(fmax(value * scale.size, 0), LAST_DATE);
        const char *date = clock_format_utc(arena, (int64_t)moment);
        if (scale.size < DAY)
            return text_slice(arena, date + sizeof "YYYY-MM-DD", sizeof "hh:mm" - 1);
        return step >= 50 ? text_slice(arena, date, sizeof "YYYY-MM" - 1)
                          : text_slice(arena, date + sizeof "YYYY", sizeof "MM-DD" - 1);
    }
    if (value == 0)
        return "0";
    const char *sign = axis->kind == AXIS_CHANGE && value > 0 ? "+" : "";
    if (step < 1e-5 || fabs(value) >= 1e7)
        return text_format(arena, "%s%.4g%s", sign, value, scale.suffix);
    int decimals = step >= 1 ? 0 : (int)ceil(-log10(step) - 1e-9);
    return text_format(arena, "%s%.*f%s", sign, decimals, value, scale.suffix);
}

static void choose_linear_ticks(Arena *arena, Axis *axis) {
    double span = axis->high - axis->low;
    Scale scale = {1, ""};
    if (axis->kind == AXIS_QUANTITY)
        scale = scale_for(arena, axis->unit, fmax(fabs(axis->low), fabs(axis->high)));
    else if (axis->kind == AXIS_CHANGE)
        scale = (Scale){0.01, "%"};
    else if (axis->kind == AXIS_DATE)
        scale.size = span >= 2 * DAY ? DAY : span >= 2 * 3600 ? 3600 : 60;
    double step = round_step(span / scale.size);
    if (axis->kind == AXIS_COUNT || axis->kind == AXIS_DATE)
        step = fmax(step, 1);
    double first = ceil(axis->low / scale.size / step - 1e-9);
    for (int i = 0; i <= MOST_STEPS; i++) {
        double value = (first + i) * step;
        if (value * scale.size <= axis->high + span * 1e-9)
            VEC_PUSH(arena, &axis->ticks,
                     (Tick){value * scale.size, tick_label(arena, axis, value, scale, step)});
    }
}

static void choose_logarithmic_ticks(Arena *arena, Axis *axis) {
    static const double factors[] = {1, 2, 5};
    double decades = log10(axis->high) - log10(axis->low);
    size_t per_decade = decades <= 2.2 ? COUNT_OF(factors) : 1;
    int stride = (int)ceil(decades / MOST_STEPS);
    for (int power = (int)floor(log10(axis->low)); pow(10, power) <= axis->high; power += stride) {
        for (size_t i = 0; i < per_decade; i++) {
            double value = factors[i] * pow(10, power);
            Scale scale = scale_for(arena, axis->unit, 1.001 * value);
            if (value >= axis->low && value <= axis->high)
                VEC_PUSH(
                    arena, &axis->ticks,
                    (Tick){value, text_format(arena, "%.3g%s", value / scale.size, scale.suffix)});
        }
    }
}

void axis_include(Axis *axis, double value) {
    if (!isfinite(value))
        return;
    value = fmin(fmax(value, -LARGEST), LARGEST);
    axis->low = axis->has_range ? fmin(axis->low, value) : value;
    axis->high = axis->has_range ? fmax(axis->high, value) : value;
    axis->has_range = true;
}

void axis_settle(Arena *arena, Axis *axis, double margin) {
    axis->logarithmic = axis->logarithmic && axis->low > 1 / LARGEST && axis->high > 8 * axis->low;
    if (axis->logarithmic) {
        double factor = exp(margin * (log(axis->high) - log(axis->low)));
        axis->low /= factor;
        axis->high *= factor;
    } else {
        double size = fmax(fabs(axis->low), fabs(axis->high)), span = axis->high - axis->low;
        double room = span * margin;
        if (span <= size * 1e-9 || span < 1 / LARGEST) // a flat line goes through the middle
            room = axis->kind == AXIS_DATE    ? DAY
                   : axis->kind == AXIS_COUNT ? fmax(1, size * 1e-3)
                   : size > 1 / LARGEST       ? size * 0.05
                                              : 1;
        axis->low -= room;
        axis->high += room;
    }
    if (axis->ticks.count == 0)
        (axis->logarithmic ? choose_logarithmic_ticks : choose_linear_ticks)(arena, axis);
}

double axis_percent(const Axis *axis, double value) {
    value = fmin(fmax(value, axis->low), axis->high);
    if (axis->logarithmic)
        return 100 * (log(value) - log(axis->low)) / (log(axis->high) - log(axis->low));
    return 100 * (value - axis->low) / (axis->high - axis->low);
}
