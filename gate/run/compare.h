// The gate's engine on two commands, with no repository and no policy.
#pragma once

#include "model/event.h"
#include "run/record.h"

// Every arm runs in the current folder. `benchmark->candidate_run` is the candidate's command.
MUST_CHECK bool compare_commands(Arena *arena, const Benchmark *benchmark, double deadline,
                                 const EventSink *events, RunRecord *record, Error *error);
