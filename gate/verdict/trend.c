#include "verdict/trend.h"

#include "verdict/findings.h"

Trend trend_analyse(Arena *arena, Subject subject, const double *times, const double *values,
                    size_t count, double least_change) {
    Trend trend = {.subject = subject, .times = times, .values = values, .count = count};
    trend.line = stats_fit_line(times, values, count);
    trend.change_points = stats_change_points(arena, values, count);
    trend.profile = stats_profile(&(ProfileInput){
        .times = times,
        .values = values,
        .count = count,
        .higher_is_better = subject.better == BETTER_HIGHER,
        .accumulates = subject_accumulates(&subject),
        .fills_slowly = subject_accumulates(&subject) || subject.nature == NATURE_UNKNOWN,
        .least_change = least_change});
    for (Pattern pattern = 0; pattern < PATTERN_COUNT; pattern++) {
        if (trend.profile.worse[pattern].found)
            VEC_PUSH(arena, &trend.findings,
                     finding_of(arena, &trend, pattern, &trend.profile.worse[pattern]));
    }
    // When nothing says which way is better, a step either way is worth a look.
    const Symptom *step = &trend.profile.better[PATTERN_STEP];
    if (subject.better == BETTER_UNSET && step->found) {
        Finding finding = finding_of(arena, &trend, PATTERN_STEP, step);
        finding.risk = RISK_LOW;
        VEC_PUSH(arena, &trend.findings, finding);
    }
    return trend;
}

const char *trend_profile_name(const Trend *trend) {
    const Finding *worst = findings_worst(&trend->findings);
    if (worst)
        return worst->kind;
    return trend->count < PROFILE_LEAST_POINTS ? "too short" : "normal";
}
