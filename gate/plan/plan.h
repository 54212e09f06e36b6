// From the user's options to a plan: the two commits, the policy, and what is to be measured.
// Making one checks nothing out and builds nothing.
#pragma once

#include "model/event.h"
#include "model/judged.h"
#include "model/result.h"

typedef struct {
    const char *folder; // NULL for no cache
    double limit;       // in bytes
} CacheOptions;

typedef struct {
    const char *base, *target, *candidate;
    Judged judged; // a history's commits give the base before the policy does
    bool worktree;
    const char *policy_path;
    bool policy_from_base;
    bool policy_from_both;
    bool gating; // the plan is for a verdict on a change, not for a diagnosis
    const char *profile;
    bool all;
    bool suites_only; // every enabled conformance suite, and no benchmark
    Strings only;
    int shard_index, shard_count; // from 1; 0 without --shard
    CacheOptions cache;
} PlanOptions;

typedef struct {
    const char *name; // of its row
    bool selected;
    const char *reason;
} PlanTest;

typedef struct {
    const Benchmark *benchmark; // one of these two is set
    const Suite *suite;
    const char *name;
    bool selected;
    bool other_shard; // selected, but measured elsewhere; `selected` is false
    bool added;       // to the policy, by the candidate's commits
    const char *reason;
    bool to_trace;       // `selected` only until trace_select decides
    bool keeps_rows;     // its enabled rows are measured, whatever the trace shows
    bool in_paths;       // what decides when it cannot be traced
    VEC(PlanTest) tests; // when tracing chose among its tests; else empty
} PlanItem;

typedef struct {
    struct Repo *repo;
    const char *root; // of the checkout
    Side base, candidate;
    CommitRange *commits; // NULL when there are none
    // What to check out: commit ids, or for uncommitted work REPO_WORKTREE.
    const char *base_revision, *candidate_revision;
    bool nothing_new; // the history has judged the candidate, so nothing is selected
    Strings changed_paths;
    Policy policy;
    const char *policy_name, *policy_digest;
    bool policy_from_base;
    Acceptances acceptances; // in force
    VEC(PlanItem) items;     // every benchmark and suite, in the policy's order
    Shard *shard;
    Warnings warnings;
    CacheOptions cache; // for its builds
} Plan;

// Announces the base and why it was chosen. Call plan_close whether or not it succeeds.
MUST_CHECK bool plan_make(Arena *arena, const PlanOptions *options, const EventSink *events,
                          Plan *plan, Error *error);
void plan_close(Plan *plan);

// Returns whether the base runs it, as it does all but a suite with a `reference` of its own.
bool plan_item_needs_base(const PlanItem *item);

// Returns whether a change to the file would reach anything that is selected, by the policy's
// globs.
bool plan_needs_file(const Plan *plan, const char *path);
