#include "build/side_by_side.h"

#include "base/overlap.h"
#include "proc/machine.h"

#define SHORTEST_BUILD 1.0
#define MOST_ENTRIES_READ 8
// Of a processor, that two builds may lack and still gain.
#define TOLERATED_SHORTAGE 0.5

typedef struct {
    Builds *builds;
    const Recipe *recipe;
    Revision revision;
    Arm slot;
} Task;

// Only a build that wrote nothing outside its folders, and used no server, is ever kept.
static bool has_room(const Builds *builds, const char *key_start) {
    SCOPED Arena arena = {0};
    Strings entries = cache_entries(&arena, &builds->cache, key_start);
    double processors = machine_free_cores() + TOLERATED_SHORTAGE;
    bool is_long = false;
    for (size_t i = 0; i < entries.count && i < MOST_ENTRIES_READ; i++) {
        Manifest manifest;
        if (!cache_read_manifest(&arena, entries.items[i], &manifest) ||
            manifest.seconds < SHORTEST_BUILD)
            continue;
        if (2 * manifest.cpu > processors * manifest.seconds)
            return false;
        is_long = true;
    }
    return is_long;
}

// The second of Cargo's builds takes its dependencies from the first.
static bool uses_cargo(Builds *builds, Revision candidate, const Recipe *recipe) {
    Listing files = {0};
    bool uses = !build_list_files(builds, candidate, recipe, ARM_CANDIDATE, &files, &(Error){0});
    VEC_EACH (file, &files)
        uses |= text_ends_with(file->path, "Cargo.toml");
    return uses;
}

static bool run_task(void *tasks, size_t index, Error *error) {
    const Task *task = (const Task *)tasks + index;
    return build_get(task->builds, task->revision, task->recipe, task->slot, &(Workspace){0},
                     error);
}

void builds_try_side_by_side(Builds *builds, const Build *base, Revision candidate,
                             const Recipe *recipe) {
    if (!base->key_start || !has_room(builds, base->key_start) ||
        uses_cargo(builds, candidate, recipe))
        return;
    Task tasks[] = {{builds, recipe, candidate, ARM_CANDIDATE},
                    {builds, recipe, base->revision, ARM_BASE}};
    size_t first = builds->made.count;
    bool sound = overlap_each(COUNT_OF(tasks), run_task, tasks, &(Error){0});
    for (size_t i = first; i < builds->made.count; i++)
        sound &= builds->made.items[i]->inputs_known;
    if (sound)
        return;
    event_note(builds->events, "starting again, in case the two builds hindered each other");
    while (builds->made.count > first)
        scratch_close(&builds->made.items[--builds->made.count]->scratch);
}
