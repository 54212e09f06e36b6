#include "tracing/snapshot.h"

#include "base/clock.h"
#include "base/files.h"
#include "workspace/copy.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool snapshot_retake_tmp(Arena *arena, const char *folder, Snapshot *snapshot, Error *error) {
    if (!snapshot->tree)
        return true;
    snapshot->tmp = path_join(arena, folder, "tmp");
    return folder_make(folder, error) &&
           tree_copy_entry(snapshot->workspace->tmp, snapshot->tmp, error);
}

bool snapshot_take(Arena *arena, const Workspace *workspace, const char *folder, Snapshot *snapshot,
                   Error *error) {
    *snapshot = (Snapshot){.workspace = workspace, .tree = path_join(arena, folder, "tree")};
    snapshot->taken = clock_mark();
    return snapshot_retake_tmp(arena, folder, snapshot, error) &&
           tree_copy_entry(workspace->tree, snapshot->tree, error);
}

// No program can set a file's change time, so one from before the snapshot proves it untouched,
// unless a folder above it was swapped for another.
static bool is_untouched(const Snapshot *snapshot, const struct stat *was, const struct stat *is) {
    return clock_is_before(is->st_ctim, snapshot->taken) && is->st_mode == was->st_mode &&
           is->st_size == was->st_size && !clock_is_before(is->st_mtim, was->st_mtim) &&
           !clock_is_before(was->st_mtim, is->st_mtim);
}

bool snapshot_renew(Arena *arena, const char *folder, Snapshot *snapshot, Error *error) {
    return !snapshot->tree || folder_is_untouched(snapshot->workspace->tree, snapshot->taken)
               ? snapshot_retake_tmp(arena, folder, snapshot, error)
               : snapshot_take(arena, snapshot->workspace, folder, snapshot, error);
}

// Leaves a folder writable, for its content.
static bool restore_entry(const Snapshot *snapshot, const char *copy, const char *live,
                          Error *error) {
    struct stat was, is;
    if (lstat(copy, &was) != 0)
        return FAIL_ERRNO(error, "cannot read %s", copy);
    bool present = lstat(live, &is) == 0;
    if (present && S_ISDIR(was.st_mode) && S_ISDIR(is.st_mode))
        return chmod(live, S_IRWXU) == 0 || FAIL_ERRNO(error, "cannot set the mode of %s", live);
    if (present && is_untouched(snapshot, &was, &is))
        return true;
    if (present && !folder_remove(live))
        return FAIL_ERRNO(error, "cannot remove %s", live);
    if (S_ISDIR(was.st_mode))
        return folder_make(live, error);
    return tree_copy_entry(copy, live, error);
}

static bool restore_tree(const Snapshot *snapshot, const char *copy, const char *live,
                         Error *error) {
    Arena arena = {0};
    FolderEntries kept, present;
    bool ok = folder_walk(&arena, copy, &kept) || FAIL_ERRNO(error, "cannot read %s", copy);
    VEC_EACH (entry, &kept)
        ok = ok &&
             restore_entry(snapshot, entry->path,
                           text_format(&arena, "%s%s", live, entry->path + strlen(copy)), error);
    folder_walk(&arena, live, &present);
    // From the end, so that a folder gets its time after its content has changed.
    for (size_t i = present.count; ok && i--;) {
        const char *path = present.items[i].path;
        struct stat was;
        if (lstat(text_format(&arena, "%s%s", copy, path + strlen(live)), &was) != 0)
            ok = folder_remove(path) || // what a read-only folder holds goes with that
                 access(path_parent(&arena, path), W_OK | X_OK) != 0 ||
                 FAIL(error, ERROR_SYSTEM, "cannot remove %s", path);
        else if (S_ISDIR(was.st_mode))
            ok = (chmod(path, was.st_mode & 07777) == 0 &&
                  utimensat(AT_FDCWD, path, (struct timespec[]){was.st_atim, was.st_mtim}, 0) ==
                      0) ||
                 FAIL_ERRNO(error, "cannot set the mode and time of %s", path);
    }
    arena_free(&arena);
    return ok;
}

bool snapshot_restore(const Snapshot *snapshot, Error *error) {
    unlink(snapshot->workspace->results);
    if (!snapshot->tree)
        return true;
    return (folder_is_untouched(snapshot->workspace->tree, snapshot->taken) ||
            restore_tree(snapshot, snapshot->tree, snapshot->workspace->tree, error)) &&
           restore_tree(snapshot, snapshot->tmp, snapshot->workspace->tmp, error);
}
