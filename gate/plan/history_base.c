// The base of a nightly run: where the history left off.
#include "plan/steps.h"

static void warn(Planning *planning, const char *kind, const char *message, const char *remedy) {
    warnings_add(planning->arena, &planning->plan->warnings, (Warning){kind, message, remedy});
}

bool plan_find_history_base(Planning *planning, Error *error) {
    Arena *arena = planning->arena;
    Plan *plan = planning->plan;
    const char *candidate = plan->candidate.commit;
    ChosenCommit *base = &planning->history_base;
    const Strings *judged = &planning->options->judged.bases;
    VEC_EACH (commit, judged) {
        // In a whole clone, a missing commit is one that a forced push took away.
        if (repo_is_shallow(plan->repo) &&
            !repo_resolve(arena, plan->repo, *commit, &base->commit, error)) {
            error_prefix(error, "the history's last commit: ");
            return false;
        }
        base->commit = repo_try_resolve(arena, plan->repo, *commit);
        if (base->commit)
            break;
    }
    if (judged->count && !text_equal(base->commit, judged->items[0]))
        warn(planning, "history_rewritten",
             text_format(arena, "the repository lacks %s, the history's last commit",
                         repo_short_id(arena, judged->items[0])),
             "that is expected after a forced push; otherwise check that the history is this "
             "branch's");
    if (!base->commit)
        return true;
    base->reason = "the last commit that the history has judged";
    MergeBase shared;
    if (!repo_merge_base(arena, plan->repo, candidate, base->commit, &shared, error))
        return false;
    plan->nothing_new = text_equal(shared.commit, candidate) ||
                        text_equal(planning->options->judged.latest, candidate);
    if (plan->nothing_new)
        *base = (ChosenCommit){candidate, "the candidate itself, which the history has judged"};
    return true;
}

void plan_skip_all(Plan *plan) {
    VEC_EACH (item, &plan->items) {
        item->selected = item->to_trace = false;
        item->reason = "no commit is new since the history's last verdict";
    }
}
