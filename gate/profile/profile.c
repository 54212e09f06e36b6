#include "profile/profile.h"

#include <stdio.h>

Profile profile_new(Arena *arena) {
    Profile profile = {.arena = arena};
    VEC_PUSH(arena, &profile.nodes, (ProfileNode){0});
    return profile;
}

static const char *copy_if_set(Arena *arena, const char *text) {
    return text && *text ? text_copy(arena, text) : NULL;
}

size_t profile_frame(Profile *profile, Frame frame) {
    Arena *arena = profile->arena;
    char key[2048];
    (void)snprintf(key, sizeof key, "%d %p\t%s\t%s\t%s\t%s", frame.line, (const void *)frame.units,
                   text_or_empty(frame.token), frame.function, text_or_empty(frame.file),
                   text_or_empty(frame.module));
    size_t index = profile->frames.count;
    if (map_find(&profile->frame_index, key, &index))
        return index;
    frame.function = text_copy(arena, frame.function);
    frame.file = copy_if_set(arena, frame.file);
    frame.module = copy_if_set(arena, frame.module);
    frame.class_name = copy_if_set(arena, frame.class_name);
    frame.token = copy_if_set(arena, frame.token);
    VEC_PUSH(arena, &profile->frames, frame);
    map_put(arena, &profile->frame_index, text_copy(arena, key), index);
    return index;
}

size_t profile_child(Profile *profile, size_t parent, size_t frame) {
    char key[48];
    (void)snprintf(key, sizeof key, "%zx %zx", parent, frame);
    size_t index = profile->nodes.count;
    if (map_find(&profile->child_index, key, &index))
        return index;
    VEC_PUSH(profile->arena, &profile->nodes, (ProfileNode){.parent = parent, .frame = frame});
    map_put(profile->arena, &profile->child_index, text_copy(profile->arena, key), index);
    return index;
}

void profile_charge(Profile *profile, size_t node, Cost cost) {
    cost_add(&profile->nodes.items[node].cost, cost);
}

Cost profile_total(const Profile *profile) {
    Cost total = {0};
    VEC_EACH (node, &profile->nodes)
        cost_add(&total, node->cost);
    return total;
}

void profile_add(Profile *profile, const Profile *source, double waiting_factor) {
    Arena scratch = {0};
    size_t *frames = ARENA_ARRAY(&scratch, size_t, source->frames.count);
    size_t *nodes = ARENA_ARRAY(&scratch, size_t, source->nodes.count);
    for (size_t i = 0; i < source->frames.count; i++)
        frames[i] = profile_frame(profile, source->frames.items[i]);
    for (size_t i = 0; i < source->nodes.count; i++) {
        ProfileNode node = source->nodes.items[i];
        if (i != PROFILE_ROOT)
            nodes[i] = profile_child(profile, nodes[node.parent], frames[node.frame]);
        node.cost.waiting *= waiting_factor;
        profile_charge(profile, nodes[i], node.cost);
    }
    arena_free(&scratch);
}

void cost_add(Cost *sum, Cost cost) {
    sum->cpu += cost.cpu;
    sum->waiting += cost.waiting;
    sum->calls += cost.calls;
}

double cost_seconds(Cost cost) {
    return cost.cpu + cost.waiting;
}
