// The meter for a program that reports its own figures.
#pragma once

#include "measure/meter.h"

extern const Meter harness_meter;
