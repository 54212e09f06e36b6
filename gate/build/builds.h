// A revision and a recipe in, a workspace out. Every command that builds goes through build_get.
#pragma once

#include "build/cache.h"
#include "build/recipe.h"
#include "footprint/accesses.h"
#include "repo/listing.h"
#include "workspace/scratch.h"

#include <time.h>

typedef struct {
    const char *id;     // a commit's, or REPO_WORKTREE
    const char *commit; // the same, or the commit under the uncommitted work
} Revision;

// One revision in one slot, in a scratch folder of its own.
typedef struct {
    Revision revision;
    Arm slot;
    Scratch scratch;
    Workspace workspace;
    struct timespec written; // when its files were all there, before any step
    bool *failed_steps;      // those of the recipe that a base may fail, and did
    bool unusable;           // the policy's own step is among them
    Error *failure;          // why it could not be made
    double seconds;
    bool has_steps, cached;
    bool given; // by build_get

    // With a cache.
    const char *key_start; // shared by the builds of all commits with its commands and environment
    Inputs inputs, git;
    bool inputs_known; // they are all that it depended on
    struct timespec finished;
    double made; // Unix time

    // The watched files of its own tree that the steps which both sides need have opened. NULL
    // unless those have just run, and passed.
    Strings *opened;
} Build;

// Marks from clock_mark.
typedef struct {
    struct timespec began, base_began, ended;
} BuildTimes;

typedef struct {
    const char *id;
    Listing files;
} ListedRevision;

// The builds of one command, all by one recipe. Make it with builds_open.
typedef struct {
    Arena *arena;
    const Plan *plan;
    Repo *repo;
    const char *root;
    Strings watched; // files of the checkout that no build should read
    const char *log_folder;
    const EventSink *events;
    Cache cache;

    DigestMemo digests;
    VEC(Build *) made;
    VEC(ListedRevision) listed;
    Warnings warnings;
    BuildTimes times;
    bool checkout_read;     // a watched file was opened during a build
    Accesses base_accesses; // of the first build of a base after that has happened
} Builds;

// Returns an empty set of builds of the plan's repository. Their logs go to `log_folder`.
Builds builds_open(Arena *arena, const Plan *plan, const char *log_folder, const EventSink *events);

// Lists the files that build_get would write, which builds_open's arena then holds.
MUST_CHECK bool build_list_files(Builds *builds, Revision revision, const Recipe *recipe, Arm slot,
                                 Listing *files, Error *error);

// Checks out, overlays and builds a revision, and gives its workspace, which is valid until the
// build is dropped. Asking again gives the same workspace or the same error. The control is a
// copy of the same revision's base, unless that copy would load the base's files.
MUST_CHECK bool build_get(Builds *builds, Revision revision, const Recipe *recipe, Arm slot,
                          Workspace *workspace, Error *error);

// Takes a base from the cache if it is there, so that the next build can reuse what it compiled.
// Returns the attempt, or NULL when there is no cache or nothing to build.
const Build *build_prefetch(Builds *builds, Revision revision, const Recipe *recipe);

// Returns what build_get made or failed to make, or NULL.
Build *build_find(const Builds *builds, const char *id, Arm slot);

// Removes the folders of all builds but those of these revisions. Failures are remembered.
void builds_keep_only(Builds *builds, const Strings *ids);

// Removes these builds' commits from the cache, as what they hold cannot be trusted.
void builds_uncache(const Builds *builds);
