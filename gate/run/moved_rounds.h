// A benchmark's rounds, less the reds that are only moved code.
#pragma once

#include "run/gate.h"

// As rounds_run, into the gate's result.
MUST_CHECK bool moved_rounds_run(Gate *gate, const PlanItem *item, const RoundsRequest *request,
                                 Error *error);
