// Spreads work on many files over a few threads: its cost is the kernel's, one call at a time.
#pragma once

#include "base/error.h"

#include <stddef.h>

// A batch of files that is worth a thread, and that mostly has its folders to itself.
#define PARALLEL_FILES 256

typedef bool ParallelTask(const void *context, size_t index, Error *error);

// Runs `task` for each index below `count`, and returns when all have ended. A thread takes `batch`
// neighbours at a time, so up to that many need no thread. The first failure ends the work.
MUST_CHECK bool parallel_each(size_t count, size_t batch, ParallelTask *task, const void *context,
                              Error *error);
