// The machine, as far as this process may use it.
#pragma once

#include "base/error.h"
#include "base/text.h"

// No more than a container's CPU quota pays for, rounded up.
int machine_cores(void);
// That quota in cores, or infinity. `groups` is the text of /proc/self/cgroup.
double machine_cpu_quota(const char *mounts, const char *groups);
double machine_memory(void);
NEVER_NULL const char *machine_cpu_model(Arena *arena);
NEVER_NULL const char *machine_kernel(Arena *arena);
NEVER_NULL const char *machine_architecture(Arena *arena);

// A loopback port that is free now, and not one of those given out lately.
MUST_CHECK bool machine_free_port(int *port, Error *error);
