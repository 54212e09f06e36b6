// The three arms of a plan, written and built once.
#pragma once

#include "build/builds.h"

// What is known of one item's build.
typedef struct {
    bool base_failed; // only for an added item; any other failed build is an error
    Strings programs; // the native ones that a trace saw it run, and that differ; see PairedFile
} ItemBuild;

typedef struct {
    Builds builds;
    Scratch scratch; // for the work that is done on the arms, such as tracing
    Workspace workspaces[ARM_COUNT];
    ItemBuild *items; // one for each of the plan's items
} Arms;

typedef enum {
    ARMS_ALL,                // that the selected items need
    ARMS_BASE_AND_CANDIDATE, // the same without the control
    ARMS_TO_TRACE,           // those two, for only the items that are to be traced
} ArmsWanted;

// Checks out, overlays and builds the arms. The folders of those that are not needed stay empty.
// Build logs go to `log_folder`. Call arms_close whether or not it succeeds.
MUST_CHECK bool arms_build(Arena *arena, const Plan *plan, ArmsWanted wanted,
                           const char *log_folder, const EventSink *events, Arms *arms,
                           Error *error);
void arms_close(Arms *arms);
