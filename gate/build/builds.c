#include "build/builds.h"

#include "base/clock.h"
#include "base/files.h"
#include "build/job.h"
#include "build/step.h"
#include "workspace/absolute_paths.h"
#include "workspace/copy.h"
#include "workspace/open_watch.h"
#include "workspace/overlay.h"

#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

Builds builds_open(Arena *arena, const Plan *plan, const char *log_folder,
                   const EventSink *events) {
    return (Builds){.arena = arena,
                    .plan = plan,
                    .repo = plan->repo,
                    .root = plan->root,
                    .watched = plan->changed_paths,
                    .log_folder = log_folder,
                    .events = events,
                    .cache = cache_at(arena, plan->cache.folder, plan->cache.limit),
                    .digests = {arena}};
}

// A pointer in place of its file could be measured unnoticed, so such a file is left out.
static void leave_out_unfetched(Builds *builds, Listing *files) {
    const char *first = NULL;
    size_t kept = 0;
    VEC_EACH (file, files) {
        if (!listed_file_lacks_lfs_object(file) || plan_needs_file(builds->plan, file->path))
            files->items[kept++] = *file;
        else if (!first)
            first = file->path;
    }
    files->count = kept;
    if (first)
        warnings_add(builds->arena, &builds->warnings,
                     (Warning){"unfetched_lfs",
                               text_format(builds->arena,
                                           "Git LFS files that were not fetched and that no "
                                           "benchmark needs are left out, such as %s",
                                           first),
                               "if one does need them, add them to its `paths` and fetch them"});
}

static bool list_revision(Builds *builds, const char *id, Listing *files, Error *error) {
    Arena *arena = builds->arena;
    VEC_EACH (listed, &builds->listed) {
        *files = listed->files;
        if (text_equal(listed->id, id))
            return true;
    }
    Strings left_empty = {0};
    *files = (Listing){0};
    if (!repo_list_files(arena, builds->repo, id, files, &left_empty, error))
        return false;
    leave_out_unfetched(builds, files);
    VEC_PUSH(arena, &builds->listed, (ListedRevision){id, *files});
    VEC_EACH (path, &left_empty)
        warnings_add(
            arena, &builds->warnings,
            (Warning){"empty_submodule",
                      text_format(arena, "the submodule %s is left empty, as git leaves it", *path),
                      "if a benchmark needs it, declare it in .gitmodules and fetch it"});
    return true;
}

bool build_list_files(Builds *builds, Revision revision, const Recipe *recipe, Arm slot,
                      Listing *files, Error *error) {
    Listing source;
    if (!list_revision(builds, recipe->overlay_source, &source, error) ||
        !list_revision(builds, revision.id, files, error))
        return false;
    if (slot != ARM_CANDIDATE)
        *files = overlay_apply(builds->arena, files, &source, recipe->overlay);
    return true;
}

// Every file gets one time, so that make finds none newer than another.
static bool check_out(Job *job, Error *error) {
    Build *build = job->build;
    Listing files;
    if (!build_list_files(job->builds, build->revision, job->recipe, build->slot, &files, error) ||
        !listings_check(&files, 1, error) ||
        !listing_write(&files, build->workspace.tree, time(NULL) - 1, error))
        return false;
    job->repositories.count = 0;
    VEC_EACH (file, &files)
        if (file->kind == LISTED_REPOSITORY)
            VEC_PUSH(job->arena, &job->repositories, path_join(job->arena, file->path, ".git"));
    if (build->has_steps)
        build->written = clock_mark();
    return true;
}

static bool run_step(Job *job, const RecipeStep *step, Error *error) {
    Arena *arena = job->arena;
    const char *what =
        step->owner ? text_format(arena, "%s in %s", step->owner, job->name) : job->name;
    BuildStep request = {.command = step->command,
                         .environment = step->environment,
                         .ccache = &job->ccache,
                         .wrapper = job->wrapper,
                         .subject = text_format(arena, "the build of %s", what),
                         .raw_log = path_join(arena, job->build->scratch.path, "build.log"),
                         .log = job->log,
                         .cpu = &job->cpu};
    event_note(job->builds->events, "building %s", what);
    Builds *builds = job->builds;
    Build *build = job->build;
    OpenWatch watch = open_watch_begin(builds->arena, build->workspace.tree, &builds->watched);
    bool passed = folder_make(builds->log_folder, error) &&
                  build_step_run(&build->workspace, &request, error);
    Strings opened = open_watch_end(&watch);
    if (!build->opened && step == job->recipe->steps.items && watch.is_complete)
        build->opened = ARENA_NEW(builds->arena, Strings);
    if (!watch.is_complete || !passed)
        build->opened = NULL;
    for (size_t i = 0; build->opened && step->base_needs_it && i < opened.count; i++)
        VEC_PUSH(builds->arena, build->opened, opened.items[i]);
    return passed;
}

bool job_runs(const Job *job, const RecipeStep *step) {
    const Build *build = job->build;
    const Build *base =
        build->slot == ARM_CONTROL ? build_find(job->builds, build->revision.id, ARM_BASE) : NULL;
    return (build->slot == ARM_CANDIDATE || step->base_needs_it) &&
           !(base && base->failed_steps[step - job->recipe->steps.items]);
}

static bool run_steps(Job *job, Error *error) {
    Build *build = job->build;
    double started = clock_now();
    for (size_t i = 0; i < job->recipe->steps.count; i++) {
        const RecipeStep *step = &job->recipe->steps.items[i];
        if (!job_runs(job, step) || run_step(job, step, error))
            continue;
        if (build->slot != ARM_BASE || step->base_must_pass || error->kind != ERROR_BUILD)
            return false;
        event_note(job->builds->events, "%s; only what the candidate adds needs it",
                   error->message);
        build->failed_steps[i] = true;
        build->unusable = !step->owner;
        if (build->unusable)
            return true;
    }
    job->seconds = clock_now() - started;
    event_note(job->builds->events, "built %s in %s", job->name,
               quantity_format(job->arena, job->seconds, UNIT_SECONDS));
    return true;
}

static bool has_failed_step(const Job *job) {
    return memchr(job->build->failed_steps, true, job->recipe->steps.count) != NULL;
}

// Sanitizers read their process's `environ` as they start, and `status` shows a tracer.
static bool suggests_ptrace(const Record *record) {
    return record->kind == RECORD_UNSURE || record->kind == RECORD_DOUBT ||
           (path_within(record->path, "/proc") &&
            (text_ends_with(record->path, "/environ") || text_ends_with(record->path, "/status")));
}

// A traced program can use neither sudo nor ptrace, which debuggers and leak checkers need.
static bool tracing_may_have_hindered(const Job *job, bool made, const Error *error) {
    bool failed = made ? has_failed_step(job) : error->kind == ERROR_BUILD;
    // The watcher ends the build when it cannot write its journal.
    struct statvfs disk;
    bool hindered = failed && statvfs(job->trace.scratch, &disk) == 0 && !disk.f_bavail;
    VEC_EACH (record, &job->trace.records) {
        struct stat status;
        if (record->kind == RECORD_POLL)
            return false;
        hindered |= (failed && suggests_ptrace(record)) ||
                    (record->kind == RECORD_RUN && stat(record->path, &status) == 0 &&
                     status.st_mode & (S_ISUID | S_ISGID));
    }
    return hindered && (made || failed);
}

static bool run_again_untraced(Job *job, Error *error) {
    Build *build = job->build;
    event_note(job->builds->events, "starting again, in case tracing hindered the build");
    job->obstacle = "it could not be traced to its end";
    job->wrapper = (Strings){0};
    reuse_keep(job, false);
    memset(build->failed_steps, false, job->recipe->steps.count);
    build->unusable = false;
    unlink(job->log);
    folder_remove(job->trace.folder);
    folder_remove(path_join(job->arena, build->scratch.path, "trace"));
    return folder_make(build->workspace.tree, error) && folder_make(build->workspace.tmp, error) &&
           check_out(job, error) && run_steps(job, error);
}

// Tracing slows a build. Without a cache, only a base is traced, and only once the checkout's
// changed files have been opened during an earlier build.
static bool run_watched(Job *job, Error *error) {
    Builds *builds = job->builds;
    const Build *build = job->build;
    bool checked = build->slot == ARM_BASE && builds->watched.count;
    bool traced = job->key || (checked && builds->checkout_read);
    Recording recording = {.folder = path_join(job->arena, build->scratch.path, "trace"),
                           .probes = job->key != NULL};
    VEC_PUSH(job->arena, &recording.own_folders, build->workspace.tree);
    VEC_PUSH(job->arena, &recording.own_folders, build->workspace.tmp);
    if (build->slot != ARM_CONTROL)
        builds->times.base_began = build->written;
    if (!builds->times.began.tv_sec)
        builds->times.began = build->written;
    OpenWatch watch = open_watch_begin(builds->arena, builds->root, &builds->watched);
    bool made = (!traced || footprint_begin(job->arena, &recording, &job->wrapper, error)) &&
                run_steps(job, error);
    if (job->key && !journal_read(job->arena, &recording, &job->trace.records))
        job->obstacle = "its trace cannot be read";
    bool again = job->key && tracing_may_have_hindered(job, made, error);
    if (again)
        made = run_again_untraced(job, error);
    Strings opened = open_watch_end(&watch);
    builds->times.ended = clock_mark();
    builds->checkout_read |= opened.count > 0;
    if (traced && checked && builds->checkout_read &&
        (!accesses_read(builds->arena, &recording, false, &builds->base_accesses) || again))
        VEC_EACH (path, &opened)
            VEC_PUSH(builds->arena, &builds->base_accesses,
                     (Access){.kind = ACCESS_READ, .path = *path});
    if (opened.count)
        job->obstacle = "a changed file of the checkout was read while it ran";
    if (job->key)
        reuse_keep(job, made && !has_failed_step(job));
    return made;
}

// Looks for the paths from the scratch folder's name on: TMPDIR may be a link that a build
// resolves.
static const char *find_absolute_path(Job *job, const Build *build) {
    const Workspace *base = &build->workspace;
    size_t skipped = (size_t)(path_base_name(build->scratch.path) - build->scratch.path);
    PathSearch wanted = {.since = build->written,
                         .tools_may_run =
                             recipe_tools_may_run(job->arena, job->recipe, base->tree)};
    VEC_PUSH(job->arena, &wanted.paths, base->tree + skipped);
    VEC_PUSH(job->arena, &wanted.paths, base->tmp + skipped);
    const char *found = absolute_path_find(job->arena, base->tree, wanted);
    if (found)
        return found + strlen(base->tree) + (found[strlen(base->tree)] == '/');
    found = absolute_path_find(job->arena, base->tmp, wanted);
    return found ? text_format(job->arena, "{tmp}%s", found + strlen(base->tmp)) : NULL;
}

// A cache that cannot be written, as under a read-only HOME, must not cost the verdict.
static bool has_cache(Builds *builds) {
    Error error;
    if (builds->cache.folder && !cache_make(builds->arena, &builds->cache, &error)) {
        event_note(builds->events, "no build is kept: %s", error.message);
        builds->cache.folder = NULL;
    }
    return builds->cache.folder != NULL;
}

// With `only_cached`, it succeeds without a build when the cache has none.
static bool make(Job *job, bool only_cached, Error *error) {
    Builds *builds = job->builds;
    Build *build = job->build;
    if (!scratch_open(builds->arena, &build->scratch, error) ||
        !scratch_workspace(builds->arena, &build->scratch, build->slot, builds->root,
                           &build->workspace, error))
        return false;
    unlink(job->log); // an earlier run's, in the same --out
    if (build->slot == ARM_CONTROL) {
        const Build *base = build_find(builds, build->revision.id, ARM_BASE);
        const char *path =
            build->has_steps && !base->unusable ? find_absolute_path(job, base) : NULL;
        build->cached = !path && base->cached;
        if (!path)
            return tree_copy(base->workspace.tree, build->workspace.tree, error) &&
                   tree_copy(base->workspace.tmp, build->workspace.tmp, error);
        event_note(builds->events,
                   "the control gets a build of its own, as %s holds the base's absolute path",
                   path);
    }
    if (!check_out(job, error))
        return false;
    if (!build->has_steps || !has_cache(builds))
        return !build->has_steps || run_watched(job, error);
    if (!reuse_begin(job, error))
        return false;
    if (reuse_restore(job)) {
        build->written = (struct timespec){0};
        event_note(builds->events, "took %s from the cache", job->name);
    }
    if (build->cached || only_cached)
        return true;
    reuse_compiled(job);
    return run_watched(job, error);
}

Build *build_find(const Builds *builds, const char *id, Arm slot) {
    VEC_EACH (each, &builds->made)
        if ((*each)->slot == slot && text_equal((*each)->revision.id, id) &&
            ((*each)->scratch.path || (*each)->failure))
            return *each;
    return NULL;
}

static Build *add_build(Builds *builds, Revision revision, const Recipe *recipe, Arm slot,
                        bool only_cached) {
    double started = clock_now();
    Arena arena = {0};
    Build *build = ARENA_NEW(builds->arena, Build);
    *build = (Build){revision, slot, .has_steps = recipe->steps.count > 0,
                     .failed_steps = ARENA_ARRAY(builds->arena, bool, recipe->steps.count + 1)};
    Job job = {&arena, builds, recipe, build};
    job.name = text_format(&arena, "the %s (%s%s)", arm_names[slot],
                           text_equal(revision.id, REPO_WORKTREE) ? "uncommitted work on " : "",
                           repo_short_id(&arena, revision.commit));
    job.log = text_format(&arena, "%s/build-%s.log", builds->log_folder, arm_names[slot]);
    Error error;
    if (!make(&job, only_cached, &error))
        build->failure = arena_copy(builds->arena, &error, sizeof error);
    if (job.key)
        build->finished = clock_mark();
    build->seconds = clock_now() - started;
    arena_free(&arena);
    return *VEC_PUSH(builds->arena, &builds->made, build);
}

const Build *build_prefetch(Builds *builds, Revision revision, const Recipe *recipe) {
    if (!recipe->steps.count || !has_cache(builds))
        return NULL;
    Build *build = add_build(builds, revision, recipe, ARM_BASE, true);
    build->failure = NULL;
    if (!build->cached)
        scratch_close(&build->scratch);
    return build;
}

bool build_get(Builds *builds, Revision revision, const Recipe *recipe, Arm slot,
               Workspace *workspace, Error *error) {
    if (slot == ARM_CONTROL && !build_get(builds, revision, recipe, ARM_BASE, workspace, error))
        return false;
    Build *build = build_find(builds, revision.id, slot);
    // A build that ran since the prefetch may have changed what this one depends on.
    if (build && build->cached && !build->given &&
        inputs_first_changed(&builds->digests, &build->inputs, &build->git)) {
        scratch_close(&build->scratch);
        build = NULL;
    }
    build = build ? build : add_build(builds, revision, recipe, slot, false);
    build->given = true;
    *workspace = build->workspace;
    if (build->failure)
        *error = *build->failure;
    return !build->failure;
}

void builds_keep_only(Builds *builds, const Strings *ids) {
    VEC_EACH (each, &builds->made)
        if (!strings_contain(ids, (*each)->revision.id))
            scratch_close(&(*each)->scratch);
}

void builds_uncache(const Builds *builds) {
    if (!builds->cache.folder)
        return;
    CacheItems items = cache_list(builds->arena, &builds->cache);
    VEC_EACH (item, &items)
        VEC_EACH (each, &builds->made)
            if (text_equal(item->commit, (*each)->revision.commit))
                folder_remove(item->path);
}
