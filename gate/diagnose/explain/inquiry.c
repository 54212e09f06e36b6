#include "diagnose/explain/inquiry.h"

#include "base/clock.h"
#include "base/interrupt.h"
#include "proc/machine.h"

#include <math.h>

#define MOST_PAIRS 40
// Past this many seconds, only an explanation with too few pairs goes on.
#define PATIENCE 22.0
#define ENOUGH_PAIRS 5
#define PAIRS_FOR_A_KNOWN_CAUSE 2
// A short command is run several times for each side of a pair.
#define LEAST_SIDE_SECONDS 0.06
#define MOST_RUNS_PER_PAIR 30

// Sharing a processor would hide lost parallelism, and would let a wait pass unseen.
static bool can_run_together(const Inquiry *inquiry, const ArmRun *runs) {
    const Runner *runner = &inquiry->runner;
    bool can = kind_traits(runner->benchmark)->timekeeping == TIMED_FROM_OUTSIDE &&
               runner->benchmark->pairing != PAIRING_SOLO;
    EACH_PROFILED_ARM(arm) {
        Cost total = profile_total(&runs[arm].profile);
        can = can && total.waiting < 0.1 * total.cpu && total.cpu > 0.8 * runs[arm].cpu;
        VEC_EACH (runtime, &runner->recorders[arm].runtimes)
            can = can && runtime->profiler->weighs_cpu;
    }
    return can;
}

// A harness that the gate has measured is warm, and may take seconds to start.
static bool survey_harness(Inquiry *inquiry, Arena *scratch, Error *error) {
    ArmRun runs[ARM_COUNT];
    Recorder *recorders = inquiry->runner.recorders;
    if (!runner_run_candidate(&inquiry->runner, scratch, runs, error))
        return false;
    recorders[ARM_BASE].started_by_go = recorders[ARM_CANDIDATE].started_by_go;
    inquiry->runs_per_pair = 1;
    // The profiles of a row are scaled to the change that the gate found, so only their shapes
    // count.
    const Benchmark *benchmark = inquiry->runner.benchmark;
    Cost total = profile_total(&runs[ARM_CANDIDATE].profile);
    inquiry->runner.side_by_side = inquiry->runner.sessions[ARM_BASE].rows.count &&
                                   !command_is_set(&benchmark->prepare) &&
                                   total.waiting < total.cpu && machine_free_cores() > 1;
    return cost_seconds(total) >= LEAST_HARNESS_SECONDS ||
           FAIL(error, ERROR_TOO_BRIEF, NOTHING_TO_PROFILE);
}

static bool survey(Inquiry *inquiry, Arena *scratch, Error *error) {
    ArmRun runs[ARM_COUNT];
    if (inquiry->request->known_change > 0 &&
        kind_traits(inquiry->runner.benchmark)->timekeeping == TIMED_BY_ITSELF)
        return survey_harness(inquiry, scratch, error);
    // The first runs fill caches, so an overhead is measured against the second.
    for (int left = inquiry->request->mode == EXPLAIN_SAMPLING ? 1 : 2; left > 0; left--)
        if (!runner_run_pair(&inquiry->runner, scratch, runs, error))
            return false;
    inquiry->plain_seconds = runs[ARM_BASE].seconds + runs[ARM_CANDIDATE].seconds;
    inquiry->plain_cpu = runs[ARM_BASE].cpu + runs[ARM_CANDIDATE].cpu;
    inquiry->pair_seconds = inquiry->plain_seconds;
    inquiry->runs_per_pair = (int)fmin(
        ceil(2 * LEAST_SIDE_SECONDS / fmax(inquiry->plain_seconds, 1e-6)), MOST_RUNS_PER_PAIR);
    inquiry->runner.together = can_run_together(inquiry, runs);
    return true;
}

bool inquiry_survey(Inquiry *inquiry, Error *error) {
    Arena scratch = {0};
    bool ok = survey(inquiry, &scratch, error);
    arena_free(&scratch);
    return ok;
}

static bool run_with_agents(Runner *runner, Arena *scratch, ArmRun *runs, Error *error) {
    if (!runner_run_pair(runner, scratch, runs, error))
        return false;
    Recorder *base = &runner->recorders[ARM_BASE], *candidate = &runner->recorders[ARM_CANDIDATE];
    if (base->forces_agents || !(base->missed_agent || candidate->missed_agent))
        return true;
    return recorder_force_agents(base, error) && recorder_force_agents(candidate, error) &&
           runner_run_pair(runner, scratch, runs, error);
}

static void align(Inquiry *inquiry, Arena *scratch, ArmRun *runs) {
    const ExplainRequest *request = inquiry->request;
    EACH_PROFILED_ARM(arm)
    runs[arm].in_project =
        evidence_project_frames(&inquiry->evidence, scratch, arm, &runs[arm].profile);
    rows_align(scratch, request->row, request->known_change, &runs[ARM_BASE], &runs[ARM_CANDIDATE]);
    inquiry->operation_seconds = request->known_seconds > 0
                                     ? request->known_seconds
                                     : rows_operation_seconds(&runs[ARM_BASE], request->row);
}

static bool add_runs(Inquiry *inquiry, bool begins_pair, Error *error) {
    Arena scratch = {0};
    ArmRun runs[ARM_COUNT];
    bool ok = interrupt_check(error) && run_with_agents(&inquiry->runner, &scratch, runs, error);
    if (ok) {
        if (kind_traits(inquiry->runner.benchmark)->foreign_rows)
            align(inquiry, &scratch, runs);
        if (begins_pair)
            evidence_begin_pair(&inquiry->evidence);
        evidence_add(&inquiry->evidence, &runs[ARM_BASE].profile, &runs[ARM_CANDIDATE].profile);
        EACH_PROFILED_ARM(arm) {
            inquiry->cpu[arm] += runs[arm].cpu;
            inquiry->seconds[arm] += runs[arm].seconds;
        }
        inquiry->profiled_runs++;
    }
    arena_free(&scratch);
    return ok;
}

static void assign_blame(Inquiry *inquiry) {
    const ExplainRequest *request = inquiry->request;
    arena_free(&inquiry->blame_arena);
    BlameHints hints = {.idles = kind_traits(request->benchmark)->idles,
                        .known_slower = request->known_change > 0};
    inquiry->blame = blame_assign(&inquiry->blame_arena, &inquiry->evidence, hints);
}

bool inquiry_add_pair(Inquiry *inquiry, Error *error) {
    const ExplainRequest *request = inquiry->request;
    double started = clock_now();
    const char *progress = text_format(inquiry->arena, "profiling %s, pair %zu",
                                       request->benchmark->name, inquiry->evidence.pairs.count + 1);
    event_progress(request->events, progress, 0, 0, NAN);
    for (int run = 0; run < inquiry->runs_per_pair; run++)
        if (!add_runs(inquiry, run == 0, error))
            return false;
    inquiry->pair_seconds = clock_now() - started;
    assign_blame(inquiry);
    return true;
}

bool inquiry_has_time(const Inquiry *inquiry) {
    double end = clock_now() + 1.2 * inquiry->pair_seconds, deadline = inquiry->request->deadline;
    size_t pairs = inquiry->evidence.pairs.count;
    if (pairs >= ENOUGH_PAIRS && inquiry->request->share_ends > 0)
        deadline = fmin(deadline, inquiry->request->share_ends);
    return (deadline == 0 || end < deadline) && pairs < MOST_PAIRS &&
           (pairs < ENOUGH_PAIRS || end < inquiry->started + PATIENCE);
}

// The values that a harness prints need not come from the time that it takes.
static bool is_futile(const Inquiry *inquiry) {
    const Blame *blame = &inquiry->blame;
    double expected = inquiry->request->known_change * blame->yardstick;
    return kind_traits(inquiry->runner.benchmark)->timekeeping == TIMED_BY_ITSELF && expected > 0 &&
           inquiry->evidence.pairs.count >= ENOUGH_PAIRS && !blame->suspects.count &&
           (!blame->undecided.count || blame->undecided.items[0].growth.mean < expected / 4);
}

// The rows of one suite mostly have one cause, so less shows that it is this row's too.
static bool repeats_known_cause(const Inquiry *inquiry) {
    const Blame *blame = &inquiry->blame;
    const Suspect *first = blame->suspects.count ? blame->suspects.items : blame->undecided.items;
    if (!first || inquiry->evidence.pairs.count < PAIRS_FOR_A_KNOWN_CAUSE)
        return false;
    const SourcePlace *place = &inquiry->evidence.functions.items[first->function].place;
    return place->changed && text_equal(place->function, inquiry->request->known_cause) &&
           first->growth.mean > inquiry->request->known_change / 2 * blame->yardstick;
}

bool inquiry_settle(Inquiry *inquiry, Error *error) {
    double deadline = inquiry->request->deadline;
    while (!inquiry->evidence.pairs.count ||
           (!inquiry->blame.settled && inquiry_has_time(inquiry) && !is_futile(inquiry) &&
            !repeats_known_cause(inquiry))) {
        if (inquiry_add_pair(inquiry, error))
            continue;
        // A run that the deadline ends takes nothing from the pairs before it.
        if (!inquiry->evidence.pairs.count || error->kind != ERROR_MEASUREMENT || deadline == 0 ||
            clock_now() < deadline)
            return false;
        assign_blame(inquiry);
        break;
    }
    blame_settle_for_likely(&inquiry->blame, inquiry->request->known_change);
    return true;
}

void inquiry_restart(Inquiry *inquiry) {
    evidence_restart(&inquiry->evidence);
    inquiry->profiled_runs = 0;
    EACH_PROFILED_ARM(arm)
    inquiry->cpu[arm] = inquiry->seconds[arm] = 0;
}
