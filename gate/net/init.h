#pragma once

#include "base/error.h"

// Sets libcurl up on the first call, so that commands without a network never pay for it. Call it
// before any other use of the library.
MUST_CHECK bool net_init(Error *error);
