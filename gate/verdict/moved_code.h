// A shift in speed that comes from where the linker put unchanged code.
#pragma once

#include "model/result.h"

// Whether the metric is gated, and is not settled in the candidate's favour.
bool metric_objects(const MetricResult *metric);

// Whether all that keeps the result from green is a measured difference in speed from the base.
bool result_may_be_moved_code(const BenchmarkResult *result);

// Makes such a result green, for a caller who has `evidence`, a clause. Its figures stay, and no
// longer gate.
void result_excuse_moved_code(Arena *arena, BenchmarkResult *result, const char *evidence);
