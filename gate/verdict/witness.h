// Solo witness rounds guard against what lockstep cannot see. They never turn the gate red.
#pragma once

#include "verdict/tally.h"

typedef enum {
    WITNESS_AGREES,
    WITNESS_UNSURE,    // take another
    WITNESS_DISAGREES, // solo rounds must settle it
} Testimony;

// On the metrics that lockstep has judged. *metric_name is set unless the witnesses agree.
Testimony witness_testimony(const Tally *tally, const char **metric_name);
