// Choosing how the arms of a command share the machine, from how it has been seen to run. Pure.
#pragma once

#include "measure/pass.h"

// What is known of one arm.
typedef struct {
    Reading alone;         // its latest solo run, with the behaviour of all that are trusted
    double least_alone;    // time of its quickest trusted solo run
    Behaviour in_lockstep; // over all lockstep rounds
} Portrait;

typedef struct {
    Method method;
    const char *reason;
} Pick;

// `pass_seconds` is how long a whole solo pass takes, `prepare` included.
Pick pairing_pick(const Portrait *portraits, Pairing wanted, double pass_seconds);

// How many passes make up a solo round.
int pairing_solo_repeats(const Portrait *portraits, double pass_seconds);

// The slice for the round after the lockstep round that gave these readings.
double pairing_next_slice(const Portrait *portraits, const Reading *readings, const Method *method);

// Why a lockstep round, with these readings by arm, does not show the program as it runs alone;
// NULL when it does.
const char *pairing_distortion(const Portrait *portraits, const Reading *readings);

// Why a green from lockstep needs solo rounds to confirm it; NULL when it does not.
const char *pairing_footprint_doubt(const Portrait *portraits);
