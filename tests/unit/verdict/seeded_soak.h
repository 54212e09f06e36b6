// Seeded soaks of three arms, for tests and benchmarks. Each arm has noise of its own, and for
// latency all share the machine's.
#pragma once

#include "base/random.h"
#include "model/soak.h"

typedef enum {
    FAULT_NONE,
    FAULT_LEAK,
    FAULT_LEAK_AFTER_START_UP,
    FAULT_RISING_FLOOR,
    FAULT_DECAY,
    FAULT_PAUSES,
    FAULT_SURGE,
    FAULT_STEP,
    FAULT_EARLY_STEP,
    FAULT_COUNT
} Fault;
extern const char *const fault_names[];

// "memory" or "latency", over ten minutes. The fault's size is multiplied by `in_base` in base and
// control and by `in_candidate` in the candidate. One `seed` is one program, and `random` its luck.
SoakReadings seeded_soak(Arena *arena, uint64_t seed, Random *random, Fault fault, double in_base,
                         double in_candidate);

// The verdict under the default policy, with a second soak where the gate would take one.
bool seeded_soak_is_red(uint64_t seed, Fault fault, double in_base, double in_candidate);
