// Whether a harness can be judged in lockstep. Its clock runs on through the other arms' turns, so
// that takes a CPU time of its own reporting, which must be all there is to each row's time. Pure.
#pragma once

#include "measure/meter.h"
#include "proc/lockstep.h"

#define HARNESS_TIMES_ITSELF                                                                       \
    "it times itself, and its clock would run through the other arms' turns"

// From a solo round: why not, as a clause; NULL when it can. With `forced`, only what makes it
// impossible counts.
const char *harness_lockstep_obstacle(const Round *round, const Runner runners[ARM_COUNT],
                                      bool forced);

// Whether a program has been seen to wait or to work in parallel, which CPU time does not show.
bool harness_escapes_cpu_time(const Behaviour *behaviour);

// Puts each row's times on its CPU clock. False when a row has none.
bool harness_use_cpu_time(Rows *rows);
