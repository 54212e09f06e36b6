// From a tally to results: statuses, reasons and warnings.
#pragma once

#include "verdict/tally.h"

// One result for each row, or one for the benchmark when it has none or failed as a whole.
// `cut_short` says why rounds ended early, as a clause, and may be NULL; a row that lacks its
// required rounds gets no verdict.
BenchmarkResults tally_conclude(Tally *tally, const char *cut_short);
