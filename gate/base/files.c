#include "base/files.h"

#include "base/clock.h"
#include "base/encoding.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

// musl goes no deeper than this, and glibc keeps no more folders open.
#define WALK_DEPTH 256

static bool fail_to_read(const char *path, Error *error) {
    error_set_errno(error, "cannot read %s", path);
    error->kind = ERROR_INPUT;
    return false;
}

static bool fail_too_large(const char *path, size_t limit, Error *error) {
    return FAIL(error, ERROR_INPUT, "%s is larger than the limit of %zu %s", path,
                limit >= MIB ? limit / MIB : limit, limit >= MIB ? "MiB" : "bytes");
}

static bool read_to_end(Arena *arena, int fd, const char *path, size_t limit, Bytes *bytes,
                        Error *error) {
    struct stat status;
    if (fstat(fd, &status) != 0)
        return fail_to_read(path, error);
    if (S_ISREG(status.st_mode) && (size_t)status.st_size > limit)
        return fail_too_large(path, limit, error);
    size_t capacity =
        S_ISREG(status.st_mode) && status.st_size ? (size_t)status.st_size + 1 : 4 * KIB;
    *bytes = (Bytes){arena_alloc(arena, capacity + 1, 1), 0};
    for (;;) {
        if (bytes->size == capacity) {
            capacity = capacity > limit / 4 ? limit + 1 : capacity * 4;
            bytes->data = memcpy(arena_alloc(arena, capacity + 1, 1), bytes->data, bytes->size);
        }
        ssize_t got = read(fd, bytes->data + bytes->size, capacity - bytes->size);
        if (got <= 0)
            return got == 0 || fail_to_read(path, error);
        bytes->size += (size_t)got;
        if (bytes->size > limit)
            return fail_too_large(path, limit, error);
    }
}

bool file_read(Arena *arena, const char *path, size_t limit, Bytes *bytes, Error *error) {
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return fail_to_read(path, error);
    bool ok = read_to_end(arena, fd, path, limit, bytes, error);
    close(fd);
    return ok;
}

bool file_read_text(Arena *arena, const char *path, size_t limit, Bytes *text, Error *error) {
    SCOPED Arena scratch = {0};
    Bytes raw;
    if (!file_read(&scratch, path, limit, &raw, error))
        return false;
    if (encoding_decode(arena, raw, text, error))
        return true;
    error_locate(error, path, error->line, 0);
    return false;
}

char *file_read_source(Arena *arena, const char *path, size_t limit) {
    Bytes raw;
    return file_read(arena, path, limit, &raw, &(Error){0}) ? encoding_tidy(raw.data).data : NULL;
}

char *file_tail(Arena *arena, const char *path, size_t size) {
    char *tail = arena_alloc(arena, size + 1, 1);
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return tail;
    off_t end = lseek(fd, 0, SEEK_END);
    ssize_t got = pread(fd, tail, size, end > (off_t)size ? end - (off_t)size : 0);
    for (ssize_t i = 0; i < got; i++)
        if (!tail[i])
            tail[i] = ' ';
    close(fd);
    return tail;
}

bool fd_write_all(int fd, const void *data, size_t size) {
    for (size_t done = 0; done < size;) {
        ssize_t written = write(fd, (const char *)data + done, size - done);
        if (written < 0 && errno != EINTR)
            return false;
        done += written < 0 ? 0 : (size_t)written;
    }
    return true;
}

bool fd_copy_all(int in, int out) {
    for (;;) {
        ssize_t sent = sendfile(out, in, NULL, GIB);
        if (sent == 0 || (sent < 0 && errno != EINTR))
            return sent == 0;
    }
}

static bool write_and_close(int fd, const void *data, size_t size, bool durable) {
    bool ok = fd_write_all(fd, data, size) && (!durable || fsync(fd) == 0);
    int number = errno;
    if (close(fd) != 0 && ok)
        return false;
    errno = number;
    return ok;
}

bool file_write(const char *path, const void *data, size_t size, Error *error) {
    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    return (fd >= 0 && write_and_close(fd, data, size, false)) ||
           FAIL_ERRNO(error, "cannot write %s", path);
}

bool file_replace(const char *path, const void *data, size_t size, Error *error) {
    SCOPED Arena arena = {0};
    const char *draft = text_format(&arena, "%s.%ld.new", path, (long)getpid());
    struct stat old;
    bool replaces = stat(path, &old) == 0;
    unlink(draft);
    int fd = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (fd >= 0 && replaces)
        fchmod(fd, old.st_mode & 0777);
    // Waiting for the disk is only worth it when there is old content to lose.
    bool ok = fd >= 0 && write_and_close(fd, data, size, replaces) && rename(draft, path) == 0;
    if (!ok) {
        error_set_errno(error, "cannot write %s", path);
        unlink(draft);
    }
    return ok;
}

bool path_exists(const char *path) {
    struct stat status;
    return lstat(path, &status) == 0;
}

bool path_is_folder(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

bool path_is_same(const char *path, const char *other) {
    struct stat first, second;
    return stat(path, &first) == 0 && stat(other, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

char *path_join(Arena *arena, const char *folder, const char *name) {
    if (*name == '/' || !*folder)
        return text_copy(arena, name);
    return text_format(arena, "%s%s%s", folder, text_ends_with(folder, "/") ? "" : "/", name);
}

char *path_parent(Arena *arena, const char *path) {
    size_t length = strlen(path);
    while (length > 1 && path[length - 1] == '/')
        length--;
    while (length && path[length - 1] != '/')
        length--;
    while (length > 1 && path[length - 1] == '/')
        length--;
    return length ? text_slice(arena, path, length) : text_copy(arena, ".");
}

char *path_absolute(Arena *arena, const char *path) {
    char *here = *path == '/' ? NULL : getcwd(NULL, 0);
    char *absolute = here && text_equal(path, ".") ? text_copy(arena, here)
                                                   : path_join(arena, here ? here : "", path);
    free(here);
    return absolute;
}

const char *path_within(const char *path, const char *folder) {
    size_t length = strlen(folder);
    if (strncmp(path, folder, length) != 0 || (path[length] && path[length] != '/'))
        return NULL;
    return path[length] ? path + length + 1 : ".";
}

const char *path_base_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

bool folder_make(const char *path, Error *error) {
    if (path_is_folder(path))
        return true;
    SCOPED Arena arena = {0};
    char *partial = text_format(&arena, "%s/", path);
    bool ok = true;
    for (char *slash = partial; ok && (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        ok = path_is_folder(partial) || mkdir(partial, 0777) == 0 ||
             (errno == EEXIST && path_is_folder(partial)) ||
             FAIL_ERRNO(error, "cannot make the folder %s", partial);
        *slash = '/';
    }
    return ok;
}

bool folder_list(Arena *arena, const char *path, Strings *names, Error *error) {
    DIR *folder = opendir(path);
    if (!folder)
        return FAIL_ERRNO(error, "cannot list %s", path);
    *names = (Strings){0};
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (!text_equal(entry->d_name, ".") && !text_equal(entry->d_name, ".."))
            VEC_PUSH(arena, names, text_copy(arena, entry->d_name));
    closedir(folder);
    strings_sort(names);
    return true;
}

// nftw hands its callback no context.
static _Thread_local struct {
    Arena *arena;
    FolderEntries *entries;
    bool whole;
} walk;

static int note_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
    walk.whole &= kind != FTW_NS && kind != FTW_DNR;
    if (kind != FTW_NS)
        VEC_PUSH(walk.arena, walk.entries,
                 (FolderEntry){text_copy(walk.arena, path), status->st_mode, place->level});
    return 0;
}

bool folder_walk(Arena *arena, const char *top, FolderEntries *entries) {
    *entries = (FolderEntries){0};
    walk = (__typeof__(walk)){arena, entries, true};
    return nftw(top, note_entry, WALK_DEPTH, FTW_PHYS) == 0 && walk.whole;
}

bool folder_remove(const char *path) {
    SCOPED Arena arena = {0};
    FolderEntries entries;
    // A folder that could not be listed may hide more such folders.
    for (size_t known = 0;; known = entries.count) {
        const bool whole = folder_walk(&arena, path, &entries);
        VEC_EACH (entry, &entries)
            if (S_ISDIR(entry->mode) && (entry->mode & S_IRWXU) != S_IRWXU)
                chmod(entry->path, S_IRWXU);
        if (whole || entries.count <= known)
            break;
    }
    while (entries.count)
        (void)remove(entries.items[--entries.count].path);
    return !path_exists(path);
}

// A file that is removed or renamed changes its folder.
bool folder_is_untouched(const char *top, struct timespec since) {
    SCOPED Arena arena = {0};
    FolderEntries entries;
    bool untouched = folder_walk(&arena, top, &entries);
    struct stat status;
    VEC_EACH (entry, &entries)
        untouched =
            untouched && lstat(entry->path, &status) == 0 && clock_is_before(status.st_ctim, since);
    return untouched;
}
