// Choosing the commit that a candidate is compared with.
#pragma once

#include "cienv/cienv.h"
#include "repo/repo.h"

typedef struct {
    Repo *repo;
    const char *candidate;
    bool uncommitted;          // the candidate is work on top of that commit
    const char *base, *target; // --base and --target
    const char *policy_base;
    const CiEnvironment *ci;
    int64_t now;
} BaseQuestion;

typedef struct {
    const char *commit;
    const char *reason; // such as "the merge base with origin/main"
} ChosenCommit;

// The base is the candidate itself only when --base or `before:` says so, or under --worktree.
MUST_CHECK bool base_choose(Arena *arena, const BaseQuestion *question, ChosenCommit *choice,
                            Error *error);

// Resolves git's syntax, `tag:GLOB` and `before:DURATION`, counting back from the question's
// candidate. `source` says who named it, such as "--base".
MUST_CHECK bool revision_resolve(Arena *arena, const BaseQuestion *question, const char *source,
                                 const char *name, ChosenCommit *choice, Error *error);
