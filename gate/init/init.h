// Sets a repository up: a policy for what is in it, and the step for its pipeline.
#pragma once

#include "init/draft.h"
#include "plan/plan.h"

#define INIT_USUAL_BUDGET 120.0

typedef enum { PIPELINE_GITHUB, PIPELINE_GITLAB, PIPELINE_NONE } PipelineKind;
extern const char *const pipeline_kind_names[];

typedef struct {
    PipelineKind pipeline;
    const char *source; // where a pipeline gets perfgate from; NULL leaves a placeholder
    double budget;      // seconds that a verdict on every benchmark should take, builds apart
    bool trial;
    CacheOptions cache;
    const EventSink *events;
} InitOptions;

// Paths are relative to the root.
typedef struct {
    const char *root;
    Strings written, kept;
    Draft draft; // of the new policy; its survey is gone
    bool tried;  // the build was, and then these are known:
    double build_seconds;
    double verdict_seconds; // predicted; 0 when nothing ran
    Strings steps;          // what is left for the user to do
} InitOutcome;

// Writes at the root of the repository that holds the working folder, and never over a file. Fails
// when there is nothing left to write.
MUST_CHECK bool init_repository(Arena *arena, const InitOptions *options, InitOutcome *outcome,
                                Error *error);
