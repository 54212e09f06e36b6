#include "base/limits.h"

#include <stddef.h>

const char *const stop_cause_names[] = {"", "cpu", "wall", "memory", "output", NULL};
