#include "diagnose/culprit.h"

#include "base/clock.h"
#include "base/interrupt.h"
#include "base/secrets.h"
#include "cienv/cienv.h"
#include "diagnose/bisect.h"
#include "report/escape.h"

#include <string.h>

#define LONGEST_SUBJECT 72

// The start of the address of a commit's page. It is NULL for a repository with no forge.
static const char *commit_pages(Arena *arena, Repo *repo) {
    CiEnvironment forge = cienv_detect(arena);
    if (!forge.server_url || !forge.slug)
        cienv_read_clone_url(arena, repo_remote_url(arena, repo), &forge);
    if (!forge.server_url || !forge.slug)
        return NULL;
    const char *route = forge.system == CI_GITLAB || strstr(forge.server_url, "://gitlab.")
                            ? "-/commit"
                        : text_ends_with(forge.server_url, "://bitbucket.org") ? "commits"
                                                                               : "commit";
    return text_format(arena, "%s/%s/%s/", forge.server_url, forge.slug, route);
}

HistoryCommits commits_describe(Arena *arena, const Strings *ids) {
    HistoryCommits described = {0};
    Repo *repo = NULL;
    Error absent;
    if (!repo_open(".", &repo, &absent))
        return described;
    const char *pages = commit_pages(arena, repo);
    VEC_EACH (id, ids) {
        Commit commit;
        if (*id && repo_read_commit(arena, repo, *id, &commit, &absent))
            VEC_PUSH(arena, &described,
                     (HistoryCommit){commit.id, secrets_redact(arena, commit.subject),
                                     commit.author,
                                     pages ? text_format(arena, "%s%s", pages, commit.id) : NULL});
    }
    repo_close(repo);
    return described;
}

static const char *name_commit(Arena *arena, const Commit *commit) {
    return text_format(arena, "%s \"%s\" by %s", repo_short_id(arena, commit->id),
                       text_shorten(arena, commit->subject, LONGEST_SUBJECT), commit->author);
}

static Culprit sole_culprit(Arena *arena, const Commit *commit) {
    return (Culprit){commit->id, text_format(arena, "from commit %s", name_commit(arena, commit))};
}

static bool bisect_range(Arena *arena, const CulpritSearch *search, const Slowdown *slowdown,
                         Bisection *bisection, Error *error) {
    static const EventSink silent;
    PlanOptions options = search->options;
    options.base = slowdown->from;
    options.candidate = slowdown->to;
    options.target = NULL;
    options.judged = (Judged){0};
    options.gating = false;
    Plan plan;
    BisectRequest request = {.plan = &plan,
                             .log_folder = search->log_folder,
                             .seed = search->seed,
                             .deadline = search->deadline,
                             .events = search->events};
    bool ok = subject_plan(arena, options, slowdown->name, &silent, &plan, &request.subject, error);
    if (slowdown->threshold > 0)
        VEC_EACH (benchmark, &plan.policy.benchmarks)
            benchmark->rules.command_line.threshold = (Quantity){slowdown->threshold, "%"};
    ok = ok && bisect(arena, &request, bisection, error);
    plan_close(&plan);
    return ok;
}

Culprit culprit_find(Arena *arena, CulpritSearch *search, const Slowdown *slowdown) {
    const char *range = text_format(arena, "in %s..%s", repo_short_id(arena, slowdown->from),
                                    repo_short_id(arena, slowdown->to));
    Commit last;
    Error error;
    if (!repo_read_commit(arena, search->plan->repo, slowdown->to, &last, &error))
        return (Culprit){NULL, range};
    if (last.parents.count == 1 && text_equal(last.parents.items[0], slowdown->from))
        return sole_culprit(arena, &last);
    if (search->searches_left-- <= 0 || clock_now() >= search->deadline || interrupt_signal())
        return (Culprit){NULL, range};
    event_note(search->events, "%s: looking for the commit %s", slowdown->name, range);
    Bisection found = {0};
    if (!bisect_range(arena, search, slowdown, &found, &error)) {
        event_note(search->events, "%s: no commit was named: %s", slowdown->name,
                   clock_now() >= search->deadline ? "the time for it ran out" : error.message);
        return (Culprit){NULL, range};
    }
    // The search follows the metric that worsened most, and another may have another cause.
    switch (text_equal(found.metric, slowdown->metric) ? found.outcome : BISECT_NONE) {
    case BISECT_FOUND:
        return sole_culprit(arena, &found.commit);
    case BISECT_HIDDEN:
        return (Culprit){NULL, text_format(arena, "from commit %s, or a broken one just before it",
                                           name_commit(arena, &found.commit))};
    case BISECT_SPREAD:
        return (Culprit){NULL, text_format(arena, "from several commits %s, one of them %s", range,
                                           name_commit(arena, &found.commit))};
    default:
        return (Culprit){NULL, range};
    }
}
