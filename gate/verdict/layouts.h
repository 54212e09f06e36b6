// Whether a slowdown remains when the code is laid out in several ways. Pure.
#pragma once

#include "model/result.h"

// One row's results, each in another layout. The first is the one that was built, and
// result_may_be_moved_code holds of it.
typedef VEC(BenchmarkResult) LayoutResults;

// Whether the layouts so far leave no prospect of clearing the row.
bool layouts_confirm_slowdown(const LayoutResults *layouts);

// Excuses `result` if its mean change over the layouts is surely within the allowance, and returns
// whether it did. `random` says that they were drawn, and are not all that there are.
bool layouts_excuse(Arena *arena, const LayoutResults *layouts, bool random,
                    BenchmarkResult *result);
