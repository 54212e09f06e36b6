#include "verdict/seeded_soak.h"

#include "stats/seeded_series.h"
#include "verdict/soak.h"

#include <math.h>
#include <stdlib.h>

#define SECONDS 600.0

const char *const fault_names[] = {"none",         "leak",  "leak after start-up",
                                   "rising floor", "decay", "pauses",
                                   "surge",        "step",  "early step"};

typedef struct {
    Fault fault;
    size_t count;
    double noise, correlation, effect, at, teeth;
} Program;

static double wander(Random *random, double before, double correlation) {
    return correlation * before + sqrt(1 - correlation * correlation) * random_normal(random);
}

// As a share of the level. `luck`, from 0 to 1, moves what differs from one process to the next.
static double shape(const Program *program, double size, double position, double luck) {
    const double effect = size * program->effect;
    const double tooth = fmod(position * program->teeth + luck, 1);
    switch (program->fault) {
    case FAULT_LEAK_AFTER_START_UP:
        return effect * position - 0.5 * exp(-position / (0.05 + 0.05 * luck));
    case FAULT_RISING_FLOOR:
        return effect * position + 1.5 * program->effect * tooth;
    case FAULT_PAUSES:
        return tooth < 1.2 * program->teeth / (double)program->count ? 5 * effect : 0;
    case FAULT_SURGE:
        return fabs(position - program->at) < 0.06 ? 2 * effect : 0;
    case FAULT_STEP:
        return position > program->at ? effect : 0;
    case FAULT_EARLY_STEP:
        return position > 0.01 ? 2 * effect : 0;
    default:
        return program->fault == FAULT_NONE ? 0 : effect * position;
    }
}

SoakReadings seeded_soak(Arena *arena, uint64_t seed, Random *random, Fault fault, double in_base,
                         double in_candidate) {
    Random maker = {seed};
    Program program = {.fault = fault, .count = (size_t)seeded_between(&maker, 100, 1000)};
    program.noise = seeded_between(&maker, 0.003, 0.05);
    program.correlation = 0.9 * random_unit(&maker);
    program.effect = fmax(0.2, program.noise * seeded_between(&maker, 8, 30));
    program.at = 0.3 + 0.4 * random_unit(&maker);
    program.teeth = seeded_between(&maker, 7, 14);
    const bool memory = fault == FAULT_NONE ? seed % 2 : fault <= FAULT_RISING_FLOOR;

    double *machine = ARENA_ARRAY(arena, double, program.count);
    for (size_t i = 1; !memory && i < program.count; i++)
        machine[i] = wander(random, machine[i - 1], 0.98);
    SoakReadings readings = {.together = true};
    EACH_ARM (arm) {
        Series series = {.name = memory ? "memory" : "latency",
                         .unit = memory ? UNIT_BYTES : UNIT_SECONDS,
                         .arm = arm};
        const double luck = random_unit(random);
        const double size =
            (arm == ARM_CANDIDATE ? in_candidate : in_base) * (1 + 0.03 * random_normal(random));
        double own = random_normal(random);
        for (size_t i = 0; i < program.count; i++) {
            const double position = ((double)i + 0.5) / (double)program.count;
            own = wander(random, own, program.correlation);
            series_add_point(arena, &series, position * SECONDS,
                             (memory ? 1e8 : 0.01) * (1 + shape(&program, size, position, luck)) *
                                 exp(program.noise * (own + 2 * machine[i])));
        }
        VEC_PUSH(arena, &readings.series, series);
    }
    return readings;
}

bool seeded_soak_is_red(uint64_t seed, Fault fault, double in_base, double in_candidate) {
    Arena arena = {0};
    Random random = {~seed};
    Benchmark benchmark = benchmark_defaults(&arena);
    benchmark.kind = KIND_SERVICE;
    SoakJudgement judgements[2];
    for (size_t i = 0; i < COUNT_OF(judgements); i++) {
        const SoakReadings readings =
            seeded_soak(&arena, seed, &random, fault, in_base, in_candidate);
        if (!soak_judge(&arena, &(SoakQuestion){&benchmark, &readings}, &judgements[i],
                        &(Error){0}))
            abort();
        if (i > 0)
            soak_confirm(&arena, judgements, &judgements[i]);
        else if (judgements->beyond_doubt || !soak_gated_finding(judgements))
            break;
    }
    const bool red = soak_gated_finding(judgements) != NULL;
    arena_free(&arena);
    return red;
}
