#include "footprint/code/rust_location.h"

#include "base/files.h"
#include "footprint/code/cursor.h"
#include "footprint/code/digest.h"

#include <string.h>

enum { LOCATION_SIZE = 24, LONGEST_NAME = 4096 };

static Strings lines_of(Arena *arena, RustSources *sources, const char *tree, const char *name) {
    size_t index;
    if (map_find(&sources->indexes, name, &index))
        return sources->lines.items[index];
    const char *path = *name == '/' ? name : path_join(arena, tree, name);
    char *text = path_within(path, tree) ? file_read_source(arena, path, 64 * MIB) : NULL;
    Strings lines = {0};
    for (const char *line; text && (line = strsep(&text, "\n"));)
        VEC_PUSH(arena, &lines, line);
    map_put(arena, &sources->indexes, name, sources->lines.count);
    VEC_PUSH(arena, &sources->lines, lines);
    return lines;
}

bool rust_location_digest(Arena *arena, RustSources *sources, const ElfImage *image,
                          const Strings *own_folders, uint64_t address, uint64_t size,
                          uint64_t *digest) {
    const ElfSection *section = elf_section_at(image, address);
    const ElfPointer *pointer = elf_pointer_at(image, address);
    if (!own_folders->count || !pointer || pointer->symbol || size > LOCATION_SIZE ||
        address + LOCATION_SIZE > section->address + section->size)
        return false;
    Cursor fields = {.bytes = elf_bytes_at(section, address + 8), .size = LOCATION_SIZE - 8};
    uint64_t length = cursor_little(&fields, 8), line = cursor_little(&fields, 4),
             column = cursor_little(&fields, 4);
    const ElfSection *texts = elf_section_at(image, pointer->target);
    if (!line || !column || length > LONGEST_NAME || !texts || !texts->bytes ||
        length > texts->address + texts->size - pointer->target)
        return false;
    const char *name =
        text_slice(arena, (const char *)elf_bytes_at(texts, pointer->target), length);
    if (!text_ends_with(name, ".rs"))
        return false;
    Strings lines = lines_of(arena, sources, own_folders->items[0], name);
    if (line > lines.count || column > strlen(lines.items[line - 1]))
        return false;
    *digest = digest_content(*digest, name, length, own_folders);
    *digest = digest_text(digest_number(*digest, column), lines.items[line - 1]);
    return true;
}
