// The limits at which perfgate stops a program. Policies set them and proc/ enforces them.
#pragma once

// Over the whole process tree, in seconds and bytes. Zero is no limit.
typedef struct {
    double cpu, wall, memory, output;
} Limits;

typedef enum { STOP_NONE, STOP_CPU, STOP_WALL, STOP_MEMORY, STOP_OUTPUT } StopCause;

// "", "cpu", "wall", "memory", "output", NULL
extern const char *const stop_cause_names[];

// The wall limit only catches what is not running at all, so it lies far beyond the CPU limit.
#define WALL_PER_CPU 24.0
