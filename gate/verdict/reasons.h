// A judged metric in words.
#pragma once

#include "verdict/tally.h"

// A clause that gives the figure and the setting which decided.
NEVER_NULL const char *metric_reason(Arena *arena, const RowTally *row, const MetricTally *metric);

// Adds what a reader should know beyond the status, each with its likely cause and a remedy.
void metric_warnings(Arena *arena, const MetricTally *metric, Warnings *warnings);
