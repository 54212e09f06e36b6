// Where a history left off.
#pragma once

#include "base/text.h"

typedef struct {
    Strings bases;      // the commits that the next run may start from, the best first
    const char *latest; // the candidate of the newest run that has a verdict, or NULL
} Judged;
