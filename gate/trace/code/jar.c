#include "trace/code/jar.h"

#define ZLIB_CONST
#include <zlib.h>

#define END_MARK 0x06054b50
#define DIRECTORY_MARK 0x02014b50
#define ENTRY_MARK 0x04034b50
#define END_SIZE 22
#define LONGEST_COMMENT 0xffff
#define UNPACKED_LIMIT (UINT64_C(64) << 20)

enum { METHOD_STORED = 0, METHOD_DEFLATED = 8 };

static bool find_end(Cursor *file) {
    for (size_t back = END_SIZE; back <= file->size && back <= END_SIZE + LONGEST_COMMENT; back++) {
        file->at = file->size - back;
        if (cursor_little(file, 4) == END_MARK)
            return true;
    }
    return false;
}

static Cursor packed_bytes(Cursor file, uint64_t offset, uint64_t size) {
    file.at = offset;
    file.failed |= cursor_little(&file, 4) != ENTRY_MARK;
    cursor_take(&file, 22);
    uint64_t name_size = cursor_little(&file, 2), extra_size = cursor_little(&file, 2);
    cursor_take(&file, name_size + extra_size);
    return cursor_take(&file, size);
}

static bool read_entry(Arena *arena, Cursor file, Cursor *directory, JarEntry *entry) {
    directory->failed |= cursor_little(directory, 4) != DIRECTORY_MARK;
    cursor_take(directory, 6);
    entry->method = cursor_little(directory, 2);
    cursor_take(directory, 4); // the time, in which any two builds differ
    entry->checksum = cursor_little(directory, 4);
    uint64_t packed_size = cursor_little(directory, 4);
    entry->size = cursor_little(directory, 4);
    uint64_t name_size = cursor_little(directory, 2), extra_size = cursor_little(directory, 2);
    uint64_t comment_size = cursor_little(directory, 2);
    cursor_take(directory, 8);
    entry->packed = packed_bytes(file, cursor_little(directory, 4), packed_size);
    Cursor name = cursor_take(directory, name_size);
    entry->name = text_slice(arena, (const char *)name.bytes, name.size);
    cursor_take(directory, extra_size + comment_size);
    return !directory->failed && !entry->packed.failed;
}

bool jar_list(Arena *arena, Bytes content, JarEntries *entries) {
    Cursor file = {.bytes = (const uint8_t *)content.data, .size = content.size}, end = file;
    if (!find_end(&end))
        return false;
    cursor_take(&end, 8);
    uint64_t size = cursor_little(&end, 4);
    Cursor rest = file;
    cursor_take(&rest, cursor_little(&end, 4));
    Cursor directory = cursor_take(&rest, size);
    while (cursor_has_more(&directory)) {
        JarEntry entry;
        if (!read_entry(arena, file, &directory, &entry))
            return false;
        VEC_PUSH(arena, entries, entry);
    }
    return !directory.failed;
}

bool jar_unpack(Arena *arena, const JarEntry *entry, Bytes *content) {
    if (entry->method == METHOD_STORED) {
        *content = (Bytes){text_slice(arena, (const char *)entry->packed.bytes, entry->packed.size),
                           entry->packed.size};
        return true;
    }
    if (entry->method != METHOD_DEFLATED || entry->size > UNPACKED_LIMIT)
        return false;
    *content = (Bytes){arena_alloc(arena, entry->size + 1, 1), entry->size};
    z_stream stream = {.next_in = entry->packed.bytes,
                       .avail_in = (uInt)entry->packed.size,
                       .next_out = (Bytef *)content->data,
                       .avail_out = (uInt)entry->size};
    if (inflateInit2(&stream, -MAX_WBITS) != Z_OK)
        return false;
    bool whole = inflate(&stream, Z_FINISH) == Z_STREAM_END && stream.avail_out == 0;
    inflateEnd(&stream);
    return whole;
}
