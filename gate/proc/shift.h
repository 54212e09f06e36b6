// Another layout of a program's code, with no need to link it again.
#pragma once

#include "base/error.h"

#include <stddef.h>

// Writes a copy of the program `from` that is loaded `bytes` later, a multiple of 16 under 64. It
// has no symbols. Fails unless the program is a dynamic, position-independent one for x86-64.
MUST_CHECK bool program_write_shifted(const char *from, const char *to, size_t bytes, Error *error);
