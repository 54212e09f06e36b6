// What can come next on a command line. It is read from the commands' own tables: a value or an
// operand that help shows as FILE, DIR, REV or a|b is completed as one.
#pragma once

#include "cli/command.h"

// `words` follow "perfgate", and the last is the one being typed. Returns a line for each offer,
// with any description after a tab, or one of ":files", ":folders" and ":revisions" for the shell
// to look up.
NEVER_NULL const char *completion_offers(Arena *arena, const Strings *words);
