#include "diagnose/explain/causes.h"

#include "model/units.h"

#include <math.h>
#include <stdlib.h>

// A part that holds this much of a growth stands for it.
#define MOST 0.6
// A function with less of the run than this has not been seen to run.
#define UNSEEN_SHARE 0.01
#define SLOWER_CHANCE 0.01
// JSON readers limit nesting.
#define TREE_DEPTH_LIMIT 100

typedef struct {
    Arena *arena, *scratch;
    const Blame *blame;
    const Evidence *evidence;
    const Cost *means[ARM_COUNT];
    bool counts_calls, idles;
} Writer;

static const char *copy_if_set(Arena *arena, const char *text) {
    return text ? text_copy(arena, text) : NULL;
}

static Cost function_cost(const Writer *writer, Arm arm, size_t function) {
    Cost sum = {0};
    for (size_t node = 1; node < writer->evidence->tree.nodes.count; node++)
        if (writer->evidence->tree.nodes.items[node].frame == function)
            cost_add(&sum, writer->means[arm][node]);
    return sum;
}

// Where under a function its growth lies.
typedef struct {
    Cost total;
    size_t callee; // the function it calls that grew most, or NO_GROUP
    double in_callee;
} Whereabouts;

static Whereabouts find_whereabouts(const Writer *writer, const Suspect *suspect) {
    const Evidence *evidence = writer->evidence;
    const Cost *growths = growth_of_nodes(&writer->blame->test, suspect->growth.levelled);
    size_t *callees = ARENA_ARRAY(writer->scratch, size_t, evidence->tree.nodes.count);
    double *by_callee = ARENA_ARRAY(writer->scratch, double, evidence->functions.count);
    Whereabouts found = {.callee = NO_GROUP};
    callees[PROFILE_ROOT] = NO_GROUP;
    for (size_t i = 1; i < evidence->tree.nodes.count; i++) {
        const ProfileNode *node = &evidence->tree.nodes.items[i];
        bool is_own = writer->blame->owners[i] == suspect->function;
        callees[i] = !is_own || node->frame == suspect->function ? NO_GROUP
                     : callees[node->parent] != NO_GROUP         ? callees[node->parent]
                                                                 : node->frame;
        if (is_own)
            cost_add(&found.total, growths[i]);
        if (callees[i] != NO_GROUP)
            by_callee[callees[i]] += cost_seconds(growths[i]);
    }
    for (size_t function = 0; function < evidence->functions.count; function++) {
        if (by_callee[function] > found.in_callee) {
            found.callee = function;
            found.in_callee = by_callee[function];
        }
    }
    return found;
}

static bool was_seen(const Writer *writer, const SourcePlace *place) {
    for (size_t i = 0; i < writer->evidence->functions.count; i++) {
        const SourcePlace *known = &writer->evidence->functions.items[i].place;
        if (text_equal(known->file, place->file) &&
            text_equal(function_short_name(known->function), place->function))
            return cost_seconds(function_cost(writer, ARM_CANDIDATE, i)) >
                   UNSEEN_SHARE * writer->blame->yardstick;
    }
    return false;
}

// Samples can miss a small function altogether: inlined without debug information, or too short for
// Python to look at its signals. Its time then shows in its caller.
static const SourcePlace *unseen_changed_callee(const Writer *writer, const SourcePlace *caller) {
    SourcePlaces callees = sources_changed_callees(writer->evidence->sources, caller);
    const SourcePlace *only = NULL;
    VEC_EACH (callee, &callees) {
        if (was_seen(writer, callee))
            continue;
        if (only)
            return NULL;
        only = callee;
    }
    return only;
}

// The function to name, which may be one that the suspect calls.
static const SourcePlace *choose_place(const Writer *writer, const Suspect *suspect,
                                       const Whereabouts *where, size_t *counted, Strings *notes) {
    Arena *arena = writer->arena;
    const SourcePlace *place = &writer->evidence->functions.items[suspect->function].place;
    double growth = cost_seconds(where->total);
    if (where->callee != NO_GROUP && where->in_callee > MOST * growth) {
        const SourcePlace *callee = &writer->evidence->functions.items[where->callee].place;
        if (callee->one_sided && where->in_callee < growth / MOST) {
            VEC_PUSH(arena, notes, text_format(arena, "new, and called from %s", place->function));
            *counted = where->callee;
            return callee;
        }
        VEC_PUSH(arena, notes,
                 text_format(arena, "the time is spent in its calls to %s", callee->function));
        return place;
    }
    const SourcePlace *unseen =
        place->changed || writer->counts_calls ? NULL : unseen_changed_callee(writer, place);
    if (unseen)
        VEC_PUSH(arena, notes,
                 text_format(arena,
                             "inlined or too brief to sample: the time shows in its caller %s",
                             place->function));
    return unseen ? unseen : place;
}

static Cause describe_cause(const Writer *writer, const Suspect *suspect, double slowdown) {
    Arena *arena = writer->arena;
    Whereabouts where = find_whereabouts(writer, suspect);
    Strings notes = {0};
    size_t counted = suspect->function;
    const SourcePlace *place = choose_place(writer, suspect, &where, &counted, &notes);
    Cause cause = {.function = text_copy(arena, place->function),
                   .file = copy_if_set(arena, place->file),
                   .line = place->line,
                   .share = suspect->growth.mean / slowdown,
                   .seconds = suspect->growth.mean,
                   .source_changed = place->changed,
                   .source_unknown = place->unknown,
                   .waiting = where.total.waiting > where.total.cpu,
                   .base_calls = NAN,
                   .candidate_calls = NAN};
    if (writer->counts_calls) {
        cause.base_calls = round(function_cost(writer, ARM_BASE, counted).calls);
        cause.candidate_calls = round(function_cost(writer, ARM_CANDIDATE, counted).calls);
    }
    if (cause.waiting)
        VEC_PUSH(arena, &notes, "the extra time is waiting, not CPU");
    if (place->changed_constant)
        VEC_PUSH(arena, &notes,
                 text_format(arena, "it uses %s, which changed", place->changed_constant));
    if (suspect->tentative)
        VEC_PUSH(arena, &notes, "likely: too few profiles were taken to be sure");
    cause.note = notes.count ? text_join(arena, &notes, "; ") : NULL;
    return cause;
}

static int compare_by_growth(const void *left, const void *right) {
    const CallNode *first = left, *second = right;
    if (first->slower != second->slower)
        return second->slower - first->slower;
    double first_size = first->candidate - (first->slower ? first->base : 0);
    double second_size = second->candidate - (second->slower ? second->base : 0);
    return (first_size < second_size) - (first_size > second_size);
}

// A server that works longer waits less for work, which must not be drawn as a gain. So its only
// waits in the tree are those of a cause.
static double drawn_seconds(const Writer *writer, size_t node, Cost cost) {
    bool with_waiting = !writer->idles;
    VEC_EACH (suspect, &writer->blame->suspects)
        with_waiting |= writer->blame->owners[node] == suspect->function;
    return with_waiting ? cost_seconds(cost) : cost.cpu;
}

static CallNode *make_nodes(const Writer *writer) {
    const Blame *blame = writer->blame;
    const Profile *tree = &writer->evidence->tree;
    bool levelled = blame->suspects.count ? blame->suspects.items[0].growth.levelled : true;
    const Cost *own_growths = growth_of_nodes(&blame->test, levelled);
    const Growth *growths = growth_of_subtrees(&blame->test);
    CallNode *nodes = ARENA_ARRAY(writer->scratch, CallNode, tree->nodes.count);
    for (size_t i = tree->nodes.count; i-- > 0;) {
        CallNode *node = &nodes[i];
        double base = drawn_seconds(writer, i, writer->means[ARM_BASE][i]);
        node->base += base;
        node->candidate += fmax(base + drawn_seconds(writer, i, own_growths[i]), 0);
        bool has_calls = writer->counts_calls && i != PROFILE_ROOT;
        node->base_calls = has_calls ? round(writer->means[ARM_BASE][i].calls) : NAN;
        node->candidate_calls = has_calls ? round(writer->means[ARM_CANDIDATE][i].calls) : NAN;
        if (i == PROFILE_ROOT)
            break;
        nodes[tree->nodes.items[i].parent].base += node->base;
        nodes[tree->nodes.items[i].parent].candidate += node->candidate;
    }
    // Each cause's own nodes grew, whatever a test of one of them alone says, and so did their
    // callers.
    bool *carries_cause = ARENA_ARRAY(writer->scratch, bool, tree->nodes.count);
    for (size_t i = tree->nodes.count; i-- > 0 && blame->suspects.count;) {
        double growth = nodes[i].candidate - nodes[i].base;
        VEC_EACH (suspect, &blame->suspects)
            carries_cause[i] |=
                blame->owners[i] == suspect->function && growth > suspect->growth.mean / 4;
        carries_cause[tree->nodes.items[i].parent] |= carries_cause[i];
        nodes[i].slower = growth > UNSEEN_SHARE * blame->yardstick &&
                          (carries_cause[i] ||
                           (growths[i].chance < SLOWER_CHANCE && growth > 0.05 * nodes[i].base));
    }
    return nodes;
}

static CallNode describe_tree(const Writer *writer, double least_share) {
    const Profile *tree = &writer->evidence->tree;
    CallNode *nodes = make_nodes(writer);
    int *depths = ARENA_ARRAY(writer->scratch, int, tree->nodes.count);
    for (size_t i = 1; i < tree->nodes.count; i++)
        depths[i] = depths[tree->nodes.items[i].parent] + 1;
    nodes[PROFILE_ROOT].function = "(all)";
    // Children come later, so going backwards finishes each node before it is copied.
    for (size_t i = tree->nodes.count; i-- > 0;) {
        CallNode *node = &nodes[i];
        if (node->children.count)
            qsort(node->children.items, node->children.count, sizeof(CallNode), compare_by_growth);
        if (i == PROFILE_ROOT || depths[i] > TREE_DEPTH_LIMIT ||
            fmax(node->base, node->candidate) <= least_share * writer->blame->yardstick)
            continue;
        const SourcePlace *place = &evidence_function_at(writer->evidence, i)->place;
        node->function = text_copy(writer->arena, place->function);
        node->file = copy_if_set(writer->arena, place->file);
        node->line = place->line;
        node->source_changed = place->changed;
        VEC_PUSH(writer->arena, &nodes[tree->nodes.items[i].parent].children, *node);
    }
    return nodes[PROFILE_ROOT];
}

static const char *summarise(Arena *arena, const Blame *blame, const Explanation *explanation) {
    size_t pairs = blame->test.evidence->pairs.count;
    if (!explanation->causes.count) {
        const char *format = blame->settled ? "No function is slower beyond noise"
                                            : "Time ran out with no function slower beyond noise";
        return text_format(arena, "%s in %zu pair%s of profiles.", format, pairs,
                           text_plural(pairs));
    }
    const Cause *first = &explanation->causes.items[0];
    const char *place = !first->file  ? ""
                        : first->line ? text_format(arena, " (%s:%d)", first->file, first->line)
                                      : text_format(arena, " (%s)", first->file);
    return text_format(
        arena, "%s%s %s%s %s more per %s, %.0f%% of the slowdown%s; its source %s.",
        first->function, place, blame->suspects.items[0].tentative ? "probably " : "",
        first->waiting ? "waits" : "takes", quantity_format(arena, first->seconds, UNIT_SECONDS),
        explanation->per_operation ? "operation" : "run", first->share * 100,
        first->waiting ? ", which is waiting, not CPU" : "",
        first->source_changed   ? "changed"
        : first->source_unknown ? "was not found"
                                : "did not change");
}

void causes_describe(Arena *arena, const Blame *blame, bool counts_calls, bool idles,
                     double least_share, double operation_seconds, Explanation *explanation) {
    Writer writer = {arena, blame->test.arena, blame, blame->test.evidence,
                     {0},   counts_calls,      idles};
    EACH_PROFILED_ARM(arm)
    writer.means[arm] = evidence_mean_costs(writer.scratch, writer.evidence, arm);
    explanation->per_operation = operation_seconds > 0 && blame->yardstick > 0;
    double named = 0;
    VEC_EACH (suspect, &blame->suspects)
        named += suspect->growth.mean;
    double slowdown = fmax(named, blame->total.mean - 2 * blame->total.error);
    VEC_EACH (suspect, &blame->suspects) {
        Cause cause = describe_cause(&writer, suspect, slowdown);
        if (explanation->per_operation)
            cause.seconds *= operation_seconds / blame->yardstick;
        VEC_PUSH(arena, &explanation->causes, cause);
    }
    explanation->tree = describe_tree(&writer, least_share);
    explanation->pairs = (int)writer.evidence->pairs.count;
    explanation->summary = summarise(arena, blame, explanation);
}
