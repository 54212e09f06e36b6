// Which functions made a benchmark slower.
#pragma once

#include "base/json_map.h"

typedef struct {
    const char *function, *file;
    int line;
    double share; // of the slowdown, 0 to 1
    bool source_changed;
    const char *note; // such as the library function in which the time is spent
} Cause;

// A node of the merged call tree. Times are seconds per run, callees included.
typedef struct CallNode {
    const char *function, *file;
    int line;
    double base, candidate;
    double base_calls, candidate_calls; // NaN when sampled
    bool slower, source_changed;
    VEC(struct CallNode) children;
} CallNode;

typedef struct {
    const char *mode;
    const char *summary; // one sentence
    VEC(Cause) causes;   // the largest first
    CallNode tree;
} Explanation;

extern const JsonShape explanation_shape;
