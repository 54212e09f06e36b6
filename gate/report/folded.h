// Folded stacks, as flame graph tools read them: "main;parse;scan 1200", in microseconds per run.
#pragma once

#include "base/buffer.h"
#include "model/explanation.h"

typedef enum {
    FOLDED_BASE,
    FOLDED_CANDIDATE,
    FOLDED_BOTH, // two counts on each line, for a differential graph
} FoldedCounts;

void report_folded(Buffer *out, const Explanation *explanation, FoldedCounts counts);
