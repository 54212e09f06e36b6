// Policies from text.
#pragma once

#include "policy/reader.h"
#include "support/test.h"

// One command benchmark named `a`, to which more keys can be added with an indent of four.
#define COMMAND "benchmarks:\n  a:\n    run: ./a\n"
#define HARNESS COMMAND "    harness: go\n"
#define SERVICE                                                                                    \
    "benchmarks:\n  a:\n    serve: ./a\n    load:\n      rate: 5/s\n      requests:\n"             \
    "        - path: /\n"

bool try_policy(const char *text, const char *profile, Policy *policy);
Policy valid_policy(const char *text, const char *profile);
