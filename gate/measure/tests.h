// Existing unit tests as benchmarks: each test is a row, and each round starts fresh processes.
#pragma once

#include "measure/meter.h"

extern const Meter tests_meter;
