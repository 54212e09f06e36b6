// What the rounds show as they are, before any resampling.
#pragma once

#include "diagnose/calibrate/calibration.h"
#include "diagnose/calibrate/pool.h"

// Fills in the rounds, the typical value, the spreads, the biases and the real change.
void noise_describe(Arena *arena, const Pool *pool, MetricCalibration *metric);

bool biases_any_systematic(const Biases *biases);

// A curve in a few blocks, none of which straddles the cut. NULL when it is empty.
WarmupBlocks *warmup_blocks(Arena *arena, const WarmupCurve *curve);

// For a benchmark whose result has no curve: its rounds, the warm-up rounds first.
WarmupCurve warmup_curve_of_rounds(Arena *arena, const Pool *pool, const char *unit);
