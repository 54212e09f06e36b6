// A harness runs each row for a set time or for a count of its own choosing, so the length of its
// profile says nothing. The figures that it reports put the two arms back on one scale.
#pragma once

#include "model/sample.h"
#include "trace/profile/profile.h"

typedef struct {
    Profile profile;
    Rows rows;
    double seconds, cpu; // of the whole run; 0 when only a meter knows
} ArmRun;

// Scales the candidate's time under each row's function so that it stands to the base's as the
// row's figures do. With a `row`, all time outside its function is dropped from both.
void rows_align(Arena *scratch, const char *row, ArmRun *base, ArmRun *candidate);
