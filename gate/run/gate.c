#include "run/gate.h"

#include "base/clock.h"
#include "base/files.h"
#include "base/map.h"
#include "kinds/service/load_summary.h"
#include "model/soak.h"
#include "run/gate_checked.h"
#include "tracing/selection.h"

#include <math.h>

static void describe_plan(Gate *gate) {
    const Plan *plan = gate->plan;
    Result *result = &gate->record->result;
    result->base = plan->base;
    result->candidate = plan->candidate;
    result->commits = plan->commits;
    result->policy = plan->policy_name;
    result->policy_digest = plan->policy_digest;
    result->shard = plan->shard;
    VEC_EACH (warning, &plan->warnings)
        warnings_add(gate->arena, &result->warnings, *warning);
}

static size_t count_selected(const Plan *plan, const PlanItem *from) {
    size_t count = 0;
    VEC_EACH (item, &plan->items)
        count += item->selected && (!from || item >= from);
    return count;
}

RoundsRequest gate_rounds_request(Gate *gate, const PlanItem *item) {
    const Plan *plan = gate->plan;
    // All that the policy has, so that --only and --shard leave each benchmark's risk as it is.
    size_t enabled = 0;
    VEC_EACH (benchmark, &plan->policy.benchmarks)
        enabled += benchmark->enabled;
    Strings rows = {0};
    VEC_EACH (test, &item->tests)
        if (test->selected)
            VEC_PUSH(gate->arena, &rows, test->name);
    return (RoundsRequest){
        .terms = {.benchmark = item->benchmark,
                  .added = item->added,
                  .base_unbuilt = gate->arms.items[item - plan->items.items].base_failed,
                  .rows = rows,
                  .confidence = plan->policy.confidence,
                  .policy_size = enabled,
                  .acceptances = &plan->acceptances,
                  .seed = gate->record->result.seed,
                  .budget = item->benchmark->time_budget,
                  .deadline = gate->deadline,
                  .fail_fast = gate->fail_fast,
                  .partial = rows.count < item->tests.count},
        .workspaces = gate->arms.workspaces,
        .log = &gate->record->log,
        .events = gate->events,
        .jobs = gate->jobs};
}

static bool ends_early(const Gate *gate) {
    return gate->fail_fast && benchmarks_have_red(&gate->record->result.benchmarks);
}

static bool measure_benchmark(Gate *gate, const PlanItem *item, Error *error) {
    BenchmarkResults *results = &gate->record->result.benchmarks;
    RoundsRequest request = gate_rounds_request(gate, item);
    request.with_soak = true;
    // Under a deadline, one open verdict must not use up the time of those that follow.
    if (gate->deadline > 0)
        request.terms.budget =
            fmin(request.terms.budget,
                 (gate->deadline - clock_now()) / (double)count_selected(gate->plan, item) / 2);
    size_t first = results->count;
    bool ok = checked_rounds(gate, item, &request, error);
    if (results->count > first)
        results->items[first].load = load_summary(gate->arena, item->benchmark);
    size_t red = 0;
    for (size_t i = first; i < results->count; i++) {
        results->items[i].selected_because = item->reason;
        red += results->items[i].verdict == VERDICT_RED;
    }
    if (ok && results->count == first + 1)
        event_note(gate->events, "%s: %s", item->name, status_names[results->items[first].status]);
    else if (ok)
        event_note(gate->events, "%s: %zu rows, %zu red", item->name, results->count - first, red);
    trace_report_tests(gate->arena, item, first, results);
    return ok;
}

// `error` is what ended the run, or NULL.
static void list_unmeasured(Gate *gate, const PlanItem *item, const Error *error) {
    BenchmarkResult result = {.name = item->name,
                              .status = STATUS_SKIPPED,
                              .verdict = VERDICT_GREEN,
                              .reason = item->reason,
                              .seconds = NAN};
    if (item->selected) {
        result.status = STATUS_INCONCLUSIVE;
        result.verdict = VERDICT_NONE;
        result.reason = !error                       ? "--fail-fast ended the run before it"
                        : error->kind == ERROR_BUILD ? text_copy(gate->arena, error->message)
                                                     : "the run ended before it";
        result.selected_because = item->reason;
    }
    VEC_PUSH(gate->arena, &gate->record->result.benchmarks, result);
}

// A harness's metrics are known only once it has run, and one that is named at the top level need
// not be in every benchmark. So a misspelt name shows only when all have given their values.
static void warn_of_idle_metrics(Gate *gate) {
    Arena *arena = gate->arena;
    Result *result = &gate->record->result;
    const MetricRules *named = NULL;
    VEC_EACH (item, &gate->plan->items) {
        if (!item->benchmark || !item->benchmark->enabled)
            continue;
        if (!item->selected)
            return;
        named = &item->benchmark->rules.top.metrics;
    }
    if (!named || !named->count)
        return;
    Map given = {0};
    VEC_EACH (benchmark, &result->benchmarks) {
        if (!benchmark->metrics.count && benchmark->status != STATUS_SKIPPED)
            return;
        VEC_EACH (metric, &benchmark->metrics)
            map_put(arena, &given, metric->name, 0);
    }
    VEC_EACH (rule, named)
        if (!map_find(&given, rule->name, NULL) && !soak_alone_gives(rule->name))
            warnings_add(
                arena, &result->warnings,
                (Warning){
                    "unused_metric_rule",
                    text_format(
                        arena,
                        "no benchmark gives \"%s\", so its settings under `metrics` gate nothing",
                        rule->name),
                    "compare it with the names in the report"});
}

static bool build(Gate *gate, Error *error) {
    RunRecord *record = gate->record;
    bool ok =
        record_save_unfinished(record, error) &&
        arms_build(gate->arena, gate->plan, ARMS_ALL, path_absolute(gate->arena, record->folder),
                   gate->events, &gate->arms, error) &&
        trace_select(gate->arena, gate->plan, &gate->arms, gate->events, error);
    gate->origins = origins_of(gate->arena, &gate->plan->changed_paths, &gate->arms);
    VEC_EACH (made, &gate->arms.builds.made)
        if ((*made)->has_steps && (*made)->scratch.path)
            VEC_PUSH(gate->arena, &record->result.builds,
                     (BuildResult){(*made)->slot, (*made)->seconds, (*made)->cached});
    VEC_EACH (warning, &gate->arms.builds.warnings)
        warnings_add(gate->arena, &record->result.warnings, *warning);
    return ok;
}

bool gate_measure(Gate *gate, Error *error) {
    describe_plan(gate);
    Suites suites = {gate->arena,         gate->plan,     gate->record,
                     gate->suite_options, gate->deadline, gate->events};
    bool ok = suites_begin(&suites, error) &&
              (!count_selected(gate->plan, NULL) || build(gate, error)) &&
              suites_find_cases(&suites, &gate->arms, error);
    VEC_EACH (item, &gate->plan->items) {
        if (item->other_shard || !item->benchmark)
            continue;
        if (ok && item->selected && !ends_early(gate))
            ok = measure_benchmark(gate, item, error);
        else
            list_unmeasured(gate, item, ok ? NULL : error);
    }
    warn_of_idle_metrics(gate);
    // Last, since cases load the machine and may write into the arms.
    return ok && (ends_early(gate) || checked_sweep(gate, &suites, error)) &&
           checked_conclude(gate, error);
}

void gate_close(Gate *gate) {
    arms_close(&gate->arms);
}
