// Services: fresh servers under open-loop load.
#pragma once

#include "measure/meter.h"

extern const Meter service_meter;
