// Environments, as lists of NAME=VALUE.
#pragma once

#include "base/text.h"

// perfgate's own environment, less forge tokens and what only tells how perfgate was started:
// the shell's PWD, make's job server, a git hook's repository.
Strings environment_inherited(Arena *arena);

void environment_set(Arena *arena, Strings *environment, const char *name, const char *value);
const char *environment_get(const Strings *environment, const char *name);
