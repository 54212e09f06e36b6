#include "footprint/journal.h"

#include "base/files.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define JOURNAL_LIMIT (512 * MIB)
#define TMP_NAME "{tmp}/"

static const char *const kind_names[] = {
    "probe",  "measure", "read",   "load",  "keep", "write",   "run",   "call", "start", "ready",
    "thread", "unpack",  "unsure", "quote", "bind", "connect", "doubt", "link", "poll",
};

char *journal_path(Arena *arena, const Recording *recording) {
    return path_join(arena, recording->folder, "journal");
}

int journal_open(const Recording *recording) {
    Arena arena = {0};
    int journal = open(journal_path(&arena, recording), O_WRONLY | O_APPEND | O_CLOEXEC);
    arena_free(&arena);
    return journal;
}

bool journal_write(int journal, Record record) {
    Arena arena = {0};
    const char *text =
        text_format(&arena, "%s\t%s\t%" PRIu64 "\t%" PRIu64 "\t%s\t%s", kind_names[record.kind],
                    record.tracer ? record.tracer : "", record.thread, record.digest,
                    record.name ? text_replace(&arena, record.name, "\t", " ") : "",
                    record.path ? record.path : "");
    bool written = fd_write_all(journal, text, strlen(text) + 1);
    arena_free(&arena);
    return written;
}

static bool parse_record(char *text, Record *record) {
    char *fields[5];
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        fields[i] = strsep(&text, "\t");
        if (!text)
            return false;
    }
    size_t kind = 0;
    while (kind < COUNT_OF(kind_names) && !text_equal(fields[0], kind_names[kind]))
        kind++;
    *record = (Record){
        (RecordKind)kind, fields[1], strtoull(fields[2], NULL, 10), strtoull(fields[3], NULL, 10),
        fields[4],        text};
    return kind < COUNT_OF(kind_names);
}

bool journal_read(Arena *arena, const Recording *recording, Records *records) {
    Bytes content;
    Error error;
    if (!file_read(arena, journal_path(arena, recording), JOURNAL_LIMIT, &content, &error))
        return false;
    for (size_t at = 0; at < content.size;) {
        char *text = content.data + at;
        at += strlen(text) + 1;
        Record record;
        if (at > content.size || !parse_record(text, &record))
            return false;
        VEC_PUSH(arena, records, record);
    }
    return true;
}

const char *own_name(Arena *arena, const Recording *recording, const char *path) {
    const char *name = path_within(path, recording->own_folders.items[0]);
    if (name)
        return text_starts_with(name, TMP_NAME) ? text_format(arena, "./%s", name) : name;
    name = path_within(path, recording->own_folders.items[1]);
    return name ? text_format(arena, TMP_NAME "%s", name) : NULL;
}

bool is_own_path(const Recording *recording, const char *path) {
    return path_within(path, recording->own_folders.items[0]) ||
           path_within(path, recording->own_folders.items[1]);
}

const char *footprint_path(Arena *arena, const char *tree, const char *tmp, const char *name) {
    return text_starts_with(name, TMP_NAME) ? path_join(arena, tmp, name + strlen(TMP_NAME))
                                            : path_join(arena, tree, name);
}

const char *path_of_own_name(Arena *arena, const Recording *recording, const char *name) {
    const char *const *folders = recording->own_folders.items;
    return footprint_path(arena, folders[0], folders[1], name);
}
