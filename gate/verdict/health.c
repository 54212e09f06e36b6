#include "verdict/findings.h"
#include "verdict/soak.h"

const char *soak_health(Arena *arena, const BenchmarkResults *results) {
    Findings all = {0};
    Strings unknown = {0};
    size_t soaked = 0;
    VEC_EACH (result, results) {
        soaked += result->soak != SOAK_NONE;
        if (result->soak == SOAK_INCOMPLETE)
            VEC_PUSH(arena, &unknown, result->name);
        VEC_EACH (finding, &result->findings)
            VEC_PUSH(arena, &all, *finding)->series =
                text_format(arena, "%s of %s", finding->series, result->name);
    }
    if (!soaked)
        return NULL;
    const char *gaps =
        unknown.count ? text_format(arena, "no full soak of %s", text_join(arena, &unknown, ", "))
                      : NULL;
    const Finding *worst = findings_worst(&all);
    if (worst)
        return text_format(arena, "%s: %s%s%s%s.", worst->gated ? "Unhealthy" : "Needs a look",
                           findings_summary(arena, &all),
                           worst->gated ? "" : ", not held against this change",
                           gaps ? "; there was " : "", gaps ? gaps : "");
    if (gaps)
        return text_format(arena, "Health unknown: there was %s.", gaps);
    return text_format(arena, "Healthy: no leak, degradation, spikes, surge or step in %zu soak%s.",
                       soaked, text_plural(soaked));
}
