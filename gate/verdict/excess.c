// Two series that differ by noise alone can fall on either side of a profile's boundary. So an arm
// is not only asked whether it has the symptom: the same stretch is measured alike in every arm.
// Places are shares of a series' length, since one arm's run of a command may take longer.
#include "verdict/excess.h"

#include "stats/smooth.h"
#include "stats/summary.h"

#include <math.h>

#define FLOOR_QUANTILE 0.05

typedef struct {
    double from, to;
    double settled; // start-up is over in all arms, or the first half is
} Span;

static double worse_sign(const Trend *trend) {
    return trend->subject.better == BETTER_HIGHER ? -1 : 1;
}

static double quantile_between(const Trend *trend, double from, double to, double fraction) {
    const double count = (double)trend->count;
    const double first = fmin(fmax(round(from * count), 0), count - 1);
    const double end = fmin(fmax(round(to * count), first + 1), count);
    return stats_quantile(trend->values + (size_t)first, (size_t)(end - first), fraction);
}

double trend_level(const Trend *trend, double from, double to) {
    return quantile_between(trend, from, to, 0.5);
}

// From the two ends of a stretch; of a sawtooth, from the floors of its halves.
static double rise(const Trend *trend, double from, double to, bool sawtooth) {
    const double edge = sawtooth ? 0.5 : 0.2, width = edge * (to - from);
    const double fraction = sawtooth ? FLOOR_QUANTILE : 0.5;
    return (quantile_between(trend, to - width, to, fraction) -
            quantile_between(trend, from, from + width, fraction)) /
           (1 - edge);
}

// The typical height of the tallest `repeats` peaks, each the tallest of its part of the span.
static double peak_height(const Trend *trend, Span span, size_t repeats) {
    Arena scratch = {0};
    const double *around =
        stats_running_median(&scratch, trend->values, trend->count, 1 + trend->count / 10);
    double *peaks = ARENA_ARRAY(&scratch, double, repeats);
    for (size_t i = 0; i < trend->count; i++) {
        const double place =
            (((double)i + 0.5) / (double)trend->count - span.from) / (span.to - span.from);
        if (place < 0 || place >= 1)
            continue;
        double *peak = &peaks[(size_t)(place * (double)repeats)];
        *peak = fmax(*peak, worse_sign(trend) * (trend->values[i] - around[i]));
    }
    const double height = stats_median(peaks, repeats);
    arena_free(&scratch);
    return height;
}

static double measure(const Trend *trend, Pattern pattern, const Symptom *symptom, Span span,
                      bool sawtooth) {
    const double sign = worse_sign(trend), fraction = sawtooth ? FLOOR_QUANTILE : 0.5;
    if (pattern == PATTERN_SPIKES)
        return peak_height(trend, span, symptom->repeats);
    if (pattern == PATTERN_SURGE)
        return sign * (trend_level(trend, span.from, span.to) - trend_level(trend, 0, 1));
    if (pattern == PATTERN_STEP)
        return sign *
               (quantile_between(trend, span.from, 1, fraction) -
                quantile_between(trend, fmin(span.settled, span.from / 2), span.from, fraction));
    // Start-up would hide a leak, so the rate is read after it.
    const double from = fmax(span.from, fmin(span.settled, (span.from + span.to) / 2));
    return sign * rise(trend, from, span.to, sawtooth) * (span.to - span.from) / (span.to - from);
}

// What an arm's own analysis found of the kind, wherever it fell.
static double found_in(const Trend *trend, Pattern pattern, const Symptom *symptom) {
    const Symptom *own = &trend->profile.worse[pattern];
    if (!own->found)
        return 0;
    // Fewer or shorter ones count for less.
    const double share =
        pattern == PATTERN_SPIKES ? (double)own->repeats / (double)symptom->repeats
        : pattern == PATTERN_SURGE
            ? (double)(own->last - own->first + 1) / (double)(symptom->last - symptom->first + 1)
            : 1;
    return fabs(own->size) * fmin(share, 1);
}

static Excess beyond(const double *sizes) {
    const double reference = fmax(sizes[ARM_BASE], sizes[ARM_CONTROL]);
    return (Excess){reference, sizes[ARM_CANDIDATE] - reference,
                    fabs(sizes[ARM_BASE] - sizes[ARM_CONTROL])};
}

Excess excess_of(const Trend *trends, Pattern pattern, const Symptom *symptom) {
    const double count = (double)trends[ARM_CANDIDATE].count;
    Span span = {(double)symptom->first / count, (double)(symptom->last + 1) / count, 0};
    bool sawtooth = false;
    EACH_ARM (arm) {
        span.settled =
            fmax(span.settled, (double)trends[arm].profile.warmup / (double)trends[arm].count);
        sawtooth |= trends[arm].profile.sawtooth;
    }
    if (sawtooth && pattern == PATTERN_GROWTH)
        span.to = 1;
    double measured[ARM_COUNT], found[ARM_COUNT];
    EACH_ARM (arm) {
        measured[arm] = fmax(0, measure(&trends[arm], pattern, symptom, span, sawtooth));
        found[arm] = found_in(&trends[arm], pattern, symptom);
    }
    found[ARM_CANDIDATE] = fabs(symptom->size);
    const Excess alike = beyond(measured), own = beyond(found);
    return (Excess){fmax(alike.reference, own.reference), fmin(alike.excess, own.excess),
                    alike.disagreement};
}

Excess excess_of_level(const Trend *trends) {
    double levels[ARM_COUNT];
    EACH_ARM (arm)
        levels[arm] = worse_sign(&trends[arm]) * trend_level(&trends[arm], 0.5, 1);
    return beyond(levels);
}
