// Tasks that mostly wait for other processes. Each has a thread, but only one runs at a time, so
// their code may share data and need know nothing of threads. A task gives way only while it waits.
#pragma once

#include "base/error.h"

#include <stddef.h>

typedef bool OverlapTask(void *context, size_t index, Error *error);

// Runs `task` for each index below `count`, and returns when all have ended. The error is that of
// the first index that failed. A task must not call it again.
MUST_CHECK bool overlap_each(size_t count, OverlapTask *task, void *context, Error *error);

// Between these, the other tasks run, and the caller must touch nothing that they do. Pairs may
// nest, and do nothing outside a task.
void overlap_begin_wait(void);
void overlap_end_wait(void);
