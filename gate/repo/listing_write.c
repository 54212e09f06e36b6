// libgit2's checkout is not used: it reads the user's index and uncommitted attributes, and leaves
// submodules empty and LFS files as pointers. Files are written as they were committed.
//
// Every folder and file is made before any link, and nothing is ever overwritten, so no write can
// pass through a link.
#include "repo/listing.h"

#include "base/files.h"
#include "base/interrupt.h"
#include "repo/internal.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

static bool copy_into(int out, const char *source, const char *path, Error *error) {
    int in = open(source, O_RDONLY | O_CLOEXEC);
    if (in < 0)
        return FAIL_ERRNO(error, "cannot read %s", source);
    bool copied = fd_copy_all(in, out) || FAIL_ERRNO(error, "cannot copy %s to %s", source, path);
    close(in);
    return copied;
}

static bool fill(Arena *arena, int out, const ListedOrigin *origin, const char *path,
                 Error *error) {
    Repo *repo = origin->repo;
    Bytes pointer = {0};
    Error too_large;
    bool present = false;
    if (origin->may_be_lfs && entry_read(arena, repo, &origin->entry, origin->commit,
                                         LFS_POINTER_LIMIT, &pointer, &too_large)) {
        const char *object = lfs_object_path(arena, repo, pointer.data, pointer.size, &present);
        if (object)
            return copy_into(out, object, path, error);
    }
    if (origin->entry.on_disk)
        return copy_into(out, path_join(arena, repo->root, origin->entry.path), path, error);
    git_odb_object *blob = NULL;
    if (git_odb_read(&blob, repo->objects, &origin->entry.id) != 0) {
        return FAIL(error, ERROR_REPOSITORY, "cannot read %s of %s: %s", origin->entry.path,
                    repo_short_id(arena, origin->commit), git_reason());
    }
    bool written = fd_write_all(out, git_odb_object_data(blob), git_odb_object_size(blob)) ||
                   FAIL_ERRNO(error, "cannot write %s", path);
    git_odb_object_free(blob);
    return written;
}

static bool write_file(Arena *arena, const ListedFile *file, const char *path, int64_t time,
                       Error *error) {
    int out = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                   file->kind == LISTED_EXECUTABLE ? 0777 : 0666);
    if (out < 0)
        return FAIL_ERRNO(error, "cannot create %s", path);
    const struct timespec times[2] = {{.tv_sec = (time_t)time}, {.tv_sec = (time_t)time}};
    bool written = fill(arena, out, file->origin, path, error) &&
                   (futimens(out, times) == 0 || FAIL_ERRNO(error, "cannot date %s", path));
    if (close(out) != 0 && written)
        return FAIL_ERRNO(error, "cannot write %s", path);
    return written;
}

static bool write_link(Arena *arena, const ListedOrigin *origin, const char *path, Error *error) {
    Bytes target = {0};
    return entry_read(arena, origin->repo, &origin->entry, origin->commit, PATH_MAX, &target,
                      error) &&
           (symlink(target.data, path) == 0 ||
            FAIL_ERRNO(error, "cannot create the link %s", path));
}

// For a link, only its folder.
static bool write_all_but_link(Arena *arena, const ListedFile *file, const char *path, int64_t time,
                               Error *error) {
    const ListedOrigin *origin = file->origin;
    if (file->kind == LISTED_REPOSITORY)
        return folder_make(path, error) &&
               (!origin->repo || git_folder_write(origin->repo, origin->commit, path, error));
    return folder_make(path_parent(arena, path), error) &&
           (file->kind == LISTED_LINK || write_file(arena, file, path, time, error));
}

bool listing_write(const Listing *listing, const char *folder, int64_t time, Error *error) {
    Arena arena = {0};
    bool written = true;
    for (size_t i = 0; written && i < listing->count; i++) {
        const ListedFile *file = &listing->items[i];
        const char *path = text_format(&arena, "%s/%s", folder, file->path);
        written = interrupt_check(error) && write_all_but_link(&arena, file, path, time, error);
        arena_free(&arena);
    }
    VEC_EACH (file, listing)
        if (written && file->kind == LISTED_LINK)
            written =
                write_link(&arena, file->origin, path_join(&arena, folder, file->path), error);
    arena_free(&arena);
    return written;
}
