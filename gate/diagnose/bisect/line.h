// A line of commits to search, from a fast one to a slow one.
#pragma once

#include "diagnose/bisect.h"

typedef struct {
    size_t count;
    Commit *commits; // oldest first; the id of uncommitted work is REPO_WORKTREE
    Probe *probes;
    Comparison *comparisons; // with the first, once probed
    bool diverged;           // the second is where the rest left the first's history
} Line;

// From the plan's base along the candidate's first parents.
MUST_CHECK bool line_of_plan(Arena *arena, const BisectRequest *request, Line *line, Error *error);

// The commits that a merge brought in through one parent, from the one that they started at.
// Empty when there are none.
MUST_CHECK bool line_of_branch(Arena *arena, const BisectRequest *request, const Commit *merge,
                               size_t parent, Line *line, Error *error);
