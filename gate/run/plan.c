#include "run/plan.h"

#include "base/clock.h"
#include "policy/policy.h"
#include "run/base_choice.h"
#include "run/plan_steps.h"

static bool describe_side(Planning *planning, const ChosenCommit *choice, Side *side,
                          Error *error) {
    Commit commit;
    if (!repo_read_commit(planning->arena, planning->plan->repo, choice->commit, &commit, error))
        return false;
    *side = (Side){.commit = commit.id,
                   .subject = commit.subject,
                   .date = clock_format_utc(planning->arena, commit.time),
                   .reason = choice->reason};
    return true;
}

static bool choose_candidate(Planning *planning, Error *error) {
    Arena *arena = planning->arena;
    Plan *plan = planning->plan;
    const char *name = planning->options->candidate;
    planning->head = repo_try_resolve(arena, plan->repo, "HEAD");
    ChosenCommit choice = {planning->head, "HEAD"};
    // `tag:` and `before:` count back from HEAD here, itself included.
    BaseQuestion from_head = {.repo = plan->repo,
                              .candidate = planning->head ? planning->head : "HEAD",
                              .uncommitted = true,
                              .now = time(NULL)};
    bool resolved = name ? revision_resolve(arena, &from_head, "--candidate", name, &choice, error)
                         : repo_resolve(arena, plan->repo, "HEAD", &choice.commit, error);
    if (!resolved || !describe_side(planning, &choice, &plan->candidate, error))
        return false;
    plan->candidate_revision = plan->candidate.commit;
    if (!planning->options->worktree)
        return true;
    if (!repo_snapshot_worktree(plan->repo, &plan->candidate.uncommitted, error))
        return false;
    if (plan->candidate.uncommitted)
        plan->candidate_revision = REPO_WORKTREE;
    plan->candidate.reason = plan->candidate.uncommitted
                                 ? "the uncommitted work on top of HEAD"
                                 : "HEAD, as --worktree found nothing uncommitted";
    return true;
}

static bool can_do_without_base(const Planning *planning) {
    const PlanOptions *options = planning->options;
    VEC_EACH (suite, &planning->plan->policy.suites)
        if (suite->enabled && !command_is_set(&suite->reference))
            return false;
    return options->suites_only && !options->policy_from_base;
}

static BaseQuestion base_question(const Planning *planning, const char *policy_base) {
    const Plan *plan = planning->plan;
    CiEnvironment *ci = ARENA_NEW(planning->arena, CiEnvironment);
    *ci = cienv_detect(planning->arena);
    return (BaseQuestion){.repo = plan->repo,
                          .candidate = plan->candidate.commit,
                          .uncommitted = plan->candidate.uncommitted,
                          .base = planning->options->base,
                          .target = planning->options->target,
                          .policy_base = policy_base,
                          .ci = ci,
                          .now = time(NULL)};
}

static bool choose_base(Planning *planning, const char *policy_base, Error *error) {
    Plan *plan = planning->plan;
    BaseQuestion question = base_question(planning, policy_base);
    ChosenCommit choice;
    if (!base_choose(planning->arena, &question, &choice, error)) {
        if (question.base || question.target || !can_do_without_base(planning))
            return false;
        choice =
            (ChosenCommit){plan->candidate.commit,
                           "the candidate itself, as no other was found and no suite needs one"};
    }
    if (!describe_side(planning, &choice, &plan->base, error))
        return false;
    plan->base_revision = plan->base.commit;
    return true;
}

// Under --policy-from base the candidate must not get to say which commit the base is, so the
// policy comes from the base that the other rules give. Its own `base` then applies.
static bool choose_policy_and_base(Planning *planning, Error *error) {
    const Policy *policy = &planning->plan->policy;
    if (!plan_locate_policy(planning, error))
        return false;
    if (!planning->options->policy_from_base)
        return plan_use_candidate_policy(planning, error) &&
               choose_base(planning, policy->base, error);
    return choose_base(planning, NULL, error) && plan_use_base_policy(planning, error) &&
           (!policy->base || choose_base(planning, policy->base, error));
}

// A change that sets `base` picks the very policy that its own is compared with, and could name one
// of its own commits. So that key is held against the base that the other rules give.
static void check_policy_base(Planning *planning) {
    const Plan *plan = planning->plan;
    const PlanOptions *options = planning->options;
    if (!plan->policy.base || options->base || options->target || options->policy_from_base)
        return;
    BaseQuestion question = base_question(planning, NULL);
    ChosenCommit usual;
    Error none;
    if (base_choose(planning->arena, &question, &usual, &none) &&
        !text_equal(usual.commit, plan->base.commit))
        plan_note_moved_base(planning, usual.commit);
}

static void announce(const Planning *planning, const char *role, const Side *side) {
    event_note(planning->events, "%s: %s, %s", role, repo_short_id(planning->arena, side->commit),
               side->reason);
}

static bool find_changes(Planning *planning, Error *error) {
    Plan *plan = planning->plan;
    if (!repo_diff(planning->arena, plan->repo, plan->base_revision, plan->candidate_revision,
                   &planning->changes, error))
        return false;
    VEC_EACH (change, &planning->changes)
        VEC_PUSH(planning->arena, &plan->changed_paths, change->path);
    if (!strings_contain(&plan->changed_paths, planning->policy_file) &&
        plan_policy_differs(planning))
        VEC_PUSH(planning->arena, &planning->changes, (Change){.path = planning->policy_file});
    return true;
}

// A pipeline with `--base main` that also runs on main would pass everything there for ever.
static bool check_same_commit(Planning *planning, Error *error) {
    Plan *plan = planning->plan;
    const PlanOptions *options = planning->options;
    if (!text_equal(plan->base_revision, plan->candidate_revision) || can_do_without_base(planning))
        return true;
    bool measuring = false;
    VEC_EACH (item, &plan->items)
        measuring |= item->selected || item->other_shard;
    if (!measuring && options->base && !options->worktree &&
        !text_equal(options->base, options->candidate) &&
        repo_is_branch(plan->repo, options->base)) {
        error_set(error, ERROR_USAGE,
                  "--base %s is the candidate itself, so there is nothing to compare",
                  options->base);
        return HINT(error,
                    "--target %s takes the parent in this case, --worktree measures uncommitted "
                    "work, and --all "
                    "compares the commit with itself",
                    text_shell_quote(planning->arena, options->base));
    }
    warnings_add(
        planning->arena, &plan->warnings,
        (Warning){"same_commit",
                  "the base and the candidate are the same commit, so no change is being judged",
                  "to judge one, give another --base, or --worktree for uncommitted work"});
    return true;
}

bool plan_make(Arena *arena, const PlanOptions *options, const EventSink *events, Plan *plan,
               Error *error) {
    Planning planning = {.arena = arena, .options = options, .events = events, .plan = plan};
    *plan = (Plan){.policy_from_base = options->policy_from_base};
    if (!repo_open(".", &plan->repo, error))
        return false;
    plan->root = text_copy(arena, repo_root(plan->repo));
    if (!choose_candidate(&planning, error) || !choose_policy_and_base(&planning, error))
        return false;
    announce(&planning, "base", &plan->base);
    announce(&planning, "candidate", &plan->candidate);
    check_policy_base(&planning);
    return plan_compare_policies(&planning, error) && find_changes(&planning, error) &&
           plan_select(&planning, error) && check_same_commit(&planning, error);
}

void plan_close(Plan *plan) {
    repo_close(plan->repo);
    plan->repo = NULL;
}

const char *plan_left_out_edit(Arena *arena, const Plan *plan) {
    Error ignored;
    Changes changes = {0};
    bool edited = false;
    if (plan->candidate.uncommitted || repo_is_bare(plan->repo) ||
        !text_equal(repo_try_resolve(arena, plan->repo, "HEAD"), plan->candidate.commit) ||
        !repo_snapshot_worktree(plan->repo, &edited, &ignored) || !edited ||
        !repo_diff(arena, plan->repo, plan->candidate.commit, REPO_WORKTREE, &changes, &ignored))
        return NULL;
    VEC_EACH (change, &changes) {
        bool exempt = text_equal(change->path, POLICY_FILE_NAME);
        VEC_EACH (suite, &plan->policy.suites)
            exempt |= text_equal(change->path, suite->record);
        if (!exempt)
            return change->path;
    }
    return NULL;
}

bool plan_item_needs_base(const PlanItem *item) {
    return item->benchmark || !command_is_set(&item->suite->reference);
}
