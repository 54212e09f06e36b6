#pragma once

#include "footprint/code.h"
#include "footprint/code/instructions.h"

// The parts of a Go program: its functions, each with the data and types that it can reach. Those
// of the runtime matter to all.
MUST_CHECK bool code_of_go(Decoder *decoder, const Strings *own_folders, CodeParts *parts,
                           Error *error);
