#include "run/gate_checked.h"

#include "base/clock.h"
#include "run/former.h"
#include "run/moved_rounds.h"
#include "verdict/amend.h"

#include <math.h>

// A traced run is ended after a tenth of the time that the rounds took, but not before this.
#define LEAST_CHECK_SECONDS 10.0

static Warning note_mix_up(Gate *gate, const char *name, MixUp mix_up) {
    if (!gate->mixed_up) {
        gate->mixed_up = name;
        gate->mix_up = mix_up;
        builds_uncache(&gate->arms.builds); // or the next run would not see how they are made
    }
    return (Warning){"not_own_commit", mix_up.fault, mix_up.remedy};
}

static bool rests_on_base(const BenchmarkResult *result) {
    return result->verdict == VERDICT_GREEN && result->status != STATUS_NEW &&
           result->status != STATUS_SKIPPED;
}

bool checked_rounds(Gate *gate, const PlanItem *item, const RoundsRequest *request, Error *error) {
    BenchmarkResults *results = &gate->record->result.benchmarks;
    size_t first = results->count;
    ProvenanceRequest check = {.benchmark = request->terms.benchmark,
                               .rows = request->terms.rows,
                               .restore = provenance_comes_first(request->terms.benchmark)};
    MixUp mix_up = {0};
    bool in_time = gate->deadline <= 0 || clock_now() < gate->deadline;
    bool ok = !check.restore || request->terms.base_unbuilt || !in_time ||
              provenance_check(&gate->origins, &check, &mix_up, error);
    double began = clock_now();
    ok = ok && moved_rounds_run(gate, item, request, error);
    bool green = false, compared = false;
    for (size_t i = first; i < results->count; i++) {
        green |= rests_on_base(&results->items[i]);
        compared |= results->items[i].status != STATUS_NEW;
    }
    check.limit = fmax(LEAST_CHECK_SECONDS, (clock_now() - began) / 10);
    if (ok && green && !check.restore)
        ok = provenance_check(&gate->origins, &check, &mix_up, error);
    if (ok && !mix_up.fault && (green || !compared))
        ok = former_rounds(gate->arena, request, results, error);
    if (!mix_up.fault || !compared)
        return ok;
    warnings_add(gate->arena, &results->items[first].warnings,
                 note_mix_up(gate, request->terms.benchmark->name, mix_up));
    for (BenchmarkResult *row = results->items + first; row < results->items + results->count;
         row++) {
        if (!rests_on_base(row))
            continue;
        result_withhold(row, "the arms do not each run their own commit");
        row->metrics.count = 0;
    }
    return ok;
}

// Checks the suites that have the base as their reference. Before the sweep, a mix-up is an error.
static bool check_suites(Gate *gate, const Suites *suites, bool swept, Error *error) {
    Result *result = &gate->record->result;
    VEC_EACH (job, &suites->jobs) {
        const PlanItem *item = job->item;
        SuiteResult *suite = &result->suites.items[job - suites->jobs.items];
        if (!item->selected || !plan_item_needs_base(item) || suite->red || suite->skipped ||
            gate->arms.items[item - gate->plan->items.items].base_failed)
            continue;
        MixUp mix_up;
        if (!provenance_check_suite(&gate->origins, item->suite, &job->cases, !swept, &mix_up,
                                    error))
            return false;
        if (!mix_up.fault)
            continue;
        if (!swept)
            return provenance_fail(item->name, mix_up, error);
        warnings_add(gate->arena, &result->warnings, note_mix_up(gate, item->name, mix_up));
        suite->unsettled = true;
        suite->reason = "the arms do not each run their own commit";
    }
    return true;
}

// A record must not be rewritten from a sweep of one program against itself.
bool checked_sweep(Gate *gate, Suites *suites, Error *error) {
    if (gate->suite_options.update)
        return check_suites(gate, suites, false, error) && suites_sweep(suites, &gate->arms, error);
    if (!suites_sweep(suites, &gate->arms, error))
        return false;
    gate->origins.times = gate->arms.builds.times; // a sweep may build the arms anew
    return check_suites(gate, suites, true, error);
}

static bool has_red(const Result *result) {
    bool red = benchmarks_have_red(&result->benchmarks);
    VEC_EACH (suite, &result->suites)
        red |= suite->red;
    return red;
}

bool checked_conclude(const Gate *gate, Error *error) {
    return !gate->mixed_up || has_red(&gate->record->result) ||
           provenance_fail(gate->mixed_up, gate->mix_up, error);
}
