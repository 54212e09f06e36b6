// Sets a repository up: a policy for what is in it, and the step for its pipeline.
#pragma once

#include "base/error.h"
#include "base/text.h"

typedef enum { PIPELINE_GITHUB, PIPELINE_GITLAB, PIPELINE_NONE } PipelineKind;
extern const char *const pipeline_kind_names[];

typedef struct {
    PipelineKind pipeline;
    const char *source; // where a pipeline gets perfgate from; NULL leaves a placeholder
} InitOptions;

// Paths are relative to the root.
typedef struct {
    const char *root;
    Strings written, kept;
    Strings found; // a line for each benchmark of the new policy
    Strings steps; // what is left for the user to do
} InitOutcome;

// Writes at the root of the repository that holds the working folder, and never over a file. Fails
// when there is nothing left to write.
MUST_CHECK bool init_repository(Arena *arena, const InitOptions *options, InitOutcome *outcome,
                                Error *error);
