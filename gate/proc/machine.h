// The machine, as far as this process may use it.
#pragma once

#include "base/error.h"
#include "base/text.h"

int machine_cores(void);
double machine_memory(void);
NEVER_NULL const char *machine_cpu_model(Arena *arena);
NEVER_NULL const char *machine_kernel(Arena *arena);
NEVER_NULL const char *machine_architecture(Arena *arena);

// A loopback port that is free now, and not one of those given out lately.
MUST_CHECK bool machine_free_port(int *port, Error *error);
