#include "build/job.h"

#include "base/buffer.h"
#include "base/clock.h"
#include "base/files.h"
#include "base/interrupt.h"
#include "base/secrets.h"
#include "build/crates.h"
#include "build/digest.h"
#include "build/step.h"
#include "build/variables.h"
#include "footprint/code/digest.h"
#include "proc/environment.h"
#include "proc/machine.h"
#include "workspace/absolute_paths.h"
#include "workspace/copy.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

// Not every look at the clock can be seen, so no build is used for longer than this.
#define LONGEST_LIFE (24 * 3600.0)

static uint64_t digest_of_machine(Arena *arena, const Scratch *scratch) {
    mode_t mask = umask(0);
    umask(mask);
    return hash_text(HASH_START, text_format(arena, "%s %s %s %s %d %u %o %s", PERFGATE_VERSION,
                                             machine_cpu_model(arena), machine_architecture(arena),
                                             machine_kernel(arena), machine_cores(), geteuid(),
                                             mask, path_parent(arena, scratch->path)));
}

static uint64_t digest_in_any_arm(const Job *job, uint64_t digest, const char *text) {
    return hash_text(digest, text_replace(job->arena, text, job->trace.folder, "\x01"));
}

static void note_stores(Job *job, const Strings *environment) {
    static const char *const names[] = {"GOCACHE", "CCACHE_DIR", "XDG_CACHE_HOME",
                                        "XDG_CACHE_HOME"};
    static const char *const inside[] = {"", "", "/go-build", "/ccache"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const char *value = environment_get(environment, names[i]);
        if (value && *value == '/')
            VEC_PUSH(job->arena, &job->trace.stores,
                     text_format(job->arena, "%s%s", value, inside[i]));
    }
}

static bool names_a_secret(Arena *arena, const char *commands) {
    Strings secrets = variables_secret(arena);
    VEC_EACH (variable, &secrets)
        if (strstr(commands, text_slice(arena, *variable, strcspn(*variable, "="))))
            return true;
    return false;
}

bool reuse_begin(Job *job, Error *error) {
    Arena *arena = job->arena;
    Build *build = job->build;
    const char *tree = build->workspace.tree;
    job->trace = (BuildTrace){.scratch = build->scratch.path,
                              .folder = path_parent(arena, tree),
                              .tree = tree,
                              .git = inputs_of_git(job->builds->arena, tree, &job->repositories),
                              .began = build->written};
    Buffer written = {.arena = arena};
    uint64_t setting = digest_of_machine(arena, &build->scratch);
    uint64_t key = digest_of_folder(tree, false);
    VEC_EACH (step, &job->recipe->steps) {
        ProcessSpec spec;
        if (!job_runs(job, step))
            continue;
        if (!build_step_spec(arena, &build->workspace, step->command, step->environment, &spec,
                             error))
            return false;
        buffer_format(&written, "%s\n", command_describe(arena, step->command));
        VEC_EACH (variable, &step->environment->env)
            buffer_format(&written, "%s=%s\n", variable->name, variable->value);
        VEC_EACH (word, &spec.arguments)
            key = digest_in_any_arm(job, key, *word);
        strings_sort(&spec.environment);
        VEC_EACH (variable, &spec.environment)
            if (!variable_is_per_job(*variable))
                setting = digest_in_any_arm(job, setting, *variable);
        note_stores(job, &spec.environment);
    }
    build->workspace.ports.count = 0;
    job->trace.commands = buffer_text(&written);
    build->key_start = text_format(job->builds->arena, "build-%s-",
                                   digest_spell(arena, hash_text(setting, job->trace.commands)));
    job->key = text_format(arena, "%s%s", build->key_start, digest_spell(arena, key));
    const Cache *cache = &job->builds->cache;
    job->ccache = (Ccache){.limit = cache->limit / 4, .folder = job->trace.folder};
    if (!names_a_secret(arena, job->trace.commands))
        job->ccache.store = *VEC_PUSH(
            arena, &job->trace.stores,
            text_format(arena, "%s/ccache-%s", cache->folder, digest_spell(arena, setting)));
    return true;
}

// Such a build has to run, so that the check of each arm's provenance sees it.
static bool uses_watched_file(const Job *job, const Inputs *inputs) {
    Map names = {0};
    VEC_EACH (name, &job->builds->watched)
        map_put(job->arena, &names, *name, 0);
    VEC_EACH (input, inputs) {
        const char *name = path_within(input->name, job->builds->root);
        if (name && map_find(&names, name, NULL))
            return true;
    }
    return false;
}

// An entry serves every commit that has the same files, so it gets this one's repositories.
static bool take_repositories(const Job *job, const char *tree) {
    VEC_EACH (name, &job->repositories) {
        const char *fresh = path_join(job->arena, job->trace.tree, *name);
        const char *kept = path_join(job->arena, tree, *name);
        if (path_exists(kept) &&
            (!folder_remove(kept) || !tree_copy_entry(fresh, kept, &(Error){0})))
            return false;
    }
    return true;
}

// A build goes back to the path that it was made at, so that every absolute path in it is right.
static bool restore_entry(Job *job, const char *entry, const Manifest *manifest) {
    Builds *builds = job->builds;
    Build *build = job->build;
    Scratch scratch = {0};
    Workspace place;
    Error error;
    bool in_place = scratch_reopen(builds->arena, &build->scratch, manifest->scratch, &scratch);
    bool ok = (in_place || (manifest->movable && scratch_open(builds->arena, &scratch, &error))) &&
              scratch_workspace(builds->arena, &scratch, (Arm)manifest->arm, builds->root, &place,
                                &error);
    const char *folder = ok ? path_parent(job->arena, place.tree) : NULL;
    if (ok && !(folder_remove(folder) && cache_copy_out(entry, manifest, folder))) {
        ok = false;
        if (!interrupt_signal())
            folder_remove(entry);
    }
    if (!ok || !(manifest->keeps_git || take_repositories(job, place.tree))) {
        scratch_close(&scratch);
        return false;
    }
    scratch_close(&build->scratch);
    place.arm = build->slot;
    place.hidden = build->workspace.hidden;
    build->scratch = scratch;
    build->workspace = place;
    build->inputs = manifest->inputs;
    build->cached = build->inputs_known = true;
    return true;
}

static bool is_young(const Manifest *manifest) {
    return (double)time(NULL) - manifest->made < LONGEST_LIFE;
}

static bool still_holds(Job *job, const Inputs *inputs) {
    return !uses_watched_file(job, inputs) &&
           !inputs_first_changed(&job->builds->digests, inputs, &job->trace.git);
}

bool reuse_restore(Job *job) {
    Builds *builds = job->builds;
    Strings entries = cache_entries(job->arena, &builds->cache, job->key);
    VEC_EACH (entry, &entries) {
        Manifest manifest;
        if (!cache_read_manifest(builds->arena, *entry, &manifest) || !is_young(&manifest)) {
            folder_remove(*entry);
            continue;
        }
        if (still_holds(job, &manifest.inputs) && restore_entry(job, *entry, &manifest)) {
            job->build->git = job->trace.git;
            job->build->made = manifest.made;
            return true;
        }
    }
    return false;
}

static Inputs inputs_but_git(Arena *arena, const Inputs *all) {
    Inputs inputs = {0};
    VEC_EACH (input, all)
        if (input->kind != INPUT_GIT)
            VEC_PUSH(arena, &inputs, *input);
    return inputs;
}

static bool take_crates_of_arm(Job *job) {
    VEC_EACH (each, &job->builds->made) {
        const Build *other = *each;
        if (!other->scratch.path || other->failure ||
            !crates_copy(path_parent(job->arena, other->workspace.tree),
                         path_base_name(other->scratch.path), other->finished, job->trace.folder))
            continue;
        if (!other->inputs_known)
            job->obstacle = "it took dependencies from a build that was not kept";
        job->build->made = other->made;
        job->build->inputs = inputs_but_git(job->builds->arena, &other->inputs);
        return true;
    }
    return false;
}

// From the kept build of any other commit that was used last.
static void take_crates_of_entry(Job *job) {
    Build *build = job->build;
    Arena *kept = job->builds->arena;
    CacheItems items = cache_list(job->arena, &job->builds->cache);
    VEC_EACH (item, &items) {
        Manifest manifest;
        if (!text_starts_with(path_base_name(item->path), build->key_start) ||
            !cache_read_manifest(kept, item->path, &manifest) || !is_young(&manifest))
            continue;
        Inputs inputs = inputs_but_git(kept, &manifest.inputs);
        const char *copy = path_join(job->arena, build->scratch.path, "crates");
        if (still_holds(job, &inputs) && cache_copy_out(item->path, &manifest, copy) &&
            crates_copy(copy, manifest.scratch, clock_mark(), job->trace.folder)) {
            build->made = manifest.made;
            build->inputs = inputs;
        }
        folder_remove(copy);
        return;
    }
}

// What was compiled elsewhere brings its inputs and its age with it.
void reuse_compiled(Job *job) {
    ccache_suit_sources(&job->ccache, job->trace.tree, job->trace.commands);
    job->build->made = (double)time(NULL);
    if (!take_crates_of_arm(job) && strstr(job->trace.commands, "cargo"))
        take_crates_of_entry(job);
}

static const char *store(Job *job) {
    Builds *builds = job->builds;
    Build *build = job->build;
    const char *name = path_base_name(build->scratch.path);
    Manifest manifest = {build->revision.commit, build->made, name, (int)build->slot};
    const char *obstacle =
        inputs_find(&builds->digests, &job->trace, &build->inputs, &manifest.keeps_git);
    if (obstacle)
        return obstacle;
    build->inputs_known = true;
    manifest.inputs = build->inputs;
    manifest.seconds = job->seconds;
    manifest.cpu = job->cpu;
    manifest.movable = !absolute_path_find(
        job->arena, job->trace.folder,
        (PathSearch){{&name, 1, 1}, build->written, .tools_may_run = true, .sources_count = true});
    Error error;
    return cache_store(&builds->cache, job->key, &manifest, job->trace.folder, &error)
               ? NULL
               : text_copy(job->arena, error.message);
}

void reuse_keep(Job *job, bool made) {
    const char *compiled = job->ccache.store;
    if (folder_holds_secret(job->trace.folder, job->build->written)) {
        job->obstacle = "its files hold a secret";
        if (compiled)
            folder_remove(compiled);
    }
    if (compiled && path_exists(compiled))
        cache_measure(compiled);
    if (made && !job->obstacle)
        job->obstacle = store(job);
    if (made && job->obstacle)
        event_note(job->builds->events, "the build of %s is not kept, as %s", job->name,
                   secrets_redact(job->arena, job->obstacle));
    cache_trim(&job->builds->cache);
}
