#include "build/crates.h"

#include "base/clock.h"
#include "base/files.h"
#include "base/map.h"
#include "build/digest.h"
#include "workspace/absolute_paths.h"
#include "workspace/copy.h"

#include <string.h>
#include <sys/stat.h>

#define VENDORED ".cargo-checksum.json"

typedef struct {
    Arena *arena;
    const char *from, *made_in, *to;
    struct timespec finished;
    Map foreign; // package names, to whether every lock file gives them a source
    bool copied;
} Transfer;

// Cargo does not notice an edit to a vendored package, nor every one to its configuration.
static uint64_t digest_of_settings(Arena *arena, const FolderEntries *entries) {
    uint64_t sum = 0;
    VEC_EACH (entry, entries) {
        if (text_ends_with(entry->path, "/" VENDORED))
            sum += digest_of_folder(path_parent(arena, entry->path), false);
        else if (strstr(entry->path, "/.cargo/config"))
            sum += digest_of_path(entry->path);
    }
    return sum;
}

static void read_lock_file(Transfer *transfer, const char *path) {
    static const char start[] = "\nname = \"";
    Arena *arena = transfer->arena;
    const char *text = file_read_source(arena, path, 64 * MIB);
    if (!text || path_exists(path_join(arena, path_parent(arena, path), VENDORED)))
        return;
    while ((text = strstr(text, start))) {
        text += strlen(start);
        const char *name = text_slice(arena, text, strcspn(text, "\""));
        const char *package = text_slice(arena, text, strcspn(text, "["));
        size_t foreign = true;
        map_find(&transfer->foreign, name, &foreign);
        map_put(arena, &transfer->foreign, name, foreign && strstr(package, "\nsource = "));
    }
}

// Cargo mends the paths in what a build script printed, but not those that were compiled in.
static bool is_tied_to_place(const Transfer *transfer, const char *script) {
    Arena *arena = transfer->arena;
    char *printed = file_read_source(arena, path_join(arena, script, "output"), 64 * MIB);
    for (char *line; printed && (line = text_next_line(&printed));)
        if (strstr(line, "rustc-env=") && strstr(line, transfer->made_in))
            return true;
    const char *place = transfer->made_in;
    return path_exists(script) &&
           absolute_path_find(arena, script, (PathSearch){.paths = {&place, 1, 1}});
}

static bool copy(const Transfer *transfer, const char *path) {
    Arena *arena = transfer->arena;
    const char *to = text_format(arena, "%s%s", transfer->to, path + strlen(transfer->from));
    FolderEntries entries;
    struct stat status;
    folder_walk(arena, path, &entries);
    VEC_EACH (entry, &entries)
        if (lstat(entry->path, &status) != 0 ||
            !clock_is_before(status.st_ctim, transfer->finished))
            return false;
    Error error;
    return !path_exists(path) ||
           (folder_make(path_parent(arena, to), &error) && tree_copy_entry(path, to, &error));
}

// A unit is named PACKAGE-HASH. Its fingerprint goes last: without one, Cargo compiles it again.
static void copy_units(Transfer *transfer, const char *fingerprints) {
    Arena *arena = transfer->arena;
    const char *profile = path_parent(arena, fingerprints);
    const char *deps = path_join(arena, profile, "deps");
    Strings units = {0}, outputs = {0};
    Error error;
    if (!folder_list(arena, fingerprints, &units, &error) ||
        !folder_list(arena, deps, &outputs, &error))
        return;
    VEC_EACH (unit, &units) {
        const char *hash = strrchr(*unit, '-');
        const char *script = text_format(arena, "%s/build/%s", profile, *unit);
        size_t foreign = false;
        if (hash)
            map_find(&transfer->foreign, text_slice(arena, *unit, (size_t)(hash - *unit)),
                     &foreign);
        if (!hash || !foreign || is_tied_to_place(transfer, script))
            continue;
        bool whole = copy(transfer, script);
        VEC_EACH (output, &outputs)
            if (strstr(*output, hash))
                whole = whole && copy(transfer, path_join(arena, deps, *output));
        transfer->copied |= whole && copy(transfer, path_join(arena, fingerprints, *unit));
    }
}

bool crates_copy(const char *from, const char *made_in, struct timespec finished, const char *to) {
    Arena arena = {0};
    Transfer transfer = {&arena, from, made_in, to, finished};
    FolderEntries built, fresh;
    folder_walk(&arena, from, &built);
    VEC_EACH (entry, &built)
        if (text_ends_with(entry->path, "/Cargo.lock"))
            read_lock_file(&transfer, entry->path);
    if (transfer.foreign.count && folder_walk(&arena, to, &fresh) &&
        digest_of_settings(&arena, &built) == digest_of_settings(&arena, &fresh))
        VEC_EACH (entry, &built)
            if (text_ends_with(entry->path, "/.fingerprint"))
                copy_units(&transfer, entry->path);
    arena_free(&arena);
    return transfer.copied;
}
