#include "base/files.h"
#include "model/result_file.h"
#include "run/merge.h"

static bool load_shard(Arena *arena, const char *path, const char *out, SavedShards *shards,
                       Error *error) {
    SavedShard shard = {.folder = path_is_folder(path) ? path : path_parent(arena, path)};
    if (!result_load(arena, path, &shard.result, error)) {
        if (path_exists(path) && result_is_in(arena, shard.folder))
            return false;
        error_set(error, ERROR_INPUT, "missing shard: there is no saved run in %s", path);
        return HINT(error, "see that each shard's job ran, and kept the folder of its --out");
    }
    if (path_is_same(shard.folder, out)) {
        // What an earlier merge left among the shards is not one of them.
        if (!shard.result.shard)
            return true;
        error_set(error, ERROR_USAGE, "--out would write over the shard in %s", shard.folder);
        return HINT(error, "name another folder");
    }
    VEC_PUSH(arena, shards, shard);
    return true;
}

bool merge_load(Arena *arena, const Strings *paths, const char *out, SavedShards *shards,
                Error *error) {
    Strings runs = {0};
    VEC_EACH (path, paths)
        if (!result_list_runs(arena, *path, &runs, error))
            return false;
    VEC_EACH (run, &runs)
        if (!load_shard(arena, *run, out, shards, error))
            return false;
    return true;
}
