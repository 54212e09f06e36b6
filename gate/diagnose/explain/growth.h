// Which parts of a call tree grew by more than noise.
//
// A shared machine changes a whole run's speed by a tenth. Code that the change did not touch shows
// by how much, pair by pair, so each part is tested twice: on the times as they were taken, and
// with that speed divided out. The first sees a slowdown of everything; the second is far sharper
// whenever something was left alone.
#pragma once

#include "diagnose/explain/evidence.h"

#define NO_GROUP SIZE_MAX

// Seconds per run.
typedef struct {
    double base;
    double mean, error; // of the growth, and its standard error
    double chance;      // of so much growth by noise alone
    bool levelled;      // measured with the machine's speed divided out
} Growth;

typedef struct {
    Arena *arena;
    const Evidence *evidence;
    double *speeds; // by pair, how much slower the machine was for the candidate; NULL when unknown
} GrowthTest;

// `groups` puts each node into one of `count` groups of untouched code, or into NO_GROUP. False
// when those hold too little of the time to tell the machine's speed.
bool growth_find_speeds(GrowthTest *test, const size_t *groups, size_t count);

// The growth of the own time of each group's nodes.
NEVER_NULL Growth *growth_of_groups(const GrowthTest *test, const size_t *groups, size_t count);

// The growth of each node with its callees. The root's is that of the whole run.
NEVER_NULL Growth *growth_of_subtrees(const GrowthTest *test);

// Each node's own growth on average, by the chosen test.
NEVER_NULL Cost *growth_of_nodes(const GrowthTest *test, bool levelled);
