// Changes are logarithms here, so that a layout which favours the base cancels one which favours
// the candidate as much. The layout that was built counts too: leaving it out, since it was the
// unlucky one, would make a true slowdown look smaller.
#include "verdict/layouts.h"

#include "stats/summary.h"
#include "verdict/moved_code.h"

#include <math.h>

// In standard errors: of the measurements, and of a random choice of layouts.
#define MEASURING_MARGIN 2.33
#define DRAWING_MARGIN 1.0
enum { LEAST_OTHER_LAYOUTS = 2, LEAST_RANDOM_LAYOUTS = 6 };

typedef struct {
    double worsening, error;
} Estimate;

static const MetricResult *metric_named(const BenchmarkResult *result, const char *name) {
    VEC_EACH (metric, &result->metrics)
        if (text_equal(metric->name, name))
            return metric;
    return NULL;
}

static double allowance_of(const MetricResult *metric) {
    double share = fmin(metric->threshold, metric->max_regression / fabs(metric->base));
    return metric->better == BETTER_HIGHER ? -log1p(-fmin(share, 0.99)) : log1p(share);
}

// NaN when the layout gave no values.
static Estimate estimate_of(const MetricResult *metric) {
    SCOPED Arena arena = {0};
    Numbers ratios = {0};
    for (size_t i = 0; metric && i < metric->control_rounds.count; i++)
        VEC_PUSH(&arena, &ratios,
                 (metric->better == BETTER_HIGHER ? -1 : 1) *
                     log(metric->candidate_rounds.items[i] /
                         sqrt(metric->base_rounds.items[i] * metric->control_rounds.items[i])));
    return (Estimate){stats_mean(ratios.items, ratios.count),
                      stats_deviation(ratios.items, ratios.count) / sqrt((double)ratios.count)};
}

static Numbers worsenings_of(Arena *arena, const LayoutResults *layouts, const char *metric,
                             double *error) {
    Numbers worsenings = {0};
    *error = 0;
    VEC_EACH (layout, layouts) {
        Estimate estimate = estimate_of(metric_named(layout, metric));
        VEC_PUSH(arena, &worsenings, estimate.worsening);
        *error = hypot(*error, estimate.error / (double)layouts->count);
    }
    return worsenings;
}

bool layouts_confirm_slowdown(const LayoutResults *layouts) {
    SCOPED Arena arena = {0};
    const MetricResult *metric = benchmark_deciding_metric(layouts->items);
    double error;
    Numbers worsenings = worsenings_of(&arena, layouts, metric->name, &error);
    double others = stats_mean(worsenings.items + 1, worsenings.count - 1);
    return isnan(error) || (layouts->count > LEAST_OTHER_LAYOUTS && others > allowance_of(metric));
}

// Stalls, failures and memory are no matter of layout.
static bool has_other_fault(const BenchmarkResult *layout, const LayoutResults *layouts) {
    VEC_EACH (metric, &layout->metrics)
        if (metric_objects(metric) && !unit_is_speed(metric->unit))
            return true;
    return layout->has_other_doubt || layout->metrics.count != layouts->items->metrics.count;
}

bool layouts_excuse(Arena *arena, const LayoutResults *layouts, bool random,
                    BenchmarkResult *result) {
    if (random && layouts->count < LEAST_RANDOM_LAYOUTS)
        return false;
    VEC_EACH (layout, layouts)
        if (has_other_fault(layout, layouts))
            return false;
    const MetricResult *shown = benchmark_deciding_metric(result);
    double mean_change = NAN;
    VEC_EACH (metric, &result->metrics) {
        if (!metric_objects(metric))
            continue;
        double error;
        Numbers all = worsenings_of(arena, layouts, metric->name, &error);
        double mean = stats_mean(all.items, all.count);
        double spread =
            random ? stats_deviation(all.items, all.count) / sqrt((double)all.count) : 0;
        if (!(mean + MEASURING_MARGIN * error + DRAWING_MARGIN * spread <= allowance_of(metric)))
            return false;
        if (metric == shown)
            mean_change = expm1(metric->better == BETTER_HIGHER ? -mean : mean);
    }
    result_excuse_moved_code(arena, result,
                             text_format(arena, "%+.1f%% on average over %zu layouts",
                                         100 * mean_change, layouts->count));
    return true;
}
