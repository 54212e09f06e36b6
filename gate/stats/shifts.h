// Moves from one level to another, sudden and gradual, with their sizes.
#pragma once

#include "base/vec.h"

// A step when `first` equals `last`.
typedef struct {
    size_t first, last; // the first value that has moved, and the first that has moved all the way
    double before, after;
} Shift;
typedef VEC(Shift) Shifts;

Shifts stats_shifts(Arena *arena, const double *values, size_t count);
