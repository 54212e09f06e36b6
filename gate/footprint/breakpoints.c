// One-shot breakpoints on native functions. They are set as a file is mapped, before its
// constructors or IFUNC resolvers run. A hit is recognised by its place in the file, so a forked
// child, or a second thread that reaches the same one, needs no bookkeeping.
#include "base/files.h"
#include "footprint/code/digest.h"
#include "footprint/code/elf_image.h"
#include "footprint/tracee.h"
#include "footprint/watcher.h"

#include <elf.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAPS_LIMIT (64 * MIB)

// PAST_TRAP is how far beyond it a thread stands when it stops.
#ifdef __aarch64__
enum { MACHINE = EM_AARCH64, TRAP_CODE = TRAP_BRKPT, PAST_TRAP = 0 };
static const uint8_t trap[] = {0x00, 0x00, 0x20, 0xd4};
#else
enum { MACHINE = EM_X86_64, TRAP_CODE = SI_KERNEL, PAST_TRAP = 1 };
static const uint8_t trap[] = {0xcc};
#endif

typedef struct {
    uint64_t offset; // in the file
    const char *name;
    uint8_t replaced[sizeof trap];
    bool called;
} Entry;

typedef struct {
    const char *path;
    VEC(Entry) entries;
    bool is_foreign; // an emulator runs it, so no breakpoint would show a call
} Module;

typedef struct {
    uint64_t start, end, offset;
    Module *module;
} Mapping;
typedef VEC(Mapping) Mappings;

typedef struct Breakpoints {
    Map versions; // of files, which a setup may build anew
    VEC(Module *) modules;
    Arena latest_arena;
    pid_t latest_thread; // whose mappings are at hand
    Mappings latest;
} Breakpoints;

static const char *version_of(Arena *arena, const char *path) {
    struct stat status = {0};
    stat(path, &status);
    return text_format(arena, "%jd.%ld %jd %s", (intmax_t)status.st_mtim.tv_sec,
                       status.st_mtim.tv_nsec, (intmax_t)status.st_size, path);
}

static const char *limit_path(Arena *arena, const Recording *recording, const char *path) {
    return text_format(arena, "%s/functions-%" PRIx64, recording->agents,
                       digest_text(HASH_START, version_of(arena, path)));
}

void breakpoints_limit(Arena *arena, const Recording *recording, const char *path,
                       const Strings *functions) {
    const char *list = limit_path(arena, recording, path),
               *text = text_join(arena, functions, "\n");
    if (!path_exists(list) && !file_write(list, text, strlen(text), &(Error){0}))
        unlink(list);
}

// A file whose functions cannot be told apart has no entries, and is compared whole.
static Module *read_module(Arena *arena, const Recording *recording, const char *path) {
    Module *module = ARENA_NEW(arena, Module);
    module->path = text_copy(arena, path);
    Arena scratch = {0};
    ElfImage image;
    Error error;
    Bytes list = {0};
    Map wanted = {0};
    bool is_limited =
        file_read(&scratch, limit_path(&scratch, recording, path), MAPS_LIMIT, &list, &error);
    for (char *name; is_limited && (name = text_next_line(&list.data));)
        map_put(&scratch, &wanted, name, 0);
    if ((!is_limited || wanted.count) && elf_image_read(&scratch, path, &image, &error)) {
        module->is_foreign = image.machine != MACHINE;
        VEC_EACH (symbol, &image.symbols) {
            const ElfSection *section = symbol->section;
            if (!symbol->function || symbol->size < sizeof trap ||
                (is_limited && !map_find(&wanted, symbol->name, NULL)))
                continue;
            Entry *entry =
                VEC_PUSH(arena, &module->entries,
                         (Entry){section->file_offset + (symbol->address - section->address),
                                 text_copy(arena, symbol->name)});
            memcpy(entry->replaced, elf_bytes_at(section, symbol->address), sizeof trap);
        }
    }
    elf_sort(&module->entries);
    arena_free(&scratch);
    return module;
}

static Module *find_module(Watcher *watcher, const char *path) {
    Breakpoints *all = watcher->breakpoints;
    const char *version = version_of(watcher->scratch, path);
    size_t index = all->modules.count;
    if (!map_find(&all->versions, version, &index)) {
        map_put(watcher->arena, &all->versions, text_copy(watcher->arena, version), index);
        VEC_PUSH(watcher->arena, &all->modules,
                 read_module(watcher->arena, &watcher->recording, path));
    }
    return all->modules.items[index];
}

// The thread's private mappings of code in the arm's own files.
static bool read_mappings(Watcher *watcher, pid_t thread) {
    if (!watcher->breakpoints)
        watcher->breakpoints = ARENA_NEW(watcher->arena, Breakpoints);
    Breakpoints *all = watcher->breakpoints;
    arena_free(&all->latest_arena);
    all->latest = (Mappings){0};
    all->latest_thread = thread;
    Bytes maps;
    Error error;
    if (!file_read(watcher->scratch, text_format(watcher->scratch, "/proc/%d/maps", thread),
                   MAPS_LIMIT, &maps, &error))
        return false;
    for (char *line; (line = text_next_line(&maps.data));) { // START-END r-xp OFFSET ... PATH
        const char *path = strchr(line, '/');
        if (!path || !is_own_path(&watcher->recording, path))
            continue;
        Mapping mapping = {.start = strtoull(line, &line, 16)};
        mapping.end = strtoull(line + 1, &line, 16);
        if (line[3] != 'x' || line[4] != 'p')
            continue;
        mapping.offset = strtoull(line + 5, NULL, 16);
        mapping.module = find_module(watcher, path);
        VEC_PUSH(&all->latest_arena, &all->latest, mapping);
    }
    return true;
}

static bool plant(Arena *arena, pid_t thread, const Mapping *mapping) {
    const Module *module = mapping->module;
    size_t first = elf_first_from(&module->entries, mapping->offset);
    size_t end = elf_first_from(&module->entries, mapping->offset + mapping->end - mapping->start);
    if (first == end || module->is_foreign)
        return !module->is_foreign;
    uint64_t from = module->entries.items[first].offset;
    uint64_t address = mapping->start + (from - mapping->offset);
    size_t size = module->entries.items[end - 1].offset - from + sizeof trap;
    uint8_t *code = arena_alloc(arena, size, 1);
    if (!tracee_read(thread, address, code, size))
        return false;
    for (size_t i = first; i < end; i++)
        if (!module->entries.items[i].called)
            memcpy(code + (module->entries.items[i].offset - from), trap, sizeof trap);
    return tracee_write(thread, address, code, size);
}

static void note_unsure(Watcher *watcher) {
    watcher_note(watcher, (Record){.kind = RECORD_UNSURE,
                                   .tracer = native_tracer.name,
                                   .name = "breakpoints could not be set"});
}

void breakpoints_set(Watcher *watcher, pid_t thread, uint64_t address) {
    if (!read_mappings(watcher, thread))
        note_unsure(watcher);
    uint64_t unused;
    VEC_EACH (mapping, &watcher->breakpoints->latest) {
        if (address && (address < mapping->start || address >= mapping->end))
            continue;
        Record record = {RECORD_READ, native_tracer.name, .path = mapping->module->path};
        if (!address) // the kernel opened it
            watcher_note(watcher, record);
        record.kind = RECORD_LOAD;
        watcher_note(watcher, record);
        if (!tracee_get(thread, REGISTER_INSTRUCTION, &unused) ||
            !plant(watcher->scratch, thread, mapping))
            note_unsure(watcher);
    }
}

static Entry *entry_at(const Mappings *mappings, uint64_t address, const Module **module) {
    VEC_EACH (mapping, mappings) {
        if (address < mapping->start || address >= mapping->end)
            continue;
        uint64_t offset = mapping->offset + (address - mapping->start);
        *module = mapping->module;
        size_t index = elf_first_from(&mapping->module->entries, offset);
        if (index < (*module)->entries.count && (*module)->entries.items[index].offset == offset)
            return &(*module)->entries.items[index];
    }
    return NULL;
}

bool breakpoints_take(Watcher *watcher, pid_t thread) {
    siginfo_t signal;
    uint64_t address;
    if (!watcher->breakpoints || ptrace(PTRACE_GETSIGINFO, thread, NULL, &signal) != 0 ||
        signal.si_code != TRAP_CODE || !tracee_get(thread, REGISTER_INSTRUCTION, &address))
        return false;
    address -= PAST_TRAP;
    if (watcher->breakpoints->latest_thread != thread && !read_mappings(watcher, thread))
        return false;
    const Module *module;
    Entry *entry = entry_at(&watcher->breakpoints->latest, address, &module);
    if (!entry)
        return false;
    entry->called = true;
    watcher_note(watcher, (Record){RECORD_CALL, native_tracer.name, (uint64_t)thread, 0,
                                   entry->name, module->path});
    return memcmp(entry->replaced, trap, sizeof trap) != 0 &&
           tracee_write(thread, address, entry->replaced, sizeof trap) &&
           tracee_set(thread, REGISTER_INSTRUCTION, address);
}
