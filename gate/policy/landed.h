// Which parts of the policy language this build can act on. A key of any other part is refused,
// since ignoring it would let a gate pass without doing what it was told.
#pragma once

#include "base/vec.h"

#include <stdbool.h>

typedef enum {
    FEATURE_CORE,
    FEATURE_SERVICES,
    FEATURE_SOAK,
    FEATURE_HARNESSES, // third-party ones, and `rows`
    FEATURE_TESTS,
    FEATURE_TRACE,
    FEATURE_EXPLAIN,
    FEATURE_CONFORMANCE,
    FEATURE_COUNT,
} Feature;

extern const bool feature_landed[FEATURE_COUNT];

typedef struct {
    const bool *landed; // indexed by Feature
    Strings harnesses;
} Abilities;
