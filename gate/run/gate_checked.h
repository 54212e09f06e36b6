// The gate's rounds and sweeps, each with the check that every arm runs its own commit. Where one
// does not, what would be green has no verdict, and a red stands.
#pragma once

#include "run/gate.h"

// As moved_rounds_run.
MUST_CHECK bool checked_rounds(Gate *gate, const PlanItem *item, const RoundsRequest *request,
                               Error *error);

// As suites_sweep.
MUST_CHECK bool checked_sweep(Gate *gate, Suites *suites, Error *error);

// Fails with the first mix-up that those found, unless the run is red.
MUST_CHECK bool checked_conclude(const Gate *gate, Error *error);
