// The exact modes. One pair with every call timed shows who calls whom; `levelwise` and
// `until-source-change` then choose which functions to go on timing. An untimed function's time is
// its caller's.
#include "diagnose/explain/inquiry.h"

// A level is judged on this many pairs: fewer when a function stands out.
#define LEAST_LEVEL_PAIRS 4
#define MOST_LEVEL_PAIRS 8
#define STANDS_OUT_CHANCE 0.01
#define DIFFERS_CHANCE 0.1
#define LEAST_GROWTH_SHARE 0.02
// A function with this much of the run has too little beside it to be compared with, so it is
// opened without a test.
#define DOMINANT_SHARE 0.6

// The calls that the first pair saw. The arrays are by function.
typedef struct {
    Profile tree;
    size_t count;
    bool *timed, *dominant;
} CallGraph;

static CallGraph graph_of(Inquiry *inquiry) {
    const Evidence *evidence = &inquiry->evidence;
    CallGraph graph = {.tree = evidence->tree, .count = evidence->functions.count};
    graph.timed = ARENA_ARRAY(inquiry->arena, bool, graph.count);
    graph.dominant = ARENA_ARRAY(inquiry->arena, bool, graph.count);
    Cost *costs = evidence_mean_costs(inquiry->arena, evidence, ARM_CANDIDATE);
    for (size_t node = graph.tree.nodes.count; node-- > 1;)
        cost_add(&costs[graph.tree.nodes.items[node].parent], costs[node]);
    for (size_t node = 1; node < graph.tree.nodes.count; node++)
        graph.dominant[graph.tree.nodes.items[node].frame] |=
            cost_seconds(costs[node]) > DOMINANT_SHARE * cost_seconds(costs[PROFILE_ROOT]);
    return graph;
}

static bool time_only(Inquiry *inquiry, const CallGraph *graph, Error *error) {
    inquiry_restart(inquiry);
    EACH_PROFILED_ARM(arm) {
        Strings tokens = {0};
        for (size_t function = 0; function < graph->count; function++)
            VEC_EACH (token, &inquiry->evidence.functions.items[function].tokens[arm])
                if (graph->timed[function])
                    VEC_PUSH(inquiry->arena, &tokens, *token);
        if (!recorder_limit_to(&inquiry->runner.recorders[arm], &tokens, error))
            return false;
    }
    return true;
}

// Times the callees of the marked functions, and of any dominant one among those. Returns how many
// are newly timed.
static size_t open_callees(CallGraph *graph, const bool *marked) {
    size_t opened = 0;
    for (size_t i = 1; i < graph->tree.nodes.count; i++) {
        const ProfileNode *node = &graph->tree.nodes.items[i];
        size_t caller = graph->tree.nodes.items[node->parent].frame;
        bool opens = node->parent == PROFILE_ROOT ||
                     (graph->timed[caller] && (marked[caller] || graph->dominant[caller]));
        opened += opens && !graph->timed[node->frame];
        graph->timed[node->frame] |= opens;
    }
    return opened;
}

// Marks the functions that grew, without the callees that are timed already. True when one surely
// did; until then, all that may have are marked.
static bool mark_differing(const Inquiry *inquiry, size_t count, bool *marked) {
    const Blame *blame = &inquiry->blame;
    const Profile *tree = &inquiry->evidence.tree;
    size_t *groups = ARENA_ARRAY(blame->test.arena, size_t, tree->nodes.count);
    for (size_t node = 0; node < tree->nodes.count; node++)
        groups[node] = node != PROFILE_ROOT && tree->nodes.items[node].frame < count
                           ? tree->nodes.items[node].frame
                           : NO_GROUP;
    const Growth *growths = growth_of_groups(&blame->test, groups, count);
    bool stands_out = false;
    double least = LEAST_GROWTH_SHARE * blame->yardstick;
    for (size_t function = 0; function < count; function++)
        stands_out |=
            growths[function].mean > least && growths[function].chance < STANDS_OUT_CHANCE;
    for (size_t function = 0; function < count; function++) {
        Growth growth = growths[function];
        marked[function] = stands_out ? growth.mean > least && growth.chance < DIFFERS_CHANCE
                                      : growth.mean + 2 * growth.error > least;
    }
    return stands_out;
}

static bool descend(Inquiry *inquiry, CallGraph *graph, Error *error) {
    bool *marked = ARENA_ARRAY(inquiry->arena, bool, graph->count);
    for (int level = 1; open_callees(graph, marked) > 0; level++) {
        size_t timed = 0;
        for (size_t function = 0; function < graph->count; function++)
            timed += graph->timed[function];
        event_note(inquiry->request->events, "step %d: timing %zu of %zu functions", level, timed,
                   graph->count);
        if (!time_only(inquiry, graph, error))
            return false;
        for (size_t pairs = 1; pairs <= MOST_LEVEL_PAIRS; pairs++) {
            if (!inquiry_add_pair(inquiry, error))
                return false;
            bool stands_out = mark_differing(inquiry, graph->count, marked);
            if (!inquiry_has_time(inquiry) || (pairs >= LEAST_LEVEL_PAIRS && stands_out))
                break;
        }
        if (!inquiry_has_time(inquiry))
            break;
    }
    return true;
}

// True when any changed function was called.
static bool mark_paths_to_changes(const Inquiry *inquiry, CallGraph *graph) {
    bool *leads = ARENA_ARRAY(inquiry->arena, bool, graph->tree.nodes.count);
    for (size_t i = graph->tree.nodes.count; i-- > 1;) {
        const ProfileNode *node = &graph->tree.nodes.items[i];
        leads[i] |= inquiry->evidence.functions.items[node->frame].place.changed;
        leads[node->parent] |= leads[i];
        graph->timed[node->frame] |= leads[i];
    }
    return leads[PROFILE_ROOT];
}

static bool refuse_untimed(const Inquiry *inquiry, Error *error) {
    const ExplainRequest *request = inquiry->request;
    const char *mode = explain_mode_names[request->mode];
    VEC_EACH (runtime, &inquiry->runner.recorders[ARM_CANDIDATE].runtimes) {
        if (!runtime->profiler->has_exact_mode) {
            error_set(error, ERROR_USAGE, "--mode %s cannot time the calls of %s", mode,
                      runtime->profiler->name);
            return HINT(error, "use --mode sampling");
        }
    }
    error_set(error, ERROR_MEASUREMENT, "--mode %s found no calls to time in %s", mode,
              request->benchmark->name);
    return HINT(error, "build native code with -finstrument-functions and link it dynamically, or "
                       "use --mode sampling, which needs no rebuild");
}

bool inquiry_time_calls(Inquiry *inquiry, const char **remark, Error *error) {
    if (!inquiry_add_pair(inquiry, error))
        return false;
    EACH_PROFILED_ARM(arm)
    if (!inquiry->evidence.pairs.items[0].arms[arm].count)
        return refuse_untimed(inquiry, error);
    CallGraph graph = graph_of(inquiry);
    if (inquiry->request->mode == EXPLAIN_LEVELWISE && !descend(inquiry, &graph, error))
        return false;
    if (inquiry->request->mode == EXPLAIN_UNTIL_SOURCE_CHANGE) {
        if (!mark_paths_to_changes(inquiry, &graph)) {
            *remark = "The benchmark calls no function whose source changed, so there is no path "
                      "to follow.";
            return true;
        }
        if (!time_only(inquiry, &graph, error))
            return false;
    }
    return inquiry_settle(inquiry, error);
}
