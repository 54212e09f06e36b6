// Files and folders. Every descriptor opened here is close-on-exec.
#pragma once

#include "base/error.h"
#include "base/text.h"

#include <sys/types.h>
#include <time.h>

#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)
#define GIB ((size_t)1 << 30)

// Reads a file or a pipe whole; "-" is not special. One larger than `limit` is refused. Errors
// are ERROR_INPUT and name the file.
MUST_CHECK bool file_read(Arena *arena, const char *path, size_t limit, Bytes *bytes, Error *error);
// Reads a file as file_read does, and decodes it as encoding_decode does.
MUST_CHECK bool file_read_text(Arena *arena, const char *path, size_t limit, Bytes *text,
                               Error *error);
// Reads a project's own file, whose encoding is not perfgate's to judge, through encoding_tidy.
// Returns NULL when it cannot be read.
char *file_read_source(Arena *arena, const char *path, size_t limit);
// Returns up to the last `size` bytes, or "" when the file cannot be read.
NEVER_NULL char *file_tail(Arena *arena, const char *path, size_t size);

// Creates or overwrites a file.
MUST_CHECK bool file_write(const char *path, const void *data, size_t size, Error *error);
// Does the same atomically: a reader, or a crash, finds the old content or the new, whole.
MUST_CHECK bool file_replace(const char *path, const void *data, size_t size, Error *error);
// Writes all of it, through short writes and signals. False leaves the cause in errno.
MUST_CHECK bool fd_write_all(int fd, const void *data, size_t size);
// Does the same for all that is left to read of the regular file `in`.
MUST_CHECK bool fd_copy_all(int in, int out);

bool path_exists(const char *path);
bool path_is_folder(const char *path);
// Returns whether both exist and are one file or folder, however they are spelled.
bool path_is_same(const char *path, const char *other);
// Returns the path of `name` inside `folder`, or `name` itself when that is absolute.
NEVER_NULL char *path_join(Arena *arena, const char *folder, const char *name);
NEVER_NULL char *path_parent(Arena *arena, const char *path);
NEVER_NULL char *path_absolute(Arena *arena, const char *path);
const char *path_base_name(const char *path);
// What follows `folder` in `path`, or "." for the folder itself; NULL for a path outside it.
const char *path_within(const char *path, const char *folder);

// Makes the folder and any missing parents.
MUST_CHECK bool folder_make(const char *path, Error *error);
// Lists the names in a folder, sorted, without "." and "..".
MUST_CHECK bool folder_list(Arena *arena, const char *path, Strings *names, Error *error);

typedef struct {
    const char *path; // starts with the top
    mode_t mode;
    int depth; // 0 for the top
} FolderEntry;
typedef VEC(FolderEntry) FolderEntries;

// Lists `top` and all below it, each folder before its content, and never follows a link. Returns
// false when something could not be listed; `entries` then has the rest.
bool folder_walk(Arena *arena, const char *top, FolderEntries *entries);
// Returns whether nothing in a tree was written, added or removed since a time from clock_mark.
bool folder_is_untouched(const char *top, struct timespec since);
// Removes a tree, read-only folders too, and never follows a link. False when something is left.
bool folder_remove(const char *path);
