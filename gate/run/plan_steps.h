// The steps of plan_make.
#pragma once

#include "repo/repo.h"
#include "run/plan.h"

typedef struct {
    Arena *arena;
    const PlanOptions *options;
    const EventSink *events;
    Plan *plan;
    const char *head;          // the commit that is checked out; NULL when there is none
    const char *policy_disk;   // the policy's absolute path
    const char *policy_file;   // its path in the repository; NULL when it lies outside
    Bytes policy_text;         // of the policy in force
    const Policy *base_policy; // NULL when the base has none that can be read
    Changes changes;
} Planning;

// plan_policy.c

MUST_CHECK bool plan_locate_policy(Planning *planning, Error *error);
// Each puts a policy in force.
MUST_CHECK bool plan_use_candidate_policy(Planning *planning, Error *error);
MUST_CHECK bool plan_use_base_policy(Planning *planning, Error *error);
// Whether the two commits have different policies, be it behind a link that has not changed.
bool plan_policy_differs(Planning *planning);
// Whether the candidate's commits bring the policy into the repository.
bool plan_policy_is_first(Planning *planning);
// Warns when the policy at the commit that would otherwise be the base has another `base` key.
void plan_note_moved_base(Planning *planning, const char *usual_base);
// Notes what the candidate loosens, and gathers the acceptances.
MUST_CHECK bool plan_compare_policies(Planning *planning, Error *error);

// plan_items.c

MUST_CHECK bool plan_select(Planning *planning, Error *error);
