// The merge check's recipe from ci/recipes, made out for one repository.
#pragma once

#include "init/init.h"

typedef struct {
    const char *path, *text;
    Strings steps; // what is left for the user to do
} PipelineFile;

MUST_CHECK bool pipeline_file(Arena *arena, const char *root, const InitOptions *options,
                              PipelineFile *file, Error *error);
