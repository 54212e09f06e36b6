#include "diagnose/explain/evidence.h"

Evidence evidence_new(Arena *arena, Sources *sources) {
    return (Evidence){.arena = arena, .sources = sources, .tree = profile_new(arena)};
}

void evidence_restart(Evidence *evidence) {
    evidence->tree = profile_new(evidence->arena);
    evidence->pairs.count = 0;
}

void evidence_begin_pair(Evidence *evidence) {
    VEC_PUSH(evidence->arena, &evidence->pairs, (RunPair){0});
}

// Overloads share a name. Show the one that changed, where the candidate has it.
static size_t function_for_place(Evidence *evidence, Arm arm, SourcePlace place) {
    Arena *arena = evidence->arena;
    const char *key = text_format(arena, "%s\t%s", place.function, text_or_empty(place.file));
    size_t index = evidence->functions.count;
    if (!map_find(&evidence->function_index, key, &index)) {
        map_put(arena, &evidence->function_index, key, index);
        VEC_PUSH(arena, &evidence->functions, (Function){.place = place});
    }
    SourcePlace *known = &evidence->functions.items[index].place;
    if (place.changed > known->changed || (place.changed == known->changed && arm == ARM_CANDIDATE))
        *known = place;
    return index;
}

static size_t function_for_frame(Evidence *evidence, Arena *scratch, Arm arm, const Frame *frame) {
    const char *key =
        text_format(scratch, "%d %d %p\t%s\t%s\t%s\t%s", arm, frame->line,
                    (const void *)frame->units, frame->function, text_or_empty(frame->file),
                    text_or_empty(frame->module), text_or_empty(frame->token));
    size_t index = 0;
    if (map_find(&evidence->frame_index, key, &index))
        return index;
    Arena *arena = evidence->arena;
    index = function_for_place(evidence, arm, sources_locate(evidence->sources, arm, frame));
    map_put(arena, &evidence->frame_index, text_copy(arena, key), index);
    if (frame->token)
        VEC_PUSH(arena, &evidence->functions.items[index].tokens[arm],
                 text_copy(arena, frame->token));
    return index;
}

bool *evidence_project_frames(Evidence *evidence, Arena *scratch, Arm arm, const Profile *profile) {
    bool *own = ARENA_ARRAY(scratch, bool, profile->frames.count);
    for (size_t i = 0; i < profile->frames.count; i++) {
        size_t function = function_for_frame(evidence, scratch, arm, &profile->frames.items[i]);
        const SourcePlace *place = &evidence->functions.items[function].place;
        own[i] = place->in_project && place->definition;
    }
    return own;
}

static void add_run(Evidence *evidence, Arm arm, const Profile *profile) {
    Arena scratch = {0};
    Charges *charges = &vec_last(&evidence->pairs)->arms[arm];
    size_t *functions = ARENA_ARRAY(&scratch, size_t, profile->frames.count);
    size_t *nodes = ARENA_ARRAY(&scratch, size_t, profile->nodes.count);
    size_t *depths = ARENA_ARRAY(&scratch, size_t, profile->nodes.count);
    for (size_t i = 0; i < profile->frames.count; i++)
        functions[i] = function_for_frame(evidence, &scratch, arm, &profile->frames.items[i]);
    for (size_t i = 1; i < profile->nodes.count; i++) {
        const ProfileNode *node = &profile->nodes.items[i];
        size_t parent = nodes[node->parent], function = functions[node->frame];
        bool recurses =
            parent != PROFILE_ROOT && evidence->tree.nodes.items[parent].frame == function;
        bool stays = recurses || depths[node->parent] == PROFILE_DEPTH_LIMIT;
        depths[i] = depths[node->parent] + !stays;
        nodes[i] = stays ? parent : profile_child(&evidence->tree, parent, function);
        if (cost_seconds(node->cost) > 0 || node->cost.calls > 0)
            VEC_PUSH(evidence->arena, charges, (Charge){nodes[i], node->cost});
    }
    arena_free(&scratch);
}

void evidence_add(Evidence *evidence, const Profile *base, const Profile *candidate) {
    add_run(evidence, ARM_BASE, base);
    add_run(evidence, ARM_CANDIDATE, candidate);
    vec_last(&evidence->pairs)->runs++;
}

const Function *evidence_function_at(const Evidence *evidence, size_t node) {
    return &evidence->functions.items[evidence->tree.nodes.items[node].frame];
}

Cost *evidence_mean_costs(Arena *arena, const Evidence *evidence, Arm arm) {
    Cost *costs = ARENA_ARRAY(arena, Cost, evidence->tree.nodes.count);
    VEC_EACH (pair, &evidence->pairs) {
        double weight = 1.0 / (double)evidence->pairs.count / pair->runs;
        VEC_EACH (charge, &pair->arms[arm]) {
            Cost cost = charge->cost;
            cost_add(&costs[charge->node],
                     (Cost){cost.cpu * weight, cost.waiting * weight, cost.calls * weight});
        }
    }
    return costs;
}
