#include "init/init.h"

#include "base/files.h"
#include "init/budget.h"
#include "init/pipeline.h"
#include "init/try_out.h"
#include "policy/policy.h"
#include "repo/repo.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

// A link that leads nowhere is somebody's file too.
static bool is_taken(Arena *arena, const char *root, const char *name) {
    struct stat entry;
    return lstat(path_join(arena, root, name), &entry) == 0;
}

static bool create(Arena *arena, const char *name, const char *text, InitOutcome *outcome,
                   Error *error) {
    const char *path = path_join(arena, outcome->root, name);
    if (!folder_make(path_parent(arena, path), error))
        return false;
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (fd < 0)
        return FAIL_ERRNO(error, "cannot create %s", path);
    bool ok = fd_write_all(fd, text, strlen(text)) || FAIL_ERRNO(error, "cannot write %s", path);
    if (close(fd) != 0 && ok)
        ok = FAIL_ERRNO(error, "cannot write %s", path);
    if (ok)
        VEC_PUSH(arena, &outcome->written, name);
    else
        unlink(path);
    return ok;
}

static bool create_policy(Arena *arena, const InitOptions *options, InitOutcome *outcome,
                          Error *error) {
    Repo *repo = NULL;
    if (!repo_open(outcome->root, &repo, error))
        return false;
    if (repo_is_bare(repo)) {
        repo_close(repo);
        error_set(error, ERROR_REPOSITORY, "%s is a bare repository", outcome->root);
        return HINT(error, "run init in a checkout");
    }
    Survey survey = survey_take(arena, repo);
    Draft *draft = &outcome->draft;
    *draft = draft_for(&survey);
    bool ok = !options->trial || draft->has_gap || try_out(options, outcome, error);
    if (!outcome->tried)
        budget_fit(draft, options->budget);
    char *text = draft_policy_text(draft);
    draft->survey = NULL;
    repo_close(repo);
    Policy policy;
    if (!ok ||
        !policy_parse(arena, POLICY_FILE_NAME, (Bytes){text, strlen(text)}, NULL, &policy, error))
        return false;
    outcome->steps = draft->steps;
    VEC_PUSH(arena, &outcome->steps,
             "Get a first verdict with `perfgate run --all --worktree --base HEAD`, and then "
             "commit the policy.");
    return create(arena, POLICY_FILE_NAME, text, outcome, error);
}

bool init_repository(Arena *arena, const InitOptions *options, InitOutcome *outcome, Error *error) {
    *outcome = (InitOutcome){0};
    PipelineFile pipeline = {0};
    if (!repo_find_root(arena, ".", &outcome->root, error) ||
        (options->pipeline != PIPELINE_NONE &&
         !pipeline_file(arena, outcome->root, options, &pipeline, error)))
        return false;
    if (is_taken(arena, outcome->root, POLICY_FILE_NAME))
        VEC_PUSH(arena, &outcome->kept, POLICY_FILE_NAME);
    else if (!create_policy(arena, options, outcome, error))
        return false;
    if (pipeline.path && is_taken(arena, outcome->root, pipeline.path)) {
        VEC_PUSH(arena, &outcome->kept, pipeline.path);
    } else if (pipeline.path) {
        if (!create(arena, pipeline.path, pipeline.text, outcome, error))
            return false;
        VEC_EACH (step, &pipeline.steps)
            VEC_PUSH(arena, &outcome->steps, *step);
    }
    if (outcome->written.count)
        return true;
    error_set(error, ERROR_USAGE, "%s already exist%s, and init never writes over a file",
              text_join(arena, &outcome->kept, " and "), outcome->kept.count == 1 ? "s" : "");
    return HINT(error, "edit what is there, or move it away to start again");
}
