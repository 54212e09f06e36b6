// Ending and collecting the descendants of this process, which must be a subreaper.
#pragma once

#include "proc/process.h"

// Waits for one child that has ended, and adds what it used to `totals`.
void reap_child(pid_t pid, int *status, ProcessOutcome *totals);

// Reaps those that have ended. Returns whether any child is left.
bool reap_ended(ProcessOutcome *totals);

// Kills and reaps them all. Gives up after some seconds on what no signal ends.
void reap_by_force(ProcessOutcome *totals);
