// Running one build command in an arm's folder.
#pragma once

#include "build/ccache.h"
#include "workspace/workspace.h"

typedef struct {
    const Command *command;
    const Environment *environment; // only its variables apply
    Ccache *ccache;
    Strings wrapper;     // words put before the command
    const char *subject; // for the error: "the build of the base, 1a2b3c4,"
    const char *raw_log; // a private file for the output as it comes
    const char *log;     // the output is appended here, less any secret
    double *cpu;         // its CPU time is added
} BuildStep;

// Fills in how a build command is run, before any wrapper or ccache.
MUST_CHECK bool build_step_spec(Arena *arena, Workspace *workspace, const Command *command,
                                const Environment *environment, ProcessSpec *spec, Error *error);

// A build that fails is an ERROR_BUILD, with the end of its output as the detail.
MUST_CHECK bool build_step_run(Workspace *workspace, const BuildStep *step, Error *error);
