#include "diagnose/bisect/comparer.h"

#include "base/clock.h"
#include "base/files.h"
#include "repo/repo.h"
#include "run/rounds.h"
#include "tracing/provenance/check.h"

#include <math.h>
#include <string.h>

static void drop_limits(RuleLayer *layer) {
    layer->rule.limit = (Quantity){0};
    VEC_EACH (metric, &layer->metrics)
        metric->rule.limit = (Quantity){0};
}

// Only the difference between two commits counts here.
Comparer comparer_open(Arena *arena, const BisectRequest *request) {
    static const EventSink silent;
    Comparer comparer = {.arena = arena,
                         .request = request,
                         .benchmark = *request->subject.item->benchmark,
                         .recipe = recipe_of(arena, request->plan, RECIPE_SELECTED),
                         .arms.builds =
                             builds_open(arena, request->plan, request->log_folder, &silent),
                         .row = request->subject.row};
    Benchmark *benchmark = &comparer.benchmark;
    benchmark->same_output = false;
    benchmark->soak = 0;
    drop_limits(&benchmark->rules.top);
    drop_limits(&benchmark->rules.benchmark);
    VEC_EACH (row, &benchmark->rules.rows)
        drop_limits(&row->layer);
    return comparer;
}

// Every commit is built as a base, since it may be needed as one later.
static bool get_arm(Comparer *comparer, const char *id, Arm arm, Error *error) {
    Arena *arena = comparer->arena;
    const BisectRequest *request = comparer->request;
    Builds *builds = &comparer->arms.builds;
    Revision revision = {id, text_equal(id, REPO_WORKTREE) ? request->plan->candidate.commit : id};
    const char *name = repo_short_id(arena, id);
    bool is_new = !build_find(builds, id, ARM_BASE);
    if (is_new)
        event_progress(request->events, text_format(arena, "building %s", name), 0, 0, NAN);
    comparer->builds_run += is_new;
    builds->log_folder = path_join(arena, request->log_folder, name);
    double started = clock_now();
    Workspace *workspace = &comparer->arms.workspaces[arm];
    if (!build_get(builds, revision, &comparer->recipe, arm == ARM_CONTROL ? arm : ARM_BASE,
                   workspace, error))
        return false;
    workspace->arm = arm;
    if (is_new && build_find(builds, id, ARM_BASE)->cached)
        event_note(request->events, "took %s from the build cache", name);
    else if (is_new)
        event_note(request->events, "built %s in %s", name,
                   quantity_format(arena, clock_now() - started, UNIT_SECONDS));
    return true;
}

// The natural logarithm of how much worse it got.
static double worsening(Better better, double change) {
    return (better == BETTER_HIGHER ? -1 : 1) * log1p(change);
}

static Comparison judge_metric(const BenchmarkResult *result, const MetricResult *metric) {
    Comparison comparison = {.change = metric->change,
                             .worsening = worsening(metric->better, metric->change),
                             .rounds = result->rounds};
    double ends[2] = {worsening(metric->better, metric->interval[0]),
                      worsening(metric->better, metric->interval[1])};
    comparison.least_worsening = fmin(ends[0], ends[1]);
    comparison.most_worsening = fmax(ends[0], ends[1]);
    // A search cannot stop at "inconclusive": the estimate has to decide.
    bool leans_slow =
        metric->status == STATUS_INCONCLUSIVE && comparison.worsening > log1p(metric->threshold);
    comparison.state = metric->status == STATUS_REGRESSED || leans_slow ? PROBE_SLOW : PROBE_FAST;
    comparison.inconclusive = metric->status == STATUS_INCONCLUSIVE;
    return comparison;
}

static Comparison unmeasured(ProbeState state, const char *reason, const char *log) {
    double size = state == PROBE_SLOW ? INFINITY : NAN;
    return (Comparison){.state = state,
                        .reason = reason,
                        .log = log,
                        .change = NAN,
                        .worsening = size,
                        .least_worsening = size,
                        .most_worsening = size};
}

static void narrow_to_row(Comparer *comparer, const BenchmarkResult *result) {
    Rules *rules = &comparer->benchmark.rules;
    if (!result->parent || !kind_traits(&comparer->benchmark)->foreign_rows)
        return;
    comparer->row = result->name + strlen(result->parent) + 1;
    VEC_PUSH(comparer->arena, &rules->rows, (RowRule){.glob = "*", .enabled = CHOICE_NO});
    VEC_PUSH(comparer->arena, &rules->rows,
             (RowRule){.glob = comparer->row, .enabled = CHOICE_YES});
}

static bool is_wanted(const Comparer *comparer, const BenchmarkResult *result) {
    const char *row = comparer->request->subject.row;
    if (comparer->result_name)
        return text_equal(result->name, comparer->result_name);
    return !row || (result->parent && text_equal(result->name + strlen(result->parent) + 1, row));
}

static bool is_worse(Comparison left, Comparison right) {
    if (right.state == PROBE_BROKEN || left.state != right.state)
        return right.state != PROBE_SLOW;
    if (left.state == PROBE_SLOW && left.inconclusive != right.inconclusive)
        return right.inconclusive;
    return left.worsening > right.worsening;
}

// The first comparison picks the value that got worst, and the later ones keep to it.
static Comparison judge_results(Comparer *comparer, const BenchmarkResults *results) {
    Comparison worst = unmeasured(PROBE_BROKEN, "gives no figure for it", NULL);
    const BenchmarkResult *worst_result = NULL;
    const char *worst_metric = NULL;
    VEC_EACH (result, results) {
        if (result->parent && !is_wanted(comparer, result))
            continue;
        if (result->status == STATUS_STOPPED)
            return unmeasured(PROBE_SLOW, result->reason, NULL);
        if ((result->status == STATUS_FAILED || result->status == STATUS_BASE_FAILED) &&
            !worst_result) {
            worst =
                unmeasured(PROBE_BROKEN,
                           text_format(comparer->arena, "cannot be measured: %s", result->reason),
                           result->log);
            continue;
        }
        bool has_both = result->status != STATUS_NEW && result->status != STATUS_REMOVED &&
                        result->status != STATUS_FAILED;
        VEC_EACH (metric, &result->metrics) {
            bool counts =
                comparer->metric ? text_equal(metric->name, comparer->metric) : metric->gated;
            if (has_both && counts && is_wanted(comparer, result) &&
                is_worse(judge_metric(result, metric), worst)) {
                worst = judge_metric(result, metric);
                worst_result = result;
                worst_metric = metric->name;
            }
        }
    }
    if (worst_result && !comparer->metric) {
        comparer->result_name = worst_result->name;
        comparer->metric = worst_metric;
        if (worst_result->parent && worst.state == PROBE_SLOW)
            event_note(comparer->request->events, "following %s, its %s", worst_result->name,
                       worst_metric);
        comparer->whole = worst.worsening;
        narrow_to_row(comparer, worst_result);
    }
    return worst;
}

// A step need not be settled against the threshold when it is plainly far from the whole slowdown.
static bool is_far_from_slow(const Comparer *comparer, const MetricTally *metric) {
    const Judgement *judgement = &metric->judgement;
    Better better = metric->criteria.better;
    return text_equal(metric->name, comparer->metric) && judgement->rounds &&
           worsening(better, judgement->change) <= log1p(metric->criteria.threshold) &&
           worsening(better, judgement->interval[0]) < comparer->whole / 2 &&
           worsening(better, judgement->interval[1]) < comparer->whole / 2;
}

// Between the two ends, one red row is enough to follow.
static bool is_enough(const void *context, const Tally *tally) {
    const Comparer *comparer = context;
    if (tally->rounds < tally_required_rounds(tally))
        return false;
    VEC_EACH (row, &tally->rows) {
        if (comparer->row && !text_equal(row->row, comparer->row))
            continue;
        if (!comparer->metric && row_is_beyond_doubt(row) && !row->failure.happened)
            return true;
        VEC_EACH (metric, &row->metrics)
            if (is_far_from_slow(comparer, metric))
                return true;
    }
    return false;
}

// Passes events on with the two commits' names in front.
typedef struct {
    const EventSink *sink;
    const char *commits;
} Relay;

static void relay_event(void *context, const Event *event) {
    const Relay *relay = context;
    Arena arena = {0};
    Event named = *event;
    named.text = text_format(&arena, "%s: %s", relay->commits, event->text);
    if (relay->sink && relay->sink->receive)
        relay->sink->receive(relay->sink->context, &named);
    arena_free(&arena);
}

static bool measure(Comparer *comparer, const char *base, const char *candidate,
                    Comparison *comparison, Error *error) {
    const BisectRequest *request = comparer->request;
    Arena *arena = comparer->arena;
    Relay relay = {request->events,
                   text_format(arena, "%s against %s", repo_short_id(arena, candidate),
                               repo_short_id(arena, base))};
    RoundsRequest rounds = {.terms = {.benchmark = &comparer->benchmark,
                                      .confidence = request->plan->policy.confidence,
                                      .policy_size = 1,
                                      .acceptances = &(Acceptances){0},
                                      .seed = request->seed + comparer->comparisons++ % 1000,
                                      .budget = comparer->benchmark.time_budget,
                                      .deadline = request->deadline,
                                      .is_enough = is_enough,
                                      .context = comparer,
                                      .partial = comparer->row != NULL},
                            .workspaces = comparer->arms.workspaces,
                            .events = &(EventSink){relay_event, &relay}};
    if (comparer->row)
        VEC_PUSH(arena, &rounds.terms.rows, comparer->row);
    BenchmarkResults results = {0};
    if (!rounds_run(arena, &rounds, &results, error))
        return false;
    *comparison = judge_results(comparer, &results);
    return true;
}

// An old commit may also lack a submodule that can no longer be had. `base` is NULL unless it is
// the one that failed.
static bool note_unbuilt(Arena *arena, const char *base, Comparison *comparison,
                         const Error *error) {
    if (error->kind != ERROR_BUILD && error->kind != ERROR_REPOSITORY)
        return false;
    const char *reason = error->kind == ERROR_BUILD
                             ? "does not build"
                             : text_format(arena, "cannot be checked out: %s", error->message);
    if (base)
        reason = text_format(arena, "cannot be set against %s, which %s",
                             repo_short_id(arena, base), reason);
    *comparison = unmeasured(PROBE_BROKEN, reason, text_copy(arena, error->detail));
    comparison->unbuilt = true;
    return true;
}

bool comparer_compare(Comparer *comparer, const char *base, const char *revision,
                      Comparison *comparison, Error *error) {
    Arms *arms = &comparer->arms;
    if (!get_arm(comparer, revision, ARM_CANDIDATE, error))
        return note_unbuilt(comparer->arena, NULL, comparison, error);
    if (!get_arm(comparer, base, ARM_BASE, error) || !get_arm(comparer, base, ARM_CONTROL, error))
        return note_unbuilt(comparer->arena, base, comparison, error);
    // The first comparison is of the two ends, which differ in all that the search will meet.
    Origins origins = origins_of(comparer->arena, &comparer->request->plan->changed_paths, arms);
    if (!comparer->comparisons &&
        !provenance_require(&origins, &comparer->benchmark, comparer->row, error))
        return false;
    arms->builds.watched = (Strings){0};
    if (!measure(comparer, base, revision, comparison, error))
        return false;
    if (comparer->request->deadline > 0 && clock_now() >= comparer->request->deadline) {
        error_set(error, ERROR_MEASUREMENT, "--deadline passed before the search was done");
        return HINT(error, "allow more time, or start from commits that lie closer together");
    }
    return true;
}
