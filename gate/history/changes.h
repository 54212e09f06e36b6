// What has changed over a history, and in which commits.
#pragma once

#include "history/moves.h"

// "step", "creep", "unconfirmed", "machine", NULL
extern const char *const move_kind_names[];

typedef struct {
    const HistorySeries *series;
    Move move;
    size_t first_run, last_run;
    const char *from, *to; // it came after `from`, and by `to`; NULL when the runs name no commit
    double before, after;  // as on the machine of the last run
    double change;         // after / before − 1; NaN when there was nothing before
    bool worse;
    bool is_new; // `history changes` has not reported it yet
} HistoryChange;
typedef VEC(HistoryChange) HistoryChanges;

// Returns the changes, ordered by series and within one by time.
HistoryChanges history_changes(Arena *arena, const History *history);

// Returns whether it is a step or a creep, which the commits made and which has lasted.
bool change_is_real(const HistoryChange *change);

// Returns "9f3c2a1b..41d07e55", or the runs' numbers when there are no commits.
NEVER_NULL const char *change_range(Arena *arena, const HistoryChange *change);
NEVER_NULL const char *history_short_commit(Arena *arena, const char *commit);

// Returns the commit to which a nightly run laid this worsening, or NULL.
const HistoryCommit *change_cause(Arena *arena, const History *history,
                                  const HistoryChange *change);
