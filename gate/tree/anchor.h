// Whether a built folder can be copied. An rpath, a virtual environment, a wrapper script or a link
// that holds the folder's absolute path would make the copy load the original's files.
#pragma once

#include "base/text.h"

#include <time.h>

// The first file under `folder` that would lead a running program to one of the `paths`, or NULL.
// Debug information, object files and what only a compiler or an editor reads do not count.
// Files that last changed before `since` are not read.
const char *anchor_find(Arena *arena, const char *folder, const Strings *paths,
                        struct timespec since);

// The time by the clock of the file system that holds `folder`, whose own time this sets.
struct timespec anchor_now(const char *folder);
