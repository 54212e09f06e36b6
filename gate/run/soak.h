// A benchmark's soak, around its rounds and between its `setup` and `teardown`.
#pragma once

#include "measure/soak.h"
#include "verdict/tally.h"

typedef struct {
    Bench *bench;    // NULL when there is to be no soak
    double deadline; // on clock_now; 0 for none

    SoakReadings readings;
    bool taken;
    Mishap mishap;
    bool replaces_rounds; // the command does not end, so there is nothing to time
} Soaking;

// Soaks a command, since that shows whether it ends at all. Does nothing for a service, whose
// rounds first show whether its arms fit together.
MUST_CHECK bool soak_before_rounds(Soaking *soaking, Error *error);

// Takes what soaks are still needed, and brings them to bear on the benchmark's own result.
// `may_go_on` is false when the run is ending. `acceptance` may be NULL.
MUST_CHECK bool soak_after_rounds(Soaking *soaking, bool may_go_on, const Acceptance *acceptance,
                                  BenchmarkResults *results, Error *error);
