// The search for changes in one series: first in its paired ratios, then in its levels and values.
#pragma once

#include "history/chain.h"

typedef enum {
    MOVE_STEP,
    MOVE_CREEP,       // many small changes, none of them beyond the threshold
    MOVE_UNCONFIRMED, // in the latest run alone, so it may be one bad night
    MOVE_MACHINE,     // the values moved, and the ratios show that the code did not
} MoveKind;

typedef struct {
    MoveKind kind;
    size_t first, last; // the points in which it came about
    double size;        // on the chain's scale
    bool unpaired;      // it rests on values from different runs
    double overshoot;   // how far its run went beyond the level that lasted
} Move;
typedef VEC(Move) Moves;

typedef struct {
    Arena *arena;
    const Chain *chain;
    double threshold; // on the chain's scale
    double rivals;    // how many series are searched, and so share the risk of a false alarm
    Moves found;
    // Several searches may propose these, so they join `found` only at the end.
    Moves creeps, small_steps;
} MoveSearch;

// Finds steps that one run's ratio shows, and that the next run did not undo.
void moves_find_paired_steps(MoveSearch *search);
// Finds stretches whose ratios add up to more than their noise can.
void moves_find_paired_creep(MoveSearch *search);
// Finds changes that show only over several runs: in the levels of runs that share a base, and in
// the values of each kind of machine.
void moves_find_shifts(MoveSearch *search);

// Returns what the point adds to the one before it.
double moves_jump_at(const Chain *chain, size_t point);
// Returns the sum of the steps found in [first, last].
double moves_steps_within(const MoveSearch *search, size_t first, size_t last);
// Returns whether a move of that kind, size's sign and about that place has been found.
bool moves_cover(const MoveSearch *search, MoveKind kind, const Move *move);
