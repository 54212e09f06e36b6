// A run in the making: its result, and the folder in which it is saved.
#pragma once

#include "model/result.h"
#include "model/sample_log.h"

typedef struct {
    Result result;
    const char *folder; // NULL for a run that is not saved
    SampleLog log;
    double began;
} RunRecord;

// Fills in what is known before anything runs: the time, the machine, the seed.
void record_begin(Arena *arena, int seed, RunRecord *record);

// Opens `out`, or when that is NULL a new folder under .perfgate/runs in `root`.
MUST_CHECK bool record_open_folder(Arena *arena, const char *root, const char *out,
                                   RunRecord *record, Error *error);

// Saves a result with no verdict, which is what a run that is killed outright leaves behind.
MUST_CHECK bool record_save_unfinished(const RunRecord *record, Error *error);

// Takes the verdict away.
void record_fail(Arena *arena, RunRecord *record, ErrorKind kind, const char *message,
                 const char *hint);

// Concludes the result and saves it.
MUST_CHECK bool record_finish(Arena *arena, RunRecord *record, Error *error);

// Moves what the run in `folder` measured to `folder`/earlier, where it opens as a run.
MUST_CHECK bool record_set_aside(Arena *arena, const char *folder, Error *error);
