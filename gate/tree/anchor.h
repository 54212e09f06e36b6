// Whether a built folder can be copied. An rpath, a virtual environment, a wrapper script or a link
// that holds the folder's absolute path would make the copy load the original's files.
#pragma once

#include "base/text.h"

// The first file under `folder` that would lead a running program to one of the `paths`, or NULL.
// Debug information, object files and what only a compiler or an editor reads do not count.
const char *anchor_find(Arena *arena, const char *folder, const Strings *paths);
