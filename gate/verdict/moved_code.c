#include "verdict/moved_code.h"

#include <math.h>

// A tight loop that comes to straddle two fetch blocks takes twice as long. More is not layout.
#define MOST_LAYOUT_FACTOR 2.5

bool metric_objects(const MetricResult *metric) {
    return metric->gated && status_verdict(metric->status, COLOUR_RED, COLOUR_RED) != VERDICT_GREEN;
}

bool result_may_be_moved_code(const BenchmarkResult *result) {
    if (result->verdict == VERDICT_GREEN || result->soak != SOAK_NONE || result->findings.count ||
        (result->status != STATUS_REGRESSED && result->status != STATUS_INCONCLUSIVE))
        return false;
    bool decided = false;
    VEC_EACH (metric, &result->metrics) {
        if (!metric_objects(metric))
            continue;
        if (!unit_is_speed(metric->unit) || isfinite(metric->limit) || isnan(metric->interval[0]) ||
            !(fabs(log1p(metric->change)) < log(MOST_LAYOUT_FACTOR)))
            return false;
        decided |= metric->status == result->status;
    }
    return decided;
}

void result_excuse_moved_code(Arena *arena, BenchmarkResult *result, const char *evidence) {
    const MetricResult *shown = benchmark_deciding_metric(result);
    result->reason = text_format(arena, "code only moved: %s reads %+.1f%%, but %s", shown->name,
                                 100 * shown->change, evidence);
    result->status = STATUS_OK;
    result->verdict = VERDICT_GREEN;
    result->remedy = result->trailer = NULL;
    VEC_EACH (metric, &result->metrics)
        metric->gated &= !metric_objects(metric);
    warnings_add(arena, &result->warnings, (Warning){"moved_code", result->reason});
}
