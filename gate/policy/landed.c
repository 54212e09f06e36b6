#include "policy/landed.h"

const bool feature_landed[FEATURE_COUNT] = {
    [FEATURE_CORE] = true,

    [FEATURE_SERVICES] = true,

    [FEATURE_SOAK] = true,

    [FEATURE_HARNESSES] = true,

    [FEATURE_TESTS] = true,

    [FEATURE_TRACE] = true,

    [FEATURE_EXPLAIN] = true,

    [FEATURE_CONFORMANCE] = true,
};
