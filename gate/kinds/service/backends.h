// The watched run: fresh servers under the tap, untimed, for `backend_calls` and for the statements
// behind a red row.
#pragma once

#include "kinds/service/backend_use.h"
#include "kinds/service/round.h"

// What a driver keeps between its rounds. A zeroed one is empty.
typedef struct {
    Arena arena;
    BackendUse use;
    bool was_watched;
    bool only_counts; // no row is red, so the arms may slow each other's calls
    Trial trial;      // the latest that was measured
} Backends;

// In both of these, `mix` is NULL for a load that `load.command` sends.

// Call it after each round in which every arm ran well. If the policy gates `backend_calls`, it
// makes a watched run and adds that metric to the round's samples.
MUST_CHECK bool backends_after_round(Backends *backends, Session *session, Arena *scratch,
                                     const Mix *mix, Round *round, Error *error);

// Adds `backend_calls` to the results that lack it, and the statements that grew to the red ones.
// It makes a watched run if there has been none. What goes wrong changes no verdict.
void backends_describe(Backends *backends, Session *session, const Mix *mix,
                       BenchmarkResults *results);

// Watches base and candidate in turn, for a diagnosis without rounds, and gives what grew. Both
// must have been set up. `row` may be NULL.
MUST_CHECK bool backends_find_growth(Arena *arena, Session *session, const char *row,
                                     StatementCauses *causes, Error *error);

// Returns the warning for a watched run that has failed with this error.
Warning backends_warning(Arena *arena, const Error *error);

void backends_free(Backends *backends);

// Starts the fleet, runs `load.command` against each server, and stops the fleet.
MUST_CHECK bool external_load_fleet(Fleet *fleet, Error *error);
