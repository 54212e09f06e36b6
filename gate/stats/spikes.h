// Short excursions that keep coming back, such as a collector's or a timer's pauses.
#pragma once

#include "base/arena.h"

#include <stdbool.h>

typedef struct {
    size_t count;  // 0 when there are none, or only the odd outlier
    double period; // the typical time from one to the next
    bool regular;  // they keep that period
    double height; // of a typical one, above the level around it
    double level;
    size_t first, last;
} Spikes;

// Finds upward spikes in values that are in time order, and levels them in place.
Spikes stats_take_spikes(const double *times, double *values, size_t count);
