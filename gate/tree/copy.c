#include "tree/copy.h"

#include "base/files.h"
#include "base/interrupt.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

static bool copy_file(const char *from, const char *to, Error *error) {
    int in = open(from, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
    if (in < 0)
        return FAIL_ERRNO(error, "cannot read %s", from);
    int out = open(to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    bool copied = (out >= 0 && fd_copy_all(in, out)) || FAIL_ERRNO(error, "cannot write %s", to);
    if (out >= 0 && close(out) != 0 && copied)
        copied = FAIL_ERRNO(error, "cannot write %s", to);
    close(in);
    return copied;
}

static bool copy_link(const char *from, const char *to, Error *error) {
    char target[PATH_MAX + 1];
    ssize_t size = readlink(from, target, PATH_MAX);
    if (size < 0)
        return FAIL_ERRNO(error, "cannot read the link %s", from);
    target[size] = '\0';
    return symlink(target, to) == 0 || FAIL_ERRNO(error, "cannot create the link %s", to);
}

static bool copy_content(const char *from, const char *to, mode_t mode, Error *error) {
    if (S_ISREG(mode))
        return copy_file(from, to, error);
    if (S_ISLNK(mode))
        return copy_link(from, to, error);
    if (S_ISFIFO(mode))
        return mkfifo(to, 0600) == 0 || FAIL_ERRNO(error, "cannot create %s", to);
    return (mkdir(to, 0700) == 0 || FAIL_ERRNO(error, "cannot make the folder %s", to)) &&
           tree_copy(from, to, error);
}

// Mode and time come last: a folder may be read-only, and filling it changes its time.
bool tree_copy_entry(const char *from, const char *to, Error *error) {
    struct stat status;
    if (lstat(from, &status) != 0)
        return FAIL_ERRNO(error, "cannot read %s", from);
    if (S_ISSOCK(status.st_mode) || S_ISCHR(status.st_mode) || S_ISBLK(status.st_mode))
        return true;
    if (!copy_content(from, to, status.st_mode, error))
        return false;
    const struct timespec times[2] = {status.st_atim, status.st_mtim};
    return ((S_ISLNK(status.st_mode) || chmod(to, status.st_mode & ALLPERMS) == 0) &&
            utimensat(AT_FDCWD, to, times, AT_SYMLINK_NOFOLLOW) == 0) ||
           FAIL_ERRNO(error, "cannot set the mode and time of %s", to);
}

bool tree_copy(const char *from, const char *to, Error *error) {
    Arena arena = {0};
    Strings names = {0};
    bool copied = folder_list(&arena, from, &names, error);
    for (size_t i = 0; copied && i < names.count; i++)
        copied =
            interrupt_check(error) && tree_copy_entry(path_join(&arena, from, names.items[i]),
                                                      path_join(&arena, to, names.items[i]), error);
    arena_free(&arena);
    return copied;
}
