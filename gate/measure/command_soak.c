#include "measure/soak.h"

#include "base/clock.h"
#include "base/interrupt.h"
#include "measure/command_follow.h"
#include "measure/pass.h"

#include <math.h>

// Fewer points than this say too little: of one run, or from run to run.
#define LEAST_POINTS 16
// A program frees its memory and joins its threads as it ends.
#define WINDING_DOWN_SHARE 0.05

enum { LATENCY, THROUGHPUT, PEAK_MEMORY, RUN_SERIES_COUNT };

typedef struct {
    Bench *bench;
    SoakReadings *readings;
    double began;
    bool followed; // the first run gave series of its own
    PassPlan plan;
    Series series[ARM_COUNT][RUN_SERIES_COUNT];
} Soak;

static void add_followed(Soak *soak, Arm arm, const FollowedRun *run) {
    Series series[] = {{.name = "memory", .unit = UNIT_BYTES, .arm = arm},
                       {.name = "descriptors", .unit = "", .arm = arm},
                       {.name = "threads", .unit = "", .arm = arm}};
    Arena *arena = soak->bench->arena;
    size_t count = run->readings.count;
    if (!run->outlasted)
        count -= (size_t)ceil(WINDING_DOWN_SHARE * (double)count);
    for (size_t which = 0; which < COUNT_OF(series); which++) {
        for (size_t i = 0; i < count; i++) {
            const TreeUsage *usage = &run->readings.items[i];
            const double values[] = {usage->memory, usage->descriptors, usage->threads};
            series_add_point(arena, &series[which], run->times.items[i], values[which]);
        }
        VEC_PUSH(arena, &soak->readings->series, series[which]);
    }
}

static bool all_went_alike(const Soak *soak) {
    return bench_arms_agree(soak->bench, soak->readings->samples);
}

static bool take_pass(Soak *soak, size_t number, Pass *pass, Error *error) {
    EACH_ARM (arm)
        soak->plan.order[arm] = (Arm)((arm + number) % ARM_COUNT);
    Arena scratch = {0};
    bool ok = interrupt_check(error) &&
              pass_run(soak->bench, &scratch, &soak->plan, soak->readings->samples, pass, error);
    soak_keep_samples(soak->bench, soak->readings);
    arena_free(&scratch);
    return ok;
}

// A point is the mean of as many passes as fit in a step.
static bool take_point(Soak *soak, size_t *passes, Error *error) {
    double began = clock_now(), count = 0, times[ARM_COUNT] = {0}, memory[ARM_COUNT] = {0};
    do {
        Pass pass;
        if (!take_pass(soak, (*passes)++, &pass, error))
            return false;
        if (!all_went_alike(soak))
            return true;
        count++;
        EACH_ARM (arm) {
            times[arm] += pass.readings[arm].time;
            memory[arm] += pass.readings[arm].memory;
        }
    } while (clock_now() - began < soak->bench->benchmark->soak / SOAK_POINT_LIMIT);
    double middle = (began + clock_now()) / 2 - soak->began;
    EACH_ARM (arm) {
        const double values[] = {times[arm] / count, count / times[arm], memory[arm] / count};
        for (size_t which = 0; which < RUN_SERIES_COUNT; which++)
            series_add_point(soak->bench->arena, &soak->series[arm][which], middle, values[which]);
    }
    return true;
}

// The arms take turns run by run, so that they meet the same machine and not each other.
static bool repeat(Soak *soak, Error *error) {
    Bench *bench = soak->bench;
    EACH_ARM (arm) {
        Series *series = soak->series[arm];
        series[LATENCY] = (Series){.name = "latency", .unit = UNIT_SECONDS, .arm = arm};
        series[THROUGHPUT] = (Series){.name = "throughput", .unit = UNIT_RATE, .arm = arm};
        series[PEAK_MEMORY] = (Series){
            .name = soak->followed ? "peak memory" : "memory", .unit = UNIT_BYTES, .arm = arm};
        if (!keeper_open(&soak->plan.keepers[arm], error))
            return false;
    }
    size_t passes = 0, points = 0;
    double reported = 0;
    for (; all_went_alike(soak); points++) {
        double elapsed = clock_now() - soak->began;
        if (elapsed >= bench->benchmark->soak && (soak->followed || points >= LEAST_POINTS))
            break;
        soak_report_progress(bench, "all arms", elapsed, &reported);
        if (!take_point(soak, &passes, error))
            return false;
    }
    for (size_t which = 0; points >= LEAST_POINTS && which < RUN_SERIES_COUNT; which++)
        EACH_ARM (arm)
            if (bench_has_arm(bench, arm))
                VEC_PUSH(bench->arena, &soak->readings->series, soak->series[arm][which]);
    return true;
}

bool command_soak(Bench *bench, SoakReadings *readings, Error *error) {
    *readings = (SoakReadings){.together = true, .endless = true};
    Soak soak = {.bench = bench,
                 .readings = readings,
                 .began = clock_now(),
                 .followed = true,
                 .plan = {.method = {.pairing = PAIRING_SOLO, .repeats = 1},
                          .discount_queue = bench->benchmark->pairing != PAIRING_SOLO}};
    Arena scratch = {0};
    FollowedRun runs[ARM_COUNT] = {0};
    bool ok = command_follow(bench, &scratch, runs, readings->samples, error), all_ended = true;
    soak_keep_samples(bench, readings);
    EACH_ARM (arm) {
        if (!bench_has_arm(bench, arm))
            continue;
        readings->endless &= runs[arm].outlasted;
        all_ended &= !runs[arm].outlasted;
        soak.followed &= runs[arm].readings.count > LEAST_POINTS;
    }
    EACH_ARM (arm)
        if (bench_has_arm(bench, arm) && (soak.followed || readings->endless))
            add_followed(&soak, arm, &runs[arm]);
    arena_free(&scratch);
    ok = ok && (!all_ended || repeat(&soak, error));
    EACH_ARM (arm)
        keeper_close(soak.plan.keepers[arm]);
    return ok;
}
