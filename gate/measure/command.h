// The meter for a command that is timed whole.
#pragma once

#include "measure/meter.h"

extern const Meter command_meter;
