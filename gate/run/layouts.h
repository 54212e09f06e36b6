// A row that runs changed code may be slower only for where the linker put it.
#pragma once

#include "run/rounds.h"
#include "tracing/moved_code.h"

// Measures the suspects again in other layouts of each arm, and excuses those whose slowdown does
// not remain. It stops at the first that stays as it is, since that decides the verdict. Whatever
// cannot be tried leaves a result as it is. `request` is that of their own rounds.
MUST_CHECK bool layouts_clear(const MovedCode *moved, const RoundsRequest *request, Error *error);
