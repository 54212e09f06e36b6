#include "init/try_out.h"

#include "base/files.h"
#include "base/interrupt.h"
#include "build/builds.h"
#include "init/budget.h"
#include "init/try_rows.h"
#include "policy/policy.h"

#include <string.h>

#define LOG_SIZE (16 * MIB)

// The draft as a plan, and its build.
typedef struct {
    Plan plan;
    Builds builds;
    Recipe recipe;
    Workspace workspaces[ARM_COUNT];
    const Build *build;
} Attempt;

static bool plan_draft(const Draft *draft, const InitOptions *options, const char *folder,
                       Attempt *attempt, Error *error) {
    Arena *arena = draft->arena;
    const char *text = draft_policy_text(draft), *path = path_join(arena, folder, POLICY_FILE_NAME);
    PlanOptions chosen = {.base = "HEAD",
                          .worktree = true,
                          .policy_path = path,
                          .all = true,
                          .cache = options->cache};
    if (!file_write(path, text, strlen(text), error) ||
        !plan_make(arena, &chosen, &(EventSink){0}, &attempt->plan, error))
        return false;
    // So that a step which fails does not keep the others from being tried.
    VEC_EACH (item, &attempt->plan.items)
        item->added = true;
    attempt->recipe = recipe_of(arena, &attempt->plan, RECIPE_SELECTED);
    return true;
}

// A base outlives a step that fails, and a candidate can be measured alone. So it is built as the
// one and run as the other.
static bool build(Arena *arena, const char *folder, Attempt *attempt, Error *error) {
    static const EventSink silent;
    const Plan *plan = &attempt->plan;
    Revision revision = {plan->candidate_revision, plan->candidate.commit};
    attempt->builds = builds_open(arena, plan, folder, &silent);
    if (!build_get(&attempt->builds, revision, &attempt->recipe, ARM_BASE,
                   &attempt->workspaces[ARM_CANDIDATE], error))
        return false;
    attempt->build = build_find(&attempt->builds, revision.id, ARM_BASE);
    return true;
}

static void close_attempt(Attempt *attempt) {
    builds_keep_only(&attempt->builds, &(Strings){0});
    plan_close(&attempt->plan);
}

// Returns whether the build that the item needs has failed.
static bool note_failed_build(Arena *arena, const Attempt *attempt, size_t item, Tried *tried) {
    size_t step = attempt->build->unusable ? 1 : attempt->recipe.item_steps[item];
    if (!step || !attempt->build->failed_steps[step - 1])
        return false;
    // The log has each step's output under its command.
    const char *command = command_describe(arena, attempt->recipe.steps.items[step - 1].command);
    char *log =
        file_tail(arena, path_join(arena, attempt->builds.log_folder, "build-base.log"), LOG_SIZE);
    char *own = strstr(log, text_format(arena, "$ %s\n", command));
    char *next = own ? strstr(own, "\n$ ") : NULL;
    if (next)
        *next = '\0';
    *tried = (Tried){.failure = "its build failed",
                     .log = own ? own : log,
                     .fix = "install what the build lacks, or correct `build`"};
    return true;
}

static bool try_benchmarks(Draft *draft, const InitOptions *options, Attempt *attempt,
                           Error *error) {
    double enabled = (double)attempt->recipe.benchmarks.count;
    for (size_t i = 0; i < draft->proposals.count; i++) {
        Proposal *proposal = &draft->proposals.items[i];
        const PlanItem *item = &attempt->plan.items.items[i];
        if (!item->selected || note_failed_build(draft->arena, attempt, i, &proposal->tried))
            continue;
        event_note(options->events, "trying %s", proposal->name);
        try_rows(&(RowTrial){draft, proposal, *item->benchmark, attempt->workspaces,
                             options->events, options->budget, options->budget / enabled});
        if (!interrupt_check(error))
            return false;
    }
    return true;
}

// A build is kept under its steps, and a deferred benchmark takes its own step with it.
static void keep_fitted_build(const Draft *draft, const InitOptions *options, const char *folder,
                              size_t tried_steps) {
    Attempt fitted = {0};
    if (options->cache.folder && plan_draft(draft, options, folder, &fitted, &(Error){0}) &&
        fitted.recipe.steps.count != tried_steps) {
        event_note(options->events, "building what stays in the policy");
        build(draft->arena, folder, &fitted, &(Error){0});
    }
    close_attempt(&fitted);
}

static void advise(Draft *draft, const InitOptions *options, const InitOutcome *outcome) {
    Arena *arena = draft->arena;
    size_t deferred = 0;
    VEC_EACH (proposal, &draft->proposals) {
        const Tried *tried = &proposal->tried;
        if (tried->failure)
            draft_step(
                draft,
                text_format(arena, "%s did not work, as %s: %s%s.", proposal->name, tried->failure,
                            tried->fix,
                            proposal->deferred ? ", and then remove its `enabled: false`" : ""));
        VEC_EACH (row, &tried->rows) {
            deferred += row->deferred && !row->failure;
            if (row->failure)
                draft_step(
                    draft,
                    text_format(arena,
                                "Mend the rows of %s that failed, and remove them from its `rows`.",
                                proposal->name));
        }
    }
    const char *budget = quantity_format(arena, options->budget, UNIT_SECONDS);
    if (deferred)
        draft_step(
            draft,
            text_format(arena,
                        "To fit %s, %zu row%s left to the nightly and release profiles. Schedule "
                        "`perfgate run --profile nightly`, or start again with a larger --budget.",
                        budget, deferred, deferred == 1 ? " is" : "s are"));
    if (outcome->verdict_seconds > options->budget)
        draft_step(draft, text_format(arena,
                                      "Even the quickest benchmark does not fit %s. Give it less "
                                      "work: a run of a second or less is enough.",
                                      budget));
}

bool try_out(const InitOptions *options, InitOutcome *outcome, Error *error) {
    Draft *draft = &outcome->draft;
    Arena *arena = draft->arena;
    Scratch scratch = {0};
    Attempt attempt = {0};
    Error trouble;
    bool planned = scratch_open(arena, &scratch, &trouble) &&
                   plan_draft(draft, options, scratch.path, &attempt, &trouble);
    if (planned && attempt.recipe.steps.count)
        event_note(options->events, "building the project; --no-trial skips this and the runs");
    outcome->tried = planned && build(arena, scratch.path, &attempt, &trouble) &&
                     try_benchmarks(draft, options, &attempt, &trouble);
    if (outcome->tried) {
        outcome->build_seconds = attempt.build->seconds;
        outcome->verdict_seconds = budget_fit(draft, options->budget);
        advise(draft, options, outcome);
    } else {
        draft_step(draft, text_format(arena, "The policy was not tried: %s%s%s.", trouble.message,
                                      *trouble.hint ? "; " : "", trouble.hint));
    }
    close_attempt(&attempt);
    if (outcome->verdict_seconds > 0)
        keep_fitted_build(draft, options, scratch.path, attempt.recipe.steps.count);
    scratch_close(&scratch);
    return interrupt_check(error);
}
