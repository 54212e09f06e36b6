// Hands one arm the dependencies that Cargo compiled in another. The arms keep separate target
// folders, since Cargo tells whether a package of the tree has changed by its files' times alone.
// A package from a registry or a git revision is known by its version, and Cargo checks the flags
// and the compiler itself, so only those are copied.
#pragma once

#include <stdbool.h>
#include <time.h>

// `from` and `to` are arms' folders, the second freshly checked out. `made_in` names the scratch
// folder in which the first was built. What was written after `finished`, as by a benchmark, is
// left. Returns whether it copied any.
bool crates_copy(const char *from, const char *made_in, struct timespec finished, const char *to);
