#include "base/files.h"
#include "model/result_file.h"
#include "run/merge.h"

#include <sys/stat.h>

static bool is_same_folder(const char *left, const char *right) {
    struct stat first, second;
    return stat(left, &first) == 0 && stat(right, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

static bool holds_result(Arena *arena, const char *folder) {
    return path_exists(path_join(arena, folder, "result.json"));
}

static bool load_shard(Arena *arena, const char *path, const char *out, SavedShards *shards,
                       Error *error) {
    SavedShard shard = {.folder = path_is_folder(path) ? path : path_parent(arena, path)};
    if (!result_load(arena, path, &shard.result, error)) {
        if (path_exists(path) && holds_result(arena, shard.folder))
            return false;
        error_set(error, ERROR_INPUT, "missing shard: there is no saved run in %s", path);
        return HINT(error, "see that each shard's job ran, and kept the folder of its --out");
    }
    if (is_same_folder(shard.folder, out)) {
        // What an earlier merge left among the shards is not one of them.
        if (!shard.result.shard)
            return true;
        error_set(error, ERROR_USAGE, "--out would write over the shard in %s", shard.folder);
        return HINT(error, "name another folder");
    }
    VEC_PUSH(arena, shards, shard);
    return true;
}

// A CI system downloads a matrix's artifacts into one folder, each under its own name.
static bool list_runs(Arena *arena, const char *path, Strings *runs, Error *error) {
    Strings names = {0};
    if (path_is_folder(path) && !holds_result(arena, path) &&
        !folder_list(arena, path, &names, error))
        return false;
    size_t before = runs->count;
    VEC_EACH (name, &names)
        if (holds_result(arena, path_join(arena, path, *name)))
            VEC_PUSH(arena, runs, path_join(arena, path, *name));
    if (runs->count == before)
        VEC_PUSH(arena, runs, path);
    return true;
}

bool merge_load(Arena *arena, const Strings *paths, const char *out, SavedShards *shards,
                Error *error) {
    Strings runs = {0};
    VEC_EACH (path, paths)
        if (!list_runs(arena, *path, &runs, error))
            return false;
    VEC_EACH (run, &runs)
        if (!load_shard(arena, *run, out, shards, error))
            return false;
    return true;
}
