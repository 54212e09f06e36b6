#include "measure/soak.h"

#include <math.h>

#define PROGRESS_SECONDS 1.0

void soak_report_progress(const Bench *bench, const char *who, double elapsed, double *reported) {
    if (elapsed < *reported + PROGRESS_SECONDS)
        return;
    *reported = elapsed;
    double length = bench->benchmark->soak;
    Arena arena = {0};
    event_progress(bench->events,
                   text_format(&arena, "%s: soaking %s", bench->benchmark->name, who),
                   (size_t)fmin(elapsed, length), (size_t)ceil(length), fmax(length - elapsed, 0));
    arena_free(&arena);
}

void soak_keep_samples(const Bench *bench, SoakReadings *readings) {
    EACH_ARM (arm) {
        Sample *sample = &readings->samples[arm];
        sample->reason = sample->reason ? text_copy(bench->arena, sample->reason) : NULL;
        sample->log = sample->log ? text_copy(bench->arena, sample->log) : NULL;
    }
}
