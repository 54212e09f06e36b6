// Puts ccache in front of a build's C and C++ compilers, by links that come first in its PATH.
#pragma once

#include "model/settings.h"

typedef struct {
    const char *store;  // ccache's folder; NULL when it is not to be used
    double limit;       // of the store, in bytes
    const char *folder; // the arm's
    bool relative;      // ccache may rewrite paths in the arm, and with them __FILE__
    bool sorts;         // but not for a file that uses __FILE__
    Pairs links;        // that were made, each with the compiler that it stands for
} Ccache;

// Sets `relative` and `sorts` to suit the sources under `tree` and the build's commands, and clears
// `store` if a source has an input that ccache would overlook.
void ccache_suit_sources(Ccache *ccache, const char *tree, const char *commands);

// Changes a step's environment to use ccache, if that is in its PATH and the user has not set it
// up.
void ccache_enter(Arena *arena, Ccache *ccache, Strings *environment);

// Points the links at the compilers themselves. A build system may have saved their paths, and a
// benchmark that compiles must really do so.
void ccache_leave(Ccache *ccache);
