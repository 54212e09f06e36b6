#include "run/moved_rounds.h"

#include "run/layouts.h"

static bool clear(MovedCode moved, BenchmarkResults results, const RoundsRequest *request,
                  Error *error) {
    moved.results = results;
    return trace_moved_code(&moved, error) && layouts_clear(&moved, request, error);
}

// The first row also speaks for the benchmark, with its time and warnings.
static void replace(Arena *arena, BenchmarkResult *old, BenchmarkResult later) {
    VEC_EACH (warning, &old->warnings)
        warnings_add(arena, &later.warnings, *warning);
    later.seconds = old->seconds;
    *old = later;
}

// A red cuts the other rows' rounds short. Once it is excused, those still open are owed theirs.
static bool finish_open_rows(MovedCode moved, RoundsRequest request, Error *error) {
    Suspects open = {0};
    VEC_EACH (result, &moved.results)
        if (result->status == STATUS_INCONCLUSIVE)
            VEC_PUSH(moved.arena, &open, result);
    if (!open.count)
        return true;
    request.with_soak = false;
    request.terms.rows = suspects_rows(moved.arena, open);
    request.terms.partial = request.terms.patient = true;
    request.terms.policy_size *= moved.results.count / open.count;
    BenchmarkResults again = {0};
    if (!rounds_run(moved.arena, &request, &again, error) || !clear(moved, again, &request, error))
        return false;
    VEC_EACH (old, &open)
        VEC_EACH (result, &again)
            if (text_equal(result->name, (*old)->name) || !result->parent)
                replace(moved.arena, *old, *result);
    return true;
}

bool moved_rounds_run(Gate *gate, const PlanItem *item, const RoundsRequest *request,
                      Error *error) {
    BenchmarkResults *all = &gate->record->result.benchmarks;
    size_t first = all->count;
    if (!rounds_run(gate->arena, request, all, error))
        return false;
    BenchmarkResults own = {all->items + first, all->count - first, 0};
    MovedCode moved = {gate->arena, gate->plan, item, &gate->arms, gate->deadline, own};
    bool had_red = benchmarks_have_red(&own);
    return clear(moved, own, request, error) &&
           (!had_red || benchmarks_have_red(&own) || finish_open_rows(moved, *request, error));
}
