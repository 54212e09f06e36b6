// The harness options of the starting policies in config/starters, which are kept only there.
#pragma once

#include "base/text.h"

// What the starting policy puts on a harness's command line, without the program or its operands.
NEVER_NULL const char *starter_options(Arena *arena, const char *harness);
