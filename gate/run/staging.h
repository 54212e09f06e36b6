// A benchmark's `setup` and `teardown`, once in each arm.
#pragma once

#include "measure/meter.h"

typedef struct {
    Keeper *keepers[ARM_COUNT]; // hold what `setup` left running
    bool begun[ARM_COUNT];
} Staging;

// An arm whose `setup` fails has that in its entry of `samples`.
MUST_CHECK bool staging_set_up(Staging *staging, Bench *bench, Sample *samples, Error *error);

// Runs after a signal too. A failure is a warning: what was measured stands.
void staging_tear_down(Staging *staging, Bench *bench);
