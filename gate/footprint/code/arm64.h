// Just enough of arm64 to tell which addresses a function uses.
#pragma once

#include "footprint/code/instructions.h"

// Adds to the decoder's instructions, and returns the address at which it stops.
uint64_t arm64_read(Decoder *decoder, const Stretch *code);
