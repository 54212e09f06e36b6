#include "conform/spool.h"

#include "base/files.h"

#include <fcntl.h>
#include <unistd.h>

#define LARGE (256 * MIB)
#define KEPT_ONCE_LARGE (4 * KIB)

bool spool_open(const char *path, Spool *spool, Error *error) {
    *spool = (Spool){.fd = open(path, O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, 0600)};
    return spool->fd >= 0 || FAIL_ERRNO(error, "cannot write %s", path);
}

void spool_close(Spool *spool) {
    if (spool->fd >= 0)
        close(spool->fd);
    spool->fd = -1;
}

bool spool_put(Spool *spool, Bytes bytes, Spooled *place, Error *error) {
    bool cut = spool->size > LARGE && bytes.size > KEPT_ONCE_LARGE;
    *place = (Spooled){spool->size, cut ? KEPT_ONCE_LARGE : bytes.size};
    spool->size += place->size;
    if (fd_write_all(spool->fd, bytes.data, place->size))
        return true;
    error_set_errno(error, "cannot keep the reference's output");
    return HINT(error, "set TMPDIR to a folder with more room");
}

bool spool_get(Arena *arena, const Spool *spool, Spooled place, Bytes *bytes, Error *error) {
    *bytes = (Bytes){arena_alloc(arena, place.size + 1, 1), place.size};
    return !place.size ||
           pread(spool->fd, bytes->data, place.size, (off_t)place.offset) == (ssize_t)place.size ||
           FAIL_ERRNO(error, "cannot read the reference's output back");
}
