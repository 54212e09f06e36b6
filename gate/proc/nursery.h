// The nursery is forked from perfgate while that is still small, and forks the keepers.
#pragma once

#include "base/error.h"

// Has a new keeper serve the other end of a socket pair.
MUST_CHECK bool nursery_adopt(int socket, Error *error);
