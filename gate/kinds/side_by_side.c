// Each trial has a copy of the session.
#include "kinds/session.h"

#include "base/overlap.h"

#include <string.h>

typedef struct {
    Session *session;
    Arena *scratch;
    const Trial *trials;
    TrialResult *results;
} Batch;

static bool run_lane(void *context, size_t index, Error *error) {
    const Batch *batch = context;
    Session *session = batch->session, lane = *session;
    lane.lane = (int)index;
    lane.has_neighbours = true;
    lane.warnings = (Warnings){0};
    bool ok = session_run(&lane, &batch->scratch[index], &batch->trials[index],
                          &batch->results[index], error);
    memcpy(session->supervisors[index], lane.supervisors[index], sizeof *session->supervisors);
    VEC_EACH (warning, &lane.warnings)
        warnings_add(session->arena, &session->warnings, *warning);
    return ok;
}

bool session_run_side_by_side(Session *session, Arena *scratch, const Trial *trials, size_t count,
                              TrialResult *results, Error *error) {
    return count == 1
               ? session_run(session, scratch, trials, results, error)
               : overlap_each(count, run_lane, &(Batch){session, scratch, trials, results}, error);
}
